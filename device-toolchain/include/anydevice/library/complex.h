// `std::complex` for the compilers whose device code has none.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>
#if !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__)
#pragma GCC system_header
#include <sstream>
#endif

#define ANYDEVICE_TEMPLATE                                                                         \
    template <class T>                                                                             \
    __host__ __device__

namespace std {

template <class T>
class complex {
    T re, im;

  public:
    using value_type = T;

    constexpr complex(const T& real = T(), const T& imag = T()) : re(real), im(imag) {}
    template <class U, enable_if_t<sizeof(U) <= sizeof(T), int> = 0>
    constexpr complex(const complex<U>& z) : re(z.real()), im(z.imag()) {}
    template <class U, enable_if_t<(sizeof(U) > sizeof(T)), int> = 0>
    constexpr explicit complex(const complex<U>& z) : re(T(z.real())), im(T(z.imag())) {}

    constexpr T real() const { return re; }
    constexpr T imag() const { return im; }
    constexpr void real(T value) { re = value; }
    constexpr void imag(T value) { im = value; }

    constexpr complex& operator=(const T& x) { return re = x, im = T(), *this; }
    constexpr complex& operator+=(const T& x) { return re += x, *this; }
    constexpr complex& operator-=(const T& x) { return re -= x, *this; }
    constexpr complex& operator*=(T x) { return re *= x, im *= x, *this; }
    constexpr complex& operator/=(T x) { return re /= x, im /= x, *this; }

