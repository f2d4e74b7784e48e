// The functions that only HIP has, for NVIDIA and the host. All are fallbacks: see fallback.h.
#pragma once

namespace anydevice_language {

template <class = void>
__device__ double powi(anydevice::numbers::Weak<double> base, int exponent) {
    return pow(base.value, double(exponent));
}
template <class = void>
__device__ float powif(anydevice::numbers::Weak<float> base, int exponent) {
    return pow(double(base.value), double(exponent));
}

// The position of the `offset`th set bit from `base` on, upwards or downwards, or else -1.
template <class = void>
__device__ int __fns64(unsigned long long mask, unsigned base, int offset) {
    if (offset == 0)
        return base < 64 && (mask >> base & 1) ? int(base) : -1;
    for (const int step = offset > 0 ? 1 : -1; base < 64; base += step)
        if ((mask >> base & 1) && (offset -= step) == 0)
            return base;
    return -1;
}
template <class = void>
__device__ int __fns32(unsigned mask, unsigned base, int offset) {
    return __fns64(mask, base, offset);
}
#ifdef ANYDEVICE_HOST
template <class = void>
int __fns(unsigned mask, unsigned base, int offset) {
    return __fns64(mask, base, offset);
}
#endif

#ifndef ANYDEVICE_WITHOUT_ATOMICS
// On AMD GPUs these choose between a fast instruction and one that works on all memory.
#define ANYDEVICE_SYNONYM(name, plain)                                                             \
    template <class T>                                                                             \
    __device__ T name(T* address, anydevice::numbers::Operand<T> operand) {                        \
        return plain(address, operand.value);                                                      \
    }
ANYDEVICE_SYNONYM(safeAtomicAdd, atomicAdd)
ANYDEVICE_SYNONYM(safeAtomicMin, atomicMin)
ANYDEVICE_SYNONYM(safeAtomicMax, atomicMax)
ANYDEVICE_SYNONYM(unsafeAtomicAdd, atomicAdd)
ANYDEVICE_SYNONYM(unsafeAtomicMin, atomicMin)
ANYDEVICE_SYNONYM(unsafeAtomicMax, atomicMax)
#undef ANYDEVICE_SYNONYM
#endif

} // namespace anydevice_language
