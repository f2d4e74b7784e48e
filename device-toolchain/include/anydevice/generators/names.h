// Declares one vendor's states and functions, whose names ANYDEVICE_RAND gives their prefix.
//
// They are not macros for the other vendor's names, since portable programs define such macros.
#include <anydevice/generators/variates.h>

// clang-format off
typedef struct ANYDEVICE_RAND(StateXORWOW)
    : anydevice::internal::RandomState<anydevice::internal::Xorwow> {
} ANYDEVICE_RAND(StateXORWOW_t), ANYDEVICE_RAND(State_t), ANYDEVICE_RAND(State);

typedef struct alignas(16) ANYDEVICE_RAND(StatePhilox4_32_10)
    : anydevice::internal::RandomState<anydevice::internal::PhiloxWords> {
} ANYDEVICE_RAND(StatePhilox4_32_10_t);

typedef struct ANYDEVICE_RAND(StateMRG32k3a)
    : anydevice::internal::RandomState<anydevice::internal::Mrg32k3a> {
} ANYDEVICE_RAND(StateMRG32k3a_t);
// clang-format on

// CUDA 13 deprecates `double4`.
#ifdef __CUDACC_RTC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444
#endif

#define ANYDEVICE_STATE anydevice::internal::RandomState<Generator>* state
#define ANYDEVICE_FUNCTION                                                                         \
    template <class Generator>                                                                     \
    __device__ __forceinline__

ANYDEVICE_FUNCTION void ANYDEVICE_RAND(_init)(unsigned long long seed,
                                              unsigned long long subsequence,
                                              unsigned long long offset, ANYDEVICE_STATE) {
    anydevice::internal::start(*state, seed, subsequence, offset);
}

ANYDEVICE_FUNCTION unsigned ANYDEVICE_RAND()(ANYDEVICE_STATE) { return state->next(); }

ANYDEVICE_FUNCTION float ANYDEVICE_RAND(_uniform)(ANYDEVICE_STATE) {
    return anydevice::internal::uniform<float>(*state);
}

ANYDEVICE_FUNCTION double ANYDEVICE_RAND(_uniform_double)(ANYDEVICE_STATE) {
    return anydevice::internal::lone_uniform(*state);
}

ANYDEVICE_FUNCTION unsigned ANYDEVICE_RAND(_poisson)(ANYDEVICE_STATE, double mean) {
    return anydevice::internal::poisson(*state, mean);
}

#define ANYDEVICE_UNIFORMS(Vector, Part, suffix)                                                   \
    ANYDEVICE_FUNCTION Vector ANYDEVICE_RAND(suffix)(ANYDEVICE_STATE) {                            \
        return anydevice::internal::uniforms<Vector, Part>(*state);                                \
    }
ANYDEVICE_UNIFORMS(uint4, unsigned, 4)
ANYDEVICE_UNIFORMS(float4, float, _uniform4)
ANYDEVICE_UNIFORMS(double2, double, _uniform2_double)
ANYDEVICE_UNIFORMS(double4, double, _uniform4_double)

#define ANYDEVICE_NORMALS(Result, Real, suffix)                                                    \
    ANYDEVICE_FUNCTION Result ANYDEVICE_RAND(_normal##suffix)(ANYDEVICE_STATE) {                   \
        return anydevice::internal::normals<Result, Real, anydevice::internal::Spare::Normal>(     \
            *state);                                                                               \
    }                                                                                              \
    ANYDEVICE_FUNCTION Result ANYDEVICE_RAND(_log_normal##suffix)(ANYDEVICE_STATE, Real mean,      \
                                                                  Real deviation) {                \
        return anydevice::internal::normals<Result, Real, anydevice::internal::Spare::LogNormal>(  \
            *state, mean, deviation);                                                              \
    }
ANYDEVICE_NORMALS(float, float, )
ANYDEVICE_NORMALS(float2, float, 2)
ANYDEVICE_NORMALS(float4, float, 4)
ANYDEVICE_NORMALS(double, double, _double)
ANYDEVICE_NORMALS(double2, double, 2_double)
ANYDEVICE_NORMALS(double4, double, 4_double)

#ifdef __CUDACC_RTC__
#pragma nv_diagnostic pop
#endif

#undef ANYDEVICE_NORMALS
#undef ANYDEVICE_UNIFORMS
#undef ANYDEVICE_FUNCTION
#undef ANYDEVICE_STATE
#undef ANYDEVICE_RAND
