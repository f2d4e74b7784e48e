// Moves the chosen elements of an array together, in their order.
#pragma once
#include "chain.h"

// Calls emit(x[i], i, position) for each i for which keep(x[i], i) holds. Positions count from 0.
// Their number goes to `count`, unless that is null.
template <class T, class Keep, class Emit>
__device__ __forceinline__ void compact(const T* x, size_t len, Chain* chain, uint64_t* count,
                                        Keep keep, Emit emit) {
    __shared__ unsigned totals[groups], before_tile;
    const unsigned tile = draw_ticket(reinterpret_cast<unsigned*>(chain));
    // Each group takes a part of the tile, as rows of 32.
    const unsigned group = threadIdx.x / 32, lane = threadIdx.x % 32;
    const size_t first = size_t(tile) * tile_len + group * 32 * TILE_ITEMS + lane;
    T values[TILE_ITEMS];
    bool kept[TILE_ITEMS];
    unsigned ballots[TILE_ITEMS], own = 0;
#pragma unroll
    for (unsigned row = 0; row < TILE_ITEMS; row++)
        values[row] = first + 32 * row < len ? x[first + 32 * row] : T();
#pragma unroll
    for (unsigned row = 0; row < TILE_ITEMS; row++)
        kept[row] = first + 32 * row < len && keep(values[row], first + 32 * row);
#pragma unroll
    for (unsigned row = 0; row < TILE_ITEMS; row++) {
        ballots[row] = first - lane + 32 * row < len ? group_ballot(kept[row]) : 0;
        own += __popc(ballots[row]);
    }
    if (lane == 0)
        totals[group] = own;
    __syncthreads();

    unsigned position = 0, total = 0;
#pragma unroll
    for (unsigned other = 0; other < groups; other++) {
        position = other == group ? total : position;
        total += totals[other];
    }
    if (group == 0) {
        const unsigned before = look_back(chain, tile, total, 0u, anydevice::Plus{});
        if (lane == 0)
            before_tile = before;
        if (lane == 0 && count && tile == gridDim.x - 1)
            *count = before + total;
    }
    __syncthreads();

    position += before_tile;
#pragma unroll
    for (unsigned row = 0; row < TILE_ITEMS; row++) {
        if (ballots[row] >> lane & 1)
            emit(values[row], first + 32 * row, position + __popc(ballots[row] & earlier_lanes()));
        position += __popc(ballots[row]);
    }
}
