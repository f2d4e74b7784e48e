// Gives each tile of an array the combined total of all tiles before it.
//
// A link is 32 consecutive tiles. The tiles of a link are combined as a fixed tree, and the links
// from left to right. There are two ways to that result, and both give the same bits:
//
// - With at most one tile for each thread of a block, the kernel is launched twice. The first
// launch
//   only stores each tile's total, so no block waits.
// - With more, it is launched once, and its blocks wait for each other's totals.
#pragma once
#include "tickets.h"

// Blocks that ask again at once would slow down those that they wait for.
__device__ __forceinline__ void back_off() {
#if defined(ANYDEVICE_NVIDIA) && __CUDA_ARCH__ >= 700
    __nanosleep(200);
#endif
}

// A value that one block writes once, in halves of 32 bits.
struct alignas(16) Slot {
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
        uint64_t first, second = ready;
        if constexpr (sizeof(T) < 8) {
            first = peek(&low);
        } else {
#ifdef ANYDEVICE_NVIDIA
            asm volatile("ld.volatile.v2.u64 {%0, %1}, [%2];"
                         : "=l"(first), "=l"(second)
                         : "l"(this)
                         : "memory");
#else
            first = peek(&low), second = peek(&high);
#endif
        }
        value = bit_cast<T>(Unsigned<T>(second << 32 | uint32_t(first)));
        return first & second & ready;
    }
};

// The total of a link's own tiles, and that of all tiles up to its end.
struct Link {
    Slot total, running;
};

// chain.rs has the size of this. A `Link` for each 32 tiles follows, and then a `Slot` for each
// tile.
struct alignas(32) Board {
    unsigned tickets;

    __device__ __forceinline__ Link* links() { return reinterpret_cast<Link*>(this + 1); }
    __device__ __forceinline__ Slot* tiles() {
        return reinterpret_cast<Slot*>(links() + (gridDim.x + 31) / 32);
    }
};

// One block's place in the chain.
struct Chain {
    Board* board;
    bool is_first_of_two;
    unsigned tile = blockIdx.x;

    // The whole block calls this first. The second of two launches then reads its tile while the
    // first still runs, and may write nothing until it has looked back.
    __device__ __forceinline__ Chain(Board* board, bool is_first_of_two)
        : board(board), is_first_of_two(is_first_of_two) {
        if (is_first_of_two || gridDim.x == 1 || is_waiting())
            take_turn_then_release();
        if (is_waiting())
            tile = draw_ticket(&board->tickets);
    }

    // Whether this is the one launch whose blocks wait for each other.
    __device__ __forceinline__ static bool is_waiting() { return gridDim.x > TILE_THREADS; }

    // This is all that the first of two launches does with its total.
    template <class T>
    __device__ __forceinline__ void store_total(T own) const {
        if (threadIdx.x == 0)
            board->tiles()[tile].write(own);
    }

    // The whole block calls this with its tile's total, and gets that of all earlier tiles.
    template <class T, class Combine>
    __device__ __forceinline__ T look_back(T own, T identity, Combine combine) const {
        __shared__ T earlier_links, earlier_tiles, whole_link, link_totals[groups];
        const unsigned group = threadIdx.x / 32, lane = threadIdx.x % 32;
        const unsigned link = tile / 32, place = tile % 32;
        if (gridDim.x == 1)
            return identity;
        const auto scan_link = [&](T value) {
            value = anydevice::warp_inclusive_scan(value, combine);
            if (lane == (place + 31) % 32 && (is_waiting() || group == link))
                earlier_tiles = place == 0 ? identity : value;
            return value;
        };
        if (!is_waiting()) {
            take_turn_then_release();
            T value = identity, before = identity;
            if (threadIdx.x < tile)
                board->tiles()[threadIdx.x].try_read(value);
            if (group <= link)
                value = scan_link(value);
            if (lane == 31)
                link_totals[group] = value;
            __syncthreads();
            for (unsigned other = 0; other < link; other++)
                before = combine(before, link_totals[other]);
            return combine(before, earlier_tiles);
        }

        // The two searches run side by side, in groups that are never in one wave.
        if (group == 0) {
            const T through = scan_link(total_in_link(own, identity));
            if (place == 31 && lane == 31)
                board->links()[link].total.write(whole_link = through);
        } else if (group == 2) {
            const T before = total_before_link(identity, combine);
            if (lane == 0)
                earlier_links = before;
        }
        __syncthreads();
        if (place == 31 && threadIdx.x == 0)
            board->links()[link].running.write(combine(earlier_links, whole_link));
        return combine(earlier_links, earlier_tiles);
    }

  private:
    // Publishes this tile's total. Each lane gets that of one tile of the link, up to this tile.
    template <class T>
    __device__ __forceinline__ T total_in_link(T own, T identity) const {
        const unsigned lane = threadIdx.x % 32, place = tile % 32;
        Slot* const slots = board->tiles() + (tile - place);
        T value = lane == place ? own : identity;
        if (lane == place)
            slots[lane].write(own);
        // Otherwise a wave in lockstep might wait first, and hold up the tiles after it.
        __syncwarp(group_mask(32));
        while (lane < place && !slots[lane].try_read(value))
            back_off();
        return value;
    }

    // A group gets the total of the earlier links. It starts from the nearest running total that it
    // finds, which has the same bits as the links that it stands for.
    template <class T, class Combine>
    __device__ __forceinline__ T total_before_link(T identity, Combine combine) const {
        // Each lane watches one of the 32 links before this one. Link -1 has the total of nothing.
        const unsigned lane = threadIdx.x % 32;
        const int watched = int(tile / 32 + lane) - 32;
        T running = identity, total = identity;
        bool has_running = watched < 0, has_total = has_running;
        unsigned nearest = 0;
        for (;; back_off()) {
            if (lane >= nearest && !has_running) {
                has_total = board->links()[watched].total.try_read(total);
                has_running = board->links()[watched].running.try_read(running);
            }
            const unsigned known = group_ballot(has_running);
            nearest = known ? 31 - __clz(known) : 0;
            if (known && !group_ballot(lane > nearest && !has_total))
                break;
        }
        T before = read_lane(group_mask(32), running, nearest, 32);
        for (unsigned other = nearest + 1; other < 32; other++)
            before = combine(before, read_lane(group_mask(32), total, other, 32));
        return before;
    }
};
