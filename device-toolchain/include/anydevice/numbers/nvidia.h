// The arguments that CUDA's overloads refuse and HIP's take, and HIP's second clock.
#pragma once

namespace anydevice_language {

template <class = void>
__device__ long long wall_clock64() {
    long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
}

} // namespace anydevice_language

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

// `double`, for numbers that are not all doubles and whose sum is no float.
template <class... T>
using Widened =
    std::enable_if_t<(std::is_arithmetic_v<T> && ...) && !(std::is_same_v<T, double> && ...) &&
                         !std::is_same_v<decltype((T() + ...)), float>,
                     double>;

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

// As in C++, integers count as doubles, and so does a float beside a double. nvcc has this from the
// standard library for C's functions. A lone pack ranks these below every other template.
#define ANYDEVICE_WIDENED(name)                                                                    \
    template <class... T>                                                                          \
    __device__ anydevice::numbers::Widened<T...> name(T... arguments) {                            \
        return name(double(arguments)...);                                                         \
    }
ANYDEVICE_WIDENED(rsqrt)
#ifdef __CUDACC_RTC__
// clang-format off
ANYDEVICE_WIDENED(sqrt) ANYDEVICE_WIDENED(cbrt) ANYDEVICE_WIDENED(exp)
ANYDEVICE_WIDENED(exp2) ANYDEVICE_WIDENED(expm1) ANYDEVICE_WIDENED(log)
ANYDEVICE_WIDENED(log2) ANYDEVICE_WIDENED(log10) ANYDEVICE_WIDENED(log1p)
ANYDEVICE_WIDENED(erf) ANYDEVICE_WIDENED(erfc) ANYDEVICE_WIDENED(lgamma)
ANYDEVICE_WIDENED(tgamma) ANYDEVICE_WIDENED(sin) ANYDEVICE_WIDENED(cos)
ANYDEVICE_WIDENED(tan) ANYDEVICE_WIDENED(asin) ANYDEVICE_WIDENED(acos)
ANYDEVICE_WIDENED(atan) ANYDEVICE_WIDENED(sinh) ANYDEVICE_WIDENED(cosh)
ANYDEVICE_WIDENED(tanh) ANYDEVICE_WIDENED(asinh) ANYDEVICE_WIDENED(acosh)
ANYDEVICE_WIDENED(atanh) ANYDEVICE_WIDENED(fabs) ANYDEVICE_WIDENED(floor)
ANYDEVICE_WIDENED(ceil) ANYDEVICE_WIDENED(round) ANYDEVICE_WIDENED(trunc)
ANYDEVICE_WIDENED(rint) ANYDEVICE_WIDENED(pow) ANYDEVICE_WIDENED(atan2)
ANYDEVICE_WIDENED(hypot) ANYDEVICE_WIDENED(fmod) ANYDEVICE_WIDENED(fmin)
ANYDEVICE_WIDENED(fmax) ANYDEVICE_WIDENED(copysign) ANYDEVICE_WIDENED(fma)
// clang-format on
#endif
#undef ANYDEVICE_WIDENED
