// Finds the k elements of the lowest rank, with no sort of the others.
//
// Each pass counts the next digit of the ranks in a bucket, and the next pass narrows the bucket to
// the digit that holds the k-th. That ends early if all of a bucket is wanted.
#include "compact.h"
#include "indices.h"
#include "keys.h"

constexpr unsigned digits = 1 << TOP_BITS, own_digits = digits / TILE_THREADS;

// Every rank below `low` is among the k, and so are the first `wanted` from `low` to `high`.
struct Bucket {
    uint64_t low, high;
    unsigned wanted, is_settled;
};

// What one pass leaves. launch.rs has its size too.
struct Pass {
    Bucket bucket;
    unsigned counts[digits];
};

struct Search {
    Ranking ranking;
    // The bits of a rank that count.
    unsigned width, k;

    __device__ __forceinline__ unsigned shift(unsigned pass) const {
        return width > (pass + 1) * TOP_BITS ? width - (pass + 1) * TOP_BITS : 0;
    }

    // The bucket after `done` passes. The whole block calls this.
    __device__ __forceinline__ Bucket narrowed(const Pass* passes, unsigned done) const {
        __shared__ Bucket next;
        if (done == 0)
            return {0, ranking.mask, k, false};
        const Pass& last = passes[done - 1];
        const Bucket bucket = last.bucket;
        if (bucket.is_settled)
            return bucket;
        unsigned counts[own_digits], own = 0, total;
#pragma unroll
        for (unsigned i = 0; i < own_digits; i++)
            own += counts[i] = last.counts[threadIdx.x * own_digits + i];
        unsigned before = scan_threads(own, 0u, anydevice::Plus{}, total);
        const uint64_t size = uint64_t(1) << shift(done - 1);
#pragma unroll
        for (unsigned i = 0; i < own_digits; before += counts[i++]) {
            const uint64_t low = bucket.low + (threadIdx.x * own_digits + i) * size;
            const unsigned wanted = bucket.wanted - before;
            if (before < bucket.wanted && wanted <= counts[i])
                next = {low, low + (size - 1), wanted, wanted == counts[i]};
        }
        __syncthreads();
        return next;
    }
};

template <class Bits>
__global__ __launch_bounds__(TILE_THREADS) void count_bucket(const Bits* x, size_t len,
                                                             Search search, Pass* passes,
                                                             unsigned done) {
    __shared__ unsigned counts[digits];
    take_turn_then_release();
    const Bucket bucket = search.narrowed(passes, done);
    if (global_thread() == 0)
        passes[done].bucket = bucket;
    if (bucket.is_settled)
        return;
    for (unsigned digit = threadIdx.x; digit < digits; digit += TILE_THREADS)
        counts[digit] = 0;
    __syncthreads();
    const Bits low = bucket.low, span = bucket.high - bucket.low;
    const unsigned shift = search.shift(done);
    for_each_element(x, len, [&](Bits value) {
        if (const Bits above = search.ranking.rank(value) - low; above <= span)
            atomicAdd(&counts[above >> shift], 1u);
    });
    __syncthreads();
    for (unsigned digit = threadIdx.x; digit < digits; digit += TILE_THREADS)
        if (counts[digit] != 0)
            atomicAdd(&passes[done].counts[digit], counts[digit]);
}

// Writes the elements that are surely among the k, or else as many of the ties as are wanted.
template <class Bits>
__global__ BOUNDS(TILE_THREADS, 4) void keep_lowest(Board* board, bool is_first_of_two,
                                                    const Bits* x, size_t len, Search search,
                                                    const Pass* passes, unsigned done,
                                                    bool takes_ties, Bits* y, unsigned* indices) {
    const Chain chain(board, is_first_of_two);
    const Bucket bucket = search.narrowed(passes, done);
    if (takes_ties && bucket.is_settled)
        return await_predecessor();
    const unsigned first = takes_ties ? search.k - bucket.wanted : 0, room = search.k - first;
    const auto keep = [&](Bits value) {
        const Bits rank = search.ranking.rank(value), low = bucket.low, high = bucket.high;
        return takes_ties ? rank == low : bucket.is_settled ? rank <= high : rank < low;
    };
    const auto emit = [&](Bits value, size_t i, unsigned position) {
        if (position < room) {
            y[first + position] = value;
            indices[first + position] = i;
        }
    };
    compact(chain, x, len, nullptr, keep, [=](size_t i) { return x[i]; }, emit);
}
