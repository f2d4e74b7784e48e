// HIP's and CUDA's spellings, headers and constants, the vectors' operators, and the C library.
#include <builtin_types.h>
#include <cuda.h>
#include <cuda_runtime.h>
#include <cuda_runtime_api.h>
#include <device_atomic_functions.h>
#include <device_launch_parameters.h>
#include <math_constants.h>
#include <vector_functions.h>
#include <vector_types.h>
#include <device_functions.h>
#include <math_functions.h>
#include <hip/device_functions.h>
#include <hip/hip_common.h>
#include <hip/hip_math_constants.h>
#include <hip/hip_runtime_api.h>
#include <hip/hip_vector_types.h>
#include <hip/math_functions.h>

#if !defined(__HIPCC__) || defined(__HIP_PLATFORM_AMD__) != defined(ANYDEVICE_AMD) ||              \
    defined(__HIP_PLATFORM_NVIDIA__) != defined(ANYDEVICE_NVIDIA) ||                               \
    defined(__CUDACC__) != defined(ANYDEVICE_NVIDIA)
#error "the predefined macros name the wrong platform"
#endif

// Counts a check, and appends its text to the log if it fails.
__device__ __attribute__((noinline)) void check(bool holds, const char* text, unsigned* count,
                                                char*& log) {
    ++*count;
    while (!holds && *text)
        *log++ = *text++;
}
#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__ "\n", count, log)

template <int A, int B>
__device__ int difference() {
    return A - B;
}

template <class V, class T>
__device__ bool holds(V v, T x, T y, T z) {
    return v.x == x && v.y == y && v.z == z;
}

// An operator of a namespace hides the global ones from ordinary lookup.
namespace sim {
struct Cell {};
__device__ Cell operator+(Cell, Cell) { return {}; }
__device__ float2 twice(float2 v) { return v + v; }
} // namespace sim

__device__ void vectors(unsigned* count, char*& log, int one) {
    const float3 a = make_float3(one, 2, 4), b = make_float3(8, -6, 2);
    CHECK(holds(a + b, 9, -4, 6) && holds(a - b, -7, 8, 2) && holds(-a, -1, -2, -4));
    CHECK(holds(a * b, 8, -12, 8) && holds(b / a, 8., -3., 0.5));
    CHECK(holds(a * 2, 2, 4, 8) && holds(0.5 * a, 0.5, 1., 2.) && holds(8.f / a, 8, 4, 2));
    CHECK(holds(a + 1, 2, 3, 5) && holds(1 - a, 0, -1, -3));
    CHECK(a == a && a != b && !(a == make_float3(1, 2, 5)) && make_int2(one, 1) == 1);
    CHECK(sim::twice(make_float2(one, 3)).y == 6);
    double4 d = make_double4(one, 2, 3, 4);
    d += d, d -= 1, d *= d, d /= 2;
    CHECK(holds(d, 0.5, 4.5, 12.5) && d.w == 24.5);
    int4 i = make_int4(12 * one, 7, -9, 5);
    CHECK(holds(i % 5, 2, 2, -4) && holds(i & 6, 4, 6, 6) && holds(i | 1, 13, 7, -9));
    CHECK(holds(i ^ i, 0, 0, 0) && holds(~i, -13, -8, 8) && holds(i >> 1, 6, 3, -5));
    CHECK((i++).w == 5 && (++i).w == 7 && (i--).w == 7 && (--i).w == 5);
    uint2 u = make_uint2(one, 3);
    u <<= make_uint2(4, 2), u |= make_uint2(1, 1), u ^= make_uint2(2, 4), u %= make_uint2(7, 7);
    CHECK(u.x == 5 && u.y == 2 && (u << 1).x == 10);
    CHECK((make_uchar2(200, one) + make_uchar2(100, 1)).x == 44 && (-make_short1(one)).x == -1);
    CHECK((make_ulonglong2(1ull << 40, one) * 4).x == 1ull << 42);
}

