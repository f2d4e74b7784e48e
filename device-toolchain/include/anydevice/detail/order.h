// The order in which a reduction over arrays combines its elements. It depends on their count and
// size alone, and users' results depend on it, so it must never change.
//
// A grid reduces the elements to one partial result for each block, and a second launch of one
// block folds those. A grid of one block finishes by itself.
#pragma once
#include <anydevice/reduce.h>

namespace anydevice::internal {

// The threads of a block, the rows that they take at a time, and the partial results that each
// thread of the second launch takes.
constexpr unsigned reduce_threads = 512, tile_rows = 4, folded_partials = 4;

// Goes through this thread's elements in rising order, in pieces of `Size`.
//
// A row has one piece for each thread of a block, counted from the first element whatever its
// address. Tiles of rows go round the blocks. If there is a block for each row, a tile is one row.
//
// `before()` is called once, before any element. If the arrays are aligned, `rows(count, first)`
// visits the whole piece at `first` and the same piece of the next rows, `count.value` in all.
// `one(index)` visits any other element.
template <int Size, class Before, class Rows, class One>
__device__ __forceinline__ void for_own_pieces(size_t len, bool is_aligned, Before before,
                                               Rows rows, One one) {
    constexpr unsigned row = reduce_threads * Size;
    const unsigned tile = gridDim.x * row >= len ? row : tile_rows * row, step = gridDim.x * tile;
    size_t first = blockIdx.x * tile + threadIdx.x * Size;
    before();
    if (is_aligned && tile == row && first + Size <= len)
        return rows(std::integral_constant<int, 1>{}, first);
    // So many bytes in flight would not fit the registers.
    if (is_aligned && Size <= 4) {
#pragma unroll 1
        for (; first + (tile_rows - 1) * row + Size <= len; first += step)
            rows(std::integral_constant<int, tile_rows>{}, first);
    }
#pragma unroll 1
    for (size_t end = first + tile; first < len; first += step - tile, end += step) {
#pragma unroll 1
        for (; first < end; first += row) {
            if (is_aligned && first + Size <= len) {
                rows(std::integral_constant<int, 1>{}, first);
                continue;
            }
#pragma unroll 2
            for (int i = 0; i < Size; i++)
                if (first + i < len)
                    one(first + i);
        }
    }
}

// This thread's share of `count` partial results, in the second launch.
template <class State, class Combine>
__device__ __forceinline__ State fold_partials(const State* partials, unsigned count,
                                               State identity, Combine combine) {
    State own[folded_partials];
#pragma unroll
    for (unsigned i = 0; i < folded_partials; i++) {
        const unsigned index = i * blockDim.x + threadIdx.x;
        own[i] = index < count ? partials[index] : identity;
    }
    return anydevice::thread_reduce<folded_partials>(own, combine);
}

// Combines the states of a block's threads. One thread then stores the block's partial result, or
// calls finish(state) if there is no other block. `combine_lanes` gives lane 0 the state of 32
// lanes, at either warp width.
template <class State, class Combine, class CombineLanes, class Finish>
__device__ __forceinline__ void end_block(State state, State* partials, Combine combine,
                                          CombineLanes combine_lanes, Finish finish) {
    __shared__ State states[reduce_threads];
    // This is the order of `block_reduce`, without the barrier that gives all threads the result.
    if (blockDim.x > 32) {
        states[threadIdx.x] = state;
        if (!last_barrier(threadIdx.x < 32))
            return;
        state = anydevice::thread_reduce<reduce_threads / 32, 32>(states + threadIdx.x, combine);
    }
    state = combine_lanes(state);
    if (threadIdx.x != 0)
        return;
    if (gridDim.x == 1)
        finish(state);
    else
        partials[blockIdx.x] = state;
}

template <class T>
using Unsigned =
    std::conditional_t<sizeof(T) == 8, uint64_t,
                       std::conditional_t<sizeof(T) == 4, uint32_t,
                                          std::conditional_t<sizeof(T) == 2, uint16_t, uint8_t>>>;

// Every NaN that a reduction returns is this one.
template <class T>
__device__ __forceinline__ T canonical(T value) {
    if constexpr (std::is_floating_point_v<T>) {
        const auto quiet = Unsigned<T>(sizeof(T) == 8 ? 0x7ff8000000000000 : 0x7fc00000);
        return __builtin_bit_cast(T,
                                  value != value ? quiet : __builtin_bit_cast(Unsigned<T>, value));
    } else {
        return value;
    }
}

// The greatest of no values, or the least.
template <bool IsMax, class T>
__device__ __forceinline__ T extreme_of_nothing() {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity)
        return IsMax ? -Limits::infinity() : Limits::infinity();
    else
        return IsMax ? Limits::lowest() : Limits::max();
}

// A number that is given by the host, or else is read from `address` on the device.
template <class T>
struct Scalar {
    const T* address;
    uint64_t bits;

    __device__ __forceinline__ T get() const {
        return address ? *address : __builtin_bit_cast(T, Unsigned<T>(bits));
    }
};

} // namespace anydevice::internal
