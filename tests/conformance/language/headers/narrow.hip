// Half, bfloat16 and the C-style complex types.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_complex.h>
#include <hip/hip_fp16.h>

static_assert(std::is_same_v<half2, __half2> && std::is_same_v<__nv_bfloat16, __hip_bfloat16>);
static_assert(std::is_same_v<cuDoubleComplex, hipDoubleComplex>);
static_assert(sizeof(half) == 2 && alignof(half2) == 4 && sizeof(nv_bfloat162) == 4);

// Each thread writes the functions of its three operands, and of one double, in the order of
// `ROWS` in narrow.rs.
// clang-format off
#define TABLE(name, T, T2) \
    extern "C" __global__ void name##_table(const T* operands, const double* wide, double* out, unsigned len) { \
        const unsigned i = blockIdx.x * blockDim.x + threadIdx.x; \
        if (i >= len) \
            return; \
        const T a = __ldg(operands + 3 * i), b = operands[3 * i + 1], c = operands[3 * i + 2]; \
        const T2 p = __halves2##name##2(b, a), q = __lowhigh2highlow(p), r = make_##name##2(a, c); \
        const float single = float(wide[i]); \
        const int whole = int(fmin(fmax(wide[i], -1e9), 1e9)); \
        const T results[] = { \
            __double2##name(wide[i]), __float2##name(single), __float2##name##_rz(single), \
            __float2##name##_rd(single), __float2##name##_ru(single), __int2##name##_rn(whole), \
            __int2##name##_rd(whole), __hadd(a, b), a - b, a * b, __hdiv(a, b), __hfma(a, b, c), \
            __hadd_sat(a, b), -a, __habs(a), __hmax(a, b), __hmin_nan(a, b), __hsub2(p, q).y, \
            __high2##name(__hfma2(p, q, r)), (p * q).x, __hlt2(p, q).y, hfloor(a), h2rint(p).y, hsqrt(a), \
            hrcp(a), hrsqrt(a), hexp(a), h2log(p).y, hsin(a), hcos(a)}; \
        const bool is_small = fabsf(a) < 1e9f; \
        const int integers[] = {a < b, __hgeu(a, b), __hne(a, b), __hbeq2(p, q), __hisnan(a), __hisinf(a) != 0, \
            is_small ? __##name##2int_rn(a) : 0, is_small ? __##name##2int_ru(a) : 0, __##name##_as_ushort(a)}; \
        for (const T& result : results) \
            out[i] = __##name##2float(result), out += len; \
        for (int integer : integers) \
            out[i] = integer, out += len; \
    } \
    \
    /* Each of 64 threads adds to two neighbouring values and to a pair, and reads other lanes. */ \
    extern "C" __global__ void name##_lanes(T* sums, float* out) { \
        const T own = __int2##name##_rn(threadIdx.x); \
        const T2 pair = __floats2##name##2_rn(1, threadIdx.x); \
        atomicAdd(sums + threadIdx.x % 2, T(float(1 + threadIdx.x % 2))); \
        atomicAdd(reinterpret_cast<T2*>(sums + 2), __floats2##name##2_rn(0.5f, -2)); \
        out += 4 * threadIdx.x; \
        out[0] = __shfl_xor(own, 1); \
        out[1] = __shfl_sync(~0u, own, 3, 8); \
        out[2] = __high2float(__shfl_down_sync(~0u, pair, 1, 32)); \
        out[3] = __##name##22float2(__shfl_up(pair, 2, 32)).y; \
    }
TABLE(half, __half, __half2)
TABLE(bfloat16, __hip_bfloat16, __nv_bfloat162)

#define COMPLEX(vendor, Name, f) { \
        const auto a = make_##vendor##Name##Complex(in[0], in[1]), b = make_##vendor##Name##Complex(in[2], in[3]); \
        for (auto z : {vendor##Cadd##f(a, b), vendor##Csub##f(a, b), vendor##Cmul##f(a, b), vendor##Cdiv##f(a, b), \
                       vendor##Cfma##f(a, b, a), vendor##Conj##f(a)}) \
            *out++ = vendor##Creal##f(z), *out++ = vendor##Cimag##f(z); \
        *out++ = vendor##Cabs##f(a); \
    }
// clang-format on

extern "C" __global__ void c_complex(const double* in, double* out) {
    COMPLEX(hip, Float, f)
    COMPLEX(hip, Double, )
    COMPLEX(cu, Float, f)
    COMPLEX(cu, Double, )
}

extern "C" __global__ void older_bfloat16(float x, float* out) {
    hip_bfloat16 rounded(x), truncated(x, hip_bfloat16::truncate);
    out[0] = rounded, out[1] = truncated, out[2] = -rounded * truncated, out[3] = rounded.data;
    out[4] = ++truncated > rounded;
}
