// Operations on each entry of a pointer table.
//
// Threads take 16-byte pieces of the whole batch, flattened, so small entries waste no threads.
// Most batches are over in a microsecond or two, so each operation has a lean kernel for entries of
// one length, and another for any shape.
#include "piece.h"

// What is changed at once: an element, or four bytes.
using Unit = Word<Element>;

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

// A piece: its entry, its place there, and the bytes from that place to the entry's end.
template <class Index>
struct Place {
    Index entry, offset, left;
};

// The estimate of the quotient is right, or one too small.
template <class Index>
__device__ __forceinline__ Place<Index> divide(const Shape& shape, Index piece, Index estimate) {
    const Index rest = piece - estimate * Index(shape.entry_pieces);
    const bool is_short = rest >= Index(shape.entry_pieces);
    const Index offset = 16 * (is_short ? rest - Index(shape.entry_pieces) : rest);
    return {estimate + is_short, offset, Index(shape.entry_bytes) - offset};
}

__device__ __forceinline__ Place<unsigned> place(const Shape& shape, unsigned piece) {
    return divide(shape, piece, __umulhi(piece, unsigned(shape.inverse >> 32)));
}

__device__ __forceinline__ Place<size_t> place(const Shape& shape, size_t piece) {
    if (!shape.is_ragged)
        return divide<size_t>(shape, piece, __umul64hi(piece, shape.inverse));
    const size_t* const pieces_before = shape.totals + shape.count + 1;
    size_t entry = 0;
    for (size_t end = shape.count; end - entry > 1;) {
        const size_t middle = (entry + end) / 2;
        if (pieces_before[middle] <= piece)
            entry = middle;
        else
            end = middle;
    }
    const size_t offset = 16 * (piece - pieces_before[entry]);
    return {entry, offset, shape.totals[entry + 1] - shape.totals[entry] - offset};
}

template <class Index>
__device__ __forceinline__ char* locate(const Side& side, const Shape& shape, Index entry) {
    if (side.stride == ~size_t(0))
        return in_memory(reinterpret_cast<char* const*>(side.base))[entry];
    const bool is_packed = sizeof(Index) == 8 && side.stride == ~size_t(1);
    return side.base + (is_packed ? shape.totals[entry] : entry * side.stride);
}

// A thread's piece of both sides. Its `bytes` are 0 if there is nothing to do.
template <class Index>
struct Part {
    const char* source;
    char* target;
    unsigned bytes;
    Place<Index> at;
};

// nvcc would merge a plain store with the narrower ones of other paths.
__device__ __forceinline__ void store_whole(char* address, const Piece<Unit>& piece) {
#ifdef ANYDEVICE_NVIDIA
    __stwb(reinterpret_cast<uint4*>(address), bit_cast<uint4>(piece));
#else
    store_aligned(reinterpret_cast<Unit*>(address), piece);
#endif
}

// Changes a piece at any address.
//
// If an entry has whole words, its pieces are rotated by `shift` bytes. Each then starts at an
// aligned address and is stored at once, except the last, which wraps around to the entry's start.
template <class Index, class Change>
__device__ __forceinline__ void update_odd(const Part<Index>& part, Change change) {
    const auto [source, target, bytes, at] = part;
    const auto changed = [=, from = source, to = target](ptrdiff_t place) {
        return change(*reinterpret_cast<const Unit*>(from + place),
                      *reinterpret_cast<Unit*>(to + place));
    };
    const bool is_aligned =
        sizeof(Element) > 1 || (uintptr_t(source) | uintptr_t(target)) % sizeof(Unit) == 0;
    const Index size = at.offset + at.left;
    const unsigned shift = size % sizeof(Unit) == 0 && size >= 16 ? -uintptr_t(target) % 16 : 0;
    Piece<Unit> words;
    if (is_aligned && bytes == 16 && shift + 16 <= at.left && misalignment(target + shift) == 0) {
#pragma unroll
        for (int i = 0; i < words.size; i++)
            words.at[i] = changed(size_t(shift) + i * sizeof(Unit));
        store_whole(target + shift, words);
    } else if (is_aligned && bytes % sizeof(Unit) == 0) {
        ptrdiff_t places[words.size];
#pragma unroll
        for (int i = 0; i < words.size; i++) {
            const unsigned ahead = shift + i * sizeof(Unit);
            places[i] = ptrdiff_t(ahead) - ptrdiff_t(ahead < at.left ? 0 : size);
            if (i * sizeof(Unit) < bytes)
                words.at[i] = changed(places[i]);
        }
#pragma unroll
        for (int i = 0; i < words.size; i++)
            if (i * sizeof(Unit) < bytes)
                *reinterpret_cast<Unit*>(target + places[i]) = words.at[i];
    } else if (sizeof(Element) == 1) {
#pragma unroll 1
        for (unsigned i = 0; i < bytes; i++)
            target[i] = char(change(Unit(uint8_t(source[i])), Unit(uint8_t(target[i]))));
    }
}

