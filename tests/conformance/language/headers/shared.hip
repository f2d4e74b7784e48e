// A CUDA source whose headers are shared with host code, built with __CUDACC__ defined.
#ifndef __CUDACC__
#define __CUDACC__ 1
#endif
#include <algorithm>
#include <complex>
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>
#include <hip/hip_runtime_api.h>
#include <math_constants.h>
#include <numeric>
#include <stdio.h>
#include <sys/time.h>

struct Simulation {
    cudaStream_t stream;
    hipEvent_t event;
    timeval started;
    FILE* log;
};
cudaError_t save(const Simulation&, FILE*);
hipError_t wait_for(hipStream_t, cudaEvent_t);

template <int Bytes, class... Types>
constexpr bool have_size = ((sizeof(Types) == Bytes) && ...);
static_assert(have_size<8, hipGraph_t, hipGraphExec_t, hipGraphNode_t>);
static_assert(have_size<8, cudaGraph_t, cudaGraphExec_t, cudaGraphNode_t>);
static_assert(have_size<4, hipMemcpyKind, hipFuncCache_t, hipDeviceAttribute_t, hipDeviceP2PAttr>);
static_assert(have_size<4, cudaMemcpyKind, cudaFuncCache, cudaDeviceAttr, cudaDeviceP2PAttr>);

extern "C" __global__ void answer(double* out) {
    register int words = sizeof(Simulation) / 8;
    *out = std::max(words, 2);
}
