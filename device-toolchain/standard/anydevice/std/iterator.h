// What <iterator> has for pointers and other random-access iterators.
#pragma once

// clang-format off
namespace std {

struct input_iterator_tag {};
struct output_iterator_tag {};
struct forward_iterator_tag : input_iterator_tag {};
struct bidirectional_iterator_tag : forward_iterator_tag {};
struct random_access_iterator_tag : bidirectional_iterator_tag {};

template <class It>
struct iterator_traits {
    using iterator_category = typename It::iterator_category;
    using value_type = typename It::value_type;
    using difference_type = typename It::difference_type;
    using pointer = typename It::pointer;
    using reference = typename It::reference;
};
template <class T>
struct iterator_traits<T*> {
    using iterator_category = random_access_iterator_tag;
    using value_type = remove_cv_t<T>;
    using difference_type = ptrdiff_t;
    using pointer = T*;
    using reference = T&;
};

template <class T, size_t N> constexpr T* begin(T (&values)[N]) { return values; }
template <class T, size_t N> constexpr T* end(T (&values)[N]) { return values + N; }
template <class T, size_t N> constexpr T* data(T (&values)[N]) { return values; }
template <class T, size_t N> constexpr size_t size(const T (&)[N]) { return N; }
template <class Range> constexpr auto begin(Range& range) -> decltype(range.begin()) { return range.begin(); }
template <class Range> constexpr auto end(Range& range) -> decltype(range.end()) { return range.end(); }
template <class Range> constexpr auto data(Range& range) -> decltype(range.data()) { return range.data(); }
template <class Range> constexpr auto size(const Range& range) -> decltype(range.size()) { return range.size(); }

template <class It> constexpr auto distance(It first, It last) { return last - first; }
template <class It> constexpr void advance(It& it, ptrdiff_t steps) { it += steps; }
template <class It> constexpr It next(It it, ptrdiff_t steps = 1) { return it + steps; }
template <class It> constexpr It prev(It it, ptrdiff_t steps = 1) { return it - steps; }

template <class It>
class reverse_iterator {
    It after{};

  public:
    reverse_iterator() = default;
    constexpr explicit reverse_iterator(It it) : after(it) {}
    constexpr It base() const { return after; }
    constexpr decltype(auto) operator*() const { return after[-1]; }
    constexpr It operator->() const { return after - 1; }
    constexpr decltype(auto) operator[](ptrdiff_t i) const { return after[-1 - i]; }
    constexpr reverse_iterator& operator+=(ptrdiff_t steps) { return after -= steps, *this; }
    constexpr reverse_iterator& operator-=(ptrdiff_t steps) { return after += steps, *this; }
    constexpr reverse_iterator& operator++() { return *this += 1; }
    constexpr reverse_iterator& operator--() { return *this -= 1; }
    constexpr reverse_iterator operator++(int) { return reverse_iterator(after--); }
    constexpr reverse_iterator operator--(int) { return reverse_iterator(after++); }
    constexpr reverse_iterator operator+(ptrdiff_t steps) const { return reverse_iterator(after - steps); }
    constexpr reverse_iterator operator-(ptrdiff_t steps) const { return reverse_iterator(after + steps); }
    constexpr ptrdiff_t operator-(reverse_iterator other) const { return other.after - after; }
    constexpr bool operator==(reverse_iterator other) const { return after == other.after; }
    constexpr bool operator!=(reverse_iterator other) const { return after != other.after; }
    constexpr bool operator<(reverse_iterator other) const { return other.after < after; }
};

} // namespace std
