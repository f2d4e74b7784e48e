// Shuffles and votes.
#pragma once

inline unsigned __lane_id() { return anydevice::host::thread_rank() % ANYDEVICE_WARP_SIZE; }

namespace anydevice::host {

template <class T>
T shuffle(uint64_t mask, T value, unsigned source, unsigned line) {
    static_assert(sizeof(T) <= 8, "a shuffle moves at most 8 bytes");
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    bits = wait(Reason::shuffle, line, bits, mask, source);
    __builtin_memcpy(&value, &bits, sizeof value);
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
    template <class T>                                                                             \
    T name##_sync(unsigned long long mask, T value, unsigned operand,                              \
                  int width = ANYDEVICE_WARP_SIZE, ANYDEVICE_LINE) {                               \
        const unsigned lane = anydevice::host::source(__lane_id(), operand, width);                \
        return anydevice::host::shuffle(mask, value, lane, line);                                  \
    }                                                                                              \
    template <class T>                                                                             \
    T name(T value, unsigned operand, int width = ANYDEVICE_WARP_SIZE, ANYDEVICE_LINE) {           \
        return name##_sync(0, value, operand, width, line);                                        \
    }
ANYDEVICE_SHUFFLE(__shfl, lane_at)
ANYDEVICE_SHUFFLE(__shfl_up, lane_up)
ANYDEVICE_SHUFFLE(__shfl_down, lane_down)
ANYDEVICE_SHUFFLE(__shfl_xor, lane_xor)
#undef ANYDEVICE_SHUFFLE

inline unsigned long long __ballot_sync(unsigned long long mask, int predicate, ANYDEVICE_LINE) {
    return anydevice::host::wait(anydevice::host::Reason::ballot, line, predicate != 0, mask);
}
inline int __any_sync(unsigned long long mask, int predicate, ANYDEVICE_LINE) {
    return __ballot_sync(mask, predicate, line) != 0;
}
inline int __all_sync(unsigned long long mask, int predicate, ANYDEVICE_LINE) {
    return __ballot_sync(mask, !predicate, line) == 0;
}
inline unsigned long long __ballot(int predicate, ANYDEVICE_LINE) {
    return __ballot_sync(0, predicate, line);
}
inline int __any(int predicate, ANYDEVICE_LINE) { return __any_sync(0, predicate, line); }
inline int __all(int predicate, ANYDEVICE_LINE) { return __all_sync(0, predicate, line); }
inline unsigned long long __activemask(ANYDEVICE_LINE) { return __ballot(1, line); }
inline void __syncwarp(unsigned long long mask = 0, ANYDEVICE_LINE) {
    __ballot_sync(mask, 0, line);
}
