// `__match_*` and `__reduce_*_sync`, made of shuffles and votes where there is no instruction.
//
// All are templates, so that a kernel's own function of the same name takes precedence.
#pragma once

#ifndef ANYDEVICE_WITHOUT_MATCHES

#if !defined(ANYDEVICE_NVIDIA)
template <class Mask, class T>
__device__ __forceinline__ unsigned long long __match_any_sync(Mask mask, T value) {
    static_assert(sizeof(T) <= 8, "a match compares at most 8 bytes");
    std::conditional_t<sizeof(T) <= 4, unsigned, unsigned long long> bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    const unsigned long long lanes = __ballot_sync(mask, 1);
    unsigned long long own = 0;
    // Each round settles all the lanes that have the value of the first lane left.
    for (unsigned long long left = lanes; left != 0;) {
        const bool is_equal = bits == __shfl_sync(lanes, bits, __builtin_ctzll(left));
        const unsigned long long equal = __ballot_sync(lanes, is_equal);
        own = is_equal ? equal : own;
        left &= ~equal;
    }
    return own;
}

template <class Mask, class T>
__device__ __forceinline__ unsigned long long __match_all_sync(Mask mask, T value, int* are_equal) {
    static_assert(sizeof(T) <= 8, "a match compares at most 8 bytes");
    std::conditional_t<sizeof(T) <= 4, unsigned, unsigned long long> bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    const unsigned long long lanes = __ballot_sync(mask, 1);
    *are_equal = __all_sync(lanes, bits == __shfl_sync(lanes, bits, __builtin_ctzll(lanes)));
    return *are_equal ? lanes : 0;
}
#endif

template <class T>
__device__ __forceinline__ unsigned long long __match_any(T value) {
    return __match_any_sync(__ballot(1), value);
}

template <class T>
__device__ __forceinline__ unsigned long long __match_all(T value, int* are_equal) {
    return __match_all_sync(__ballot(1), value, are_equal);
}

#if !defined(ANYDEVICE_NVIDIA) || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800)
namespace anydevice::internal {

template <class Mask, class T, class Combine>
__device__ __forceinline__ T reduce_lanes(Mask mask, T value, Combine combine) {
    static_assert(T(0.5) == 0 && sizeof(T) == 4,
                  "__reduce_*_sync takes int or unsigned: for other types, use warp_reduce of "
                  "<anydevice/reduce.h>");
    const unsigned long long lanes = __ballot_sync(mask, 1);
    if (lanes == ~0ull >> (64 - warpSize)) {
        for (int distance = warpSize / 2; distance > 0; distance /= 2)
            value = combine(value, __shfl_xor_sync(lanes, value, distance));
        return value;
    }
    T result = value;
    for (unsigned long long left = lanes; left != 0; left &= left - 1) {
#if defined(ANYDEVICE_NVIDIA)
        const T next = __shfl_sync(lanes, value, __ffsll(left) - 1);
#else
        const T next = __shfl_sync(lanes, value, __builtin_ctzll(left));
#endif
        result = left == lanes ? next : combine(result, next);
    }
    return result;
}

} // namespace anydevice::internal

#define ANYDEVICE_REDUCE(name, Operand, combined)                                                  \
    template <class Mask, class T>                                                                 \
    __device__ __forceinline__ auto name(Mask mask, T value) {                                     \
        using Value = Operand;                                                                     \
        const auto combine = [](Value a, Value b) { return Value(combined); };                     \
        return anydevice::internal::reduce_lanes(mask, Value(value), combine);                     \
    }
ANYDEVICE_REDUCE(__reduce_add_sync, decltype(+value), unsigned(a) + unsigned(b))
ANYDEVICE_REDUCE(__reduce_min_sync, decltype(+value), b < a ? b : a)
ANYDEVICE_REDUCE(__reduce_max_sync, decltype(+value), a < b ? b : a)
ANYDEVICE_REDUCE(__reduce_and_sync, unsigned, (a & b))
ANYDEVICE_REDUCE(__reduce_or_sync, unsigned, a | b)
ANYDEVICE_REDUCE(__reduce_xor_sync, unsigned, a ^ b)
#undef ANYDEVICE_REDUCE
#endif

#endif
