// Thrust's random numbers, pointers and sequential algorithms, and libcu++'s complex numbers.
// clang-format off
#include <cuda/std/complex>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/fill.h>
#include <thrust/find.h>
#include <thrust/random.h>
#include <thrust/sort.h>

#if THRUST_DEVICE_SYSTEM != THRUST_DEVICE_SYSTEM_CUDA || !THRUST_DEVICE_SYSTEM
#error "this source is for a GPU"
#endif

THRUST_NAMESPACE_BEGIN
constexpr int own_constant = 1;
THRUST_NAMESPACE_END

__global__ void table(double* raw) {
    static_assert(thrust::own_constant == 1);
    const thrust::device_ptr<double> out = thrust::device_pointer_cast(raw);
    thrust::default_random_engine engine;
    thrust::random::minstd_rand0 older(0);
    engine.discard(9999);
    older.discard(9999);
    *out = engine();
    out[1] = older();
    engine.seed(1);
    out[2] = thrust::uniform_real_distribution<double>(2, 6)(engine);
    out[3] = thrust::uniform_int_distribution<int>(1, 100)(engine);
    out[4] = thrust::normal_distribution<double>(1, 2)(engine);
    engine.seed(1);
    out[5] = thrust::normal_distribution<double>()(engine);

    double* rest = thrust::raw_pointer_cast(out + 6);
    int keys[] = {4, 9, 1, 4}, *end = keys + 4;
    *rest++ = thrust::min_element(thrust::seq, keys, end) - keys;
    *rest++ = thrust::max_element(thrust::seq, keys, end) - keys;
    thrust::sort(thrust::seq, keys, end);
    rest = thrust::copy(thrust::seq, keys, end, rest);
    *rest++ = thrust::lower_bound(thrust::seq, keys, end, 4) - keys;
    *rest++ = thrust::upper_bound(thrust::seq, keys, end, 4) - keys;
    *rest++ = thrust::binary_search(thrust::seq, keys, end, 9);
    *rest++ = thrust::find(thrust::seq, keys, end, 9) - keys;
    thrust::fill(thrust::device, rest, rest + 1, 8);

    using Complex = cuda::std::complex<double>;
    static_assert(alignof(Complex) == 16);
    Complex z(1, 2), zero;
    z = z * cuda::std::conj(z + 1.0) + zero;
    z *= Complex(0, 1);
    rest[1] = z.real();
    rest[2] = cuda::std::norm(z);
}
