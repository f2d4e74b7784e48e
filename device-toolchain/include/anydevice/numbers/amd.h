// The intrinsics that some releases of HIP get wrong, and the arguments that they refuse.
#pragma once

// Of two functions with the same parameters, clang chooses the one with this attribute.
#define ANYDEVICE_PREFERRED static __device__ inline __attribute__((enable_if(true, "")))

// HIP's are plain operators, which the compiler may fuse with their neighbours.
#define ANYDEVICE_UNFUSED(T, name, op)                                                             \
    ANYDEVICE_PREFERRED T name(T a, T b) { _Pragma("clang fp contract(off)") return a op b; }
ANYDEVICE_UNFUSED(float, __fadd_rn, +)
ANYDEVICE_UNFUSED(float, __fsub_rn, -)
ANYDEVICE_UNFUSED(float, __fmul_rn, *)
ANYDEVICE_UNFUSED(double, __dadd_rn, +)
ANYDEVICE_UNFUSED(double, __dsub_rn, -)
ANYDEVICE_UNFUSED(double, __dmul_rn, *)
#undef ANYDEVICE_UNFUSED

// HIP's are the hardware's approximations.
ANYDEVICE_PREFERRED float __fsqrt_rn(float x) { return sqrtf(x); }
ANYDEVICE_PREFERRED float __frsqrt_rn(float x) { return 1 / sqrt(double(x)); }

// HIP 6 loses the sum's sign and its carry.
ANYDEVICE_PREFERRED int __hadd(int a, int b) { return (long(a) + b) >> 1; }
ANYDEVICE_PREFERRED int __rhadd(int a, int b) { return (long(a) + b + 1) >> 1; }
ANYDEVICE_PREFERRED unsigned __uhadd(unsigned a, unsigned b) { return (long(a) + b) >> 1; }
ANYDEVICE_PREFERRED unsigned __urhadd(unsigned a, unsigned b) { return (long(a) + b + 1) >> 1; }
#undef ANYDEVICE_PREFERRED

// HIP's two overloads are ambiguous for any other integer, `uint64_t` included.
template <class T, class = std::enable_if_t<std::is_integral_v<T>>>
__device__ int __ffsll(T x) {
    return __builtin_ffsll(x);
}

// HIP 6.1 lacks this name.
template <class = void>
__device__ int __fns(unsigned mask, unsigned base, int offset) {
    return __fns32(mask, base, offset);
}
