// HIP's operators on the built-in vector types, for NVIDIA and the host. They work on each
// component, and a number stands for a vector that holds it in every component.
//
// They are fallbacks: see fallback.h. A vector is deduced from one operand and the other operand
// is converted, so that a program's own operator is always the better match.
#pragma once

#ifndef ANYDEVICE_WITHOUT_VECTOR_OPERATORS

// CUDA 13 deprecates the vectors of 32 bytes.
#ifdef __CUDACC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444
#endif
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#endif

namespace anydevice::numbers {

template <class V, class... List>
constexpr bool is_among = (std::is_same_v<V, List> || ...);

#define ANYDEVICE_WIDTHS(name) name##1, name##2, name##3, name##4
template <class V>
constexpr bool is_vector =
    is_among<V, ANYDEVICE_WIDTHS(char), ANYDEVICE_WIDTHS(uchar), ANYDEVICE_WIDTHS(short),
             ANYDEVICE_WIDTHS(ushort), ANYDEVICE_WIDTHS(int), ANYDEVICE_WIDTHS(uint),
             ANYDEVICE_WIDTHS(long), ANYDEVICE_WIDTHS(ulong), ANYDEVICE_WIDTHS(longlong),
             ANYDEVICE_WIDTHS(ulonglong), ANYDEVICE_WIDTHS(float), ANYDEVICE_WIDTHS(double)>;
#undef ANYDEVICE_WIDTHS

// `V` if it is a built-in vector. The test for a member rejects most other types cheaply.
template <class V>
using Vector = std::enable_if_t<sizeof(V::x) != 0 && is_vector<V>, V>;

template <class V>
constexpr int width = sizeof(V) / sizeof(V::x);

// The other operand of an operator on a `V`: a number, or also a `V` if `MayBeVector`.
template <class V, bool MayBeVector>
struct Other {
    V value;

    template <class U, class = std::enable_if_t<std::is_arithmetic_v<U> || __is_enum(U) ||
                                                (MayBeVector && std::is_same_v<U, V>)>>
    __host__ __device__ constexpr Other(U given) : value(spread(given)) {}

    template <class U>
    __host__ __device__ static constexpr V spread(U given) {
        if constexpr (std::is_same_v<U, V>) {
            return given;
        } else {
            V all{decltype(V::x)(given)};
            if constexpr (width<V> > 1)
                all.y = all.x;
            if constexpr (width<V> > 2)
                all.z = all.x;
            if constexpr (width<V> > 3)
                all.w = all.x;
            return all;
        }
    }
};

template <class V>
using Left = Other<Vector<V>, false>;
template <class V>
using Right = Other<Vector<V>, true>;

// One component of `a op b`. The shifts are named by one of their characters, and negation by 'n'.
template <char Op, class T>
__host__ __device__ constexpr T component(T a, T b) {
    // clang-format off
    if constexpr (Op == '+') return a + b;
    else if constexpr (Op == '-') return a - b;
    else if constexpr (Op == '*') return a * b;
    else if constexpr (Op == '/') return a / b;
    else if constexpr (Op == '%') return a % b;
    else if constexpr (Op == '&') return a & b;
    else if constexpr (Op == '|') return a | b;
    else if constexpr (Op == '^') return a ^ b;
    else if constexpr (Op == '<') return a << b;
    else if constexpr (Op == '>') return a >> b;
    else if constexpr (Op == '~') return ~a;
    else return -a;
    // clang-format on
}

template <char Op, class V>
__host__ __device__ constexpr V each(V a, V b) {
    a.x = component<Op>(a.x, b.x);
    if constexpr (width<V> > 1)
        a.y = component<Op>(a.y, b.y);
    if constexpr (width<V> > 2)
        a.z = component<Op>(a.z, b.z);
    if constexpr (width<V> > 3)
        a.w = component<Op>(a.w, b.w);
    return a;
}

template <class V>
__host__ __device__ constexpr bool equal(V a, V b) {
    bool all = a.x == b.x;
    if constexpr (width<V> > 1)
        all &= a.y == b.y;
    if constexpr (width<V> > 2)
        all &= a.z == b.z;
    if constexpr (width<V> > 3)
        all &= a.w == b.w;
    return all;
}

// A parameter that takes a `V` and nothing else.
template <class V>
struct Only {
    using Undeduced = Only;
    V value;

