// Reductions over an array, a group of lanes and a block.
//
// Each combines its values in the order that its comment gives, on every platform and at either
// warp width. Users' results depend on these orders, so they must never change.
#pragma once
#include <anydevice/detail/lanes.h>
#include <anydevice/operations.h>

namespace anydevice {

// Reduces `Count` values that are `Stride` apart, in one thread: the first `Count / 2` by
// themselves, the rest by themselves, and then the two results.
template <int Count, int Stride = 1, class T, class Operation = Plus>
__device__ __forceinline__ T thread_reduce(const T* values, Operation operation = {}) {
    static_assert(Count > 0, "Count must be at least 1");
    if constexpr (Count <= 1)
        return *values;
    else
        return operation(anydevice::thread_reduce<Count / 2, Stride>(values, operation),
                         anydevice::thread_reduce<Count - Count / 2, Stride>(
                             values + Count / 2 * Stride, operation));
}

// Reduces each group of `Width` lanes. Only the first lane of a group gets the result.
//
// For d = Width / 2, ..., 2, 1, lane i takes operation(lane i, lane i + d).
template <int Width = 32, class T, class Operation = Plus>
__device__ __forceinline__ T warp_reduce_to_first(T value, Operation operation = {}) {
    internal::check_width<Width>();
    const unsigned long long mask = internal::group_mask(Width);
#pragma unroll
    for (unsigned distance = Width / 2; distance > 0; distance /= 2)
        value = operation(value, internal::read_lane_above(mask, value, distance, Width));
    return value;
}

// The same, but every lane of a group gets the result.
template <int Width = 32, class T, class Operation = Plus>
__device__ __forceinline__ T warp_reduce(T value, Operation operation = {}) {
    value = anydevice::warp_reduce_to_first<Width>(value, operation);
    return internal::read_lane(internal::group_mask(Width), value, 0, Width);
}

// Reduces a block of `Threads` threads. Every thread gets the result.
//
// For i < 32, `thread_reduce` combines threads i, i + 32, i + 64 and so on. `warp_reduce` then
// combines those 32 results.
template <int Threads, class T, class Operation = Plus>
__device__ __forceinline__ T block_reduce(T value, Operation operation = {}) {
    internal::check_threads<Threads>();
    // The result has a slot of its own, so that the next call can begin while it is still read.
    __shared__ internal::Slots<T, Threads + 1> slots;
    T* const values = slots.values();
    const unsigned rank = internal::rank_in_block();
    values[rank] = value;
    __syncthreads();
    if (rank < 32) {
        value = anydevice::thread_reduce<Threads / 32, 32>(values + rank, operation);
        value = anydevice::warp_reduce_to_first(value, operation);
        if (rank == 0)
            values[Threads] = value;
    }
    __syncthreads();
    return values[Threads];
}

} // namespace anydevice
