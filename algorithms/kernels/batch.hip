// Operations on each entry of a pointer table.
//
// Threads take 16-byte pieces of the whole batch, flattened, so small entries waste no threads.
#include "piece.h"

// Where the entries of one side are. raw/batch.rs has the two special strides.
struct Side {
    char* base;
    size_t stride;
};

// How the pieces are shared among the entries.
struct Shape {
    size_t count, pieces;
    // Of each entry, unless the batch is ragged. `inverse` is (2^64 - 1) / entry_pieces.
    size_t entry_bytes, entry_pieces, inverse;
    // count + 1 running totals of bytes, and then as many of pieces.
    const size_t* totals;
    unsigned is_ragged;
    // Nothing writes the tables, so they may be read while the kernel before still runs.
    unsigned is_constant;
};

__device__ __forceinline__ char* locate(const Side& side, const Shape& shape, size_t entry) {
    if (side.stride == ~size_t(0))
        return reinterpret_cast<char* const*>(side.base)[entry];
    return side.base + (side.stride == ~size_t(1) ? shape.totals[entry] : entry * side.stride);
}

// One piece. It has no elements if it lies past the end, or if an entry is null.
struct Task {
    const Element* from;
    Element* to;
    unsigned len;
};

template <bool HasSource>
__device__ __forceinline__ Task find(const Side& from, const Side& to, const Shape& shape, size_t piece) {
    if (piece >= shape.pieces)
        return {nullptr, nullptr, 0};
    size_t entry = 0, bytes = shape.entry_bytes;
    if (shape.is_ragged) {
        const size_t* const pieces_before = shape.totals + shape.count + 1;
        for (size_t end = shape.count; end - entry > 1;) {
            const size_t middle = (entry + end) / 2;
            (pieces_before[middle] <= piece ? entry : end) = middle;
        }
        piece -= pieces_before[entry];
        bytes = shape.totals[entry + 1] - shape.totals[entry];
    } else {
        // The quotient is right, or one too small.
        entry = __umul64hi(piece, shape.inverse);
        piece -= entry * shape.entry_pieces;
        if (piece >= shape.entry_pieces) {
            piece -= shape.entry_pieces;
            entry++;
        }
    }
    char* const target = locate(to, shape, entry);
    const char* const source = HasSource ? locate(from, shape, entry) : target;
    const size_t offset = 16 * piece, left = source && target ? bytes - offset : 0;
    return {reinterpret_cast<const Element*>(source + offset), reinterpret_cast<Element*>(target + offset),
            unsigned((left < 16 ? left : 16) / sizeof(Element))};
}

// Sets each element of `to` to change(from's, its own). A thread issues all of its loads first.
template <int Pieces, bool HasSource, class Change>
__device__ __forceinline__ void update(const Side& from, const Side& to, const Shape& shape, Change change) {
    constexpr int size = Piece<Element>::size;
    size_t first = size_t(blockIdx.x) * (Pieces * BATCH_THREADS) + threadIdx.x;
    if (!shape.is_constant)
        await_predecessor();
    do {
        Task tasks[Pieces];
        Piece<Element> xs[Pieces], ys[Pieces];
#pragma unroll
        for (int p = 0; p < Pieces; p++)
            tasks[p] = find<HasSource>(from, to, shape, first + p * BATCH_THREADS);
        if (shape.is_constant)
            await_predecessor();
#pragma unroll
        for (int p = 0; p < Pieces; p++) {
            if (tasks[p].len == size) {
                xs[p] = load(tasks[p].from);
                ys[p] = load(tasks[p].to);
            }
        }
#pragma unroll
        for (int p = 0; p < Pieces; p++) {
            if (tasks[p].len == size) {
                store(tasks[p].to, map(xs[p], ys[p], change));
            } else {
#pragma unroll 1
                for (unsigned i = 0; i < tasks[p].len; i++)
                    tasks[p].to[i] = change(tasks[p].from[i], tasks[p].to[i]);
            }
        }
        first += Pieces * global_threads();
    } while (first < shape.pieces);
}

#define KERNEL(name)                                                                               \
    extern "C" __global__ __launch_bounds__(BATCH_THREADS) void name(Side from, Side to,           \
                                                                     Shape shape, Element value)

KERNEL(batch_fill) {
    update<BATCH_FILL_PIECES, false>(from, to, shape, [=](Element, Element) { return value; });
}

KERNEL(batch_accumulate) {
    update<BATCH_ACCUMULATE_PIECES, true>(from, to, shape, [](Element x, Element y) { return plus(y, x); });
}

#if IS_BYTE
KERNEL(batch_copy) {
    update<BATCH_COPY_PIECES, true>(from, to, shape, [](Element x, Element) { return x; });
}

// `value` is zero, which the compiler cannot know.
KERNEL(batch_touch) {
    update<BATCH_COPY_PIECES, false>(from, to, shape, [=](Element, Element y) { return Element(y ^ value); });
}
#endif
