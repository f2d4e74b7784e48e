// What kernels could take from the standard library in the first release.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <hip/hip_runtime.h>
#include <limits>
#include <type_traits>

static_assert(sizeof(std::int64_t) == 8 && sizeof(uint16_t) == 2 && sizeof(std::size_t) == 8);
static_assert(std::is_same_v<std::conditional_t<std::is_signed_v<std::ptrdiff_t>, int, char>, int>);
static_assert(std::is_floating_point<std::remove_cv_t<const float>>::value);
static_assert(std::numeric_limits<std::int8_t>::lowest() == -128 && UINT64_MAX == ~0ull);

template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
__device__ T spacing() {
    return std::numeric_limits<T>::epsilon();
}

extern "C" __global__ void answer(double* out) {
    const double sum = std::sqrt(16.0) + std::abs(-2.0) + std::floor(M_PI) + std::fmax(*out, 1.0);
    *out = std::isfinite(sum) && std::isnan(NAN) ? sum + spacing<float>() : 0;
}
