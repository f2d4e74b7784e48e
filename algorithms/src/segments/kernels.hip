// Reduces segments of any length in a bounded number of steps each.
//
// Level 0 is the array, and an entry of each further level combines 16 of the level below. A
// segment is then at most 30 entries of each level. Levels are stored one after the other, and
// leave out an incomplete last entry.
#include "indices.h"
#include "keys.h"
#include "tiles.h"

constexpr unsigned fan = TILE_ITEMS;
static_assert(TILE_THREADS == fan * fan);

template <class T, class Operator>
__device__ __forceinline__ T fold(const T* entries, Operator combine) {
    T result = entries[0];
#pragma unroll
    for (unsigned i = 1; i < fan; i++)
        result = combine(result, entries[i]);
    return result;
}

// Makes the three levels above `below`, which has `len` entries. It clears `errors` unless that is
// null.
template <class Operator>
__global__ __launch_bounds__(TILE_THREADS) void build_levels(
    const typename Operator::Element* below, size_t len, Operator combine, bool is_array,
    typename Operator::Element* above, uint64_t* errors) {
    using T = typename Operator::Element;
    __shared__ Tile<T> tile;
    __shared__ T first[TILE_THREADS], second[fan];
    take_turn();
    if (errors && global_thread() == 0)
        *errors = 0;
    const size_t start = size_t(blockIdx.x) * tile_len;
    tile.load(below + start, len - start, combine.identity(),
              [=](T x) { return is_array ? combine.encode(x) : x; });
    const auto store = [&](size_t index, T entry) {
        len /= fan;
        if (index < len)
            above[index] = entry;
        above += len;
        return entry;
    };
    first[threadIdx.x] = store(global_thread(), fold(tile.own_run(), combine));
    if (!last_barrier(threadIdx.x < fan))
        return;
    second[threadIdx.x] =
        store(blockIdx.x * fan + threadIdx.x, fold(first + threadIdx.x * fan, combine));
    __syncwarp(group_mask(fan));
    if (threadIdx.x == 0)
        store(blockIdx.x, fold(second, combine));
}

template <class T, class Operator>
__device__ __forceinline__ T reduce_range(const T* x, size_t len, const T* levels, unsigned begin,
                                          unsigned end, Operator combine) {
    T left = combine.identity(), right = left;
    const T* entries = x;
    bool is_array = true;
    const auto fold_range = [&](unsigned from, unsigned to) {
        T result = combine.identity();
#ifdef ANYDEVICE_AMD
// Vectors of bytes would take more registers than there are.
#pragma clang loop vectorize(disable)
#endif
#pragma unroll 4
        for (unsigned i = from; i < to; i++)
            result = combine(result, is_array ? combine.encode(entries[i]) : entries[i]);
        return result;
    };
    // Each level takes the ends that make no whole entry of the next, and leaves it the rest.
    for (; begin < end; is_array = false) {
        const unsigned whole_begin = begin / fan + (begin % fan != 0), whole_end = end / fan;
        const bool is_last = whole_begin >= whole_end;
        left = combine(left, fold_range(begin, is_last ? end : whole_begin * fan));
        right = combine(fold_range(is_last ? end : whole_end * fan, end), right);
        entries = is_array ? levels : entries + len;
        len /= fan;
        begin = whole_begin, end = whole_end;
    }
    return combine.decode(combine(left, right));
}

// Each thread takes one segment. An offset above `limit` is an error.
template <class Operator>
__global__ __launch_bounds__(TILE_THREADS) void reduce_segments(
    const typename Operator::Element* x, size_t len, Operator combine,
    const typename Operator::Element* levels, const void* offsets, unsigned offset_bytes,
    size_t limit, typename Operator::Element* y, size_t count, uint64_t* errors) {
    take_turn();
    for (size_t segment = global_thread(); segment < count; segment += global_threads()) {
        const uint64_t begin = load_integer(offsets, offset_bytes, segment),
                       end = load_integer(offsets, offset_bytes, segment + 1);
        const bool is_sound = begin <= end && end <= limit;
        if (!is_sound)
            add_to(errors, 1);
        y[segment] = reduce_range(x, len, levels, begin, is_sound ? end : begin, combine);
    }
}
