// Shuffles and votes.
//
// All of them are inlined by force, so that the scheduler sees where the user's code calls them.
#pragma once

static constexpr int warpSize = ANYDEVICE_WARP_SIZE;

inline unsigned __lane_id() { return anydevice::host::thread_rank() % ANYDEVICE_WARP_SIZE; }

namespace anydevice::host {

// The mask of an operation that takes whichever lanes reach it together.
constexpr uint64_t no_mask = 0;

// CUDA's full mask has 32 bits. In a warp of 64 it stands for every lane that arrives, as on AMD.
template <class Mask>
__forceinline__ uint64_t lanes_of(Mask mask) {
    const uint64_t lanes = mask;
#ifdef ANYDEVICE_CHECKED
    if (ANYDEVICE_WARP_SIZE == 64 && sizeof(Mask) <= 4 && unsigned(lanes) != ~0u)
        anydevice_notify(Event::narrow_mask, nullptr, unsigned(lanes));
#endif
    return ANYDEVICE_WARP_SIZE == 64 && sizeof(Mask) == 4 && lanes == ~0u ? no_mask : lanes;
}

__forceinline__ uint64_t exchange(Reason reason, uint64_t mask, uint64_t value, unsigned source,
                                  unsigned line) {
    const uint64_t answer = wait(reason, line, value, mask, source, __builtin_return_address(0));
    // A tail call would take the calling function off the stack.
    asm volatile("");
    return answer;
}

template <class T>
__forceinline__ T shuffle(uint64_t mask, T value, unsigned source, unsigned line) {
    static_assert(sizeof(T) <= 8, "a shuffle moves at most 8 bytes");
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    bits = exchange(Reason::shuffle, mask, bits, source, line);
    __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
    return value;
}

// The lane that each kind of shuffle reads. A warp is cut into groups of `width` lanes.
inline unsigned lane_at(unsigned lane, unsigned index, unsigned width) {
    return (lane & -width) + (index & (width - 1));
}
inline unsigned lane_up(unsigned lane, unsigned delta, unsigned width) {
    return (lane & (width - 1)) >= delta ? lane - delta : lane;
}
inline unsigned lane_down(unsigned lane, unsigned delta, unsigned width) {
    return (lane & (width - 1)) + delta < width ? lane + delta : lane;
}
inline unsigned lane_xor(unsigned lane, unsigned bits, unsigned width) {
    return (lane ^ bits) < (lane & -width) + width ? lane ^ bits : lane;
}

} // namespace anydevice::host

#define ANYDEVICE_SHUFFLE(name, source)                                                            \
    template <class T, class Mask>                                                                 \
    __forceinline__ T name##_sync(Mask mask, T value, unsigned operand, int width = warpSize,      \
                                  ANYDEVICE_LINE) {                                                \
        const unsigned lane = anydevice::host::source(__lane_id(), operand, width);                \
        return anydevice::host::shuffle(anydevice::host::lanes_of(mask), value, lane, line);       \
    }                                                                                              \
    template <class T>                                                                             \
    __forceinline__ T name(T value, unsigned operand, int width = warpSize, ANYDEVICE_LINE) {      \
        return name##_sync(anydevice::host::no_mask, value, operand, width, line);                 \
    }
ANYDEVICE_SHUFFLE(__shfl, lane_at)
ANYDEVICE_SHUFFLE(__shfl_up, lane_up)
ANYDEVICE_SHUFFLE(__shfl_down, lane_down)
ANYDEVICE_SHUFFLE(__shfl_xor, lane_xor)
#undef ANYDEVICE_SHUFFLE

template <class Mask>
__forceinline__ unsigned long long __ballot_sync(Mask mask, int predicate, ANYDEVICE_LINE) {
    using namespace anydevice::host;
    return exchange(Reason::ballot, lanes_of(mask), predicate != 0, 0, line);
}
template <class Mask>
__forceinline__ int __any_sync(Mask mask, int predicate, ANYDEVICE_LINE) {
    return __ballot_sync(mask, predicate, line) != 0;
}
template <class Mask>
__forceinline__ int __all_sync(Mask mask, int predicate, ANYDEVICE_LINE) {
    return __ballot_sync(mask, !predicate, line) == 0;
}
template <class Mask = uint64_t>
__forceinline__ void __syncwarp(Mask mask = anydevice::host::no_mask, ANYDEVICE_LINE) {
    using namespace anydevice::host;
    exchange(Reason::sync_warp, lanes_of(mask), 0, 0, line);
}
__forceinline__ unsigned long long __ballot(int predicate, ANYDEVICE_LINE) {
    return __ballot_sync(anydevice::host::no_mask, predicate, line);
}
__forceinline__ int __any(int predicate, ANYDEVICE_LINE) { return __ballot(predicate, line) != 0; }
__forceinline__ int __all(int predicate, ANYDEVICE_LINE) { return __ballot(!predicate, line) == 0; }
__forceinline__ unsigned long long __activemask(ANYDEVICE_LINE) {
    return anydevice::host::exchange(anydevice::host::Reason::active_mask, anydevice::host::no_mask,
                                     1, 0, line);
}

#include <anydevice/detail/match_and_reduce.h>
