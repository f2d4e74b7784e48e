// `BlockReduce` and `BlockScan` of CUB and hipCUB. Both work on groups of 32 lanes and then fold
// the groups' results in order, whatever the algorithm and the device's warp width.
#pragma once
#include <anydevice/library/cub_warps.h>
#include <utility>

namespace anydevice::internal::cub_names {

enum BlockReduceAlgorithm {
    BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
    BLOCK_REDUCE_RAKING,
    BLOCK_REDUCE_WARP_REDUCTIONS,
};
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

} // namespace anydevice::internal::cub_names

namespace anydevice::internal {

// The shared memory of a block's operation: a slot for each group of 32 threads, and one for a
// prefix. As in CUB, each `Owner` that is given none has its own.
template <class T, int Threads, class Owner>
struct Block {
    static constexpr int groups = (Threads + 31) / 32;
    using TempStorage = Slots<T, groups + 1>;

    __device__ __forceinline__ Block(TempStorage& storage) : slots(storage.values()) {}
    __device__ __forceinline__ Block() {
        __shared__ TempStorage storage;
        slots = storage.values();
    }

    template <int Count, class Operation>
    __device__ __forceinline__ static T fold(const T (&values)[Count], Operation operation) {
        T result = values[0];
#pragma unroll
        for (int i = 1; i < Count; ++i)
            result = operation(result, values[i]);
        return result;
    }

    template <class Operation>
    __device__ __forceinline__ static T fold(T value, Operation) {
        return value;
    }

    T* slots;
};

namespace cub_names {

template <class T, int X, BlockReduceAlgorithm Algorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1,
          int Z = 1, int Unused = 0>
struct BlockReduce : Block<T, X * Y * Z, BlockReduce<T, X, Algorithm, Y, Z, Unused>> {
    static constexpr int threads = X * Y * Z;
    using Block<T, threads, BlockReduce>::Block;

    template <class Operation>
    __device__ __forceinline__ T Reduce(T value, Operation operation, int count = threads) {
        const int rank = rank_in_block();
        count = count < threads ? count : threads;
        typename Group<T, 32>::TempStorage none;
        value = GroupReduce<T, 32>(none).Reduce(value, operation, count - rank / 32 * 32);
        if (rank % 32 == 0)
            this->slots[rank / 32] = value;
        __syncthreads();
        for (int group = 1; rank == 0 && group * 32 < count; ++group)
            value = operation(value, this->slots[group]);
        return value;
    }

    template <int Count, class Operation>
    __device__ __forceinline__ T Reduce(const T (&values)[Count], Operation operation) {
        return Reduce(this->fold(values, operation), operation);
    }

    __device__ __forceinline__ T Sum(T value, int count = threads) {
        return Reduce(value, cub_names::Sum(), count);
    }

    template <int Count>
    __device__ __forceinline__ T Sum(const T (&values)[Count]) {
        return Reduce(values, cub_names::Sum());
    }
};

template <class T, int X, BlockScanAlgorithm Algorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1,
          int Unused = 0>
struct BlockScan : Block<T, X * Y * Z, BlockScan<T, X, Algorithm, Y, Z, Unused>>,
                   Scans<T, BlockScan<T, X, Algorithm, Y, Z, Unused>> {
    static constexpr int threads = X * Y * Z;
    using Block<T, threads, BlockScan>::Block;
    using Scans<T, BlockScan>::InclusiveScan;
    using Scans<T, BlockScan>::ExclusiveScan;

    __device__ __forceinline__ static bool is_first() { return rank_in_block() == 0; }

    template <class Operation>
    __device__ __forceinline__ T scan(T value, Operation operation, T& total) {
        const int rank = rank_in_block();
        value = GroupScan<T, 32>::inclusive(value, operation);
        T before = Group<T, 32>::below(value, 1);
        if (rank % 32 == 31 || rank == threads - 1)
            this->slots[rank / 32] = value;
        __syncthreads();
        T sum = this->slots[0];
        for (int group = 1; group < this->groups; ++group) {
            if (group == rank / 32)
                before = rank % 32 == 0 ? sum : T(operation(sum, before));
            sum = operation(sum, this->slots[group]);
        }
        // With CUB's usual algorithm, programs get away with no barrier between two scans.
        __syncthreads();
        total = sum;
        return before;
    }

    template <int Count, class Operation>
    __device__ __forceinline__ void InclusiveScan(const T (&in)[Count], T (&out)[Count],
                                                  Operation operation, T& total) {
        const T before = scan(this->fold(in, operation), operation, total);
        out[0] = is_first() ? in[0] : T(operation(before, in[0]));
#pragma unroll
        for (int i = 1; i < Count; ++i)
            out[i] = operation(out[i - 1], in[i]);
    }

    template <int Count, class Operation>
    __device__ __forceinline__ void ExclusiveScan(const T (&in)[Count], T (&out)[Count], T initial,
                                                  Operation operation, T& total) {
        T before;
        ExclusiveScan(this->fold(in, operation), before, initial, operation, total);
        spread<false>(in, out, before, operation);
    }

    // In these forms, `prefix` turns the block's total into the value that comes before the block.
    template <class In, class Out, class Operation, class Prefix,
              class = decltype(T(std::declval<Prefix&>()(std::declval<T>())))>
    __device__ __forceinline__ void InclusiveScan(In&& in, Out& out, Operation operation,
                                                  Prefix& prefix) {
        spread<true>(in, out, scan_after(prefix, this->fold(in, operation), operation), operation);
    }

    template <class In, class Out, class Operation, class Prefix,
              class = decltype(T(std::declval<Prefix&>()(std::declval<T>())))>
    __device__ __forceinline__ void ExclusiveScan(In&& in, Out& out, Operation operation,
                                                  Prefix& prefix) {
        spread<false>(in, out, scan_after(prefix, this->fold(in, operation), operation), operation);
    }

    using Scans<T, BlockScan>::ExclusiveSum;
    template <class In, class Out, class Prefix,
              class = decltype(T(std::declval<Prefix&>()(std::declval<T>())))>
    __device__ __forceinline__ void ExclusiveSum(In&& in, Out& out, Prefix& prefix) {
        ExclusiveScan(in, out, cub_names::Sum(), prefix);
    }

  private:
    // As in CUB, the whole first warp calls `prefix`, and the first thread's result counts.
    template <class Prefix, class Operation>
    __device__ __forceinline__ T scan_after(Prefix& prefix, T value, Operation operation) {
        T total;
        const T before = scan(value, operation, total);
        if (rank_in_block() < 32) {
            const T first = prefix(total);
            if (is_first())
                this->slots[this->groups] = first;
        }
        __syncthreads();
        const T first = this->slots[this->groups];
        return is_first() ? first : T(operation(first, before));
    }

    // Scans a thread's own values, which come after `before`. `in` and `out` may be the same.
    template <bool IsInclusive, class Operation>
    __device__ __forceinline__ static T spread(T in, T& out, T before, Operation operation) {
        const T after = operation(before, in);
        out = IsInclusive ? after : before;
        return after;
    }

    template <bool IsInclusive, int Count, class Operation>
    __device__ __forceinline__ static void spread(const T (&in)[Count], T (&out)[Count], T before,
                                                  Operation operation) {
#pragma unroll
        for (int i = 0; i < Count; ++i)
            before = spread<IsInclusive>(in[i], out[i], before, operation);
    }
};

} // namespace cub_names
} // namespace anydevice::internal
