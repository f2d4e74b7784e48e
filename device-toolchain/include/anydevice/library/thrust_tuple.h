// `thrust::tuple`. Device code can assign to it, which it cannot do to libstdc++'s tuple.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#define ANYDEVICE_BOTH __host__ __device__ constexpr

// clang-format off
namespace anydevice::internal {

template <size_t I, class T> struct TupleElement { T value; };

// The elements lie in their order, as the fields of a struct do.
template <class Indices, class... T> struct TupleElements;
template <size_t... I, class... T>
struct TupleElements<std::index_sequence<I...>, T...> : TupleElement<I, T>... {
    template <class... U> using Like = TupleElements<std::index_sequence<I...>, U...>;

    ANYDEVICE_BOTH TupleElements() : TupleElement<I, T>()... {}
    template <class... U> ANYDEVICE_BOTH TupleElements(int, U&&... values) : TupleElement<I, T>{static_cast<T>(static_cast<U&&>(values))}... {}
    template <class... U> ANYDEVICE_BOTH TupleElements(const Like<U...>& other) : TupleElements(0, other.TupleElement<I, U>::value...) {}

    template <class... U> ANYDEVICE_BOTH void assign(const Like<U...>& other) { ((void)(TupleElement<I, T>::value = other.TupleElement<I, U>::value), ...); }
    template <class... U> ANYDEVICE_BOTH bool equals(const Like<U...>& other) const { return ((TupleElement<I, T>::value == other.TupleElement<I, U>::value) && ...); }
    template <class... U> ANYDEVICE_BOTH bool precedes(const Like<U...>& other) const {
        int order = 0;
        ((order = order != 0 ? order : TupleElement<I, T>::value < other.TupleElement<I, U>::value ? -1 : other.TupleElement<I, U>::value < TupleElement<I, T>::value), ...);
        return order < 0;
    }
};

} // namespace anydevice::internal

namespace thrust {

template <class... T>
struct tuple {
    anydevice::internal::TupleElements<std::index_sequence_for<T...>, T...> elements;

    ANYDEVICE_BOTH tuple() {}
    tuple(const tuple&) = default;
    template <class... U, class = std::enable_if_t<sizeof...(U) == sizeof...(T)>, class = std::enable_if_t<(std::is_constructible_v<T, U> && ...)>>
    ANYDEVICE_BOTH tuple(U&&... values) : elements(0, static_cast<U&&>(values)...) {}
    template <class... U, class = std::enable_if_t<sizeof...(U) == sizeof...(T)>>
    ANYDEVICE_BOTH tuple(const tuple<U...>& other) : elements(other.elements) {}

    ANYDEVICE_BOTH tuple& operator=(const tuple& other) { return elements.assign(other.elements), *this; }
    template <class... U> ANYDEVICE_BOTH tuple& operator=(const tuple<U...>& other) { return elements.assign(other.elements), *this; }
    template <class A, class B> ANYDEVICE_BOTH tuple& operator=(const std::pair<A, B>& other) { return *this = tuple<A, B>(other.first, other.second); }
};

template <class> struct tuple_size;
template <class... T> struct tuple_size<tuple<T...>> : std::integral_constant<size_t, sizeof...(T)> {};
template <size_t, class> struct tuple_element;
template <size_t I, class... T> struct tuple_element<I, tuple<T...>> : std::tuple_element<I, std::tuple<T...>> {};

#define ANYDEVICE_GET template <size_t I, class... T, class E = std::tuple_element_t<I, std::tuple<T...>>> ANYDEVICE_BOTH
ANYDEVICE_GET E& get(tuple<T...>& t) { return static_cast<anydevice::internal::TupleElement<I, E>&>(t.elements).value; }
ANYDEVICE_GET const E& get(const tuple<T...>& t) { return static_cast<const anydevice::internal::TupleElement<I, E>&>(t.elements).value; }
ANYDEVICE_GET E&& get(tuple<T...>&& t) { return static_cast<E&&>(thrust::get<I>(t)); }
#undef ANYDEVICE_GET

template <class... T> ANYDEVICE_BOTH tuple<std::decay_t<T>...> make_tuple(T&&... values) { return {static_cast<T&&>(values)...}; }
template <class... T> ANYDEVICE_BOTH tuple<T&...> tie(T&... values) { return {values...}; }

#define ANYDEVICE_COMPARISON(op, result) \
    template <class... T, class... U> ANYDEVICE_BOTH bool operator op(const tuple<T...>& a, const tuple<U...>& b) { return result; }
ANYDEVICE_COMPARISON(==, a.elements.equals(b.elements))
ANYDEVICE_COMPARISON(!=, !(a == b))
ANYDEVICE_COMPARISON(<, a.elements.precedes(b.elements))
ANYDEVICE_COMPARISON(>, b < a)
ANYDEVICE_COMPARISON(<=, !(b < a))
ANYDEVICE_COMPARISON(>=, !(a < b))
#undef ANYDEVICE_COMPARISON

} // namespace thrust

// These are for structured bindings. A program for an older Thrust adds its own, for `tuple<T...>`.
// Ours name the first element apart, so that the two do not clash.
namespace std {
template <class H, class... T> struct tuple_size<thrust::tuple<H, T...>> : integral_constant<size_t, 1 + sizeof...(T)> {};
template <size_t I, class H, class... T> struct tuple_element<I, thrust::tuple<H, T...>> : tuple_element<I, tuple<H, T...>> {};
}
// Under the run-time compilers `std` is a macro, and structured bindings look in the true namespace.
#ifdef std
#undef std
namespace std {
template <class... T> struct tuple_size<thrust::tuple<T...>> : thrust::tuple_size<thrust::tuple<T...>> {};
template <class... T> struct tuple_size<const thrust::tuple<T...>> : thrust::tuple_size<thrust::tuple<T...>> {};
}
#define std anydevice_std
#endif
// clang-format on

#undef ANYDEVICE_BOTH
