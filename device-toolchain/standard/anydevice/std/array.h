// <array>.
#pragma once

#include <anydevice/std/algorithm.h>

// clang-format off
namespace std {

__device__ inline void __beyond_array() { __trap(); }

template <class T, size_t N>
struct array {
    using value_type = T;
    using size_type = size_t;
    using difference_type = ptrdiff_t;
    using reference = T&;
    using const_reference = const T&;
    using pointer = T*;
    using const_pointer = const T*;
    using iterator = T*;
    using const_iterator = const T*;
    using reverse_iterator = std::reverse_iterator<T*>;
    using const_reverse_iterator = std::reverse_iterator<const T*>;

    struct __nothing { constexpr operator T*() const { return nullptr; } };
    conditional_t<N == 0, __nothing, T[N + !N]> __values;

    constexpr size_t size() const noexcept { return N; }
    constexpr size_t max_size() const noexcept { return N; }
    constexpr bool empty() const noexcept { return N == 0; }

#define ANYDEVICE_ACCESSORS(Const) \
    constexpr Const T* data() Const noexcept { return __values; } \
    constexpr Const T& operator[](size_t i) Const { return data()[i]; } \
    constexpr Const T& at(size_t i) Const { return i < N ? void() : std::__beyond_array(), data()[i]; } \
    constexpr Const T& front() Const { return data()[0]; } \
    constexpr Const T& back() Const { return data()[N - 1]; } \
    constexpr Const T* begin() Const noexcept { return data(); } \
    constexpr Const T* end() Const noexcept { return data() + N; } \
    constexpr auto rbegin() Const noexcept { return std::reverse_iterator<Const T*>(end()); } \
    constexpr auto rend() Const noexcept { return std::reverse_iterator<Const T*>(begin()); }
    ANYDEVICE_ACCESSORS()
    ANYDEVICE_ACCESSORS(const)
#undef ANYDEVICE_ACCESSORS
    constexpr const T* cbegin() const noexcept { return begin(); }
    constexpr const T* cend() const noexcept { return end(); }

    constexpr void fill(const T& value) { std::fill(begin(), end(), value); }
    constexpr void swap(array& other) { std::swap_ranges(begin(), end(), other.begin()); }
};
template <class T, class... Rest> __host__ __device__ array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

template <class T, size_t N> constexpr bool operator==(const array<T, N>& a, const array<T, N>& b) { return std::equal(a.begin(), a.end(), b.begin()); }
template <class T, size_t N> constexpr bool operator<(const array<T, N>& a, const array<T, N>& b) { return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end()); }
ANYDEVICE_COMPARISONS((class T, size_t N), array<T, N>)

template <class T, size_t N> struct tuple_size<array<T, N>> : integral_constant<size_t, N> {};
template <size_t I, class T, size_t N> struct tuple_element<I, array<T, N>> : __identity<T> { static_assert(I < N, "the index is beyond the array"); };
template <size_t I, class T, size_t N> constexpr tuple_element_t<I, array<T, N>>& get(array<T, N>& a) { return a[I]; }
template <size_t I, class T, size_t N> constexpr tuple_element_t<I, array<T, N>>&& get(array<T, N>&& a) { return std::move(a[I]); }
template <size_t I, class T, size_t N> constexpr const tuple_element_t<I, array<T, N>>& get(const array<T, N>& a) { return a[I]; }
template <size_t I, class T, size_t N> constexpr const tuple_element_t<I, array<T, N>>&& get(const array<T, N>&& a) { return std::move(a[I]); }

} // namespace std
