// The vendor's algorithms that ours are timed against. `cargo xtask bundle` builds this with nvcc.
#include <cub/cub.cuh>
#include <cublas_v2.h>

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

} // namespace

extern "C" {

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
