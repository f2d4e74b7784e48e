// What the kernels share whose blocks each take one tile of an array.
//
// A group is 32 threads at either warp width, so no order here depends on the platform.
#pragma once
#include "piece.h"
#include <anydevice/scan.h>

constexpr unsigned tile_len = TILE_THREADS * TILE_ITEMS, groups = TILE_THREADS / 32;

// Leaves registers for this many blocks on each of NVIDIA's multiprocessors. HIP reads the second
// bound in another way.
#ifdef ANYDEVICE_NVIDIA
#define BOUNDS(threads, blocks) __launch_bounds__(threads, blocks)
#else
#define BOUNDS(threads, blocks) __launch_bounds__(threads)
#endif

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
template <unsigned Threads = TILE_THREADS, class T, class Combine>
__device__ __forceinline__ T scan_threads(T value, T identity, Combine combine, T& total) {
    constexpr unsigned groups = Threads / 32;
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

// A tile in shared memory. Memory is fastest when neighbouring threads move neighbouring pieces,
// while each thread computes on a run of TILE_ITEMS elements.
template <class T>
struct Tile {
    static constexpr unsigned size = Piece<T>::size, pieces = TILE_ITEMS / size;
    // An odd distance between runs keeps the threads in different banks.
    static constexpr unsigned pitch = pieces | 1;
    Piece<T> slots[TILE_THREADS * pitch];

    __device__ __forceinline__ T* piece(unsigned i) {
        return slots[i + i / pieces * (pitch - pieces)].at;
    }
    __device__ __forceinline__ T& at(unsigned i) { return piece(i / size)[i % size]; }
    __device__ __forceinline__ T* own_run() { return slots[threadIdx.x * pitch].at; }

    // Takes up to `len` elements, and zeros after them. It ends in a barrier.
    __device__ __forceinline__ void load(const T* x, size_t len) {
        if (len >= tile_len && misalignment(x) == 0) {
            Piece<T> loaded[pieces];
#pragma unroll
            for (unsigned row = 0, i = threadIdx.x; row < pieces; row++, i += TILE_THREADS)
                loaded[row] = load_aligned(x + i * size);
#pragma unroll
            for (unsigned row = 0, i = threadIdx.x; row < pieces; row++, i += TILE_THREADS)
                store_aligned(piece(i), loaded[row]);
        } else {
            const unsigned count = len < tile_len ? len : tile_len;
            T loaded[TILE_ITEMS];
#pragma unroll
            for (unsigned row = 0, i = threadIdx.x; row < TILE_ITEMS; row++, i += TILE_THREADS)
                loaded[row] = i < count ? x[i] : T();
#pragma unroll
            for (unsigned row = 0, i = threadIdx.x; row < TILE_ITEMS; row++, i += TILE_THREADS)
                at(i) = loaded[row];
        }
        __syncthreads();
    }

    // Gives up to `len` elements. It begins with a barrier.
    __device__ __forceinline__ void store(T* y, size_t len) {
        __syncthreads();
        if (len >= tile_len && misalignment(y) == 0) {
#pragma unroll
            for (unsigned row = 0, i = threadIdx.x; row < pieces; row++, i += TILE_THREADS)
                store_aligned(y + i * size, load_aligned(piece(i)));
        } else {
            const unsigned count = len < tile_len ? len : tile_len;
#pragma unroll 4
            for (unsigned i = threadIdx.x; i < count; i += TILE_THREADS)
                y[i] = at(i);
        }
    }

    // Combines this thread's run from left to right, after passing each element through `encode`.
    template <class Operator, class Encode>
    __device__ __forceinline__ T fold_run(Operator combine, Encode encode) {
        T result = combine.identity();
#pragma unroll
        for (unsigned first = 0; first < TILE_ITEMS; first += size)
            for (const T element : load_aligned(own_run() + first).at)
                result = combine(result, encode(element));
        return result;
    }
};