// The last thread of a grid of 2 x 3 x 4 blocks of 5 x 6 x 7 threads does the checks.
extern "C" __global__ void checks(unsigned* count, char* log, const __grid_constant__ int one) {
    HIP_DYNAMIC_SHARED(int, room)
    if (threadIdx.x * threadIdx.y * threadIdx.z * blockIdx.x * blockIdx.y * blockIdx.z != 720)
        return;
    CHECK(hipThreadIdx_x == 4 && hipThreadIdx_y == 5 && hipThreadIdx_z == 6);
    CHECK(hipBlockIdx_x == 1 && hipBlockIdx_y == 2 && hipBlockIdx_z == 3);
    CHECK(hipBlockDim_x == 5 && hipBlockDim_y == 6 && hipBlockDim_z == 7);
    CHECK(hipGridDim_x == 2 && hipGridDim_y == 3 && hipGridDim_z == 4);
    CHECK(HIP_KERNEL_NAME(difference<5, 3>)() == 2);
#if __HIP_DEVICE_COMPILE__ && __HIP_ARCH_HAS_DOUBLES__ && __HIP_ARCH_HAS_WARP_SHUFFLE__
    CHECK(uint(-one) == 4294967295 && ushort(-one) == 65535 && uchar(-one) == 255);
#endif
    CHECK(sizeof(ulong) == 8 && count != NULL);

    const double pi = 3.14159265358979323846;
    CHECK(M_PI == pi && M_PI_2 == pi / 2 && M_PI_4 == pi / 4 && M_1_PI == 1 / pi &&
          M_2_PI == 2 / pi);
    CHECK(M_SQRT2 == sqrt(2.0 * one) && M_SQRT1_2 == sqrt(0.5 * one));
    CHECK(fabs(exp(1.0) - M_E) + fabs(exp(M_LN2) - 2) + fabs(exp(M_LN10) - 10) < 1e-14);
    CHECK(fabs(M_LOG2E * M_LN2 - 1) + fabs(M_LOG10E * M_LN10 - 1) +
              fabs(M_2_SQRTPI * sqrt(pi) - 2) <
          1e-15);
    CHECK(CUDART_PI == pi && CUDART_PI_F == float(pi) && HIP_PIO2 == pi / 2 &&
          HIP_PI_F == float(pi));
    CHECK(isinf(CUDART_INF_F) && isinf(HIP_INF) && isnan(CUDART_NAN) && isnan(HIP_NAN_F));

    memset(room, one, 12);
    const float half = 0.5f * one;
    memcpy(room + 1, &half, 4);
    __threadfence_block(), __threadfence(), __threadfence_system();
    CHECK(room[0] == 0x01010101 && room[1] == 0x3f000000 && room[2] == 0x01010101);
    // The upper half of a word, which a GPU may have to swap as a whole.
    CHECK(atomicCAS((ushort*)room + 1, ushort(0x0101), ushort(7)) == 0x0101 && room[0] == 0x70101);

    const long long start = clock64(), wall_start = wall_clock64();
    const clock_t short_start = clock();
    int spins = 0;
    while (spins < 1000000 &&
           (clock64() == start || wall_clock64() == wall_start || clock() == short_start))
        spins++;
    CHECK(spins < 1000000 && wall_clock64() > wall_start);

    // The caller leaves these words as 1, 2 and 3.
    CHECK(__ldg(count + 1) == 1 && __ldg(reinterpret_cast<const uint3*>(count + 1)).z == 3);
    const auto* const halves = reinterpret_cast<const ushort2*>(count + 2);
    CHECK(__ldca(count + 1) + __ldcs(count + 2) + __ldlu(count + 3) == 6 && __ldcv(halves).x == 2);
    __stwb(count + 1, 4u), __stcs(count + 2, 5u), __stwt(count + 3, 6u);
    CHECK(__ldcg(count + 1) == 4 && __ldcg(halves).x == 5 && __ldcv(count + 3) == 6);
    __stcg(count + 1, 1u), __stcg(count + 2, 2u), __stcg(count + 3, 3u);
    CHECK(count[1] == 1 && count[2] == 2 && count[3] == 3);
    CHECK(min(2.5f, one) == 1 && max(one, 1ll << 40) == 1ll << 40 && min(size_t(7), one) == 1);
    CHECK(umin(-one, 2) == 2 && llmin(-one, 2) == -1 && ullmax(-one, 2) == ~0ull);
    CHECK(::fdivide(one, 4.0) == 0.25 && HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 601);
    CHECK(sqrt(4 * one) == 2 && fabs(pow(2, 3 * one) - 8) < 1e-14 && floor(one) == 1);
    CHECK(fmax(half, 0.1) == 0.5 && sizeof(pow(half, 2.0)) == 8 && sizeof(sqrt(half)) == 4);
    CHECK(fabs(rsqrt(4 * one) - 0.5) < 1e-15 && sizeof(rsqrt(one)) == 8);

    float sine, cosine, whole;
    int exponent, quotient;
    sincos(0.f * one, &sine, &cosine);
    CHECK(sine == 0 && cosine == 1);
    sincospi(0.5f * one, &sine, &cosine);
    CHECK(sine == 1 && cosine == 0);
    CHECK(frexp(12.0 * one, &exponent) == 0.75 && exponent == 4);
    CHECK(modff(2.25f * one, &whole) == 0.25f && whole == 2);
    CHECK(remquo(7.0 * one, 2.0, &quotient) == -1 && (quotient & 7) == 4);
    CHECK(nextafterf(one, 2) == 1 + 0x1p-23f && isnan(nan("")) && signbit(-0.0 * one));
    CHECK(__float_as_uint(half) == 0x3f000000 && __uint_as_float(one << 30) == 2);
    __builtin_assume(one > 0);
    vectors(count, log, one);
}