// Sets each word of `Pieces` pieces of `to` to change(from's, its own). All loads come first.
template <int Pieces, bool HasSource, class Index, class Change>
__device__ __forceinline__ void update(const Side& from, const Side& to, const Shape& shape,
                                       Index first, Change change) {
    Part<Index> parts[Pieces];
    bool are_whole = true;
    release_successor();
    if (!shape.is_constant)
        await_predecessor();
#pragma unroll
    for (int p = 0; p < Pieces; p++) {
        const Index piece = first + p * BATCH_THREADS, last = Index(shape.pieces) - 1;
        const Place<Index> at = place(shape, piece < last ? piece : last);
        char* const target = locate(to, shape, at.entry);
        const char* const source = HasSource ? locate(from, shape, at.entry) : target;
        const unsigned bytes =
            piece <= last && source && target ? (at.left < 16 ? at.left : 16) : 0;
        parts[p] = {in_memory(source + at.offset), in_memory(target + at.offset), bytes, at};
        are_whole &= bytes % 16 == 0 && (uintptr_t(source) | uintptr_t(target)) % 16 == 0;
    }
    await_predecessor();
    if (are_whole) {
        Piece<Unit> changed[Pieces];
#pragma unroll
        for (int p = 0; p < Pieces; p++)
            if (parts[p].bytes != 0)
                changed[p] = map(load_aligned(reinterpret_cast<const Unit*>(parts[p].source)),
                                 load_aligned(reinterpret_cast<Unit*>(parts[p].target)), change);
#pragma unroll
        for (int p = 0; p < Pieces; p++)
            if (parts[p].bytes != 0)
                store_whole(parts[p].target, changed[p]);
    } else {
#pragma unroll
        for (int p = 0; p < Pieces; p++)
            update_odd(parts[p], change);
    }
}

// `change` is an expression of the source's word x, the destination's word y, and `value`.
#define BATCH(name, has_source, change)                                                            \
    extern "C" __global__ __launch_bounds__(BATCH_THREADS) void name(Side from, Side to,           \
                                                                     Shape shape, Unit value) {    \
        const unsigned first = blockIdx.x * (BATCH_PIECES * BATCH_THREADS) + threadIdx.x;          \
        update<BATCH_PIECES, has_source>(from, to, shape, first,                                   \
                                         [=](Unit x, Unit y) { return change; });                  \
    }                                                                                              \
    extern "C" __global__ __launch_bounds__(BATCH_THREADS) void name##_any(                        \
        Side from, Side to, Shape shape, Unit value) {                                             \
        size_t first = global_thread();                                                            \
        do                                                                                         \
            update<1, has_source>(from, to, shape, first, [=](Unit x, Unit y) { return change; }); \
        while ((first += global_threads()) < shape.pieces);                                        \
    }

// Adds the elements of two words. The top bit of each byte is added apart, so no carry leaves it.
__device__ __forceinline__ Unit accumulate(Unit x, Unit y) {
#if IS_BYTE
    return ((x & 0x7f7f7f7f) + (y & 0x7f7f7f7f)) ^ ((x ^ y) & 0x80808080);
#else
    return plus(y, x);
#endif
}

BATCH(batch_accumulate, true, accumulate(x, y))
#if IS_BYTE
BATCH(batch_fill, false, value * 0x01010101)
BATCH(batch_copy, true, x)
// `value` is zero, which the compiler cannot know.
BATCH(batch_touch, false, y ^ value)
#else
BATCH(batch_fill, false, value)
#endif
