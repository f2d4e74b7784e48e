// Passes a running result from each tile of an array to the next, within one launch.
//
// A block draws its tile as a ticket, and waits only for earlier tickets. Their blocks are running
// or done, so no order of dispatch can stall it. All memory here is zero when a launch starts.
#pragma once
#include "tiles.h"

// Each word holds its own sign of being ready, so relaxed accesses are enough.
__device__ __forceinline__ uint64_t peek(const uint64_t* word) {
#ifdef ANYDEVICE_NVIDIA
    return *static_cast<const volatile uint64_t*>(word);
#else
    return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

__device__ __forceinline__ void post(uint64_t* word, uint64_t value) {
#ifdef ANYDEVICE_NVIDIA
    *static_cast<volatile uint64_t*>(word) = value;
#else
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
#endif
}

// The tile of this block. A grid of one block needs no counter.
__device__ __forceinline__ unsigned draw_ticket(unsigned* counter) {
    __shared__ unsigned ticket;
    if (gridDim.x == 1)
        return 0;
    if (threadIdx.x == 0)
        ticket = atomicAdd(counter, 1u);
    __syncthreads();
    return ticket;
}

// A value that one block writes once, in halves of 32 bits.
struct Slot {
    static constexpr uint64_t ready = 1ull << 32;
    uint64_t low, high;

    template <class T>
    __device__ __forceinline__ void write(T value) {
        const uint64_t bits = bit_cast<Unsigned<T>>(value);
        post(&low, ready | uint32_t(bits));
        if (sizeof(T) == 8)
            post(&high, ready | bits >> 32);
    }

    template <class T>
    __device__ __forceinline__ bool try_read(T& value) const {
        const uint64_t first = peek(&low), second = sizeof(T) == 8 ? peek(&high) : ready;
        value = bit_cast<T>(Unsigned<T>(second << 32 | uint32_t(first)));
        return first & second & ready;
    }

    template <class T>
    __device__ __forceinline__ void await(T& value) const {
        while (!try_read(value)) {
        }
    }
};

// What 32 consecutive tiles publish: each one's own total, their total, and that of all tiles so
// far.
struct Link {
    Slot tiles[32], total, running;
};

// chain.rs has this layout too.
struct alignas(16) Chain {
    unsigned tickets;

    __device__ __forceinline__ Link* links() { return reinterpret_cast<Link*>(this + 1); }
};

// The first group of a block calls this with its tile's total, and gets that of all earlier tiles.
//
// The tiles of a link are combined as a fixed tree, and the links from left to right. So the result
// has the same bits, whichever link's running total the search has found.
template <class T, class Combine>
__device__ __forceinline__ T look_back(Chain* chain, unsigned tile, T own, T identity,
                                       Combine combine) {
    if (gridDim.x == 1)
        return identity;
    const unsigned lane = threadIdx.x, place = tile % 32;
    const auto from_lane = [](T value, unsigned other) {
        return read_lane(group_mask(32), value, other, 32);
    };
    Link* const links = chain->links();
    Link& link = links[tile / 32];
    T value = lane == place ? own : identity;
    if (lane == place)
        link.tiles[place].write(own);
    // Otherwise a wave in lockstep might wait first, and hold up the tiles after it.
    __syncwarp(group_mask(32));
    if (lane < place)
        link.tiles[lane].await(value);
    value = anydevice::warp_inclusive_scan(value, combine);
    const T within = from_lane(value, (place + 31) % 32);
    const bool ends_link = place == 31 && lane == 31;
    if (ends_link)
        link.total.write(value);

    // Each lane watches one of the 32 links before this one. Link -1 has the total of nothing.
    const int watched = int(tile / 32 + lane) - 32;
    T seen = identity;
    unsigned known;
    do
        known = group_ballot(watched < 0 || links[watched].running.try_read(seen));
    while (known == 0);
    const unsigned nearest = 31 - __clz(known);
    if (lane > nearest)
        links[watched].total.await(seen);
    T before = from_lane(seen, nearest);
    for (unsigned other = nearest + 1; other < 32; other++)
        before = combine(before, from_lane(seen, other));
    if (ends_link)
        link.running.write(combine(before, value));
    return place == 0 ? before : combine(before, within);
}
