// `min`, `max`, `rsqrt` and the floating-point intrinsics. The templates here are fallbacks: see
// numbers/fallback.h.
#pragma once

template <class A, class B, class = std::enable_if_t<std::is_arithmetic_v<A>>>
auto min(A a, B b) {
    using T = decltype(a + b);
    if constexpr (std::is_floating_point_v<T>)
        return fmin(T(a), T(b));
    else
        return T(b) < T(a) ? T(b) : T(a);
}

template <class A, class B, class = std::enable_if_t<std::is_arithmetic_v<A>>>
auto max(A a, B b) {
    using T = decltype(a + b);
    if constexpr (std::is_floating_point_v<T>)
        return fmax(T(a), T(b));
    else
        return T(a) < T(b) ? T(b) : T(a);
}

// Recent C libraries declare these two as well. The empty pack ranks them below any other template.
template <class T, class... None>
auto rsqrt(T x, None...) -> decltype(1 / sqrt(x, None()...)) {
    return 1 / sqrt(x);
}
template <class = void>
float rsqrtf(float x) {
    return 1 / sqrtf(x);
}

// The fast intrinsics are the accurate functions here. glibc declares the intrinsics' names for its
// own use and does not export them, so they have to be renamed.
#define ANYDEVICE_FAST(name)                                                                       \
    template <class = void>                                                                        \
    float anydevice_##name(float x) {                                                              \
        return name(x);                                                                            \
    }
ANYDEVICE_FAST(expf)
ANYDEVICE_FAST(exp10f)
ANYDEVICE_FAST(logf)
ANYDEVICE_FAST(log2f)
ANYDEVICE_FAST(log10f)
ANYDEVICE_FAST(sinf)
ANYDEVICE_FAST(cosf)
ANYDEVICE_FAST(tanf)
ANYDEVICE_FAST(tanhf)
#undef ANYDEVICE_FAST
template <class = void>
float anydevice_powf(float x, float y) {
    return powf(x, y);
}
template <class = void>
void anydevice_sincosf(float x, float* sine, float* cosine) {
    sincosf(x, sine, cosine);
}
#define __expf anydevice_expf
#define __exp10f anydevice_exp10f
#define __logf anydevice_logf
#define __log2f anydevice_log2f
#define __log10f anydevice_log10f
#define __sinf anydevice_sinf
#define __cosf anydevice_cosf
#define __tanf anydevice_tanf
#define __tanhf anydevice_tanhf
#define __powf anydevice_powf
#define __sincosf anydevice_sincosf

inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dsub_rn(double a, double b) { return a - b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __ddiv_rn(double a, double b) { return a / b; }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

namespace anydevice_language {

template <class = void>
float fdividef(float a, float b) {
    return a / b;
}
template <class = void>
float __frcp_rn(float x) {
    return 1 / x;
}
template <class = void>
float __fsqrt_rn(float x) {
    return sqrtf(x);
}
template <class = void>
float __frsqrt_rn(float x) {
    return 1 / sqrt(double(x));
}
template <class = void>
double __drcp_rn(double x) {
    return 1 / x;
}
template <class = void>
double __dsqrt_rn(double x) {
    return sqrt(x);
}

} // namespace anydevice_language
