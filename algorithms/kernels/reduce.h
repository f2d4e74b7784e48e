// The order in which a reduction combines its elements. It depends on their count and size alone.
//
// A grid reduces the elements to one partial result for each block, and a second launch of one
// block folds those. A grid of one block finishes by itself.
//
// An operation has a `State`, an `identity()`, `add(state, x, y, index)`, which a thread calls
// with rising indices, and a static `combine(a, b)`.
#pragma once
#include "piece.h"
#include <anydevice/reduce.h>

// Calls visit(x[i], y[i], i) for this thread's elements, in rising order.
//
// A row has one piece for each thread of a block, counted from the first element whatever its
// address. Tiles of rows go round the blocks. If there is a block for each row, a tile is one row.
template <class Visit>
__device__ __forceinline__ void for_own_elements(const Element* x, const Element* y, size_t len,
                                                 Visit visit) {
    constexpr int size = Piece<Element>::size;
    constexpr unsigned row = REDUCE_THREADS * size;
    const unsigned tile = gridDim.x * row >= len ? row : REDUCE_PIECES * row,
                   step = gridDim.x * tile;
    size_t first = blockIdx.x * tile + threadIdx.x * size;
    const bool is_aligned = misalignment(x) == 0 && misalignment(y) == 0;
    const auto visit_rows = [&](auto rows) {
        Piece<Element> xs[rows.value], ys[rows.value];
#pragma unroll
        for (int r = 0; r < rows.value; r++) {
            xs[r] = load_aligned(x + first + r * row);
            ys[r] = load_aligned(y + first + r * row);
        }
#pragma unroll
        for (int r = 0; r < rows.value; r++)
#pragma unroll
            for (int i = 0; i < size; i++)
                visit(xs[r].at[i], ys[r].at[i], first + r * row + i);
    };
    take_turn();
    if (is_aligned && tile == row && first + size <= len)
        return visit_rows(std::integral_constant<int, 1>{});
    // So many bytes in flight would not fit the registers.
    if (is_aligned && size <= 4) {
#pragma unroll 1
        for (; first + (REDUCE_PIECES - 1) * row + size <= len; first += step)
            visit_rows(std::integral_constant<int, REDUCE_PIECES>{});
    }
#pragma unroll 1
    for (size_t end = first + tile; first < len; first += step - tile, end += step) {
#pragma unroll 1
        for (; first < end; first += row) {
            if (is_aligned && first + size <= len) {
                visit_rows(std::integral_constant<int, 1>{});
                continue;
            }
#pragma unroll 2
            for (int i = 0; i < size; i++)
                if (first + i < len)
                    visit(x[first + i], y[first + i], first + i);
        }
    }
}

// An operation's `combine`, as the function that the device library takes.
template <class Operation>
struct Combine {
    using State = typename Operation::State;
    __device__ __forceinline__ State operator()(State a, State b) const {
        return Operation::combine(a, b);
    }
};

// Gives lane 0 the state of 32 lanes. An operation whose order does not matter may overload this.
template <class Operation, class State>
__device__ __forceinline__ State combine_lanes(const Operation&, State state) {
    return anydevice::warp_reduce_to_first(state, Combine<Operation>{});
}

// Reduces x and y, or, if x is null, `len` partial results. One thread of the last launch calls
// finish(state). 32 threads end the work, at either warp width.
template <class Operation, class Finish>
__device__ __forceinline__ void reduce(const Operation& operation, const Element* x,
                                       const Element* y, size_t len, void* scratch, Finish finish) {
    using State = typename Operation::State;
    static_assert(sizeof(State) * REDUCE_BLOCKS <= SCRATCH_BYTES);
    static_assert(FOLD_PARTIALS * REDUCE_THREADS >= REDUCE_BLOCKS);
    __shared__ State states[REDUCE_THREADS];
    State* const partials = static_cast<State*>(scratch);
    State state = operation.identity();
    if (x != nullptr) {
        for_own_elements(x, y, len, [&](Element x, Element y, size_t index) {
            state = operation.add(state, x, y, index);
        });
    } else {
        State own[FOLD_PARTIALS];
        take_turn();
#pragma unroll
        for (int i = 0; i < FOLD_PARTIALS; i++) {
            const unsigned index = i * blockDim.x + threadIdx.x;
            own[i] = index < unsigned(len) ? partials[index] : state;
        }
        state = anydevice::thread_reduce<FOLD_PARTIALS>(own, Combine<Operation>{});
    }
    // This is the order of `block_reduce`, without the barrier that gives all threads the result.
    if (blockDim.x > 32) {
        states[threadIdx.x] = state;
        if (!last_barrier(threadIdx.x < 32))
            return;
        state = anydevice::thread_reduce<REDUCE_THREADS / 32, 32>(states + threadIdx.x,
                                                                  Combine<Operation>{});
    }
    state = combine_lanes(operation, state);
    if (threadIdx.x != 0)
        return;
    if (gridDim.x == 1)
        finish(state);
    else
        partials[blockIdx.x] = state;
}

// Every NaN that a reduction returns is this one.
template <class T>
__device__ __forceinline__ T canonical(T value) {
    if constexpr (std::is_floating_point_v<T>) {
        const auto quiet = Unsigned<T>(sizeof(T) == 8 ? 0x7ff8000000000000 : 0x7fc00000);
        return bit_cast<T>(value != value ? quiet : bit_cast<Unsigned<T>>(value));
    } else {
        return value;
    }
}

// An unsigned integer that orders as the value does, with -0 below +0.
template <class T>
__device__ __forceinline__ Unsigned<T> rank_of(T value) {
    using Rank = Unsigned<T>;
    constexpr Rank sign = Rank(1) << (8 * sizeof(T) - 1);
    const Rank bits = bit_cast<Rank>(value);
    if constexpr (std::is_floating_point_v<T>)
        return bits & sign ? ~bits : bits | sign;
    else
        return std::is_signed_v<T> ? bits ^ sign : bits;
}

// The highest rank so far, and the first index that has it. If no rank is above 0, that is index 0.
struct Best {
    uint64_t rank, index;

    __device__ __forceinline__ Best or_later(uint64_t later_rank, uint64_t later_index) const {
        return {later_rank > rank ? later_rank : rank, later_rank > rank ? later_index : index};
    }
    static __device__ __forceinline__ Best better(Best a, Best b) {
        const bool is_b = b.rank > a.rank || (b.rank == a.rank && b.index < a.index);
        return {is_b ? b.rank : a.rank, is_b ? b.index : a.index};
    }
};
