// A program that defines for itself what the language has too. Its own definitions must be used.

#include <cuComplex.h>

typedef unsigned int uint;
typedef unsigned char uchar;

// Counts a check, and appends its text to the log if it fails.
__device__ __attribute__((noinline)) void check(bool holds, const char* text, unsigned* count,
                                                char*& log) {
    ++*count;
    while (!holds && *text)
        *log++ = *text++;
}
#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__ "\n", count, log)

// Operators whose results differ from the built-in ones, in the forms that sources give them.
__device__ float2 operator+(float2 a, float2 b) { return make_float2(a.x + b.y, 0); }
__device__ void operator+=(float2& a, const float2& b) { a.x += 10 * b.x; }
__host__ __device__ inline void operator-=(float3& a, float3 b) { a.x -= 10 * b.x; }
__host__ __device__ inline double2 operator*(double2 a, double2 b) {
    return make_double2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
__device__ int2 operator*(const int2& a, double b) { return make_int2(a.x * b, a.y * b); }
template <class V, class = decltype(V::w)>
__device__ V operator/(V a, V b) {
    return b;
}
template <class V, class = decltype(V::w)>
__device__ V operator-(V a) {
    return a;
}

// CUDA has no such atomics, so its programs bring their own.
__device__ float atomicMax(float* address, float value) { return 11; }
static __device__ double atomicMin(double* address, double value) { return 12; }
template <class T>
__device__ T atomicAdd(T* address, T value) {
    return 13;
}

namespace sim {
__device__ double rsqrt(double) { return 14; }
__device__ float rsqrtf(float) { return 15; }
__device__ double sinpi(double) { return 16; }
__device__ float __expf(float x) { return expf(x) + 16; }
} // namespace sim

// What only one platform lacked could be defined for that platform alone.
#ifdef ANYDEVICE_HOST
template <class T>
T erfcx(T) {
    return 18;
}
inline double normcdf(double) { return 19; }
inline int __float2int_rn(float) { return 20; }
inline float __tanf(float) { return 21; }
#endif
#ifndef ANYDEVICE_AMD
__device__ float powi(float, int) { return 22; }
__device__ double unsafeAtomicAdd(double*, double) { return 23; }
#endif

extern "C" __global__ void checks(unsigned* count, char* log, int one) {
    if (threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z != 0)
        return;
    float2 a = make_float2(one, 2);
    float3 b = {1, 2, 3};
    const double2 i = make_double2(0, one);
    a += a, b -= b;
    CHECK(a.x == 11 && b.x == -9 && (a + a).x == 13);
    const hipDoubleComplex square = hipCmul(i, make_hipDoubleComplex(0, 2));
    CHECK((square * i).y == -2 && cuCabsf(make_hipComplex(3, 4)) == 5);
    CHECK((i * i).x == -1 && (make_int2(4, 6) * 0.5f).y == 3);
    CHECK((make_int4(8, 8, 8, 8) / make_int4(2, 2, 2, 2)).x == 2 &&
          (-make_int4(1, 2, 3, 4)).y == 2);
    // The operators that the program leaves alone still work.
    CHECK((a - 1).x == 10 && (2 * b).z == 6 && (i + i).y == 2 && (-a).y == -2);

    __shared__ float single;
    __shared__ double twice;
    __shared__ long long wide;
    CHECK(atomicMax(&single, one) == 11 && atomicMin(&twice, 1.f) == 12 &&
          atomicAdd(&wide, 1ll) == 13);
    CHECK(sim::rsqrt(one) == 14 && sim::rsqrtf(one) == 15 && sim::sinpi(one) == 16);
    CHECK(sim::__expf(one - 1) == 17);
#ifdef ANYDEVICE_HOST
    const bool is_own =
        erfcx(1.0) == 18 && normcdf(1.f) == 19 && __float2int_rn(1.0) == 20 && __tanf(1) == 21;
#else
    const bool is_own = true;
#endif
#ifdef ANYDEVICE_AMD
    CHECK(is_own);
#else
    CHECK(is_own && powi(2.0, 2) == 22 && unsafeAtomicAdd(&twice, 1) == 23);
#endif
}
