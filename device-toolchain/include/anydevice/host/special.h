// The vendors' math functions that C lacks. All are fallbacks: see numbers/fallback.h.
//
// Each is computed as a `long double`, whose 11 or more spare bits absorb the errors of the steps,
// and is rounded once at the end. The bodies are templates so that unused ones cost little.
#pragma once

#ifndef ANYDEVICE_WITHOUT_SPECIAL

namespace anydevice::host::special {

using Wide = long double;
constexpr Wide pi = 3.14159265358979323846264338327950288L;
constexpr Wide root_of_pi = 1.77245385090551602729816748334114518L;
constexpr Wide root_of_two = 1.41421356237309504880168872420969808L;

// The reductions are exact, so whole and half numbers give exact zeros and ones.
template <class T>
T sinpi(T x) {
    const T turn = remainder(x, T(2)), size = fabs(turn);
    if (size == 0 || size == 1)
        return copysign(T(0), x);
    return copysign(sin(pi * (size > 0.5 ? 1 - size : size)), turn);
}

template <class T>
T cospi(T x) {
    return sin(pi * (0.5 - fabs(remainder(x, T(2)))));
}

template <class T>
T rcbrt(T x) {
    return 1 / cbrt(x);
}

template <class T>
T normcdf(T x) {
    return erfc(-x / root_of_two) / 2;
}

template <class T>
T erfcx(T x) {
    if (x < -30)
        return INFINITY;
    if (x < 30) {
        // The square of the leading part is exact, which the exponential needs.
        const T lead = float(x);
        return exp(lead * lead) * exp((x - lead) * (x + lead)) * erfc(x);
    }
    // The asymptotic series, whose terms fall below 1e-24 here.
    T sum = 1;
    for (int k = 12; k > 0; k--)
        sum = 1 - sum * (2 * k - 1) / (2 * x * x);
    return sum / (x * root_of_pi);
}

// The x for which erf(x) is `y` and erfc(x) is `rest`. Whichever is the smaller must be exact.
template <class T>
T invert_erf(T y, T rest) {
    if (!(rest > 0))
        return rest == 0 ? INFINITY : NAN;
    // A first guess within 0.3%, from Winitzki's approximation, and then Halley's method.
    const T logarithm = y < 0.5 ? log1p(-y * y) : log(rest * (1 + y));
    const T middle = 2 / (pi * 0.147) + logarithm / 2;
    T x = y < 1e-3 ? y * root_of_pi / 2 : sqrt(sqrt(middle * middle - logarithm / 0.147) - middle);
    for (int round = 0; round < 10; round++) {
        const T miss = y < 0.5 ? erf(x) - y : rest - erfc(x);
        const T step = miss * exp(x * x) * root_of_pi / 2;
        x -= step / (1 + x * step);
        if (fabs(step) <= x * 1e-9)
            break;
    }
    return x;
}

template <class T>
T erfinv(T y) {
    return copysign(invert_erf(fabs(y), 1 - fabs(y)), y);
}

template <class T>
T erfcinv(T rest) {
    return rest > 1 ? -invert_erf(rest - 1, 2 - rest) : invert_erf(1 - rest, rest);
}

template <class T>
T normcdfinv(T p) {
    return 0 - root_of_two * erfcinv(2 * p);
}

// The power series, whose terms all have one sign. Beyond 720 the sum overflows a `double`.
template <class T>
T bessel_i(int order, T x) {
    if (fabs(x) > 720)
        return order == 0 ? INFINITY : x * INFINITY;
    T term = order == 0 ? 1 : x / 2, sum = term;
    for (int k = 1; fabs(term) > fabs(sum) * 1e-21; k++)
        sum += term *= x * x / (4 * k * (k + order));
    return sum;
}

template <class T>
T cyl_bessel_i0(T x) {
    return bessel_i(0, x);
}

template <class T>
T cyl_bessel_i1(T x) {
    return bessel_i(1, x);
}

// As for `hypot`, an infinite component wins over a NaN.
template <class T>
Wide length(int count, const T* components) {
    Wide sum = 0;
    for (int i = 0; i < count; i++) {
        if (__builtin_isinf(components[i]))
            return INFINITY;
        sum += Wide(components[i]) * components[i];
    }
    return sqrt(sum);
}

template <class... T>
Wide length_of(T... components) {
    const double all[] = {components.value...};
    return length(sizeof...(T), all);
}

// A parameter that takes a `float` and nothing else.
struct Single {
    float value;
    template <class T, class = std::enable_if_t<std::is_same_v<T, float>>>
    Single(T given) : value(given) {}
};

// A parameter that takes every other number.
struct Double {
    double value;
    template <class T, class = std::enable_if_t<!std::is_same_v<T, float>>,
              class = decltype(numbers::Weak<double>(*static_cast<T*>(nullptr)))>
    Double(T given) : value(given) {}
};

} // namespace anydevice::host::special

