// A stable radix sort. One launch counts every digit, and each pass then reads and writes the keys
// once. Thread d of a block looks after the keys whose digit is d.
#include "chain.h"
#include "indices.h"
#include "keys.h"

constexpr unsigned radix = 256, max_passes = 8;
static_assert(TILE_THREADS == radix);

// It is zero at the start, and launch.rs has its size too. A word for each tile and digit follows.
struct Progress {
    unsigned tickets[max_passes], counts[max_passes][radix];
};

template <class Key>
__global__ __launch_bounds__(TILE_THREADS) void count_digits(const Key* keys, size_t len,
                                                             Ranking ranking, unsigned passes,
                                                             Progress* progress) {
    __shared__ unsigned counts[sizeof(Key)][radix];
    for (unsigned pass = 0; pass < passes; pass++)
        counts[pass][threadIdx.x] = 0;
    take_turn();
    __syncthreads();
    for_each_element(keys, len, [&](Key key) {
        const Key rank = ranking.rank(key);
#pragma unroll
        for (unsigned pass = 0; pass < sizeof(Key); pass++)
            if (pass < passes)
                atomicAdd(&counts[pass][rank >> 8 * pass & 255], 1u);
    });
    __syncthreads();
    for (unsigned pass = 0; pass < passes; pass++)
        if (const unsigned count = counts[pass][threadIdx.x])
            atomicAdd(&progress->counts[pass][threadIdx.x], count);
}

// The word in which a tile tells later ones about this thread's digit. It holds the pass, counted
// from 1, then whether the count takes in all earlier tiles, and then the count.
struct Tally {
    uint64_t* words;
    unsigned tile, pass;

    __device__ __forceinline__ void publish(bool is_running, unsigned count) const {
        post(words + size_t(tile) * radix + threadIdx.x,
             uint64_t(2 * (pass + 1) + is_running) << 32 | count);
    }

    // The count of all earlier tiles.
    __device__ __forceinline__ unsigned earlier() const {
        unsigned count = 0;
        for (unsigned next = tile; next > 0;) {
            const uint64_t word = peek(words + size_t(next - 1) * radix + threadIdx.x);
            if (word >> 33 == pass + 1) {
                count += unsigned(word);
                next = word >> 32 & 1 ? 0 : next - 1;
            }
        }
        return count;
    }
};

// Gives a key the number of keys with its digit that its group has had before. `count` is that
// digit's counter, and `lanes` is zero between calls. The whole group calls this.
__device__ __forceinline__ unsigned place_in_group(bool has_key, unsigned& lanes, unsigned& count) {
    const unsigned lane = threadIdx.x % 32;
    if (has_key)
        atomicOr(&lanes, 1u << lane);
    __syncwarp(group_mask(32));
    const unsigned peers = lanes, before = count;
    __syncwarp(group_mask(32));
    if (peers >> lane == 1) {
        count = before + __popc(peers);
        lanes = 0;
    }
    __syncwarp(group_mask(32));
    return before + __popc(peers & earlier_lanes());
}

// Where a pass reads and writes. No keys are written to a null pointer, and the values of one are
// the keys' indices. Values of no bytes are none.
template <class Key>
struct Arrays {
    const Key* keys;
    Key* sorted_keys;
    const void* values;
    void* sorted_values;
    unsigned value_bytes, sorted_value_bytes;
};

