// The parts of Thrust that device code uses. This header takes the place of Thrust's own if
// those are missing.
#pragma once

#define THRUST_VERSION 200001

#include <algorithm>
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

// Only host code uses the vectors. They have Thrust's size, so that a struct with one keeps its layout.
template <class, class...> class device_vector { void* words[4]; };
template <class, class...> class host_vector { void* words[4]; };

} // namespace thrust
// clang-format on
