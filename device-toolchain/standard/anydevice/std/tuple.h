// <tuple>.
#pragma once

#include <anydevice/std/utility.h>

// clang-format off
namespace std {

template <size_t I, class T> struct __element { T value; };
template <size_t I, class T> __identity<T> __type_at(const __element<I, T>&);

template <class Indices, class... T> struct __elements;
template <size_t... I, class... T>
struct __elements<index_sequence<I...>, T...> : __element<I, T>... {
    constexpr __elements() : __element<I, T>()... {}
    template <class... U> constexpr __elements(int, U&&... values) : __element<I, T>{static_cast<T>(std::forward<U>(values))}... {}
    template <class... U> constexpr __elements(const __elements<index_sequence<I...>, U...>& other) : __elements(0, other.__element<I, U>::value...) {}
    template <class... U> constexpr void assign(const __elements<index_sequence<I...>, U...>& other) { ((void)(__element<I, T>::value = other.__element<I, U>::value), ...); }
    template <class... U> constexpr bool equals(const __elements<index_sequence<I...>, U...>& other) const { return ((__element<I, T>::value == other.__element<I, U>::value) && ...); }
    template <class... U> constexpr bool precedes(const __elements<index_sequence<I...>, U...>& other) const {
        bool less = false;
        (void)(((less = __element<I, T>::value < other.__element<I, U>::value) || other.__element<I, U>::value < __element<I, T>::value) || ...);
        return less;
    }
};

template <class... T>
class tuple {
  public:
    __elements<index_sequence_for<T...>, T...> __stored;

    constexpr tuple() {}
    tuple(const tuple&) = default;
    tuple(tuple&&) = default;
    template <class... U, class = enable_if_t<sizeof...(U) == sizeof...(T)>, class = enable_if_t<(is_constructible_v<T, U> && ...)>>
    constexpr tuple(U&&... values) : __stored(0, std::forward<U>(values)...) {}
    template <class... U> constexpr tuple(const tuple<U...>& other) : __stored(other.__stored) {}
    template <class A, class B> constexpr tuple(const pair<A, B>& p) : __stored(0, p.first, p.second) {}
    constexpr tuple& operator=(const tuple& other) { return __stored.assign(other.__stored), *this; }
    template <class... U> constexpr tuple& operator=(const tuple<U...>& other) { return __stored.assign(other.__stored), *this; }
    template <class A, class B> constexpr tuple& operator=(const pair<A, B>& p) { return *this = tuple<A, B>(p); }
};
template <class... T> __host__ __device__ tuple(T...) -> tuple<T...>;

template <class... T> struct tuple_size<tuple<T...>> : integral_constant<size_t, sizeof...(T)> {};
template <size_t I, class... T> struct tuple_element<I, tuple<T...>> : decltype(std::__type_at<I>(declval<tuple<T...>>().__stored)) {};
template <size_t I, class... T, class E = tuple_element_t<I, tuple<T...>>> constexpr E& get(tuple<T...>& t) { return static_cast<__element<I, E>&>(t.__stored).value; }
template <size_t I, class... T, class E = tuple_element_t<I, tuple<T...>>> constexpr const E& get(const tuple<T...>& t) { return static_cast<const __element<I, E>&>(t.__stored).value; }
template <size_t I, class... T, class E = tuple_element_t<I, tuple<T...>>> constexpr E&& get(tuple<T...>&& t) { return static_cast<E&&>(std::get<I>(t)); }

template <class... T, class... U> constexpr bool operator==(const tuple<T...>& a, const tuple<U...>& b) { return a.__stored.equals(b.__stored); }
template <class... T, class... U> constexpr bool operator<(const tuple<T...>& a, const tuple<U...>& b) { return a.__stored.precedes(b.__stored); }
ANYDEVICE_COMPARISONS((class... T), tuple<T...>)

template <class... T> constexpr tuple<decay_t<T>...> make_tuple(T&&... values) { return {std::forward<T>(values)...}; }
template <class... T> constexpr tuple<T&...> tie(T&... values) { return {values...}; }
template <class... T> constexpr tuple<T&&...> forward_as_tuple(T&&... values) { return {std::forward<T>(values)...}; }

template <class F, class T, size_t... I> constexpr decltype(auto) __apply(F& f, T&& t, index_sequence<I...>) { return f(get<I>(std::forward<T>(t))...); }
template <class F, class T> constexpr decltype(auto) apply(F&& f, T&& t) { return std::__apply(f, std::forward<T>(t), make_index_sequence<tuple_size_v<decay_t<T>>>()); }

} // namespace std
