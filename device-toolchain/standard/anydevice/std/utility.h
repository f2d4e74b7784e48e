// The rest of <utility>.
#pragma once
#include <compare>

#include <anydevice/std/type_traits.h>

// clang-format off
namespace std {

template <class> struct tuple_size;
template <size_t, class> struct tuple_element;
template <class T, class = void> struct __size_of_tuple {};
template <class T> struct __size_of_tuple<T, void_t<decltype(tuple_size<T>::value)>> : integral_constant<size_t, tuple_size<T>::value> {};
template <class T> struct tuple_size<const T> : __size_of_tuple<T> {};
template <class T> constexpr size_t tuple_size_v = tuple_size<T>::value;
template <size_t I, class T> using tuple_element_t = typename tuple_element<I, T>::type;
template <size_t I, class T> struct tuple_element<I, const T> { using type = const tuple_element_t<I, T>; };

template <class T, T... Values>
struct integer_sequence {
    using value_type = T;
    static constexpr size_t size() noexcept { return sizeof...(Values); }
};
template <size_t... Values> using index_sequence = integer_sequence<size_t, Values...>;

// A sequence is two copies of one of half its length, which keeps the recursion shallow.
template <class Half, bool IsOdd> struct __doubled;
template <class T, T... I> struct __doubled<integer_sequence<T, I...>, false> : __identity<integer_sequence<T, I..., T(sizeof...(I) + I)...>> {};
template <class T, T... I> struct __doubled<integer_sequence<T, I...>, true> : __identity<integer_sequence<T, I..., T(sizeof...(I) + I)..., T(2 * sizeof...(I))>> {};
template <class T, size_t N> struct __sequence : __doubled<typename __sequence<T, N / 2>::type, N % 2 == 1> {};
template <class T> struct __sequence<T, 0> : __identity<integer_sequence<T>> {};
template <class T, T N> using make_integer_sequence = typename __sequence<T, N>::type;
template <size_t N> using make_index_sequence = make_integer_sequence<size_t, N>;
template <class... T> using index_sequence_for = make_index_sequence<sizeof...(T)>;

template <class T> constexpr const T& as_const(T& x) noexcept { return x; }

template <class T, class U = T>
constexpr T exchange(T& x, U&& value) {
    T old = std::move(x);
    x = std::forward<U>(value);
    return old;
}

namespace __defaults {
template <class T, size_t N>
constexpr void swap(T (&a)[N], T (&b)[N]) {
    for (size_t i = 0; i < N; ++i)
        swap(a[i], b[i]);
}
} // namespace __defaults

// The other four comparisons of a class template that has `==` and `<`.
#define ANYDEVICE_COMPARISONS(parameters, ...) \
    template <ANYDEVICE_UNWRAP parameters> constexpr bool operator!=(const __VA_ARGS__& a, const __VA_ARGS__& b) { return !(a == b); } \
    template <ANYDEVICE_UNWRAP parameters> constexpr bool operator>(const __VA_ARGS__& a, const __VA_ARGS__& b) { return b < a; } \
    template <ANYDEVICE_UNWRAP parameters> constexpr bool operator<=(const __VA_ARGS__& a, const __VA_ARGS__& b) { return !(b < a); } \
    template <ANYDEVICE_UNWRAP parameters> constexpr bool operator>=(const __VA_ARGS__& a, const __VA_ARGS__& b) { return !(a < b); }
#define ANYDEVICE_UNWRAP(...) __VA_ARGS__

template <class A, class B>
struct pair {
    using first_type = A;
    using second_type = B;
    A first;
    B second;

    constexpr pair() : first(), second() {}
    constexpr pair(const A& a, const B& b) : first(a), second(b) {}
    template <class X, class Y, class = enable_if_t<is_constructible_v<A, X> && is_constructible_v<B, Y>>>
    constexpr pair(X&& a, Y&& b) : first(std::forward<X>(a)), second(std::forward<Y>(b)) {}
    template <class X, class Y> constexpr pair(const pair<X, Y>& other) : first(other.first), second(other.second) {}
    constexpr void swap(pair& other) { std::swap(first, other.first), std::swap(second, other.second); }
};
template <class A, class B> __host__ __device__ pair(A, B) -> pair<A, B>;
template <class A, class B> constexpr pair<decay_t<A>, decay_t<B>> make_pair(A&& a, B&& b) { return {std::forward<A>(a), std::forward<B>(b)}; }
template <class A, class B> constexpr bool operator==(const pair<A, B>& a, const pair<A, B>& b) { return a.first == b.first && a.second == b.second; }
template <class A, class B> constexpr bool operator<(const pair<A, B>& a, const pair<A, B>& b) { return a.first < b.first || (!(b.first < a.first) && a.second < b.second); }
ANYDEVICE_COMPARISONS((class A, class B), pair<A, B>)

template <class A, class B> struct tuple_size<pair<A, B>> : integral_constant<size_t, 2> {};
template <size_t I, class A, class B> struct tuple_element<I, pair<A, B>> : conditional<I == 0, A, B> { static_assert(I < 2, "a pair has two elements"); };
template <size_t I, class A, class B> constexpr tuple_element_t<I, pair<A, B>>& get(pair<A, B>& p) { if constexpr (I == 0) return p.first; else return p.second; }
template <size_t I, class A, class B> constexpr const tuple_element_t<I, pair<A, B>>& get(const pair<A, B>& p) { return std::get<I>(const_cast<pair<A, B>&>(p)); }
template <size_t I, class A, class B> constexpr tuple_element_t<I, pair<A, B>>&& get(pair<A, B>&& p) { return static_cast<tuple_element_t<I, pair<A, B>>&&>(std::get<I>(p)); }

template <class, size_t> struct array;
template <class...> class tuple;

} // namespace std

// Structured bindings look for these two templates in the true `std`.
#undef std
namespace std {
template <class> struct tuple_size;
template <size_t I, class T> struct tuple_element : anydevice_std::tuple_element<I, T> {};
template <class T, size_t N> struct tuple_size<anydevice_std::array<T, N>> { static constexpr size_t value = N; };
template <class T, size_t N> struct tuple_size<const anydevice_std::array<T, N>> { static constexpr size_t value = N; };
template <class... T> struct tuple_size<anydevice_std::tuple<T...>> { static constexpr size_t value = sizeof...(T); };
template <class... T> struct tuple_size<const anydevice_std::tuple<T...>> { static constexpr size_t value = sizeof...(T); };
} // namespace std
#define std anydevice_std
