// Gives `min` and `max` of two different integer types C++'s common type on AMD, as CUDA does.
#pragma once

// HIP's template for these gives a `double`. Clang prefers an overload that has this attribute.
#define ANYDEVICE_EXTREME(name, sign)                                                              \
    template <class A, class B,                                                                    \
              class T = std::enable_if_t<std::is_integral_v<A> && std::is_integral_v<B>,           \
                                         decltype(A() + B())>>                                     \
    __device__ T name(A a, B b) __attribute__((enable_if(true, ""))) {                             \
        return T(b) sign T(a) ? T(b) : T(a);                                                       \
    }
ANYDEVICE_EXTREME(min, <)
ANYDEVICE_EXTREME(max, >)
#undef ANYDEVICE_EXTREME
