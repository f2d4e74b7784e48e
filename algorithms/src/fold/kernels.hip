// Reduces one axis of a tensor, or parts of that axis, as a tree in which neighbours pair up. Any
// aligned part whose length is a power of two is a subtree, so the bits do not depend on the parts.
#include "axes.h"
#include "keys.h"

template <int Count, class T, class Combine>
__device__ __forceinline__ T in_pairs(T (&values)[Count], Combine combine) {
#pragma unroll
    for (int distance = 1; distance < Count; distance *= 2)
#pragma unroll
        for (int i = 0; i < Count; i += 2 * distance)
            values[i] = combine(values[i], values[i + distance]);
    return values[0];
}

struct Fold {
    // The length and the stride of the axis.
    size_t len, stride;
    // The number of results, and their places in x, in y and along the axis.
    size_t count;
    Axes results;
    // The base-2 logarithms of how many threads share a result, and of how far apart those are in
    // the block. The threads between them have neighbouring results.
    unsigned lane_bits, gap_bits;
};

// The gaps keep the threads that gather in different banks.
__device__ __forceinline__ unsigned padded(unsigned thread) { return thread + thread / 32; }

template <class Operator>
__global__ __launch_bounds__(FOLD_THREADS) void fold(const typename Operator::Element* x,
                                                     typename Operator::Element* y, Fold all,
                                                     Operator combine) {
    using T = typename Operator::Element;
    constexpr unsigned run = sizeof(T) == 1 ? 16 : FOLD_BYTES / sizeof(T), size = Piece<T>::size;
    __shared__ T partials[FOLD_THREADS * 33 / 32];
    // Only -0 changes no sum of floats.
    const T nothing = std::is_floating_point_v<T> ? T(-0.0) : combine.identity();
    const unsigned lanes = 1u << all.lane_bits, each = FOLD_THREADS >> all.lane_bits;
    const unsigned lane = threadIdx.x >> all.gap_bits & (lanes - 1);
    const unsigned own = (threadIdx.x >> (all.gap_bits + all.lane_bits) << all.gap_bits) |
                         (threadIdx.x & ((1u << all.gap_bits) - 1));
    take_turn();
    for (size_t first = size_t(blockIdx.x) * each; first < all.count;
         first += size_t(gridDim.x) * each) {
        const bool exists = first + own < all.count;
        const Offsets offsets = all.results.locate(exists ? first + own : 0);
        const size_t start = offsets.in[2] + lane * run;
        const size_t left = exists && start < all.len ? all.len - start : 0;
        const T* const from = x + offsets.in[0] + lane * run * all.stride;
        T values[run];
        if (left >= run && all.stride == 1 && misalignment(from) == 0) {
#pragma unroll
            for (unsigned i = 0; i < run; i += size) {
                const Piece<T> piece = load_aligned(from + i);
#pragma unroll
                for (unsigned j = 0; j < size; j++)
                    values[i + j] = combine.encode(piece.at[j]);
            }
        } else {
            const unsigned count = left < run ? left : run;
#pragma unroll
            for (unsigned i = 0; i < run; i++)
                values[i] = i < count ? from[i * all.stride] : combine.decode(nothing);
#pragma unroll
            for (unsigned i = 0; i < run; i++)
                values[i] = combine.encode(values[i]);
        }
        T result = in_pairs(values, combine);

        if (lanes > 1 && first >= size_t(gridDim.x) * each)
            __syncthreads();
        for (unsigned distance = 1; distance < lanes; distance *= 8) {
            if ((lane & (distance - 1)) == 0)
                partials[padded(threadIdx.x)] = result;
            __syncthreads();
            if ((lane & (8 * distance - 1)) == 0) {
                T eight[8];
#pragma unroll
                for (unsigned i = 0; i < 8; i++)
                    eight[i] = i * distance < lanes
                                   ? partials[padded(threadIdx.x + (i * distance << all.gap_bits))]
                                   : nothing;
                result = in_pairs(eight, combine);
            }
        }
        if (exists && lane == 0)
            y[offsets.in[1]] = combine.decode(all.len == 0 ? combine.identity() : result);
    }
}
