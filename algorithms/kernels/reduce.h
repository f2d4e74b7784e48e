// The order in which a reduction combines its elements. It depends on their count and size alone.
//
// A grid reduces the elements to one partial result for each block, and a second launch of one block
// folds those. A grid of one block finishes by itself.
//
// An operation has a `State`, an `identity()`, `add(state, x, y, index)`, which a thread calls
// with rising indices, and `combine(a, b)`. Each element and each state is taken in exactly once.
#pragma once
#include "piece.h"

// Calls visit(x[i], y[i], i) for this thread's elements, in rising order. Pieces are counted from
// the first element, whatever its address.
template <class Visit>
__device__ __forceinline__ void for_own_elements(const Element* x, const Element* y, size_t len,
                                                 Visit visit) {
    constexpr int size = Piece<Element>::size;
    constexpr size_t row = REDUCE_THREADS * size, tile = REDUCE_PIECES * row;
    const bool is_aligned = misalignment(x) == 0 && misalignment(y) == 0;
    size_t first = blockIdx.x * tile + threadIdx.x * size;
    // So many bytes in flight would not fit the registers.
    if (is_aligned && size <= 4) {
        for (; first + (tile - row) + size <= len; first += gridDim.x * tile) {
            Piece<Element> xs[REDUCE_PIECES], ys[REDUCE_PIECES];
#pragma unroll
            for (int p = 0; p < REDUCE_PIECES; p++) {
                xs[p] = load_aligned(x + first + p * row);
                ys[p] = load_aligned(y + first + p * row);
            }
#pragma unroll
            for (int p = 0; p < REDUCE_PIECES; p++)
#pragma unroll
                for (int i = 0; i < size; i++)
                    visit(xs[p].at[i], ys[p].at[i], first + p * row + i);
        }
    }
    for (; first < len; first += gridDim.x * tile) {
        for (size_t start = first; start < first + tile && start < len; start += row) {
            if (start + size <= len) {
                const Piece<Element> xs = load(x + start), ys = load(y + start);
#pragma unroll
                for (int i = 0; i < size; i++)
                    visit(xs.at[i], ys.at[i], start + i);
            } else {
#pragma unroll 1
                for (size_t i = start; i < start + size && i < len; i++)
                    visit(x[i], y[i], i);
            }
        }
    }
}

template <class State>
__device__ __forceinline__ State shuffle_down(State state, unsigned distance) {
    if constexpr (sizeof(State) <= 4) {
        return bit_cast<State>(Unsigned<State>(__shfl_down(unsigned(bit_cast<Unsigned<State>>(state)), distance, 32)));
    } else {
        struct Words {
            unsigned long long at[sizeof(State) / 8];
        } words = bit_cast<Words>(state);
#pragma unroll
        for (unsigned long long& word : words.at)
            word = __shfl_down(word, distance, 32);
        return bit_cast<State>(words);
    }
}

// Gives thread 0 the block's state. 32 threads do the work, at either warp width.
template <class Operation, class State>
__device__ __forceinline__ State reduce_block(const Operation& operation, State state) {
    __shared__ State states[REDUCE_THREADS];
    states[threadIdx.x] = state;
    __syncthreads();
    if (threadIdx.x < 32) {
#pragma unroll
        for (int other = 32; other < REDUCE_THREADS; other += 32)
            state = operation.combine(state, states[threadIdx.x + other]);
#pragma unroll
        for (unsigned distance = 16; distance > 0; distance /= 2) {
            const State other = shuffle_down(state, distance);
            if (threadIdx.x < distance)
                state = operation.combine(state, other);
        }
    }
    return state;
}

// Reduces x and y, or, if x is null, `len` partial results. One thread of the last launch calls
// finish(state).
template <class Operation, class Finish>
__device__ __forceinline__ void reduce(const Operation& operation, const Element* x, const Element* y,
                                       size_t len, void* scratch, Finish finish) {
    using State = typename Operation::State;
    static_assert(sizeof(State) * REDUCE_BLOCKS <= SCRATCH_BYTES - 1024);
    State* const partials = static_cast<State*>(scratch);
    State state = operation.identity();
    await_predecessor();
    if (x != nullptr) {
        for_own_elements(x, y, len, [&](Element x, Element y, size_t index) {
            state = operation.add(state, x, y, index);
        });
    } else {
        constexpr int most = (REDUCE_BLOCKS + REDUCE_THREADS - 1) / REDUCE_THREADS;
        State own[most];
#pragma unroll
        for (int i = 0; i < most; i++) {
            const unsigned index = i * REDUCE_THREADS + threadIdx.x;
            own[i] = index < len ? partials[index] : operation.identity();
        }
#pragma unroll
        for (int i = 0; i < most; i++)
            state = operation.combine(state, own[i]);
    }
    state = reduce_block(operation, state);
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

template <class T>
__device__ __forceinline__ T value_of(Unsigned<T> rank) {
    using Rank = Unsigned<T>;
    constexpr Rank sign = Rank(1) << (8 * sizeof(T) - 1);
    if constexpr (std::is_floating_point_v<T>)
        return bit_cast<T>(rank & sign ? rank ^ sign : ~rank);
    else
        return bit_cast<T>(Rank(std::is_signed_v<T> ? rank ^ sign : rank));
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
