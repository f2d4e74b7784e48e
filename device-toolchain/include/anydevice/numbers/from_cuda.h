// The functions that only CUDA has, for AMD and the host. All are fallbacks: see fallback.h.
//
// Arithmetic that rounds up, down or towards zero starts from the nearest result. It finds on
// which side of that the exact result lies, and takes one step if need be.
#pragma once

#ifndef ANYDEVICE_WITHOUT_ROUNDING
namespace anydevice::numbers {

enum Rounding { rn, rz, ru, rd };

// The result in `mode`, from the nearest result and the sign of the exact one minus it.
template <class T>
__device__ T directed(Rounding mode, T nearest, double excess) {
    const bool is_up = mode == ru || (mode == rz && nearest < 0);
    const bool is_down = mode == rd || (mode == rz && nearest > 0);
    if (!(is_up && excess > 0) && !(is_down && excess < 0))
        return nearest;
    using Bits = std::conditional_t<sizeof(T) == 8, long long, int>;
    const Bits bits = bits_as<Bits>(nearest);
    return bits_as<T>(Bits(bits + ((bits < 0) == is_down ? 1 : -1)));
}

// A number with the sign of `a * b + c - near`, where `near` is 0 or is that sum rounded.
template <class T>
__device__ T excess(T a, T b, T c, T near) {
#ifdef __clang__
#pragma clang fp contract(off)
#endif
    if (!__builtin_isfinite(a) || !__builtin_isfinite(b) || !__builtin_isfinite(c))
        return 0;
    if (a == 0 || b == 0 || !__builtin_isfinite(near))
        return c - near;
    // Scaling the product to about 1 keeps every term from overflowing or underflowing.
    int of_a, of_b, of_c;
    a = frexp(a, &of_a), b = frexp(b, &of_b);
    const T fraction = frexp(c, &of_c);
    const int scale = of_a + of_b, gap = of_c - scale;
    if (c != 0 && gap > 200)
        return c != near ? c - near : a * b;
    const T high = a * b;
    T terms[] = {fma(a, b, -high), high, ldexp(fraction, gap < -200 ? -200 : gap),
                 -ldexp(near, -scale)};
    // Exact sums leave terms that do not overlap, in rising order. The last one has the sign.
    for (int last = 2; last < 4; last++)
        for (int i = 0; i < last; i++) {
            const T sum = terms[i] + terms[last], part = sum - terms[i];
            terms[i] = (terms[i] - (sum - part)) + (terms[last] - part);
            terms[last] = sum;
        }
    return terms[3] != 0   ? terms[3]
           : terms[2] != 0 ? terms[2]
           : terms[1] != 0 ? terms[1]
                           : terms[0];
}

template <class T>
__device__ T fused(Rounding mode, T a, T b, T c) {
    // A sum that cancels exactly is -0 when it is rounded down.
    if (mode == rd)
        return -fused(ru, -a, b, -c);
    const T nearest = fma(a, b, c);
    return directed(mode, nearest, excess<double>(a, b, c, nearest));
}

template <class T>
__device__ T product(Rounding mode, T a, T b) {
    const T nearest = a * b;
    return directed(mode, nearest, excess<double>(a, b, 0, nearest));
}

template <class T>
__device__ T quotient(Rounding mode, T a, T b) {
    const T nearest = a / b;
    if (__builtin_isinf(nearest) && __builtin_isfinite(a) && b != 0)
        return directed(mode, nearest, -nearest);
    const double remainder = excess<double>(-nearest, b, a, 0);
    return directed(mode, nearest, b < 0 ? -remainder : remainder);
}

template <class T>
__device__ T root(Rounding mode, T a) {
    const T nearest = sqrt(a);
    return directed(mode, nearest, excess<double>(-nearest, nearest, a, 0));
}

} // namespace anydevice::numbers

namespace anydevice_language {

#define ANYDEVICE_DIRECTED(T, name, parameters, function, ...)                                     \
    template <class = void>                                                                        \
    __device__ T name##_rz parameters {                                                            \
        return anydevice::numbers::function(anydevice::numbers::rz, __VA_ARGS__);                  \
    }                                                                                              \
    template <class = void>                                                                        \
    __device__ T name##_ru parameters {                                                            \
        return anydevice::numbers::function(anydevice::numbers::ru, __VA_ARGS__);                  \
    }                                                                                              \
    template <class = void>                                                                        \
    __device__ T name##_rd parameters {                                                            \
        return anydevice::numbers::function(anydevice::numbers::rd, __VA_ARGS__);                  \
    }
#define ANYDEVICE_ARITHMETIC(T, prefix, fma)                                                       \
    ANYDEVICE_DIRECTED(T, prefix##add, (T a, T b), fused, a, T(1), b)                              \
    ANYDEVICE_DIRECTED(T, prefix##sub, (T a, T b), fused, a, T(1), -b)                             \
    ANYDEVICE_DIRECTED(T, prefix##mul, (T a, T b), product, a, b)                                  \
    ANYDEVICE_DIRECTED(T, prefix##div, (T a, T b), quotient, a, b)                                 \
    ANYDEVICE_DIRECTED(T, prefix##rcp, (T a), quotient, T(1), a)                                   \
    ANYDEVICE_DIRECTED(T, prefix##sqrt, (T a), root, a)                                            \
    ANYDEVICE_DIRECTED(T, fma, (T a, T b, T c), fused, a, b, c)
ANYDEVICE_ARITHMETIC(float, __f, __fmaf)
ANYDEVICE_ARITHMETIC(double, __d, __fma)
#undef ANYDEVICE_ARITHMETIC
#undef ANYDEVICE_DIRECTED

} // namespace anydevice_language
#endif

namespace anydevice_language {

#define ANYDEVICE_EXTREMES(T, prefix)                                                              \
    template <class = void>                                                                        \
    __host__ __device__ T prefix##min(T a, T b) {                                                  \
        return b < a ? b : a;                                                                      \
    }                                                                                              \
    template <class = void>                                                                        \
    __host__ __device__ T prefix##max(T a, T b) {                                                  \
        return b > a ? b : a;                                                                      \
    }
ANYDEVICE_EXTREMES(unsigned, u)
ANYDEVICE_EXTREMES(long long, ll)
ANYDEVICE_EXTREMES(unsigned long long, ull)
#undef ANYDEVICE_EXTREMES

template <class = void>
__device__ double fdivide(double a, double b) {
    return a / b;
}

// CUDA lets this sleep for any time from none to twice the argument.
template <class = void>
__device__ void __nanosleep(unsigned) {}

} // namespace anydevice_language

// These two join overloads of the global namespace, which would hide them from `::sincos`.
template <class = void>
__device__ void sincos(anydevice::numbers::Weak<float> x, float* sine, float* cosine) {
    sincosf(x.value, sine, cosine);
}
#ifndef ANYDEVICE_WITHOUT_SPECIAL
template <class = void>
__device__ void sincospi(anydevice::numbers::Weak<float> x, float* sine, float* cosine) {
    sincospif(x.value, sine, cosine);
}
#endif
