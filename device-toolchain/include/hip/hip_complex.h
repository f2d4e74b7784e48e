// The C-style complex types and their functions, under both vendors' names. Both vendors define
// the types as `float2` and `double2`. The functions here are templates, so the vendor's own take
// precedence where the compiler finds them.
#include <cuComplex.h>

#ifndef ANYDEVICE_HIP_COMPLEX_H
#define ANYDEVICE_HIP_COMPLEX_H

// hiprtc has AMD's header built in. Its types are HIP's vectors, so a program with plain vectors
// needs other names for them, and for the functions that only their result tells apart.
#if defined(ANYDEVICE_AMD) && defined(float2)
#define hipComplex anydevice_hipComplex
#define hipFloatComplex anydevice_hipFloatComplex
#define hipDoubleComplex anydevice_hipDoubleComplex
#define make_hipComplex make_anydevice_hipComplex
#define make_hipFloatComplex make_anydevice_hipFloatComplex
#define make_hipDoubleComplex make_anydevice_hipDoubleComplex
#elif defined(ANYDEVICE_AMD) && !defined(__HIPCC_RTC__) && __has_include_next(<hip/hip_complex.h>)
#include_next <hip/hip_complex.h>
#endif

// clang-format off
#define ANYDEVICE_F template <class... None> __host__ __device__ inline

// The functions of one precision, whose names end in `f` for float.
#define ANYDEVICE_PRECISION(vendor, Name, T, f) \
    using vendor##Name##Complex = T##2; \
    ANYDEVICE_F T##2 make_##vendor##Name##Complex(T real, T imag) { return make_##T##2(real, imag); } \
    ANYDEVICE_F T vendor##Creal##f(T##2 z) { return z.x; } \
    ANYDEVICE_F T vendor##Cimag##f(T##2 z) { return z.y; } \
    ANYDEVICE_F T vendor##Cabs##f(T##2 z) { return hypot##f(z.x, z.y); } \
    ANYDEVICE_F T##2 vendor##Conj##f(T##2 z) { return make_##T##2(z.x, -z.y); } \
    ANYDEVICE_F T##2 vendor##Cadd##f(T##2 a, T##2 b) { return make_##T##2(a.x + b.x, a.y + b.y); } \
    ANYDEVICE_F T##2 vendor##Csub##f(T##2 a, T##2 b) { return make_##T##2(a.x - b.x, a.y - b.y); } \
    ANYDEVICE_F T##2 vendor##Cmul##f(T##2 a, T##2 b) { return make_##T##2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); } \
    ANYDEVICE_F T##2 vendor##Cfma##f(T##2 a, T##2 b, T##2 c) { return make_##T##2(c.x + a.x * b.x - a.y * b.y, c.y + a.y * b.x + a.x * b.y); } \
    ANYDEVICE_F T##2 vendor##Cdiv##f(T##2 a, T##2 b) { \
        /* Scaling the divisor to about one keeps its square from overflowing. */ \
        const T scale = fmax##f(fabs##f(b.x), fabs##f(b.y)), c = b.x / scale, d = b.y / scale, size = c * b.x + d * b.y; \
        return make_##T##2((a.x * c + a.y * d) / size, (a.y * c - a.x * d) / size); \
    }

#define ANYDEVICE_VENDOR(vendor) \
    ANYDEVICE_PRECISION(vendor, Float, float, f) \
    ANYDEVICE_PRECISION(vendor, Double, double, ) \
    using vendor##Complex = float2; \
    ANYDEVICE_F float2 make_##vendor##Complex(float real, float imag) { return make_float2(real, imag); } \
    ANYDEVICE_F float2 vendor##ComplexDoubleToFloat(double2 z) { return make_float2(float(z.x), float(z.y)); } \
    ANYDEVICE_F double2 vendor##ComplexFloatToDouble(float2 z) { return make_double2(z.x, z.y); }
ANYDEVICE_VENDOR(hip)
ANYDEVICE_VENDOR(cu)
ANYDEVICE_F float hipCsqabsf(float2 z) { return z.x * z.x + z.y * z.y; }
ANYDEVICE_F double hipCsqabs(double2 z) { return z.x * z.x + z.y * z.y; }
// clang-format on

#undef ANYDEVICE_VENDOR
#undef ANYDEVICE_PRECISION
#undef ANYDEVICE_F

#endif
