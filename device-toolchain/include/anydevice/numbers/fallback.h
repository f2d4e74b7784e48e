// What makes a function of ours a fallback, which a program's own function of that name replaces.
//
// A fallback is a template, so a plain function with the same parameters is preferred to it. Where
// a program's function may be a template too, or have other parameter types, the fallback takes
// its arguments as `Weak`. C++ ranks that conversion below every built-in one.
#pragma once

namespace anydevice::numbers {

template <class T>
struct Weak {
    T value;

    __host__ __device__ static void accept(T);
    template <class U, class = decltype(accept(*static_cast<U*>(nullptr)))>
    __host__ __device__ constexpr Weak(U given) : value(given) {}
    __host__ __device__ constexpr operator T() const { return value; }
};

// A `Weak` that takes no part in deduction, so that `atomicAdd(&unsigned_value, 1)` works.
template <class T>
using Operand = Weak<std::enable_if_t<true, T>>;

template <class To, class From>
__device__ __forceinline__ To bits_as(From from) {
    return __builtin_bit_cast(To, from);
}

} // namespace anydevice::numbers

// The names that a platform lacks altogether. They are visible everywhere, yet a program may still
// declare a kernel or a variable of the same name.
namespace anydevice_language {}
using namespace anydevice_language;
