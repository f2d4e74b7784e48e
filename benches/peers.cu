// The vendor's algorithms that ours are timed against. `cargo xtask bundle` builds this with nvcc.
#include "src/steps.hip"
#include <cub/cub.cuh>
#include <cublas_v2.h>
#include <map>
#include <vector>

// src/products.rs describes the fields.
struct Products {
    int m, n, k, count;
    bool has_one_a, has_tables;
};

namespace {

constexpr size_t work_bytes = 32 << 20;
void* work;
cublasHandle_t blas;

template <class T>
int reduce(int kind, const T* x, T* result, size_t len, cudaStream_t stream) {
    size_t bytes = work_bytes;
    const int count = int(len);
    return kind == 0   ? cub::DeviceReduce::Sum(work, bytes, x, result, count, stream)
           : kind == 1 ? cub::DeviceReduce::Min(work, bytes, x, result, count, stream)
                       : cub::DeviceReduce::Max(work, bytes, x, result, count, stream);
}

// Without tables, a batch with one A for all is quickest as one wide product.
template <class T, class Single, class Tabled, class Strided>
int multiply(Products all, const void* a, const void* b, void* c, Single single, Tabled tabled,
             Strided strided) {
    const auto [m, n, k, count, has_one_a, has_tables] = all;
    const T one = 1, zero = 0;
    const cublasOperation_t plain = CUBLAS_OP_N;
    if (has_tables)
        return tabled(blas, plain, plain, m, n, k, &one, (const T* const*)a, m, (const T* const*)b,
                      k, &zero, (T* const*)c, m, count);
    if (has_one_a)
        return single(blas, plain, plain, m, n * count, k, &one, (const T*)a, m, (const T*)b, k,
                      &zero, (T*)c, m);
    return strided(blas, plain, plain, m, n, k, &one, (const T*)a, m, m * k, (const T*)b, k, k * n,
                   &zero, (T*)c, m, m * n, count);
}

} // namespace

// src/peers.rs describes the fields.
struct Update {
    size_t chain, stage, own, left, right, len, edge;
};

extern "C" {

// Captures a step on `branches` streams, with neighbouring chains on one stream. An update waits
// for an event only if the neighbour that it reads is on another stream.
int peer_step_create(cudaStream_t origin, double* even, double* odd, const Update* updates,
                     size_t count, size_t branches, cudaGraphExec_t* ready) {
    const size_t chains = updates[count - 1].chain + 1;
    const auto branch = [&](size_t chain) { return chain * branches / chains; };
    std::vector<cudaStream_t> streams(branches, origin);
    std::vector<cudaEvent_t> events;
    const auto mark = [&](cudaStream_t stream) {
        cudaEventCreateWithFlags(&events.emplace_back(), cudaEventDisableTiming);
        cudaEventRecord(events.back(), stream);
        return events.back();
    };
    cudaStreamBeginCapture(origin, cudaStreamCaptureModeRelaxed);
    for (size_t i = 1; i < branches; i++) {
        cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking);
        cudaStreamWaitEvent(streams[i], mark(origin));
    }
    std::map<std::pair<size_t, size_t>, cudaEvent_t> done;
    for (const Update* u = updates; u != updates + count; u++) {
        const cudaStream_t stream = streams[branch(u->chain)];
        for (const size_t other : {(u->chain + chains - 1) % chains, (u->chain + 1) % chains})
            if (u->edge > 0 && u->stage > 0 && branch(other) != branch(u->chain))
                cudaStreamWaitEvent(stream, done[{other, u->stage - 1}]);
        double *const x = u->stage % 2 ? odd : even, *const y = u->stage % 2 ? even : odd;
        update<<<(u->len + 255) / 256, 256, 0, stream>>>(x + u->own, y + u->own, x + u->left,
                                                         x + u->right, u->len, u->edge);
        done[{u->chain, u->stage}] = mark(stream);
    }
    for (size_t i = 1; i < branches; i++)
        cudaStreamWaitEvent(origin, mark(streams[i]));
    cudaGraph_t graph;
    if (cudaStreamEndCapture(origin, &graph) || cudaGraphInstantiate(ready, graph))
        return 1;
    for (size_t i = 1; i < branches; i++)
        cudaStreamDestroy(streams[i]);
    for (const cudaEvent_t event : events)
        cudaEventDestroy(event);
    return cudaGraphDestroy(graph) || cudaGetLastError();
}

int peer_graph_launch(cudaStream_t stream, cudaGraphExec_t step) {
    return cudaGraphLaunch(step, stream);
}

int peer_graph_destroy(cudaGraphExec_t step) { return cudaGraphExecDestroy(step); }

int peer_nothing(cudaStream_t stream) {
    nothing<<<1, 1, 0, stream>>>();
    return cudaGetLastError();
}

int peer_axpy(cudaStream_t stream, const float* x, float* y, size_t len) {
    const float one = 1;
    return cublasSetStream(blas, stream) || cublasSaxpy(blas, int(len), &one, x, 1, y, 1);
}

int peer_start() { return cudaMalloc(&work, work_bytes) || cublasCreate(&blas); }

int peer_reduce(cudaStream_t stream, int kind, size_t size, const void* x, void* result,
                size_t len) {
    return size == 8 ? reduce(kind, (const double*)x, (double*)result, len, stream)
                     : reduce(kind, (const float*)x, (float*)result, len, stream);
}

int peer_scale(cudaStream_t stream, size_t size, void* x, size_t len, double factor) {
    const float single = float(factor);
    return cublasSetStream(blas, stream) ||
           (size == 8 ? cublasDscal(blas, int(len), &factor, (double*)x, 1)
                      : cublasSscal(blas, int(len), &single, (float*)x, 1));
}

int peer_multiply(cudaStream_t stream, size_t size, const Products* all, const void* a,
                  const void* b, void* c) {
    return cublasSetStream(blas, stream) || cublasSetWorkspace(blas, work, work_bytes) ||
           (size == 8 ? multiply<double>(*all, a, b, c, cublasDgemm, cublasDgemmBatched,
                                         cublasDgemmStridedBatched)
                      : multiply<float>(*all, a, b, c, cublasSgemm, cublasSgemmBatched,
                                        cublasSgemmStridedBatched));
}

int peer_memset(cudaStream_t stream, void* x, size_t bytes) {
    return cudaMemsetAsync(x, 0x3f, bytes, stream);
}

int peer_copy(cudaStream_t stream, const void* from, void* to, size_t bytes) {
    return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
}

int peer_batched_copy(cudaStream_t stream, void* const* from, void* const* to,
                      const unsigned* sizes, size_t count) {
    size_t bytes = work_bytes;
    return cub::DeviceMemcpy::Batched(work, bytes, from, to, sizes, count, stream);
}
}
