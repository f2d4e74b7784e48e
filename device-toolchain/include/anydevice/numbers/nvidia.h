// The arguments that CUDA's overloads refuse and HIP's take, and HIP's second clock.
#pragma once

namespace anydevice::numbers {

// Whether CUDA's own `min` takes these types. It does not see the overload that is added below.
template <class A, class B, class = decltype(min(A(), B()))>
__host__ __device__ constexpr bool cuda_compares(int) {
    return true;
}
template <class A, class B>
__host__ __device__ constexpr bool cuda_compares(long) {
    return false;
}

template <class A, class B>
using Mixed =
    std::enable_if_t<std::is_arithmetic_v<A> && std::is_arithmetic_v<B>, decltype(A() + B())>;

} // namespace anydevice::numbers

// The empty pack ranks these below a program's own templates.
#define ANYDEVICE_MIXED(name)                                                                      \
    template <class A, class B, class... None, class T = anydevice::numbers::Mixed<A, B>,          \
              class = std::enable_if_t<sizeof...(None) == 0 &&                                     \
                                       !anydevice::numbers::cuda_compares<A, B>(0)>>               \
    __host__ __device__ T name(A a, B b, None...) {                                                \
        return name(T(a), T(b));                                                                   \
    }
ANYDEVICE_MIXED(min)
ANYDEVICE_MIXED(max)
#undef ANYDEVICE_MIXED

template <class T, class... None, class = std::enable_if_t<std::is_integral_v<T>>>
__device__ double rsqrt(T x, None...) {
    return rsqrt(double(x));
}

namespace anydevice_language {

template <class = void>
__device__ long long wall_clock64() {
    long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
}

} // namespace anydevice_language
