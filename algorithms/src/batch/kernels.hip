// Operations on each entry of a pointer table.
//
// Threads take 16-byte pieces of the whole batch, flattened, so small entries waste no threads.
// Most batches are over in a microsecond or two, so each operation has a kernel for each `Form`.
#include "piece.h"

// Where the entries of one side are. launch.rs has the two special strides.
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

// Starts to bring an entry's pointer into the L2 cache. The kernel before may still write the
// table, which does no harm, since its writes go through that cache too.
__device__ __forceinline__ void prefetch_pointer(const Side& side, unsigned entry) {
#if defined(ANYDEVICE_NVIDIA) && __CUDA_ARCH__ >= 900
    if (side.stride == ~size_t(0))
        asm volatile("prefetch.L2 [%0];" ::"l"(side.base + entry * sizeof(char*)));
#endif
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
template <class Unit>
__device__ __forceinline__ void store_whole(char* address, const Piece<Unit>& piece) {
#ifdef ANYDEVICE_NVIDIA
    __stwb(reinterpret_cast<uint4*>(address), bit_cast<uint4>(piece));
#else
    store_aligned(reinterpret_cast<Unit*>(address), piece);
#endif
}

// Changes a piece at any address, in two steps, so that the loads of several pieces can overlap.
//
// If an entry has whole words and is not aligned, its pieces are rotated by `shift` bytes. Each
// then starts at an aligned address and is stored at once, except the one that wraps around the
// end.
template <class Element, class Index>
struct Odd {
    using Unit = Word<Element>;
    Part<Index> part;
    unsigned shift;
    bool has_words, is_whole;
    Piece<Unit> words;

    // The bytes from the piece's own place to its word `i`.
    __device__ __forceinline__ ptrdiff_t word(int i) const {
        const unsigned ahead = shift + i * sizeof(Unit);
        return ptrdiff_t(ahead) -
               ptrdiff_t(ahead < part.at.left ? 0 : part.at.offset + part.at.left);
    }

    template <class Change>
    __device__ __forceinline__ Unit changed(ptrdiff_t place, Change change) const {
        return change(*reinterpret_cast<const Unit*>(part.source + place),
                      *reinterpret_cast<Unit*>(part.target + place));
    }

    template <class Change>
    __device__ __forceinline__ void load(const Part<Index>& own, Change change) {
        part = own;
        const Index size = part.at.offset + part.at.left;
        const unsigned start = uintptr_t(part.target) - part.at.offset;
        has_words = sizeof(Element) > 1 ||
                    (uintptr_t(part.source) | start | part.bytes) % sizeof(Unit) == 0;
        const bool is_rotated = start % 16 != 0 && size % sizeof(Unit) == 0 && size >= BATCH_SHIFT;
        shift = is_rotated ? -start % BATCH_SHIFT : 0;
        const bool wraps = shift < part.at.left && shift + 16 > part.at.left;
        is_whole =
            has_words && part.bytes == 16 && !wraps && misalignment(part.target + word(0)) == 0;
        if (is_whole) {
#pragma unroll
            for (int i = 0; i < words.size; i++)
                words.at[i] = changed(word(0) + ptrdiff_t(i * sizeof(Unit)), change);
        }
    }

    template <class Change>
    __device__ __forceinline__ void store(Change change) {
        if (is_whole) {
            store_whole(part.target + word(0), words);
        } else if (has_words) {
#pragma unroll
            for (int i = 0; i < words.size; i++)
                if (i * sizeof(Unit) < part.bytes)
                    words.at[i] = changed(word(i), change);
#pragma unroll
            for (int i = 0; i < words.size; i++)
                if (i * sizeof(Unit) < part.bytes)
                    *reinterpret_cast<Unit*>(part.target + word(i)) = words.at[i];
        } else {
#pragma unroll 1
            for (unsigned i = 0; i < part.bytes; i++)
                part.target[i] =
                    char(change(Unit(uint8_t(part.source[i])), Unit(uint8_t(part.target[i]))));
        }
    }
};

// What a kernel may assume. The first two count in 32 bits, have no loop, and know no running
// totals.
enum class Form {
    // The entries have one length. It and every address are multiples of 16 bytes.
    aligned,
    // The entries have one length.
    uniform,
    any,
};

// Sets each word of `Pieces` pieces of `to` to Operation::apply(from's, its own, the scalar).
template <class Element, class Operation, int Pieces, bool IsAligned, class Index>
__device__ __forceinline__ void update(const Side& from, const Side& to, const Shape& shape,
                                       const Scalar<Element>& scalar, Index first) {
    using Unit = Word<Element>;
    Part<Index> parts[Pieces];
    bool are_whole = true;
    release_successor();
    const Index last = Index(shape.pieces) - 1;
    if (!shape.is_constant) {
        if constexpr (sizeof(Index) == 4) {
            const Index entry = place(shape, first < last ? first : last).entry;
            prefetch_pointer(to, entry);
            if (Operation::has_source)
                prefetch_pointer(from, entry);
        }
        await_predecessor();
    }
#pragma unroll
    for (int p = 0; p < Pieces; p++) {
        const Index piece = first + p * BATCH_THREADS;
        const Place<Index> at = place(shape, piece < last ? piece : last);
        char* const target = locate(to, shape, at.entry);
        const char* const source = Operation::has_source ? locate(from, shape, at.entry) : target;
        const unsigned most = !IsAligned && at.left < 16 ? at.left : 16;
        const unsigned bytes = piece <= last && source && target ? most : 0;
        parts[p] = {in_memory(source + at.offset), in_memory(target + at.offset), bytes, at};
        are_whole &= bytes % 16 == 0 && (uintptr_t(source) | uintptr_t(target)) % 16 == 0;
    }
    await_predecessor();
    const Element value = Operation::has_source ? Element() : scalar.get();
    const auto change = [=](Unit x, Unit y) { return Operation::apply(x, y, value); };
    if (IsAligned || are_whole) {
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
        Odd<Element, Index> odd[Pieces];
#pragma unroll
        for (int p = 0; p < Pieces; p++)
            odd[p].load(parts[p], change);
#pragma unroll
        for (int p = 0; p < Pieces; p++)
            odd[p].store(change);
    }
}

// Each operation makes a word of the source's word x, the destination's word y, and the scalar.

struct Fill {
    static constexpr bool has_source = false;
    template <class Unit, class Element>
    static __device__ __forceinline__ Unit apply(Unit, Unit, Element value) {
        return sizeof(Element) == 1 ? value * 0x01010101u : value;
    }
};

struct Touch {
    static constexpr bool has_source = false;
    // `value` is zero, which the compiler cannot know.
    static __device__ __forceinline__ uint32_t apply(uint32_t, uint32_t y, uint8_t value) {
        return y ^ value;
    }
};

struct Copy {
    static constexpr bool has_source = true;
    static __device__ __forceinline__ uint32_t apply(uint32_t x, uint32_t, uint8_t) { return x; }
};

struct Accumulate {
    static constexpr bool has_source = true;
    template <class Unit, class Element>
    static __device__ __forceinline__ Unit apply(Unit x, Unit y, Element) {
        // The top bit of each byte is added apart, so that no carry leaves it.
        if constexpr (sizeof(Element) == 1)
            return ((x & 0x7f7f7f7f) + (y & 0x7f7f7f7f)) ^ ((x ^ y) & 0x80808080);
        else
            return plus(y, x);
    }
};

template <class Element, class Operation, Form Assumed>
__global__ __launch_bounds__(BATCH_THREADS) void batch(Side from, Side to, Shape shape,
                                                       Scalar<Element> scalar) {
    if constexpr (Assumed == Form::any) {
        size_t first = global_thread();
        do
            update<Element, Operation, 1, false>(from, to, shape, scalar, first);
        while ((first += global_threads()) < shape.pieces);
    } else {
        const unsigned first = blockIdx.x * (BATCH_PIECES * BATCH_THREADS) + threadIdx.x;
        update<Element, Operation, BATCH_PIECES, Assumed == Form::aligned>(from, to, shape, scalar,
                                                                           first);
    }
}
