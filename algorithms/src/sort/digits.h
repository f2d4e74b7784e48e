// The digits of keys, and the places of the keys that share one.
#pragma once
#include "keys.h"
#include "tiles.h"

constexpr unsigned radix = 256;

// One byte of a key's rank, in fewer steps than the whole rank takes.
template <class Key>
struct Digit {
    unsigned shift, flip, negative_flip, nan, mask;
    Key infinity;

    __device__ __forceinline__ Digit(const Ranking& ranking, unsigned pass)
        : shift(8 * pass), flip(ranking.flip >> shift),
          negative_flip(flip ^ ranking.negative_flip >> shift), nan(ranking.nan >> shift),
          mask(ranking.mask >> shift & (radix - 1)), infinity(ranking.infinity) {}

    __device__ __forceinline__ unsigned operator()(Key key) const {
        constexpr Key sign = Ranking::sign<Key>;
        const unsigned flipped = unsigned(key >> shift) ^ (key & sign ? negative_flip : flip);
        return (Key(key & ~sign) > infinity ? nan : flipped) & mask;
    }
};

// The lanes of the calling thread's group that have the same digit. On GPUs, a vote on each bit is
// faster than their own search for equal values.
__device__ __forceinline__ unsigned lanes_with(unsigned digit) {
#ifdef ANYDEVICE_HOST
    return __match_any_sync(group_mask(32), digit) >> (__lane_id() & ~31u);
#else
    unsigned lanes = ~0u;
#pragma unroll
    for (unsigned bit = 1; bit < radix; bit *= 2) {
        unsigned same;
#ifdef ANYDEVICE_NVIDIA
        // The compiler would test the bit twice.
        asm volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1;"
                     "@!p not.b32 %0, %0;}"
                     : "=r"(same)
                     : "r"(digit & bit));
#else
        same = group_ballot(digit & bit) ^ (digit & bit ? 0 : ~0u);
#endif
        lanes &= same;
    }
    return lanes;
#endif
}

// Takes the next places of each digit for a row of keys, in the order of their lanes. `next` is the
// group's counter for this lane's digit.
__device__ __forceinline__ unsigned take_place(unsigned digit, unsigned& next) {
    const unsigned lanes = lanes_with(digit), last = 31 - __clz(lanes);
    const unsigned before = __popc(lanes & earlier_lanes());
    const unsigned first = threadIdx.x % 32 == last ? atomicAdd(&next, before + 1) : 0;
    return read_lane(group_mask(32), first, last, 32) + before;
}