    template <class U>
    constexpr complex& operator=(const complex<U>& z) {
        return re = T(z.real()), im = T(z.imag()), *this;
    }
    template <class U>
    constexpr complex& operator+=(const complex<U>& z) {
        return re += z.real(), im += z.imag(), *this;
    }
    template <class U>
    constexpr complex& operator-=(const complex<U>& z) {
        return re -= z.real(), im -= z.imag(), *this;
    }
    template <class U>
    constexpr complex& operator*=(const complex<U>& z) {
        return *this = complex(re * z.real() - im * z.imag(), re * z.imag() + im * z.real());
    }
    // Smith's method divides by the larger part first, so that no square overflows.
    template <class U>
    constexpr complex& operator/=(const complex<U>& z) {
        const T c = T(z.real()), d = T(z.imag());
        if (d == T())
            return *this /= c;
        if ((c < T() ? -c : c) < (d < T() ? -d : d)) {
            const T ratio = c / d, scale = c * ratio + d;
            return *this = complex((re * ratio + im) / scale, (im * ratio - re) / scale);
        }
        const T ratio = d / c, scale = d * ratio + c;
        return *this = complex((im * ratio + re) / scale, (im - re * ratio) / scale);
    }
};

// clang-format off
#define ANYDEVICE_OPERATOR(op) \
    template <class T> constexpr complex<T> operator op(const complex<T>& a, const complex<T>& b) { return complex<T>(a) op##= b; } \
    template <class T> constexpr complex<T> operator op(const complex<T>& a, const T& b) { return complex<T>(a) op##= b; }
ANYDEVICE_OPERATOR(+)
ANYDEVICE_OPERATOR(-)
ANYDEVICE_OPERATOR(*)
ANYDEVICE_OPERATOR(/)
#undef ANYDEVICE_OPERATOR
template <class T> constexpr complex<T> operator+(const T& a, const complex<T>& b) { return b + a; }
template <class T> constexpr complex<T> operator-(const T& a, const complex<T>& b) { return {a - b.real(), -b.imag()}; }
template <class T> constexpr complex<T> operator*(const T& a, const complex<T>& b) { return b * a; }
template <class T> constexpr complex<T> operator/(const T& a, const complex<T>& b) { return complex<T>(a) /= b; }
template <class T> constexpr complex<T> operator+(const complex<T>& z) { return z; }
template <class T> constexpr complex<T> operator-(const complex<T>& z) { return {-z.real(), -z.imag()}; }

template <class T> constexpr bool operator==(const complex<T>& a, const complex<T>& b) { return a.real() == b.real() && a.imag() == b.imag(); }
template <class T> constexpr bool operator==(const complex<T>& a, const T& b) { return a == complex<T>(b); }
template <class T> constexpr bool operator==(const T& a, const complex<T>& b) { return b == a; }
template <class T> constexpr bool operator!=(const complex<T>& a, const complex<T>& b) { return !(a == b); }
template <class T> constexpr bool operator!=(const complex<T>& a, const T& b) { return !(a == b); }
template <class T> constexpr bool operator!=(const T& a, const complex<T>& b) { return !(a == b); }

template <class T> constexpr T real(const complex<T>& z) { return z.real(); }
template <class T> constexpr T imag(const complex<T>& z) { return z.imag(); }
template <class T> constexpr T norm(const complex<T>& z) { return z.real() * z.real() + z.imag() * z.imag(); }
template <class T> constexpr complex<T> conj(const complex<T>& z) { return {z.real(), -z.imag()}; }

// A real argument counts as a complex one, and an integer as a double.
template <class T> using __as_real = enable_if_t<is_arithmetic_v<T>, conditional_t<is_integral_v<T>, double, T>>;
template <class T> constexpr __as_real<T> real(T x) { return x; }
template <class T> constexpr __as_real<T> imag(T) { return 0; }
template <class T> constexpr __as_real<T> norm(T x) { return __as_real<T>(x) * x; }
template <class T> constexpr complex<__as_real<T>> conj(T x) { return conj(complex<__as_real<T>>(x)); }

template <class T> constexpr complex<T> __times_i(const complex<T>& z) { return {-z.imag(), z.real()}; }
template <class T> constexpr complex<T> __over_i(const complex<T>& z) { return {z.imag(), -z.real()}; }
// clang-format on

ANYDEVICE_TEMPLATE T abs(const complex<T>& z) { return hypot(z.real(), z.imag()); }
ANYDEVICE_TEMPLATE T arg(const complex<T>& z) { return atan2(z.imag(), z.real()); }
ANYDEVICE_TEMPLATE complex<T> polar(const T& length, const T& angle = T()) {
    return {length * cos(angle), angle == 0 ? angle : length * sin(angle)};
}
ANYDEVICE_TEMPLATE complex<T> proj(const complex<T>& z) {
    const bool is_infinite = isinf(z.real()) || isinf(z.imag());
    return is_infinite ? complex<T>(numeric_limits<T>::infinity(), copysign(T(), z.imag())) : z;
}

ANYDEVICE_TEMPLATE complex<T> exp(const complex<T>& z) { return polar(exp(z.real()), z.imag()); }
ANYDEVICE_TEMPLATE complex<T> log(const complex<T>& z) {
    const T large = fmax(fabs(z.real()), fabs(z.imag())),
            small = fmin(fabs(z.real()), fabs(z.imag()));
    // Near the unit circle, the logarithm of the rounded length would lose its digits.
    if (large > T(0.5) && large < 2 && z == z)
        return {log1p((large - 1) * (large + 1) + small * small) / 2, arg(z)};
    return {log(abs(z)), arg(z)};
}
ANYDEVICE_TEMPLATE complex<T> log10(const complex<T>& z) { return log(z) / T(2.302585092994046); }
ANYDEVICE_TEMPLATE complex<T> sqrt(const complex<T>& z) {
    const T x = z.real(), y = z.imag(), large = sqrt(fabs(x) / 2 + abs(z) / 2);
    if (large == 0)
        return {large, y};
    const T small = fabs(y) / (2 * large);
    return {x < 0 ? small : large, copysign(x < 0 ? large : small, y)};
}

ANYDEVICE_TEMPLATE complex<T> pow(const complex<T>& z, const complex<T>& power) {
    return z == T() ? complex<T>(power == T()) : exp(power * log(z));
}
ANYDEVICE_TEMPLATE complex<T> pow(const complex<T>& z, int power) {
    complex<T> result(1), square = z;
    for (unsigned rest = power < 0 ? 0u - power : power; rest; rest /= 2, square *= square)
        if (rest % 2)
            result *= square;
    return power < 0 ? T(1) / result : result;
}
template <class T, class U, class Wide = complex<decltype(T() + U())>>
__host__ __device__ Wide pow(const complex<T>& z, const complex<U>& power) {
    return pow(Wide(z), Wide(power));
}
template <class T, class U, class Wide = complex<decltype(T() + __as_real<U>())>>
__host__ __device__ Wide pow(const complex<T>& z, const U& power) {
    return pow(Wide(z), Wide(power));
}
template <class T, class U, class Wide = complex<decltype(__as_real<T>() + U())>>
__host__ __device__ Wide pow(const T& x, const complex<U>& power) {
    return pow(Wide(x), Wide(power));
}

ANYDEVICE_TEMPLATE complex<T> sinh(const complex<T>& z) {
    return {sinh(z.real()) * cos(z.imag()), cosh(z.real()) * sin(z.imag())};
}
ANYDEVICE_TEMPLATE complex<T> cosh(const complex<T>& z) {
    return {cosh(z.real()) * cos(z.imag()), sinh(z.real()) * sin(z.imag())};
}
ANYDEVICE_TEMPLATE complex<T> tanh(const complex<T>& z) {
    const T x = z.real(), s = sin(z.imag()), c = cos(z.imag());
    // Here the real part rounds to one, and the square below could overflow.
    if (fabs(x) > 20)
        return {copysign(T(1), x), 4 * s * c * exp(-2 * fabs(x))};
    const T h = sinh(x);
    return complex<T>(h * cosh(x), s * c) / (h * h + c * c);
}
ANYDEVICE_TEMPLATE complex<T> sin(const complex<T>& z) { return __over_i(sinh(__times_i(z))); }
ANYDEVICE_TEMPLATE complex<T> cos(const complex<T>& z) { return cosh(__times_i(z)); }
ANYDEVICE_TEMPLATE complex<T> tan(const complex<T>& z) { return __over_i(tanh(__times_i(z))); }

// Products of two square roots keep the branch cuts, and avoid cancellation.
ANYDEVICE_TEMPLATE complex<T> asin(const complex<T>& z) {
    const complex<T> a = sqrt(T(1) - z), b = sqrt(T(1) + z);
    return {atan2(z.real(), (a * b).real()), asinh((conj(a) * b).imag())};
}
ANYDEVICE_TEMPLATE complex<T> acos(const complex<T>& z) {
    const complex<T> a = sqrt(T(1) - z), b = sqrt(T(1) + z);
    return {2 * atan2(a.real(), b.real()), asinh((conj(b) * a).imag())};
}
ANYDEVICE_TEMPLATE complex<T> acosh(const complex<T>& z) {
    const complex<T> a = sqrt(z - T(1)), b = sqrt(z + T(1));
    return {asinh((conj(a) * b).real()), 2 * atan2(a.imag(), b.real())};
}
ANYDEVICE_TEMPLATE complex<T> atanh(const complex<T>& z) {
    const T x = fabs(z.real()), y = z.imag();
    return {copysign(log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, z.real()),
            atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}
ANYDEVICE_TEMPLATE complex<T> asinh(const complex<T>& z) { return __over_i(asin(__times_i(z))); }
ANYDEVICE_TEMPLATE complex<T> atan(const complex<T>& z) { return __over_i(atanh(__times_i(z))); }

#if !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__)
// For the host functions of a file that nvcc compiles.
template <class T, class Char, class Traits>
basic_ostream<Char, Traits>& operator<<(basic_ostream<Char, Traits>& out, const complex<T>& z) {
    return out << '(' << z.real() << ',' << z.imag() << ')';
}
#endif

inline namespace literals {
inline namespace complex_literals {
// Only the standard library may define these suffixes, and the compilers warn of that.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wuser-defined-literals"
#else
#pragma nv_diagnostic push
#pragma nv_diag_suppress 2506, 20208
#endif
// clang-format off
constexpr complex<double> operator""i(long double x) { return {0, double(x)}; }
constexpr complex<double> operator""i(unsigned long long x) { return {0, double(x)}; }
constexpr complex<float> operator""if(long double x) { return {0, float(x)}; }
constexpr complex<float> operator""if(unsigned long long x) { return {0, float(x)}; }
// clang-format on
#ifdef __clang__
#pragma clang diagnostic pop
#else
#pragma nv_diagnostic pop
#endif
} // namespace complex_literals
} // namespace literals

} // namespace std

#undef ANYDEVICE_TEMPLATE
