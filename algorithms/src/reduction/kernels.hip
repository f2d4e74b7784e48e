// Sums, dot products and extremes.
#include "reduce.h"

template <class Element>
using Wide = std::conditional_t<std::is_floating_point_v<Element>, double,
                                std::conditional_t<std::is_signed_v<Element>, int64_t, uint64_t>>;

// An operation here also has `result(state)`, and `resume(result)` to make a state of an earlier
// one.

template <class T>
struct Sum {
    using State = T;
    using Result = T;
    static __device__ T identity() { return 0; }
    template <class Element>
    static __device__ T add(T sum, Element x, Element, size_t) {
        return plus(sum, T(x));
    }
    static __device__ T combine(T a, T b) { return plus(a, b); }
    static __device__ T resume(T earlier) { return earlier; }
    static __device__ T result(T state) { return canonical(state); }
};

template <class T>
struct Dot : Sum<T> {
    template <class Element>
    static __device__ T add(T sum, Element x, Element y, size_t) {
        return plus(sum, times(T(x), T(y)));
    }
};

template <class T, bool IsMax>
struct Extreme {
    using State = T;
    using Result = T;
    static __device__ T identity() { return extreme_of_nothing<IsMax, T>(); }
    template <class Element>
    static __device__ T add(T state, Element x, Element, size_t) {
        return combine(state, x);
    }
    static __device__ T combine(T a, T b) { return extreme<IsMax>(a, b); }
    static __device__ T resume(T earlier) { return earlier; }
    static __device__ T result(T state) { return canonical(state); }
};

// A rank that is highest for NaN, and then for the maximum or for the minimum.
template <bool IsMax, class T>
__device__ __forceinline__ Unsigned<T> standing(T value) {
    return Unsigned<T>(value != value ? ~0ull : IsMax ? rank_of(value) : ~rank_of(value));
}

#ifdef ANYDEVICE_HAS_WARP_MAX
template <class T, bool IsMax>
__device__ __forceinline__ T combine_lanes(const Extreme<T, IsMax>&, T state) {
    constexpr Unsigned<T> sign = Unsigned<T>(1) << (8 * sizeof(T) - 1);
    const Unsigned<T> best = warp_max(standing<IsMax>(state)), rank = IsMax ? best : ~best;
    if constexpr (std::is_floating_point_v<T>)
        return bit_cast<T>(rank & sign ? rank ^ sign : ~rank);
    else
        return T(std::is_signed_v<T> ? rank ^ sign : rank);
}
#endif

template <class T>
using Min = Extreme<T, false>;
template <class T>
using Max = Extreme<T, true>;

// Without its sign, a float's bits order as its magnitude does, with NaN on top.
template <class T>
struct MaxAbs {
    using State = Unsigned<T>;
    using Result = T;
    static __device__ State identity() { return 0; }
    template <class Element>
    static __device__ State add(State state, Element x, Element, size_t) {
        return combine(state, resume(x));
    }
    static __device__ State combine(State a, State b) { return a < b ? b : a; }
    static __device__ State resume(T value) {
        return bit_cast<State>(value) & State(~State(0)) >> 1;
    }
    static __device__ T result(State state) { return canonical(bit_cast<T>(state)); }
};

template <bool IsMax>
struct Position {
    using State = Best;
    using Result = uint64_t;
    static __device__ Best identity() { return {}; }
    template <class Element>
    static __device__ Best add(Best best, Element x, Element, size_t index) {
        return best.or_later(standing<IsMax>(x), index);
    }
    static __device__ Best combine(Best a, Best b) { return Best::better(a, b); }
    // An index alone says nothing of its value, so the launcher never asks for this.
    static __device__ Best resume(uint64_t) { return identity(); }
    static __device__ uint64_t result(Best state) { return state.index; }
};

using ArgMin = Position<false>;
using ArgMax = Position<true>;

template <class Operation>
constexpr bool takes_two = false;
template <class T>
constexpr bool takes_two<Dot<T>> = true;

// With four blocks on each multiprocessor, the largest grid is two whole waves on an H100. Only the
// simplest operations have the registers for that.
template <class Element, class Operation>
constexpr int resident = sizeof(Element) > 1 &&
                                 std::is_same_v<typename Operation::Result, Element> &&
                                 sizeof(typename Operation::State) == sizeof(Element) &&
                                 !takes_two<Operation>
                             ? 4
                             : 1;

template <class Element, class Operation>
__global__ __launch_bounds__(reduce_threads, (resident<Element, Operation>)) void reduction(
    const Element* x, size_t len, void* scratch, const Element* y,
    typename Operation::Result* result, bool combines) {
    reduce(Operation{}, x, takes_two<Operation> ? y : x, len, scratch,
           [=](typename Operation::State state) {
               if (combines)
                   state = Operation::combine(Operation::resume(*result), state);
               *result = Operation::result(state);
           });
}
