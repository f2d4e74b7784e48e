// A stable radix sort. One launch counts every digit, and each pass then reads and writes the keys
// once. Thread d of a block looks after the keys whose digit is d.
#include "digits.h"
#include "indices.h"
#include "tickets.h"

constexpr unsigned max_passes = 8;

// It is zero at the start, and launch.rs has its size too. A word for each tile and digit follows.
struct Progress {
    unsigned tickets[max_passes], counts[max_passes][radix];
};

template <class Key>
__global__ __launch_bounds__(radix) void count_digits(const Key* keys, size_t len, Ranking ranking,
                                                      unsigned passes, Progress* progress) {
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
        // This many words are in flight at once.
        constexpr unsigned batch = 4;
        unsigned count = 0;
        for (unsigned next = tile; next > 0;) {
            const uint64_t* const last = words + size_t(next - 1) * radix + threadIdx.x;
            uint64_t seen[batch];
#pragma unroll
            for (unsigned i = 0; i < batch; i++)
                seen[i] = i < next ? peek(last - i * radix) : 0;
#pragma unroll
            for (unsigned i = 0; i < batch && seen[i] >> 33 == pass + 1; i++, next--) {
                count += unsigned(seen[i]);
                if (seen[i] >> 32 & 1)
                    return count;
            }
        }
        return count;
    }
};

// The keys of one digit leave a tile as one run, and long runs use the memory better. So a tile has
// more keys if they and their values are narrow.
template <class Key, class Value>
struct Shape {
    static constexpr bool is_narrow = sizeof(Key) < 8 && sizeof(Value) < 8;
    static constexpr unsigned threads = is_narrow ? NARROW_THREADS : TILE_THREADS;
    static constexpr unsigned items = is_narrow ? NARROW_ITEMS : TILE_ITEMS;
    static constexpr unsigned blocks = is_narrow || sizeof(Value) == 8 ? 2 : 3;
    static_assert(threads >= radix);
};

// Moves a tile of `rows` keys for each thread to where the digit of `pass` puts them.
//
// No keys are written to a null pointer, and the values of one are the keys' indices. Values of no
// bytes are none.
template <class Key, class Value>
__global__ BOUNDS((Shape<Key, Value>::threads), (Shape<Key, Value>::blocks)) void sort_pass(
    const Key* keys, Key* sorted_keys, const void* values, void* sorted_values,
    unsigned value_bytes, unsigned sorted_value_bytes, unsigned len, Ranking ranking, unsigned rows,
    unsigned pass, Progress* progress) {
    constexpr unsigned threads = Shape<Key, Value>::threads, items = Shape<Key, Value>::items;
    constexpr unsigned groups = threads / 32;
    // This holds the keys in their new order, and then the values.
    __shared__ std::conditional_t<(sizeof(Key) > sizeof(Value)), Key, Value>
        staged[threads * items];
    __shared__ unsigned counts[groups][radix], offsets[radix];
    const unsigned own = threadIdx.x, group = own / 32;
#pragma unroll
    for (unsigned d = own % 32; d < radix; d += 32)
        counts[group][d] = 0;
    take_turn_then_release();
    const unsigned tile = draw_ticket(&progress->tickets[pass]);
    const Digit<Key> digit(ranking, pass);
    const unsigned start = tile * rows * threads, size = min(len - start, rows * threads);
    // Each group takes a part of the tile, as rows of 32.
    const unsigned first = group * rows * 32 + own % 32;
    // The rows in which this thread has a key, first as they are read and then as they are written.
    const unsigned read = first < size ? min(rows, (size - first + 31) / 32) : 0;
    const unsigned written = (size + threads - 1 - own) / threads;

    Key own_keys[items];
#pragma unroll
    for (unsigned row = 0; row < items; row++)
        own_keys[row] = row < read ? (keys + start + first)[32 * row] : 0;
    const bool has_digit = threads == radix || own < radix;
    const unsigned in_array = has_digit ? progress->counts[pass][own] : 0;
    // These are each key's digit at first, and then its place in the tile. What lies beyond the
    // array's end gets the highest digit, and so stays last.
    unsigned places[items];
#pragma unroll
    for (unsigned row = 0, end = afresh(read); row < items; row++) {
        places[row] = row < end ? digit(own_keys[row]) : radix - 1;
        if (row < rows)
            atomicAdd(&counts[group][places[row]], 1u);
    }
    __syncthreads();

    // Later tiles wait for these counts, so they are published before any key is placed.
    unsigned in_tile = 0;
#pragma unroll
    for (unsigned other = 0; has_digit && other < groups; other++)
        in_tile += counts[other][own];
    const Tally tally{reinterpret_cast<uint64_t*>(progress + 1), tile, pass};
    if (has_digit)
        tally.publish(false, in_tile);
    // One scan counts the keys with lower digits in the array, and those in the tile.
    uint64_t both = uint64_t(in_array) << 32 | in_tile, all;
    both = scan_threads<threads>(both, uint64_t(0), anydevice::Plus{}, all);
#pragma unroll
    for (unsigned other = 0, place = unsigned(both); has_digit && other < groups; other++) {
        const unsigned count = counts[other][own];
        counts[other][own] = place;
        place += count;
    }
    __syncthreads();
#pragma unroll
    for (unsigned row = 0; row < items; row++)
        if (row < rows) {
            places[row] = take_place(places[row], counts[group][places[row]]);
            reinterpret_cast<Key*>(staged)[places[row]] = own_keys[row];
        }

    // The type is chosen outside the loop, so that all loads are in flight at once.
    Value own_values[items];
    const auto load_values = [&](auto value_at) {
#pragma unroll
        for (unsigned row = 0, end = afresh(read); row < items; row++)
            own_values[row] = row < end ? Value(value_at(size_t(start) + first + 32 * row)) : 0;
    };
    if (sorted_value_bytes == 0 || !values)
        load_values([](size_t i) { return i; });
    else if (value_bytes == sizeof(Value))
        load_values([&](size_t i) { return static_cast<const Value*>(values)[i]; });
    else
        load_values([&](size_t i) { return static_cast<const uint8_t*>(values)[i]; });
    if (has_digit) {
        const unsigned earlier = tally.earlier();
        tally.publish(true, earlier + in_tile);
        offsets[own] = unsigned(both >> 32) + earlier - unsigned(both);
    }
    __syncthreads();

    // Four digits to a word.
    unsigned digits[(items + 3) / 4] = {};
#pragma unroll
    for (unsigned row = 0, i = own; row < items; row++, i += threads)
        if (row < written) {
            const Key key = reinterpret_cast<Key*>(staged)[i];
            digits[row / 4] |= digit(key) << row % 4 * 8;
            if (sorted_keys)
                sorted_keys[offsets[digit(key)] + i] = key;
        }
    if (sorted_value_bytes == 0)
        return;
    __syncthreads();
#pragma unroll
    for (unsigned row = 0; row < items; row++)
        if (row < rows)
            reinterpret_cast<Value*>(staged)[places[row]] = own_values[row];
    __syncthreads();
    const auto store_values = [&](unsigned bytes) {
#pragma unroll
        for (unsigned row = 0, i = own, end = afresh(written); row < items; row++, i += threads)
            if (row < end)
                store_integer(sorted_values, bytes,
                              offsets[digits[row / 4] >> row % 4 * 8 & 255] + i,
                              reinterpret_cast<Value*>(staged)[i]);
    };
    if (sorted_value_bytes == sizeof(Value))
        store_values(sizeof(Value));
    else
        store_values(sorted_value_bytes);
}

