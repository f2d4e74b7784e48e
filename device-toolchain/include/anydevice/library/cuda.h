// Takes the place of the headers of libcu++, which are under `cuda/std/`, if those are missing.
#pragma once

#include <anydevice/library/thrust.h>
#include <array>
#include <cmath>
#include <numeric>

namespace cuda {

using thrust::maximum, thrust::minimum;

namespace std {
using namespace ::std;
// libcu++ lays these two out as Thrust does, and not as the standard library does.
using thrust::get, thrust::make_tuple, thrust::tie, thrust::tuple;
template <class>
class complex;
} // namespace std

} // namespace cuda
