// The classes behind `WarpReduce` and `WarpScan` of CUB and hipCUB, and the operations for them.
#pragma once
#include <anydevice/detail/lanes.h>

namespace anydevice::internal {
namespace cub_names {

template <class Key, class Value>
struct KeyValuePair {
    Key key;
    Value value;

    KeyValuePair() = default;
    __host__ __device__ KeyValuePair(const Key& key, const Value& value) : key(key), value(value) {}
};

#define ANYDEVICE_OPERATION(Name, result)                                                          \
    struct Name {                                                                                  \
        template <class A, class B>                                                                \
        __host__ __device__ __forceinline__ auto operator()(const A& a, const B& b) const {        \
            return result;                                                                         \
        }                                                                                          \
    };
ANYDEVICE_OPERATION(Sum, a + b)
ANYDEVICE_OPERATION(Min, b < a ? b : a)
ANYDEVICE_OPERATION(Max, b > a ? b : a)
ANYDEVICE_OPERATION(ArgMin, b.value < a.value || (b.value == a.value && b.key < a.key) ? b : a)
ANYDEVICE_OPERATION(ArgMax, b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a)
#undef ANYDEVICE_OPERATION

} // namespace cub_names

// Shuffles the bytes of a value, since CUB also takes types that have a copy constructor.
template <class T, class Shuffle>
__device__ __forceinline__ T shuffled(T value, Shuffle shuffle) {
    Slots<T, 1> slot;
    memcpy(slot.bytes, &value, sizeof(T));
    slot = internal::move_words(slot, shuffle);
    memcpy(static_cast<void*>(&value), slot.bytes, sizeof(T));
    return value;
}

// A group of `Width` neighbouring lanes.
template <class T, int Width>
struct Group {
    static_assert(Width > 0 && Width <= ANYDEVICE_WARP_SIZE && (Width & (Width - 1)) == 0,
                  "the size of a logical warp must be a power of two, up to warpSize");
    struct TempStorage {};

    __device__ __forceinline__ static int lane() { return __lane_id() % Width; }

    __device__ __forceinline__ static T Broadcast(T value, unsigned source) {
        return internal::shuffled(
            value, [=](auto word) { return __shfl_sync(group_mask(Width), word, source, Width); });
    }

    __device__ __forceinline__ static T above(T value, unsigned distance) {
        return internal::shuffled(value, [=](auto word) {
            return __shfl_down_sync(group_mask(Width), word, distance, Width);
        });
    }

    __device__ __forceinline__ static T below(T value, unsigned distance) {
        return internal::shuffled(value, [=](auto word) {
            return __shfl_up_sync(group_mask(Width), word, distance, Width);
        });
    }
};

template <class T, int Width>
struct GroupReduce : Group<T, Width> {
    using Lanes = Group<T, Width>;

    __device__ __forceinline__ GroupReduce(typename Lanes::TempStorage&) {}

    // Neighbours are combined first, so the operation need not be commutative.
    template <class Operation>
    __device__ __forceinline__ T Reduce(T value, Operation operation, int count = Width) {
#pragma unroll
        for (int distance = 1; distance < Width; distance *= 2) {
            const T other = Lanes::above(value, distance);
            if (Lanes::lane() + distance < (count < Width ? count : Width))
                value = operation(value, other);
        }
        return value;
    }

    __device__ __forceinline__ T Sum(T value, int count = Width) {
        return Reduce(value, cub_names::Sum(), count);
    }
};

// The forms of a scan that a warp and a block share. `Scanner::scan` gives a thread the combination
// of the values before its own, which means nothing for the first thread, and that of all values.
template <class T, class Scanner>
struct Scans {
    template <class Operation>
    __device__ __forceinline__ void InclusiveScan(T value, T& out, Operation operation, T& total) {
        const T before = static_cast<Scanner*>(this)->scan(value, operation, total);
        out = Scanner::is_first() ? value : T(operation(before, value));
    }

    template <class Operation>
    __device__ __forceinline__ void ExclusiveScan(T value, T& out, T initial, Operation operation,
                                                  T& total) {
        const T before = static_cast<Scanner*>(this)->scan(value, operation, total);
        out = Scanner::is_first() ? initial : T(operation(initial, before));
    }

    // These take one value, or in a block also an array.
    template <class In, class Out, class Operation>
    __device__ __forceinline__ void InclusiveScan(In&& in, Out& out, Operation operation) {
        T total;
        static_cast<Scanner*>(this)->InclusiveScan(in, out, operation, total);
    }

    template <class In, class Out, class Operation>
    __device__ __forceinline__ void ExclusiveScan(In&& in, Out& out, T initial,
                                                  Operation operation) {
        T total;
        static_cast<Scanner*>(this)->ExclusiveScan(in, out, initial, operation, total);
    }

    template <class In, class Out, class... Total>
    __device__ __forceinline__ void InclusiveSum(In&& in, Out& out, Total&... total) {
        static_cast<Scanner*>(this)->InclusiveScan(in, out, cub_names::Sum(), total...);
    }

    template <class In, class Out, class... Total>
    __device__ __forceinline__ void ExclusiveSum(In&& in, Out& out, Total&... total) {
        static_cast<Scanner*>(this)->ExclusiveScan(in, out, T(), cub_names::Sum(), total...);
    }
};

template <class T, int Width>
struct GroupScan : Group<T, Width>, Scans<T, GroupScan<T, Width>> {
    using Lanes = Group<T, Width>;

    __device__ __forceinline__ GroupScan(typename Lanes::TempStorage&) {}

    __device__ __forceinline__ static bool is_first() { return Lanes::lane() == 0; }

    template <class Operation>
    __device__ __forceinline__ static T inclusive(T value, Operation operation) {
#pragma unroll
        for (int distance = 1; distance < Width; distance *= 2) {
            const T before = Lanes::below(value, distance);
            if (Lanes::lane() >= distance)
                value = operation(before, value);
        }
        return value;
    }

    template <class Operation>
    __device__ __forceinline__ T scan(T value, Operation operation, T& total) {
        value = inclusive(value, operation);
        total = Lanes::Broadcast(value, Width - 1);
        return Lanes::below(value, 1);
    }
};

} // namespace anydevice::internal
