// What the device library and cooperative groups share: groups of lanes, and shuffles of any type.
#pragma once
#include <hip/hip_runtime.h>

namespace anydevice::internal {

__device__ __forceinline__ unsigned rank_in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ __forceinline__ unsigned threads_in_block() {
    return blockDim.x * blockDim.y * blockDim.z;
}

// The mask of the calling lane's group, where a warp is cut into groups of `width` lanes.
__device__ __forceinline__ unsigned long long group_mask(unsigned width) {
    const unsigned long long lowest = ~0ull >> (64 - width);
    return width == ANYDEVICE_WARP_SIZE ? lowest : lowest << (__lane_id() & ~(width - 1));
}

// Moves a value between lanes, by calling `move` on each of its words.
template <class T, class Move>
__device__ __forceinline__ T move_words(T value, Move move) {
    static_assert(__is_trivially_copyable(T), "only a trivially copyable type moves between lanes");
    using Narrow = std::conditional_t<sizeof(T) % 2 == 0, unsigned short, unsigned char>;
    using Word = std::conditional_t<sizeof(T) % 8 == 0, unsigned long long,
                                    std::conditional_t<sizeof(T) % 4 == 0, unsigned, Narrow>>;
    struct Words {
        Word at[sizeof(T) / sizeof(Word)];
    } words = __builtin_bit_cast(Words, value);
#pragma unroll
    for (Word& word : words.at)
        word = Word(move(word + 0u));
    return __builtin_bit_cast(T, words);
}

#define ANYDEVICE_SHUFFLE(name, intrinsic)                                                         \
    template <class T>                                                                             \
    __device__ __forceinline__ T name(unsigned long long mask, T value, unsigned operand,          \
                                      int width) {                                                 \
        return internal::move_words(                                                               \
            value, [=](auto word) { return intrinsic(mask, word, operand, width); });              \
    }
ANYDEVICE_SHUFFLE(read_lane, __shfl_sync)
ANYDEVICE_SHUFFLE(read_lane_below, __shfl_up_sync)
ANYDEVICE_SHUFFLE(read_lane_above, __shfl_down_sync)
ANYDEVICE_SHUFFLE(read_lane_xor, __shfl_xor_sync)
#undef ANYDEVICE_SHUFFLE

// Keeps a parameter from taking part in deduction, so that `0` can be passed for a `double`.
template <class T>
using Exactly = std::enable_if_t<true, T>;

template <int Width>
__device__ __forceinline__ void check_width() {
    static_assert(Width > 0 && Width <= 32 && (Width & (Width - 1)) == 0,
                  "Width must be 1, 2, 4, 8, 16 or 32");
}

template <int Threads>
__device__ __forceinline__ void check_threads() {
    static_assert(Threads > 0 && Threads <= 1024 && Threads % 32 == 0,
                  "Threads must be a multiple of 32, up to 1024");
    assert(threads_in_block() == Threads && "the block must have exactly Threads threads");
}

// Room for values in shared memory, where nothing may have a constructor.
template <class T, int Count>
struct Slots {
    alignas(T) unsigned char bytes[Count * sizeof(T)];

    __device__ __forceinline__ T* values() { return reinterpret_cast<T*>(bytes); }
};

} // namespace anydevice::internal
