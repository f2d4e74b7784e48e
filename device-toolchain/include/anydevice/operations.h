// The usual operations of reductions and scans.
#pragma once
#include <hip/hip_runtime.h>

namespace anydevice {

// Integers wrap, signed ones too.
struct Plus {
    template <class T>
    __device__ __forceinline__ T operator()(T a, T b) const {
        if constexpr (std::is_integral_v<T> && sizeof(T) <= 8)
            return T(uint64_t(a) + uint64_t(b));
        else
            return a + b;
    }
};

// NaN wins, and -0 is below +0.
struct Min {
    template <class T>
    __device__ __forceinline__ T operator()(T a, T b) const {
        return internal::extreme<false>(a, b);
    }
};

// NaN wins, and +0 is above -0.
struct Max {
    template <class T>
    __device__ __forceinline__ T operator()(T a, T b) const {
        return internal::extreme<true>(a, b);
    }
};

} // namespace anydevice