// Sorts a short array at once: the place of a key is the number of keys that belong before
// it. A block places 32 keys, and each of its groups compares them with a share of the array.
template <class Key>
__global__ __launch_bounds__(FEW_THREADS) void sort_few(const Key* keys, Key* sorted_keys,
                                                        const void* values, void* sorted_values,
                                                        unsigned value_bytes,
                                                        unsigned sorted_value_bytes, unsigned len,
                                                        Ranking ranking) {
    constexpr unsigned groups = FEW_THREADS / 32;
    __shared__ Key ranks[FEW_KEYS];
    __shared__ unsigned shares[groups][32];
    const unsigned group = threadIdx.x / 32, lane = threadIdx.x % 32;
    const unsigned start = blockIdx.x * 32, own = min(start + lane, len - 1);
    take_turn_then_release();
    const Key key = keys[own], rank = ranking.rank(key);
    const uint64_t value =
        value_bytes != 0 && values ? load_integer(values, value_bytes, own) : own;
#pragma unroll 4
    for (unsigned i = threadIdx.x; i < len; i += FEW_THREADS)
        ranks[i] = ranking.rank(keys[i]);
    __syncthreads();
    unsigned place = 0, i = group;
    const auto count_up_to = [&](unsigned end, auto is_before) {
#pragma unroll 8
        for (; i < end; i += groups)
            place += is_before(ranks[i]);
    };
    // An equal key belongs before this one if its index is lower.
    count_up_to(start, [&](Key other) { return other <= rank; });
    count_up_to(min(start + 32, len),
                [&](Key other) { return i < own ? other <= rank : other < rank; });
    count_up_to(len, [&](Key other) { return other < rank; });
    shares[group][lane] = place;
    if (!last_barrier(group == 0) || start + lane >= len)
        return;
    for (unsigned other = 1; other < groups; other++)
        place += shares[other][lane];
    if (sorted_keys)
        sorted_keys[place] = key;
    if (sorted_value_bytes != 0)
        store_integer(sorted_values, sorted_value_bytes, place, value);
}
