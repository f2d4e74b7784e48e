// The rest of <cmath>.
#pragma once

// A C header may be included inside `extern "C"`.
extern "C++" {

#ifndef HUGE_VAL
#define HUGE_VAL double(INFINITY)
#endif
#ifndef HUGE_VALF
#define HUGE_VALF INFINITY
#endif
#ifndef FP_NAN
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#endif

namespace std {

using float_t = float;
using double_t = double;

using ::asinh, ::acosh, ::atanh, ::lgamma, ::tgamma, ::logb, ::ilogb, ::scalbn, ::scalbln, ::modf;
using ::expf, ::exp2f, ::expm1f, ::logf, ::log2f, ::log10f, ::log1pf, ::erff, ::erfcf, ::ldexpf;
using ::fabsf, ::fminf, ::fmaxf, ::fmaf, ::fmodf, ::sqrtf, ::cbrtf, ::hypotf, ::powf, ::copysignf;
using ::floorf, ::ceilf, ::truncf, ::roundf, ::rintf, ::frexpf, ::modff, ::nan, ::nanf;
using ::nearbyint, ::lround, ::llround, ::lrint, ::llrint, ::remainder, ::remquo, ::fdim,
    ::nextafter;
using ::sinf, ::cosf, ::tanf, ::asinf, ::acosf, ::atanf, ::atan2f, ::sinhf, ::coshf, ::tanhf;

// Arguments that are integers, or that differ in type, count as doubles. hiprtc has these
// overloads.
#ifdef __CUDACC_RTC__
template <class... T>
using __if_promoted = enable_if_t<(is_arithmetic_v<T> && ...) && !(is_same_v<T, float> && ...) &&
                                  !(is_same_v<T, double> && ...)>;

// clang-format off
// The empty pack ranks them below a program's own templates.
#define ANYDEVICE_ONE(name) \
    template <class A, class... None, class = enable_if_t<sizeof...(None) == 0, __if_promoted<A>>> auto name(A a, None...) { return ::name(double(a)); }
#define ANYDEVICE_TWO(name) \
    template <class A, class B, class... None, class = enable_if_t<sizeof...(None) == 0, __if_promoted<A, B>>> double name(A a, B b, None...) { return ::name(double(a), double(b)); }
ANYDEVICE_ONE(sqrt) ANYDEVICE_ONE(cbrt) ANYDEVICE_ONE(exp) ANYDEVICE_ONE(exp2)
ANYDEVICE_ONE(expm1) ANYDEVICE_ONE(log) ANYDEVICE_ONE(log2) ANYDEVICE_ONE(log10)
ANYDEVICE_ONE(log1p) ANYDEVICE_ONE(erf) ANYDEVICE_ONE(erfc) ANYDEVICE_ONE(sin)
ANYDEVICE_ONE(cos) ANYDEVICE_ONE(tan) ANYDEVICE_ONE(asin) ANYDEVICE_ONE(acos)
ANYDEVICE_ONE(atan) ANYDEVICE_ONE(sinh) ANYDEVICE_ONE(cosh) ANYDEVICE_ONE(tanh)
ANYDEVICE_ONE(asinh) ANYDEVICE_ONE(acosh) ANYDEVICE_ONE(atanh) ANYDEVICE_ONE(lgamma)
ANYDEVICE_ONE(tgamma) ANYDEVICE_ONE(fabs) ANYDEVICE_ONE(floor) ANYDEVICE_ONE(ceil)
ANYDEVICE_ONE(trunc) ANYDEVICE_ONE(round) ANYDEVICE_ONE(rint) ANYDEVICE_ONE(nearbyint)
ANYDEVICE_ONE(lround) ANYDEVICE_ONE(llround) ANYDEVICE_ONE(isnan) ANYDEVICE_ONE(isinf)
ANYDEVICE_ONE(isfinite) ANYDEVICE_ONE(signbit)
ANYDEVICE_TWO(pow) ANYDEVICE_TWO(atan2) ANYDEVICE_TWO(hypot) ANYDEVICE_TWO(fmod)
ANYDEVICE_TWO(remainder) ANYDEVICE_TWO(fmin) ANYDEVICE_TWO(fmax) ANYDEVICE_TWO(fdim)
ANYDEVICE_TWO(copysign) ANYDEVICE_TWO(nextafter)
template <class A, class B, class C, class = __if_promoted<A, B, C>> double fma(A a, B b, C c) { return ::fma(double(a), double(b), double(c)); }
#undef ANYDEVICE_TWO
#undef ANYDEVICE_ONE
// clang-format on
#endif

template <class T, class = enable_if_t<is_arithmetic_v<T>>>
constexpr int fpclassify(T x) {
    const T size = x < 0 ? -x : x;
    if (x != x || x == 0)
        return x == 0 ? FP_ZERO : FP_NAN;
    if (is_integral_v<T>)
        return FP_NORMAL;
    if (size > numeric_limits<T>::max())
        return FP_INFINITE;
    return size < numeric_limits<T>::min() ? FP_SUBNORMAL : FP_NORMAL;
}

template <class T, class = enable_if_t<is_arithmetic_v<T>>>
constexpr bool isnormal(T x) {
    return std::fpclassify(x) == FP_NORMAL;
}

} // namespace std
}