namespace anydevice_language {

#define ANYDEVICE_WEAK(T) anydevice::numbers::Weak<T>

#define ANYDEVICE_SPECIAL(name)                                                                    \
    template <class Wide = long double>                                                            \
    double name(anydevice::host::special::Double x) {                                              \
        return anydevice::host::special::name(Wide(x.value));                                      \
    }                                                                                              \
    template <class Wide = long double>                                                            \
    float name##f(ANYDEVICE_WEAK(float) x) {                                                       \
        return anydevice::host::special::name(Wide(x.value));                                      \
    }                                                                                              \
    template <class Wide = long double>                                                            \
    float name(anydevice::host::special::Single x) {                                               \
        return anydevice::host::special::name(Wide(x.value));                                      \
    }
ANYDEVICE_SPECIAL(sinpi)
ANYDEVICE_SPECIAL(cospi)
ANYDEVICE_SPECIAL(rcbrt)
ANYDEVICE_SPECIAL(erfcx)
ANYDEVICE_SPECIAL(erfinv)
ANYDEVICE_SPECIAL(erfcinv)
ANYDEVICE_SPECIAL(normcdf)
ANYDEVICE_SPECIAL(normcdfinv)
ANYDEVICE_SPECIAL(cyl_bessel_i0)
ANYDEVICE_SPECIAL(cyl_bessel_i1)
#undef ANYDEVICE_SPECIAL

#define ANYDEVICE_LENGTH(T, name, numerator, parameters, ...)                                      \
    template <class = void>                                                                        \
    T name parameters {                                                                            \
        return numerator anydevice::host::special::__VA_ARGS__;                                    \
    }
#define ANYDEVICE_OF_SEVERAL(T, W, f)                                                              \
    ANYDEVICE_LENGTH(T, rhypot##f, 1 /, (W a, W b), length_of(a, b))                               \
    ANYDEVICE_LENGTH(T, norm3d##f, , (W a, W b, W c), length_of(a, b, c))                          \
    ANYDEVICE_LENGTH(T, rnorm3d##f, 1 /, (W a, W b, W c), length_of(a, b, c))                      \
    ANYDEVICE_LENGTH(T, norm4d##f, , (W a, W b, W c, W d), length_of(a, b, c, d))                  \
    ANYDEVICE_LENGTH(T, rnorm4d##f, 1 /, (W a, W b, W c, W d), length_of(a, b, c, d))              \
    ANYDEVICE_LENGTH(T, norm##f, , (ANYDEVICE_WEAK(int) count, const T* all), length(count, all))  \
    ANYDEVICE_LENGTH(T, rnorm##f, 1 /, (ANYDEVICE_WEAK(int) count, const T* all),                  \
                     length(count, all))                                                           \
    template <class Wide = long double>                                                            \
    void sincospi##f(W x, T* sine, T* cosine) {                                                    \
        *sine = anydevice::host::special::sinpi(Wide(x.value));                                    \
        *cosine = anydevice::host::special::cospi(Wide(x.value));                                  \
    }
ANYDEVICE_OF_SEVERAL(double, ANYDEVICE_WEAK(double), )
ANYDEVICE_OF_SEVERAL(float, ANYDEVICE_WEAK(float), f)
#undef ANYDEVICE_OF_SEVERAL
#undef ANYDEVICE_LENGTH
#undef ANYDEVICE_WEAK

} // namespace anydevice_language

// The overload for floats is global, and would hide this one from `::sincospi`.
using anydevice_language::sincospi;

#endif
