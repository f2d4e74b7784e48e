// Conjugate gradients from cuSPARSE and cuBLAS, in a graph, with every scalar on the device. It
// computes no norm of the residual apart from r'z.
#include <cublas_v2.h>
#include <cusparse.h>
#include <vector>

namespace {

struct Scalars {
    double rz, next_rz, pq, alpha, minus_alpha, beta;
};

__global__ void find_alpha(Scalars* s) { s->minus_alpha = -(s->alpha = s->rz / s->pq); }

__global__ void find_beta(Scalars* s) {
    s->beta = s->next_rz / s->rz;
    s->rz = s->next_rz;
}

// What the last solver has allocated.
std::vector<void*> blocks;
double* solution;

template <class T>
T* upload(const std::vector<T>& values) {
    cudaMalloc(&blocks.emplace_back(), values.size() * sizeof(T));
    cudaMemcpy(blocks.back(), values.data(), values.size() * sizeof(T), cudaMemcpyDefault);
    return static_cast<T*>(blocks.back());
}

} // namespace

// Captures an even number of `iterations` on the Poisson problem of `side` by `side` points, with b
// = A times ones.
extern "C" int peer_cg_create(cudaStream_t stream, int side, int iterations,
                              cudaGraphExec_t* ready) {
    const int n = side * side;
    std::vector<int> starts{0}, columns;
    std::vector<double> values, b(n), first(n);
    double rz = 0;
    for (int i = 0; i < n; i++) {
        for (const int j :
             {i - side, i % side ? i - 1 : -1, i, (i + 1) % side ? i + 1 : -1, i + side})
            if (j >= 0 && j < n) {
                columns.push_back(j);
                b[i] += values.emplace_back(j == i ? 4 : -1);
            }
        starts.push_back(int(columns.size()));
        rz += b[i] * (first[i] = b[i] / 4);
    }
    double *const x = solution = upload(std::vector<double>(n)), *const r = upload(b);
    double *p = upload(first), *const q = upload(b), *z = upload(b);
    const double *const inverse = upload(std::vector<double>(n, 0.25)), one = 1, zero = 0;
    Scalars* const s = upload(std::vector<Scalars>{{rz, 0, 0, 0, 0, 0}});

    static cusparseHandle_t sparse;
    static cublasHandle_t blas;
    cusparseSpMatDescr_t a;
    cusparseDnVecDescr_t from, to;
    size_t bytes = 0;
    const auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
    const auto method = CUSPARSE_SPMV_ALG_DEFAULT;
    if ((!sparse && (cusparseCreate(&sparse) || cublasCreate(&blas))) ||
        cusparseSetStream(sparse, stream) || cublasSetStream(blas, stream) ||
        cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE) ||
        cublasSetWorkspace(blas, upload(std::vector<char>(32 << 20)), 32 << 20) ||
        cusparseCreateCsr(&a, n, n, values.size(), upload(starts), upload(columns), upload(values),
                          CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                          CUDA_R_64F) ||
        cusparseCreateDnVec(&from, n, p, CUDA_R_64F) ||
        cusparseCreateDnVec(&to, n, q, CUDA_R_64F) ||
        cusparseSpMV_bufferSize(sparse, plain, &one, a, from, &zero, to, CUDA_R_64F, method,
                                &bytes))
        return 1;
    void* const work = upload(std::vector<char>(bytes + 1));
    if (cudaDeviceSynchronize() ||
        cusparseSpMV_preprocess(sparse, plain, &one, a, from, &zero, to, CUDA_R_64F, method,
                                work) ||
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed))
        return 2;
    int failures = 0;
    for (int i = 0; i < iterations; i++) {
        failures += cusparseSpMV(sparse, plain, &one, a, from, &zero, to, CUDA_R_64F, method, work);
        failures += cublasDdot(blas, n, p, 1, q, 1, &s->pq);
        find_alpha<<<1, 1, 0, stream>>>(s);
        failures += cublasDaxpy(blas, n, &s->alpha, p, 1, x, 1);
        failures += cublasDaxpy(blas, n, &s->minus_alpha, q, 1, r, 1);
        failures += cublasDdgmm(blas, CUBLAS_SIDE_LEFT, n, 1, r, n, inverse, 1, z, n);
        failures += cublasDdot(blas, n, r, 1, z, 1, &s->next_rz);
        find_beta<<<1, 1, 0, stream>>>(s);
        // z becomes the next p, and the two arrays trade places, which saves a pass.
        failures += cublasDaxpy(blas, n, &s->beta, p, 1, z, 1);
        std::swap(p, z);
        failures += cusparseDnVecSetValues(from, p);
    }
    cudaGraph_t graph;
    return cudaStreamEndCapture(stream, &graph) || failures || cudaGraphInstantiate(ready, graph) ||
           cudaGraphDestroy(graph);
}

// Reads one element of x, and frees the solver's memory.
extern "C" int peer_cg_finish(size_t index, double* value) {
    const int status = cudaMemcpy(value, solution + index, sizeof *value, cudaMemcpyDefault);
    for (; !blocks.empty(); blocks.pop_back())
        cudaFree(blocks.back());
    return status;
}
