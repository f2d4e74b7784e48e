// Makes the common vector types plain structs on AMD, as they are on NVIDIA and the host.
//
// HIP's vectors have `+=`, `-=`, `*=`, `/=` and the `*` and `/` of two vectors as members and
// friends, which tie with a program's own. The toolchain includes this header for a program that
// defines one of those. The operators that it does not define remain, as fallbacks.
#pragma once

#ifdef ANYDEVICE_AMD

// Each converts to HIP's vector of the same name, for HIP's own functions.
// clang-format off
#define ANYDEVICE_PLAIN(name, T) \
    struct alignas(name##2) anydevice_##name##2 { \
        T x, y; \
        __device__ operator name##2() const { return {x, y}; } \
    }; \
    struct anydevice_##name##3 { \
        T x, y, z; \
        __device__ operator name##3() const { return {x, y, z}; } \
    }; \
    struct alignas(name##4) anydevice_##name##4 { \
        T x, y, z, w; \
        __device__ operator name##4() const { return {x, y, z, w}; } \
    }; \
    constexpr anydevice_##name##2 make_anydevice_##name##2(T x, T y) { return {x, y}; } \
    constexpr anydevice_##name##3 make_anydevice_##name##3(T x, T y, T z) { return {x, y, z}; } \
    constexpr anydevice_##name##4 make_anydevice_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// clang-format on
ANYDEVICE_PLAIN(int, int)
ANYDEVICE_PLAIN(uint, unsigned)
ANYDEVICE_PLAIN(float, float)
ANYDEVICE_PLAIN(double, double)
#undef ANYDEVICE_PLAIN

#define int2 anydevice_int2
#define int3 anydevice_int3
#define int4 anydevice_int4
#define uint2 anydevice_uint2
#define uint3 anydevice_uint3
#define uint4 anydevice_uint4
#define float2 anydevice_float2
#define float3 anydevice_float3
#define float4 anydevice_float4
#define double2 anydevice_double2
#define double3 anydevice_double3
#define double4 anydevice_double4
#define make_int2 make_anydevice_int2
#define make_int3 make_anydevice_int3
#define make_int4 make_anydevice_int4
#define make_uint2 make_anydevice_uint2
#define make_uint3 make_anydevice_uint3
#define make_uint4 make_anydevice_uint4
#define make_float2 make_anydevice_float2
#define make_float3 make_anydevice_float3
#define make_float4 make_anydevice_float4
#define make_double2 make_anydevice_double2
#define make_double3 make_anydevice_double3
#define make_double4 make_anydevice_double4

#include <anydevice/numbers/vector_operators.h>

#endif
