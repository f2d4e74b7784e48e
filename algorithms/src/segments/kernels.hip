// Reduces segments of any length in a bounded number of steps each.
//
// Level 0 is the array, and an entry of each further level combines 16 of the level below. A
// segment is then at most 32 entries of each level. Levels are stored one after the other, and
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
    take_turn_then_release();
    if (errors && global_thread() == 0)
        *errors = 0;
    const size_t start = size_t(blockIdx.x) * tile_len;
    tile.load(below + start, len - start);
    const auto encode = [=](T x) { return is_array ? combine.encode(x) : x; };
    const auto store = [&](size_t index, T entry) {
        len /= fan;
        if (index < len)
            above[index] = entry;
        above += len;
        return entry;
    };
    first[threadIdx.x] = store(global_thread(), tile.fold_run(combine, encode));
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
    // Each level takes the ends that make no whole entry of the next, and leaves it the rest.
    for (; begin < end; is_array = false) {
        const bool is_last = end - begin <= 2 * fan;
        const unsigned head = is_last ? min(end - begin, fan) : (fan - begin % fan) % fan;
        const unsigned tail = is_last ? end - begin - head : end % fan;
        // All loads are in flight at once.
        T heads[fan], tails[fan];
#pragma unroll
        for (unsigned i = 0; i < fan; i++) {
            heads[i] = i < head ? (entries + begin)[i] : T();
            tails[i] = i < tail ? (entries + (end - tail))[i] : T();
        }
        const auto fold_first = [&](const T* values, unsigned count) {
            T result = combine.identity();
#pragma unroll
            for (unsigned i = 0; i < fan; i++)
                if (i < count)
                    result = combine(result, is_array ? combine.encode(values[i]) : values[i]);
            return result;
        };
        left = combine(left, fold_first(heads, afresh(head)));
        right = combine(fold_first(tails, afresh(tail)), right);
        await_predecessor();
        entries = is_array ? levels : entries + len;
        len /= fan;
        begin = (begin + head) / fan, end = is_last ? 0 : end / fan;
    }
    return combine.decode(combine(left, right));
}

// Each thread takes one segment. An offset above `limit` is an error. The offsets and the array are
// read while the levels are still being built.
template <class Operator>
__global__ __launch_bounds__(SEGMENT_THREADS) void reduce_segments(
    const typename Operator::Element* x, size_t len, Operator combine,
    const typename Operator::Element* levels, const void* offsets, unsigned offset_bytes,
    size_t limit, typename Operator::Element* y, size_t count, uint64_t* errors) {
    for (size_t segment = global_thread(); segment < count; segment += global_threads()) {
        const uint64_t begin = load_integer(offsets, offset_bytes, segment),
                       end = load_integer(offsets, offset_bytes, segment + 1);
        const bool is_sound = begin <= end && end <= limit;
        const auto result = reduce_range(x, len, levels, begin, is_sound ? end : begin, combine);
        take_turn_then_release();
        if (!is_sound)
            add_to(errors, 1);
        y[segment] = result;
    }
    await_predecessor();
}
