// Prefix sums and other scans over a group of lanes and a block.
//
// Each combines its values in the order that its comment gives, on every platform and at either
// warp width. Users' results depend on these orders, so they must never change.
#pragma once
#include <anydevice/detail/lanes.h>
#include <anydevice/operations.h>

namespace anydevice {

// Gives each lane the combination of its group's values up to and including its own.
//
// For d = 1, 2, ..., Width / 2, every lane i >= d at once takes operation(lane i - d, lane i).
template <int Width = 32, class T, class Operation = Plus>
__device__ __forceinline__ T warp_inclusive_scan(T value, Operation operation = {}) {
    internal::check_width<Width>();
    const unsigned long long mask = internal::group_mask(Width);
    const unsigned lane = __lane_id() % Width;
#pragma unroll
    for (unsigned distance = 1; distance < Width; distance *= 2) {
        const T before = internal::read_lane_below(mask, value, distance, Width);
        if (lane >= distance)
            value = operation(before, value);
    }
    return value;
}

// Gives lane 0 `initial`, and lane i operation(initial, the inclusive scan of lane i - 1).
template <int Width = 32, class T, class Operation = Plus>
__device__ __forceinline__ T warp_exclusive_scan(T value, internal::Exactly<T> initial,
                                                 Operation operation = {}) {
    value = anydevice::warp_inclusive_scan<Width>(value, operation);
    const T before = internal::read_lane_below(internal::group_mask(Width), value, 1, Width);
    return __lane_id() % Width == 0 ? initial : T(operation(initial, before));
}

// Gives each thread of a block the combination of the values up to and including its own.
//
// `warp_inclusive_scan` scans each group of 32 threads, and then the groups' totals. A thread of
// group g > 0 takes operation(the scanned total of group g - 1, its result within its group).
template <int Threads, class T, class Operation = Plus>
__device__ __forceinline__ T block_inclusive_scan(T value, Operation operation = {}) {
    internal::check_threads<Threads>();
    constexpr unsigned groups = Threads / 32;
    __shared__ internal::Slots<T, 2 * groups> slots;
    T* const totals = slots.values();
    T* const scanned = totals + groups;
    const unsigned rank = internal::rank_in_block(), group = rank / 32;
    value = anydevice::warp_inclusive_scan(value, operation);
    if (rank % 32 == 31)
        totals[group] = value;
    __syncthreads();
    if (group == 0) {
        const T total = anydevice::warp_inclusive_scan(totals[rank % groups], operation);
        if (rank < groups)
            scanned[rank] = total;
    }
    __syncthreads();
    return group == 0 ? value : T(operation(scanned[group - 1], value));
}

// Gives thread 0 `initial`, and thread i operation(initial, the inclusive scan of thread i - 1).
template <int Threads, class T, class Operation = Plus>
__device__ __forceinline__ T block_exclusive_scan(T value, internal::Exactly<T> initial,
                                                  Operation operation = {}) {
    __shared__ internal::Slots<T, Threads / 32> lasts;
    const unsigned rank = internal::rank_in_block();
    value = anydevice::block_inclusive_scan<Threads>(value, operation);
    T before = internal::read_lane_below(internal::group_mask(32), value, 1, 32);
    if (rank % 32 == 31)
        lasts.values()[rank / 32] = value;
    __syncthreads();
    if (rank == 0)
        return initial;
    if (rank % 32 == 0)
        before = lasts.values()[rank / 32 - 1];
    return operation(initial, before);
}

} // namespace anydevice
