// Moves the chosen elements of an array together, in their order.
#pragma once
#include "chain.h"

// Calls emit(fetch(i), i, position) for each i for which keep(marks[i]) holds. Positions count from
// 0. Their number goes to `count`, unless that is null.
template <class Mark, class Keep, class Fetch, class Emit>
__device__ __forceinline__ void compact(const Chain& chain, const Mark* marks, size_t len,
                                        uint64_t* count, Keep keep, Fetch fetch, Emit emit) {
    __shared__ unsigned totals[groups];
    // Each group takes a part of the tile, as rows of 32.
    const unsigned group = threadIdx.x / 32, lane = threadIdx.x % 32;
    const size_t first = size_t(chain.tile) * tile_len + group * 32 * TILE_ITEMS + lane;
    const size_t left = first < len ? (len - first + 31) / 32 : 0;
    const unsigned rows = left < TILE_ITEMS ? left : TILE_ITEMS;
    Mark own_marks[TILE_ITEMS];
#pragma unroll
    for (unsigned row = 0; row < TILE_ITEMS; row++)
        own_marks[row] = row < rows ? (marks + first)[32 * row] : Mark();
    // One bit for each row.
    unsigned kept = 0;
#pragma unroll
    for (unsigned row = 0; row < TILE_ITEMS; row++)
        kept |= unsigned(keep(own_marks[row])) << row;
    kept &= (1u << rows) - 1;

    // These loads are in flight while the block learns where their values go.
    decltype(fetch(first)) values[TILE_ITEMS] = {};
#pragma unroll
    for (unsigned row = 0, wanted = afresh(chain.is_first_of_two ? 0 : kept); row < TILE_ITEMS;
         row++)
        if (wanted >> row & 1)
            values[row] = fetch(first + 32 * row);
    const unsigned in_group = __reduce_add_sync(group_mask(32), unsigned(__popc(kept)));
    if (lane == 0)
        totals[group] = in_group;
    __syncthreads();

    unsigned position = 0, total = 0;
#pragma unroll
    for (unsigned other = 0; other < groups; other++) {
        position = other == group ? total : position;
        total += totals[other];
    }
    if (chain.is_first_of_two)
        return chain.store_total(total);
    const unsigned before = chain.look_back(total, 0u, anydevice::Plus{});
    if (threadIdx.x == 0 && count && chain.tile == gridDim.x - 1)
        *count = before + total;
    if (in_group == 0)
        return;

    position += before;
#pragma unroll
    for (unsigned row = 0; row < TILE_ITEMS; row++) {
        const unsigned ballot = group_ballot(kept >> row & 1);
        if (kept >> row & 1)
            emit(values[row], first + 32 * row, position + __popc(ballot & earlier_lanes()));
        position += __popc(ballot);
    }
}
