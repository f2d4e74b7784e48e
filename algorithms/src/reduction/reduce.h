// A reduction of one or two arrays, in the order of <anydevice/detail/order.h>.
//
// An operation has a `State`, an `identity()`, `add(state, x, y, index)`, which a thread calls
// with rising indices, and a static `combine(a, b)`.
#pragma once
#include "piece.h"

// Calls visit(x[i], y[i], i) for this thread's elements, in rising order.
template <class Element, class Visit>
__device__ __forceinline__ void for_own_elements(const Element* x, const Element* y, size_t len,
                                                 Visit visit) {
    constexpr int size = Piece<Element>::size;
    constexpr unsigned row = reduce_threads * size;
    const auto visit_rows = [&](auto rows, size_t first) {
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
    for_own_pieces<size>(
        len, misalignment(x) == 0 && misalignment(y) == 0, [] { take_turn(); }, visit_rows,
        [&](size_t i) { visit(x[i], y[i], i); });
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
// finish(state).
template <class Operation, class Element, class Finish>
__device__ __forceinline__ void reduce(const Operation& operation, const Element* x,
                                       const Element* y, size_t len, void* scratch, Finish finish) {
    using State = typename Operation::State;
    static_assert(sizeof(State) <= STATE_BYTES);
    static_assert(REDUCE_THREADS == reduce_threads && TILE_ROWS == tile_rows &&
                  FOLDED_PARTIALS == folded_partials);
    State *const partials = static_cast<State*>(scratch), state = operation.identity();
    if (x != nullptr) {
        for_own_elements(x, y, len, [&](Element x, Element y, size_t index) {
            state = operation.add(state, x, y, index);
        });
    } else {
        take_turn();
        state = fold_partials(partials, unsigned(len), state, Combine<Operation>{});
    }
    const auto lanes = [&](State own) { return combine_lanes(operation, own); };
    end_block(state, partials, Combine<Operation>{}, lanes, finish);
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
