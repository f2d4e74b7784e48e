// Copies a tensor tile by tile. A tile is a box with some extent on each axis. A block reads it in
// the order of the input and writes it in that of the output, so that both are coalesced.
//
// All tiles have the same shape, so a thread finds its places in one only once.
#include "axes.h"

// An axis of a tile.
struct Edge {
    unsigned extent;
    // 2^32 over the extent, rounded up, with which a multiplication divides.
    unsigned inverse;
    // Its strides in the tensor and in shared memory.
    unsigned stride, shared_stride;
    // Its extent in the last tile along each of the two cut axes.
    unsigned last_extents[2];
};

// The axes of a tile, in the order of one tensor.
struct Edges {
    unsigned rank;
    Edge edges[9];
};

// The words of a tile that this thread reads, or those that it writes.
template <int Items>
struct Share {
    unsigned offsets[Items] = {}, slots[Items] = {};
    // A bit for each word that no tile has, and for each that the last tile along a cut lacks.
    unsigned absent = 0, cut_off[2] = {};

    __device__ __forceinline__ explicit Share(const Edges& tile) {
        unsigned rests[Items];
#pragma unroll
        for (int i = 0; i < Items; i++)
            rests[i] = i * PERMUTE_THREADS + threadIdx.x;
#pragma unroll 1
        for (unsigned axis = 0; axis < tile.rank; axis++) {
            const Edge edge = tile.edges[axis];
#pragma unroll
            for (int i = 0; i < Items; i++) {
                const unsigned rest = __umulhi(rests[i], edge.inverse);
                const unsigned index = rests[i] - rest * edge.extent;
                rests[i] = rest;
                offsets[i] += index * edge.stride;
                slots[i] += index * edge.shared_stride;
                cut_off[0] |= unsigned(index >= edge.last_extents[0]) << i;
                cut_off[1] |= unsigned(index >= edge.last_extents[1]) << i;
            }
        }
#pragma unroll
        for (int i = 0; i < Items; i++)
            absent |= unsigned(rests[i] != 0) << i;
    }

    // A bit for each word that this tile lacks.
    __device__ __forceinline__ unsigned missing(const bool (&is_last)[2]) const {
        return absent | (is_last[0] ? cut_off[0] : 0) | (is_last[1] ? cut_off[1] : 0);
    }
};

// The gaps keep the words of a column in different banks.
__device__ __forceinline__ unsigned padded(unsigned slot) { return slot + slot / 32; }

// The tiles' axes are the two that may be `cut` into parts, and the `others`.
struct Tiles {
    size_t count;
    Axis cut[2];
    Axes others;
};

template <class Word>
__global__ __launch_bounds__(PERMUTE_THREADS) void permute(const Word* x, Word* y, Tiles tiles,
                                                           Edges in_x, Edges in_y) {
    constexpr int items = sizeof(Word) == 1 ? 16 : PERMUTE_BYTES / sizeof(Word);
    __shared__ Word tile[PERMUTE_THREADS * items * 33 / 32];
    const Share<items> read(in_x), written(in_y);
    take_turn();
    for (size_t index = blockIdx.x; index < tiles.count; index += gridDim.x) {
        Offsets cut{};
        const size_t second = cut.take(tiles.cut[0], index), rest = cut.take(tiles.cut[1], second);
        const bool is_last[2] = {index + 1 == (second + 1) * tiles.cut[0].len,
                                 second + 1 == (rest + 1) * tiles.cut[1].len};
        const Offsets others = tiles.others.locate(rest);
        const Word* const from = x + cut.in[0] + others.in[0];
        Word* const to = y + cut.in[1] + others.in[1];
        const unsigned unread = read.missing(is_last), unwritten = written.missing(is_last);

        Word words[items];
#pragma unroll
        for (int i = 0; i < items; i++)
            words[i] = unread >> i & 1 ? 0 : from[read.offsets[i]];
        if (index != blockIdx.x)
            __syncthreads();
#pragma unroll
        for (int i = 0; i < items; i++)
            tile[padded(i * PERMUTE_THREADS + threadIdx.x)] = words[i];
        __syncthreads();
#pragma unroll
        for (int i = 0; i < items; i++)
            if (!(unwritten >> i & 1))
                to[written.offsets[i]] = tile[padded(written.slots[i])];
    }
}
