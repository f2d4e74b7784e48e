// The algorithms of <algorithm> and <numeric> that are not constexpr in C++17, for device code.
//
// The run-time compilers have no others. Under hipcc these are device overloads of the system's
// host functions. nvcc has no such overloads, so there they take pointers, which makes them the
// better match.
#pragma once

#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
#define ANYDEVICE_ALGORITHM constexpr
#else
#include <cstddef>
#include <utility>
#ifdef __HIP__
#define ANYDEVICE_ALGORITHM __attribute__((device))
#else
#define ANYDEVICE_ALGORITHM __attribute__((host)) __attribute__((device))
#endif
#endif

namespace std {

// clang-format off
#if defined(__NVCC__) && !defined(__CUDACC_RTC__)
template <class I> using __it = I*;
#else
template <class I> using __it = I;
#endif

#define ANYDEVICE_FUNCTOR(name, op) \
    struct name { template <class A, class B> constexpr auto operator()(const A& a, const B& b) const { return a op b; } };
ANYDEVICE_FUNCTOR(__is_less_than, <)
ANYDEVICE_FUNCTOR(__is_equal_to, ==)
ANYDEVICE_FUNCTOR(__sum_of, +)
ANYDEVICE_FUNCTOR(__product_of, *)
#undef ANYDEVICE_FUNCTOR
// clang-format on

template <class I, class Test>
ANYDEVICE_ALGORITHM __it<I> find_if(__it<I> first, __it<I> last, Test test) {
    while (first != last && !test(*first))
        ++first;
    return first;
}

template <class I, class Test>
ANYDEVICE_ALGORITHM __it<I> find_if_not(__it<I> first, __it<I> last, Test test) {
    while (first != last && test(*first))
        ++first;
    return first;
}

template <class I, class T>
ANYDEVICE_ALGORITHM __it<I> find(__it<I> first, __it<I> last, const T& value) {
    while (first != last && !(*first == value))
        ++first;
    return first;
}

template <class I, class Test>
ANYDEVICE_ALGORITHM bool all_of(__it<I> first, __it<I> last, Test test) {
    return std::find_if_not(first, last, test) == last;
}

template <class I, class Test>
ANYDEVICE_ALGORITHM bool any_of(__it<I> first, __it<I> last, Test test) {
    return std::find_if(first, last, test) != last;
}

template <class I, class Test>
ANYDEVICE_ALGORITHM bool none_of(__it<I> first, __it<I> last, Test test) {
    return std::find_if(first, last, test) == last;
}

template <class I, class Test>
ANYDEVICE_ALGORITHM ptrdiff_t count_if(__it<I> first, __it<I> last, Test test) {
    ptrdiff_t found = 0;
    for (; first != last; ++first)
        found += bool(test(*first));
    return found;
}

template <class I, class T>
ANYDEVICE_ALGORITHM ptrdiff_t count(__it<I> first, __it<I> last, const T& value) {
    return std::count_if(first, last, [&](const auto& x) { return x == value; });
}

template <class I, class F>
ANYDEVICE_ALGORITHM F for_each(__it<I> first, __it<I> last, F f) {
    for (; first != last; ++first)
        f(*first);
    return f;
}

template <class I, class Other, class Equal = __is_equal_to>
ANYDEVICE_ALGORITHM bool equal(__it<I> first, __it<I> last, Other other, Equal same = {}) {
    for (; first != last; ++first, ++other)
        if (!same(*first, *other))
            return false;
    return true;
}

template <class I, class Other>
ANYDEVICE_ALGORITHM bool equal(__it<I> first, __it<I> last, Other other, Other other_last) {
    return last - first == other_last - other && std::equal(first, last, other);
}

template <class I, class Other, class Less = __is_less_than>
ANYDEVICE_ALGORITHM bool lexicographical_compare(__it<I> first, __it<I> last, Other other,
                                                 Other other_last, Less less = {}) {
    for (; other != other_last; ++first, ++other) {
        if (first == last || less(*first, *other))
            return true;
        if (less(*other, *first))
            break;
    }
    return false;
}

template <class I, class T>
ANYDEVICE_ALGORITHM void fill(__it<I> first, __it<I> last, const T& value) {
    for (; first != last; ++first)
        *first = value;
}

template <class I, class Size, class T>
ANYDEVICE_ALGORITHM __it<I> fill_n(__it<I> first, Size count, const T& value) {
    for (; count > 0; --count, ++first)
        *first = value;
    return first;
}

template <class I, class F>
ANYDEVICE_ALGORITHM void generate(__it<I> first, __it<I> last, F f) {
    for (; first != last; ++first)
        *first = f();
}

template <class I, class Out>
ANYDEVICE_ALGORITHM Out copy(__it<I> first, __it<I> last, Out out) {
    for (; first != last; ++first, ++out)
        *out = *first;
    return out;
}

template <class I, class Size, class Out>
ANYDEVICE_ALGORITHM Out copy_n(__it<I> first, Size count, Out out) {
    return count > 0 ? std::copy(first, first + count, out) : out;
}

template <class I, class Out, class Test>
ANYDEVICE_ALGORITHM Out copy_if(__it<I> first, __it<I> last, Out out, Test test) {
    for (; first != last; ++first)
        if (test(*first))
            *out++ = *first;
    return out;
}

template <class I, class Out>
ANYDEVICE_ALGORITHM Out copy_backward(__it<I> first, __it<I> last, Out out_last) {
    while (first != last)
        *--out_last = *--last;
    return out_last;
}

template <class I, class Out, class F>
ANYDEVICE_ALGORITHM Out transform(__it<I> first, __it<I> last, Out out, F f) {
    for (; first != last; ++first, ++out)
        *out = f(*first);
    return out;
}

template <class I, class Other, class Out, class F>
ANYDEVICE_ALGORITHM Out transform(__it<I> first, __it<I> last, Other other, Out out, F f) {
    for (; first != last; ++first, ++other, ++out)
        *out = f(*first, *other);
    return out;
}

template <class I, class T>
ANYDEVICE_ALGORITHM void replace(__it<I> first, __it<I> last, const T& from, const T& to) {
    for (; first != last; ++first)
        if (*first == from)
            *first = to;
}

template <class I, class Test>
ANYDEVICE_ALGORITHM __it<I> remove_if(__it<I> first, __it<I> last, Test test) {
    auto out = first = std::find_if(first, last, test);
    if (first != last)
        while (++first != last)
            if (!test(*first))
                *out++ = std::move(*first);
    return out;
}

template <class I, class T>
ANYDEVICE_ALGORITHM __it<I> remove(__it<I> first, __it<I> last, const T& value) {
    return std::remove_if(first, last, [&](const auto& x) { return x == value; });
}

template <class I, class Equal = __is_equal_to>
ANYDEVICE_ALGORITHM __it<I> unique(__it<I> first, __it<I> last, Equal same = {}) {
    if (first == last)
        return last;
    __it<I> kept = first;
    while (++first != last)
        if (!same(*kept, *first) && ++kept != first)
            *kept = std::move(*first);
    return ++kept;
}

template <class I, class Other>
ANYDEVICE_ALGORITHM void iter_swap(__it<I> a, Other b) {
    using std::swap;
    swap(*a, *b);
}

template <class I, class Other>
ANYDEVICE_ALGORITHM Other swap_ranges(__it<I> first, __it<I> last, Other other) {
    for (; first != last; ++first, ++other)
        std::iter_swap(first, other);
    return other;
}

template <class I>
ANYDEVICE_ALGORITHM void reverse(__it<I> first, __it<I> last) {
    for (; first != last && first != --last; ++first)
        std::iter_swap(first, last);
}

template <class I>
ANYDEVICE_ALGORITHM __it<I> rotate(__it<I> first, __it<I> middle, __it<I> last) {
    std::reverse(first, middle);
    std::reverse(middle, last);
    std::reverse(first, last);
    return first + (last - middle);
}

template <class I, class Test>
ANYDEVICE_ALGORITHM __it<I> partition_point(__it<I> first, __it<I> last, Test test) {
    while (first != last) {
        const auto middle = first + (last - first) / 2;
        if (test(*middle))
            first = middle + 1;
        else
            last = middle;
    }
    return first;
}

template <class I, class T, class Less = __is_less_than>
ANYDEVICE_ALGORITHM __it<I> lower_bound(__it<I> first, __it<I> last, const T& value,
                                        Less less = {}) {
    return std::partition_point(first, last, [&](const auto& x) { return less(x, value); });
}

template <class I, class T, class Less = __is_less_than>
ANYDEVICE_ALGORITHM __it<I> upper_bound(__it<I> first, __it<I> last, const T& value,
                                        Less less = {}) {
    return std::partition_point(first, last, [&](const auto& x) { return !less(value, x); });
}

template <class I, class T, class Less = __is_less_than>
ANYDEVICE_ALGORITHM bool binary_search(__it<I> first, __it<I> last, const T& value,
                                       Less less = {}) {
    first = std::lower_bound(first, last, value, less);
    return first != last && !less(value, *first);
}

template <class I, class Less = __is_less_than>
ANYDEVICE_ALGORITHM bool is_sorted(__it<I> first, __it<I> last, Less less = {}) {
    for (__it<I> before = first; first != last && ++first != last; before = first)
        if (less(*first, *before))
            return false;
    return true;
}

// Moves the value at `parent` down a heap of `size` values, until no child is greater.
template <class I, class Less>
ANYDEVICE_ALGORITHM void __sift_down(__it<I> heap, ptrdiff_t parent, ptrdiff_t size, Less& less) {
    for (ptrdiff_t child = 0; (child = 2 * parent + 1) < size; parent = child) {
        child += child + 1 < size && less(heap[child], heap[child + 1]);
        if (!less(heap[parent], heap[child]))
            return;
        std::iter_swap(heap + parent, heap + child);
    }
}

// Heapsort needs no recursion, for which a GPU's thread has little stack.
template <class I, class Less = __is_less_than>
ANYDEVICE_ALGORITHM void sort(__it<I> first, __it<I> last, Less less = {}) {
    ptrdiff_t size = last - first;
    for (ptrdiff_t parent = size / 2; parent-- > 0;)
        std::__sift_down(first, parent, size, less);
    while (--size > 0) {
        std::iter_swap(first, first + size);
        std::__sift_down(first, 0, size, less);
    }
}

template <class I, class T, class Add = __sum_of>
ANYDEVICE_ALGORITHM T accumulate(__it<I> first, __it<I> last, T sum, Add add = {}) {
    for (; first != last; ++first)
        sum = add(sum, *first);
    return sum;
}

template <class I, class Other, class T, class Add = __sum_of, class Multiply = __product_of>
ANYDEVICE_ALGORITHM T inner_product(__it<I> first, __it<I> last, Other other, T sum, Add add = {},
                                    Multiply multiply = {}) {
    for (; first != last; ++first, ++other)
        sum = add(sum, multiply(*first, *other));
    return sum;
}

template <class I, class T>
ANYDEVICE_ALGORITHM void iota(__it<I> first, __it<I> last, T value) {
    for (; first != last; ++first, ++value)
        *first = value;
}

} // namespace std

#undef ANYDEVICE_ALGORITHM
