// The device side of cuRAND and hipRAND.
#include <curand.h>
#include <curand_kernel.h>
#include <hiprand/hiprand_kernel.h>

static_assert(sizeof(curandState) == 48 && sizeof(curandStateMRG32k3a_t) == 48);
static_assert(sizeof(curandStatePhilox4_32_10_t) == 64 &&
              alignof(curandStatePhilox4_32_10_t) == 16);

struct Writer {
    double* out;
    __device__ void operator()(double value) { *out++ = value; }
    template <class Vector>
    __device__ void two(Vector v) {
        (*this)(v.x + 3.0 * v.y);
    }
    template <class Vector>
    __device__ void four(Vector v) {
        (*this)(v.x + 3.0 * v.y + 5.0 * v.z + 7.0 * v.w);
    }
};

// `start` holds the seed, the subsequence and the offset.
template <class State>
__global__ void sequence(const unsigned long long* start, double* exacts, double* nears) {
    Writer exact{exacts}, near{nears};
    State state;
    curand_init(start[0], start[1], start[2], &state);
    exact(curand(&state));
    exact(curand_uniform(&state));
    exact(curand_uniform_double(&state));
    // The second of each three takes a spare variate, and the third leaves one.
#pragma unroll 1
    for (int i = 0; i < 3; i++) {
        near(curand_normal(&state));
        near(curand_normal_double(&state));
    }
    // The rest is the same code for every generator, and slow to compile.
    if constexpr (std::is_same_v<State, curandStatePhilox4_32_10_t>) {
#pragma unroll 1
        for (int i = 0; i < 2; i++) {
            near(curand_log_normal(&state, 0.5f, 0.25f));
            near(curand_log_normal_double(&state, 0.5, 0.25));
            exact(curand_poisson(&state, i == 0 ? 20 : 5000));
        }
        exact.four(curand4(&state));
        near.four(curand_uniform4(&state));
        near.two(curand_uniform2_double(&state));
        near.four(curand_normal4(&state));
        near.two(curand_log_normal2_double(&state, 0.5, 0.25));
    }
    skipahead(start[2], &state);
    skipahead_sequence(start[1], &state);
    exact(curand(&state));
}

// Each instance is slow to compile, so without a device only each vendor's faster compiler has one.
#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
template __global__ void sequence<curandStatePhilox4_32_10_t>(const unsigned long long*, double*,
                                                              double*);
#endif

__global__ void seed(hiprandState* states) {
    hiprand_init(7, threadIdx.x, 0, states + threadIdx.x);
}

__global__ void count(hiprandState_t* states, unsigned* counts, double mean) {
#pragma unroll 1
    for (int i = 0; i < 1000; i++)
        counts[1000 * threadIdx.x + i] = hiprand_poisson(states + threadIdx.x, mean);
}
