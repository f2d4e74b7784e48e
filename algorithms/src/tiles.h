// What the kernels share whose blocks each take one tile of an array.
//
// A group is 32 threads at either warp width, so no order here depends on the platform.
#pragma once
#include "piece.h"
#include <anydevice/scan.h>

constexpr unsigned tile_len = TILE_THREADS * TILE_ITEMS, groups = TILE_THREADS / 32;

// Hides a value from the compiler. It would otherwise keep the result of each comparison with it in
// a register, for as long as a later loop or a later pass makes the same one.
__device__ __forceinline__ unsigned afresh(unsigned value) {
#ifdef ANYDEVICE_AMD
    asm volatile("" : "+v"(value));
#else
    asm volatile("" : "+r"(value));
#endif
    return value;
}

// The votes of the calling thread's group.
__device__ __forceinline__ unsigned group_ballot(bool vote) {
    return unsigned(__ballot_sync(group_mask(32), vote) >> (__lane_id() & ~31u));
}

// The bits of the threads before this one in its group.
__device__ __forceinline__ unsigned earlier_lanes() { return (1u << threadIdx.x % 32) - 1; }

// Gives each thread the combination of the values before its own, and sets `total` to that of all.
// The block has to pass another barrier before it calls this again.
template <class T, class Combine>
__device__ __forceinline__ T scan_threads(T value, T identity, Combine combine, T& total) {
    __shared__ T totals[groups];
    const unsigned lane = afresh(threadIdx.x % 32), own = afresh(threadIdx.x / 32);
    value = anydevice::warp_inclusive_scan(value, combine);
    const T within = read_lane_below(group_mask(32), value, 1, 32);
    if (lane == 31)
        totals[own] = value;
    __syncthreads();
    T before = total = identity;
#pragma unroll
    for (unsigned group = 0; group < groups; group++) {
        before = group == own ? total : before;
        total = combine(total, totals[group]);
    }
    return lane == 0 ? before : combine(before, within);
}

// A tile in shared memory. Memory is fastest when neighbouring threads move neighbouring elements,
// while each thread computes on a run of TILE_ITEMS.
template <class T>
struct Tile {
    // A gap after each run keeps the threads in different banks.
    T slots[tile_len + TILE_THREADS];

    __device__ __forceinline__ T& at(unsigned index) { return slots[index + index / TILE_ITEMS]; }
    __device__ __forceinline__ T* own_run() { return slots + threadIdx.x * (TILE_ITEMS + 1); }

    // Takes change(x[i]) for each i below `len`, and `filler` after that. It ends in a barrier.
    template <class Change>
    __device__ __forceinline__ void load(const T* x, size_t len, T filler, Change change) {
        const unsigned size = len < tile_len ? len : tile_len;
        T values[TILE_ITEMS];
#pragma unroll
        for (unsigned row = 0, i = threadIdx.x; row < TILE_ITEMS; row++, i += TILE_THREADS)
            values[row] = i < size ? x[i] : filler;
#pragma unroll
        for (unsigned row = 0, i = threadIdx.x; row < TILE_ITEMS; row++, i += TILE_THREADS)
            at(i) = i < size ? change(values[row]) : filler;
        __syncthreads();
    }
};
