// The parts of Thrust that device code uses. This header takes the place of Thrust's own if
// those are missing.
#pragma once

#define THRUST_VERSION 200001
#define THRUST_DEVICE_SYSTEM_CUDA 1
#define THRUST_DEVICE_SYSTEM_OMP 2
#define THRUST_DEVICE_SYSTEM_TBB 3
#define THRUST_DEVICE_SYSTEM_CPP 4
#ifndef THRUST_DEVICE_SYSTEM
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CUDA
#endif
#ifndef THRUST_NAMESPACE_BEGIN
#define THRUST_NAMESPACE_BEGIN namespace thrust {
#define THRUST_NAMESPACE_END }
#endif

#include <algorithm>
#include <anydevice/library/thrust_random.h>
#include <anydevice/library/thrust_tuple.h>
#include <functional>
#include <utility>

// clang-format off
namespace thrust {

using std::get, std::make_pair, std::pair, std::max, std::min, std::swap;
using std::plus, std::minus, std::multiplies, std::divides, std::modulus, std::bit_and, std::bit_or, std::bit_xor;
using std::equal_to, std::not_equal_to, std::less, std::less_equal, std::greater, std::greater_equal;
using std::logical_and, std::logical_or;

template <class T = void> struct minimum { __host__ __device__ constexpr T operator()(const T& a, const T& b) const { return a < b ? a : b; } };
template <class T = void> struct maximum { __host__ __device__ constexpr T operator()(const T& a, const T& b) const { return a < b ? b : a; } };
template <> struct minimum<void> { template <class A, class B> __host__ __device__ constexpr auto operator()(A a, B b) const { return a < b ? a : b; } };
template <> struct maximum<void> { template <class A, class B> __host__ __device__ constexpr auto operator()(A a, B b) const { return a < b ? b : a; } };

template <class A, class Result> struct unary_function { using argument_type = A; using result_type = Result; };
template <class A, class B, class Result> struct binary_function { using first_argument_type = A; using second_argument_type = B; using result_type = Result; };

template <class T>
struct device_ptr {
    __host__ __device__ explicit device_ptr(T* raw = nullptr) : raw(raw) {}
    template <class U> __host__ __device__ device_ptr(device_ptr<U> other) : raw(other.get()) {}
    __host__ __device__ T* get() const { return raw; }
    __host__ __device__ T& operator*() const { return *raw; }
    __host__ __device__ T& operator[](ptrdiff_t index) const { return raw[index]; }
    __host__ __device__ device_ptr operator+(ptrdiff_t count) const { return device_ptr(raw + count); }

  private:
    T* raw;
};
template <class T> __host__ __device__ device_ptr<T> device_pointer_cast(T* raw) { return device_ptr<T>(raw); }
template <class T> __host__ __device__ T* raw_pointer_cast(device_ptr<T> pointer) { return pointer.get(); }
template <class T> __host__ __device__ T* raw_pointer_cast(T* raw) { return raw; }

// With either policy, an algorithm runs in the thread that calls it.
enum sequential_policy { seq, device };
#define ANYDEVICE_SEQUENTIAL(name) \
    template <class... A> __host__ __device__ auto name(sequential_policy, A... arguments) { return std::name(arguments...); }
ANYDEVICE_SEQUENTIAL(sort)
ANYDEVICE_SEQUENTIAL(find)
ANYDEVICE_SEQUENTIAL(fill)
ANYDEVICE_SEQUENTIAL(copy)
ANYDEVICE_SEQUENTIAL(min_element)
ANYDEVICE_SEQUENTIAL(max_element)
ANYDEVICE_SEQUENTIAL(lower_bound)
ANYDEVICE_SEQUENTIAL(upper_bound)
ANYDEVICE_SEQUENTIAL(binary_search)
#undef ANYDEVICE_SEQUENTIAL

// Only host code uses the vectors. They have Thrust's size, so that a struct with one keeps its layout.
template <class, class...> class device_vector { void* words[4]; };
template <class, class...> class host_vector { void* words[4]; };

} // namespace thrust
// clang-format on
