// Selects elements, or their indices. What does not fit the room is counted, and not written.
#include "compact.h"
#include "indices.h"

template <class Bits>
__global__ __launch_bounds__(TILE_THREADS) void select_flagged(const Bits* x, size_t len,
                                                               size_t room, uint64_t* count,
                                                               Chain* chain, const uint8_t* flags,
                                                               Bits* y) {
    take_turn();
    compact(
        x, len, chain, count, [=](Bits, size_t i) { return flags[i] != 0; },
        [=](Bits value, size_t, unsigned position) {
            if (position < room)
                y[position] = value;
        });
}

// An element is zero if it has none of the bits of `mask`.
template <class Bits>
__global__ __launch_bounds__(TILE_THREADS) void nonzero(const Bits* x, size_t len, size_t room,
                                                        uint64_t* count, Chain* chain,
                                                        uint64_t mask, void* indices,
                                                        unsigned index_bytes) {
    take_turn();
    compact(
        x, len, chain, count, [=](Bits value, size_t) { return (value & Bits(mask)) != 0; },
        [=](Bits, size_t i, unsigned position) {
            if (position < room)
                store_integer(indices, index_bytes, position, i);
        });
}
