// The part of <algorithm> that is constexpr in C++17, and so works as it is under nvcc and hipcc.
#pragma once

#include <anydevice/std/functional.h>
#include <anydevice/std/iterator.h>
#include <anydevice/std/utility.h>
#include <anydevice/library/algorithms.h>

namespace std {

template <class It, class Less = less<>>
constexpr It min_element(It first, It last, Less less = {}) {
    It best = first;
    for (; first != last; ++first)
        if (less(*first, *best))
            best = first;
    return best;
}

template <class It, class Less = less<>>
constexpr It max_element(It first, It last, Less less = {}) {
    It best = first;
    for (; first != last; ++first)
        if (less(*best, *first))
            best = first;
    return best;
}

template <class It, class Less = less<>>
constexpr pair<It, It> minmax_element(It first, It last, Less less = {}) {
    It greatest = first;
    for (It it = first; it != last; ++it)
        if (!less(*it, *greatest))
            greatest = it;
    return {std::min_element(first, last, less), greatest};
}

template <class T, class Less = less<>>
constexpr pair<const T&, const T&> minmax(const T& a, const T& b, Less less = {}) {
    return {less(b, a) ? b : a, less(b, a) ? a : b};
}

template <class T, class Less = less<>>
constexpr const T& clamp(const T& x, const T& low, const T& high, Less less = {}) {
    return less(x, low) ? low : less(high, x) ? high : x;
}

// These overload functions that need no include.
namespace __defaults {

template <class T, class Less>
constexpr const T& min(const T& a, const T& b, Less less) {
    return less(b, a) ? b : a;
}

template <class T, class Less>
constexpr const T& max(const T& a, const T& b, Less less) {
    return less(a, b) ? b : a;
}

template <class T, class Less = less<>>
constexpr T min(initializer_list<T> values, Less less = {}) {
    return *std::min_element(values.begin(), values.end(), less);
}

template <class T, class Less = less<>>
constexpr T max(initializer_list<T> values, Less less = {}) {
    return *std::max_element(values.begin(), values.end(), less);
}

} // namespace __defaults

} // namespace std
