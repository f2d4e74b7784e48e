// `thrust::complex`, whose functions are those of `std::complex`.
//
// Unlike that type, it is aligned to its size, its default constructor does nothing, and its
// operators convert operands of different types to their common type.
#pragma once

#include <complex>
#include <type_traits>

#define ANYDEVICE_BOTH __host__ __device__ __forceinline__

// clang-format off
namespace thrust {

template <class T>
struct alignas(2 * sizeof(T)) complex {
    using value_type = T;

    complex() = default;
    ANYDEVICE_BOTH complex(const T& real, const T& imag = T()) : re(real), im(imag) {}
    template <class U> ANYDEVICE_BOTH complex(const complex<U>& z) : re(T(z.real())), im(T(z.imag())) {}
    template <class U> ANYDEVICE_BOTH complex(const std::complex<U>& z) : re(T(z.real())), im(T(z.imag())) {}

    ANYDEVICE_BOTH T real() const { return re; }
    ANYDEVICE_BOTH T imag() const { return im; }
    ANYDEVICE_BOTH void real(T value) { re = value; }
    ANYDEVICE_BOTH void imag(T value) { im = value; }

    template <class U> ANYDEVICE_BOTH complex& operator+=(const U& x) { return *this = *this + x; }
    template <class U> ANYDEVICE_BOTH complex& operator-=(const U& x) { return *this = *this - x; }
    template <class U> ANYDEVICE_BOTH complex& operator*=(const U& x) { return *this = *this * x; }
    template <class U> ANYDEVICE_BOTH complex& operator/=(const U& x) { return *this = *this / x; }

  private:
    T re, im;
};

// The common type of two real numbers. Other operands are left to a program's own overloads.
#define ANYDEVICE_MIXED \
    template <class A, class B, std::enable_if_t<std::is_arithmetic_v<A> && std::is_arithmetic_v<B>, int> = 0, \
              class T = decltype(A() + B())> ANYDEVICE_BOTH
#define ANYDEVICE_STD(z) std::complex<T>(T(z.real()), T(z.imag()))

#define ANYDEVICE_OPERATOR(op) \
    ANYDEVICE_MIXED complex<T> operator op(const complex<A>& a, const B& b) { return ANYDEVICE_STD(a) op T(b); } \
    ANYDEVICE_MIXED complex<T> operator op(const A& a, const complex<B>& b) { return T(a) op ANYDEVICE_STD(b); }
ANYDEVICE_OPERATOR(+)
ANYDEVICE_OPERATOR(-)
ANYDEVICE_OPERATOR(*)
ANYDEVICE_OPERATOR(/)

ANYDEVICE_MIXED complex<T> operator+(const complex<A>& a, const complex<B>& b) { return ANYDEVICE_STD(a) + ANYDEVICE_STD(b); }
ANYDEVICE_MIXED complex<T> operator-(const complex<A>& a, const complex<B>& b) { return ANYDEVICE_STD(a) - ANYDEVICE_STD(b); }
ANYDEVICE_MIXED complex<T> operator/(const complex<A>& a, const complex<B>& b) { return ANYDEVICE_STD(a) / ANYDEVICE_STD(b); }
// The product of `std::complex` may also spend time on recovering infinities from NaNs.
ANYDEVICE_MIXED complex<T> operator*(const complex<A>& a, const complex<B>& b) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}
template <class T> ANYDEVICE_BOTH complex<T> operator+(const complex<T>& z) { return z; }
template <class T> ANYDEVICE_BOTH complex<T> operator-(const complex<T>& z) { return {-z.real(), -z.imag()}; }

ANYDEVICE_MIXED bool operator==(const complex<A>& a, const complex<B>& b) { return a.real() == b.real() && a.imag() == b.imag(); }
ANYDEVICE_MIXED bool operator==(const complex<A>& a, const B& b) { return a == complex<T>(T(b)); }
ANYDEVICE_MIXED bool operator==(const A& a, const complex<B>& b) { return b == complex<T>(T(a)); }
ANYDEVICE_MIXED bool operator!=(const complex<A>& a, const complex<B>& b) { return !(a == b); }
ANYDEVICE_MIXED bool operator!=(const complex<A>& a, const B& b) { return !(a == b); }
ANYDEVICE_MIXED bool operator!=(const A& a, const complex<B>& b) { return !(a == b); }

ANYDEVICE_MIXED complex<T> pow(const complex<A>& a, const complex<B>& b) { return std::pow(ANYDEVICE_STD(a), ANYDEVICE_STD(b)); }
ANYDEVICE_MIXED complex<T> pow(const complex<A>& a, const B& b) { return std::pow(ANYDEVICE_STD(a), T(b)); }
ANYDEVICE_MIXED complex<T> pow(const A& a, const complex<B>& b) { return thrust::pow(complex<T>(T(a)), b); }
// The length may be negative, which `std::polar` does not allow.
ANYDEVICE_MIXED complex<T> polar(const A& length, const B& angle) { return {T(length * std::cos(angle)), T(length * std::sin(angle))}; }

template <class T> ANYDEVICE_BOTH T norm(const complex<T>& z) { return z.real() * z.real() + z.imag() * z.imag(); }

#define ANYDEVICE_UNARY(Result, name) \
    template <class T> ANYDEVICE_BOTH Result name(const complex<T>& z) { return std::name(ANYDEVICE_STD(z)); }
ANYDEVICE_UNARY(T, abs)
ANYDEVICE_UNARY(T, arg)
ANYDEVICE_UNARY(complex<T>, conj)
ANYDEVICE_UNARY(complex<T>, exp)
ANYDEVICE_UNARY(complex<T>, log)
ANYDEVICE_UNARY(complex<T>, log10)
ANYDEVICE_UNARY(complex<T>, sqrt)
ANYDEVICE_UNARY(complex<T>, sin)
ANYDEVICE_UNARY(complex<T>, cos)
ANYDEVICE_UNARY(complex<T>, tan)
ANYDEVICE_UNARY(complex<T>, sinh)
ANYDEVICE_UNARY(complex<T>, cosh)
ANYDEVICE_UNARY(complex<T>, tanh)

} // namespace thrust
// clang-format on

#undef ANYDEVICE_UNARY
#undef ANYDEVICE_OPERATOR
#undef ANYDEVICE_STD
#undef ANYDEVICE_MIXED
#undef ANYDEVICE_BOTH