    template <class U, class = std::enable_if_t<std::is_same_v<U, V>>>
    __host__ __device__ constexpr Only(U given) : value(given) {}
};

} // namespace anydevice::numbers

#define ANYDEVICE_OPERATOR(op, assign, code)                                                       \
    template <class V>                                                                             \
    __host__ __device__ constexpr V operator op(const V& a, anydevice::numbers::Right<V> b) {      \
        return anydevice::numbers::each<code>(a, b.value);                                         \
    }                                                                                              \
    template <class V>                                                                             \
    __host__ __device__ constexpr V operator op(anydevice::numbers::Left<V> a, const V& b) {       \
        return anydevice::numbers::each<code>(a.value, b);                                         \
    }                                                                                              \
    template <class V>                                                                             \
    __host__ __device__ constexpr V& operator assign(V & a, anydevice::numbers::Right<V> b) {      \
        return a = anydevice::numbers::each<code>(a, b.value);                                     \
    }
ANYDEVICE_OPERATOR(+, +=, '+')
ANYDEVICE_OPERATOR(-, -=, '-')
ANYDEVICE_OPERATOR(*, *=, '*')
ANYDEVICE_OPERATOR(/, /=, '/')
ANYDEVICE_OPERATOR(%, %=, '%')
ANYDEVICE_OPERATOR(&, &=, '&')
ANYDEVICE_OPERATOR(|, |=, '|')
ANYDEVICE_OPERATOR(^, ^=, '^')
ANYDEVICE_OPERATOR(<<, <<=, '<')
ANYDEVICE_OPERATOR(>>, >>=, '>')
#undef ANYDEVICE_OPERATOR

#define ANYDEVICE_COMPARISON(op)                                                                   \
    template <class V>                                                                             \
    __host__ __device__ constexpr bool operator op(const V& a, anydevice::numbers::Right<V> b) {   \
        return anydevice::numbers::equal(a, b.value) op true;                                      \
    }                                                                                              \
    template <class V>                                                                             \
    __host__ __device__ constexpr bool operator op(anydevice::numbers::Left<V> a, const V& b) {    \
        return anydevice::numbers::equal(a.value, b) op true;                                      \
    }
ANYDEVICE_COMPARISON(==)
ANYDEVICE_COMPARISON(!=)
#undef ANYDEVICE_COMPARISON

// With one operand there is nothing left to deduce the vector from, so each has its own overload.
#define ANYDEVICE_NEGATION(Type)                                                                   \
    template <class V = Type, Type* = nullptr>                                                     \
    __host__ __device__ constexpr V operator-(typename anydevice::numbers::Only<V>::Undeduced a) { \
        return anydevice::numbers::each<'n'>(a.value, a.value);                                    \
    }
#define ANYDEVICE_NEGATIONS(name)                                                                  \
    ANYDEVICE_NEGATION(name##1)                                                                    \
    ANYDEVICE_NEGATION(name##2) ANYDEVICE_NEGATION(name##3) ANYDEVICE_NEGATION(name##4)
ANYDEVICE_NEGATIONS(char)
ANYDEVICE_NEGATIONS(short)
ANYDEVICE_NEGATIONS(int)
ANYDEVICE_NEGATIONS(long)
ANYDEVICE_NEGATIONS(longlong)
ANYDEVICE_NEGATIONS(float)
ANYDEVICE_NEGATIONS(double)
#undef ANYDEVICE_NEGATIONS
#undef ANYDEVICE_NEGATION

template <class V, class = anydevice::numbers::Vector<V>>
__host__ __device__ constexpr V operator~(const V& a) {
    return anydevice::numbers::each<'~'>(a, a);
}

#define ANYDEVICE_STEP(op, code)                                                                   \
    template <class V, class = anydevice::numbers::Vector<V>>                                      \
    __host__ __device__ constexpr V& operator op(V & a) {                                          \
        return a = anydevice::numbers::each<code>(a, anydevice::numbers::Left<V>(1).value);        \
    }                                                                                              \
    template <class V, class = anydevice::numbers::Vector<V>>                                      \
    __host__ __device__ constexpr V operator op(V& a, int) {                                       \
        const V old = a;                                                                           \
        op a;                                                                                      \
        return old;                                                                                \
    }
ANYDEVICE_STEP(++, '+')
ANYDEVICE_STEP(--, '-')
#undef ANYDEVICE_STEP

#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif
#ifdef __CUDACC__
#pragma nv_diagnostic pop
#endif

#endif
