// Lets device code call `std::swap`, which this part of libstdc++ defines, and `std::exchange`.
#ifdef __NVCC__
#include <anydevice/library/begin.h>
#include_next <bits/move.h>
#include <anydevice/library/end.h>
#else
#include_next <bits/move.h>
#endif

#if defined(__HIP__) && __cplusplus < 202002L && !defined(ANYDEVICE_BITS_MOVE_H)
#define ANYDEVICE_BITS_MOVE_H

namespace std {

template <class T, class U = T>
__attribute__((device)) T exchange(T& x, U&& value) {
    T old = std::move(x);
    x = std::forward<U>(value);
    return old;
}

// The empty pack ranks this below a program's own device overload.
template <class T, class... None>
__attribute__((device)) enable_if_t<sizeof...(None) == 0> swap(T& a, T& b, None...) {
    if constexpr (is_array<T>::value) {
        for (size_t i = 0; i < extent<T>::value; ++i)
            swap(a[i], b[i]);
    } else {
        b = std::exchange(a, std::move(b));
    }
}

} // namespace std

#endif
