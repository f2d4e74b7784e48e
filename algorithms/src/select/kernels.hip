// Selects elements, or their indices. What does not fit the room is counted, and not written.
#include "compact.h"
#include "indices.h"

template <class Bits>
__global__ BOUNDS(TILE_THREADS, 3) void select_flagged(Board* board, bool is_first_of_two,
                                                       const Bits* x, size_t len, size_t room,
                                                       uint64_t* count, const uint8_t* flags,
                                                       Bits* y) {
    compact(
        Chain(board, is_first_of_two), flags, len, count, [](uint8_t flag) { return flag != 0; },
        [=](size_t i) { return x[i]; },
        [=](Bits value, size_t, unsigned position) {
            if (position < room)
                y[position] = value;
        });
}

// An element is zero if it has none of the bits of `mask`.
template <class Bits>
__global__ BOUNDS(TILE_THREADS, 3) void nonzero(Board* board, bool is_first_of_two, const Bits* x,
                                                size_t len, size_t room, uint64_t* count,
                                                uint64_t mask, void* indices,
                                                unsigned index_bytes) {
    compact(
        Chain(board, is_first_of_two), x, len, count,
        [=](Bits value) { return (value & Bits(mask)) != 0; }, [](size_t) { return 0; },
        [=](int, size_t i, unsigned position) {
            if (position < room)
                store_integer(indices, index_bytes, position, i);
        });
}