// Moves a tile of `rows` keys for each thread to where the digit of `pass` puts them.
template <class Key, class Value>
__device__ __forceinline__ void move_tile(const Arrays<Key>& arrays, unsigned len, unsigned rows,
                                          const Ranking& ranking, unsigned tile, unsigned pass,
                                          Progress* progress) {
    // This holds the lanes of each digit, then the keys in their new order, and then the values.
    __shared__ std::conditional_t<(sizeof(Key) > sizeof(Value)), Key, Value> staged[tile_len];
    __shared__ unsigned counts[groups][radix], offsets[radix];
    unsigned* const lanes = reinterpret_cast<unsigned*>(staged);
    const auto digit = [&](Key key) { return unsigned(ranking.rank(key) >> 8 * pass) & 255; };
    const unsigned start = tile * rows * TILE_THREADS;
    const unsigned size = min(len - start, afresh(rows) * TILE_THREADS);
    // Each group takes a part of the tile, as rows of 32.
    const unsigned own = afresh(threadIdx.x), group = own / 32,
                   first = group * rows * 32 + own % 32;
    // The rows in which this thread has a key, first as they are read and then as they are written.
    const unsigned read = first < size ? min(rows, (size - first + 31) / 32) : 0;
    const unsigned written = (size + TILE_THREADS - 1 - own) / TILE_THREADS;

    Key keys[TILE_ITEMS];
    unsigned places[TILE_ITEMS];
#pragma unroll
    for (unsigned row = 0; row < TILE_ITEMS; row++)
        keys[row] = row < read ? (arrays.keys + start + first)[32 * row] : 0;
    for (unsigned other = 0; other < groups; other++)
        lanes[other * radix + own] = counts[other][own] = 0;
    __syncthreads();
#pragma unroll
    for (unsigned row = 0, end = afresh(read), all = afresh(rows); row < TILE_ITEMS; row++) {
        const unsigned d = digit(keys[row]);
        places[row] =
            row < all ? place_in_group(row < end, lanes[group * radix + d], counts[group][d]) : 0;
    }
    __syncthreads();

    unsigned in_tile = 0;
    for (unsigned other = 0; other < groups; other++)
        in_tile += counts[other][own];
    const bool is_alone = gridDim.x == 1;
    const Tally tally{reinterpret_cast<uint64_t*>(progress + !is_alone), tile, pass};
    if (!is_alone)
        tally.publish(false, in_tile);
    // One scan counts the keys with lower digits in the array, and those in the tile.
    uint64_t both = uint64_t(is_alone ? in_tile : progress->counts[pass][own]) << 32 | in_tile, all;
    both = scan_threads(both, uint64_t(0), anydevice::Plus{}, all);
    for (unsigned other = 0, place = unsigned(both); other < groups; other++) {
        const unsigned count = counts[other][own];
        counts[other][own] = place;
        place += count;
    }
    __syncthreads();
#pragma unroll
    for (unsigned row = 0, end = afresh(read); row < TILE_ITEMS; row++)
        if (row < end) {
            places[row] += counts[group][digit(keys[row])];
            reinterpret_cast<Key*>(staged)[places[row]] = keys[row];
        }
    const unsigned earlier = tally.earlier();
    if (!is_alone)
        tally.publish(true, earlier + in_tile);
    offsets[own] = unsigned(both >> 32) + earlier - unsigned(both);
    __syncthreads();

    unsigned targets[TILE_ITEMS];
#pragma unroll
    for (unsigned row = 0, i = own; row < TILE_ITEMS; row++, i += TILE_THREADS) {
        const Key key = row < written ? reinterpret_cast<Key*>(staged)[i] : 0;
        targets[row] = offsets[digit(key)] + i;
        if (row < written && arrays.sorted_keys)
            arrays.sorted_keys[targets[row]] = key;
    }
    if (arrays.sorted_value_bytes == 0)
        return __syncthreads();

    // The type is chosen outside the loop, so that all loads are in flight at once.
    Value values[TILE_ITEMS];
    const auto load_values = [&](auto value_at) {
#pragma unroll
        for (unsigned row = 0, end = afresh(read); row < TILE_ITEMS; row++)
            values[row] = row < end ? Value(value_at(size_t(start) + first + 32 * row)) : 0;
    };
    if (!arrays.values)
        load_values([](size_t i) { return i; });
    else if (arrays.value_bytes == sizeof(Value))
        load_values([&](size_t i) { return static_cast<const Value*>(arrays.values)[i]; });
    else
        load_values([&](size_t i) { return load_integer(arrays.values, arrays.value_bytes, i); });
    __syncthreads();
#pragma unroll
    for (unsigned row = 0, end = afresh(read); row < TILE_ITEMS; row++)
        if (row < end)
            reinterpret_cast<Value*>(staged)[places[row]] = values[row];
    __syncthreads();
#pragma unroll
    for (unsigned row = 0, end = afresh(written); row < TILE_ITEMS; row++)
        if (row < end)
            store_integer(arrays.sorted_values, arrays.sorted_value_bytes, targets[row],
                          reinterpret_cast<Value*>(staged)[row * TILE_THREADS + own]);
    __syncthreads();
}

// A grid of several blocks makes one pass. A single block makes them all, and may sort in place.
template <class Key, class Value>
__global__ __launch_bounds__(TILE_THREADS) void sort_passes(
    const Key* keys, Key* sorted_keys, const void* values, void* sorted_values,
    unsigned value_bytes, unsigned sorted_value_bytes, size_t len, unsigned rows, Ranking ranking,
    unsigned pass, unsigned end, Progress* progress) {
    Arrays<Key> arrays{keys, sorted_keys, values, sorted_values, value_bytes, sorted_value_bytes};
    take_turn();
    const unsigned tile = draw_ticket(reinterpret_cast<unsigned*>(progress) + pass);
#pragma unroll 1
    for (; pass < end; pass++) {
        move_tile<Key, Value>(arrays, len, rows, ranking, tile, pass, progress);
        arrays.keys = sorted_keys;
        arrays.values = sorted_values;
        arrays.value_bytes = sorted_value_bytes;
    }
}
