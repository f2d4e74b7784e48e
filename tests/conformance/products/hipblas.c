// Stands in for the part of hipBLAS that anydevice calls, with the signatures and constants of
// AMD's headers. It multiplies in a host function on the stream, which the stand-in GPU's memory
// allows.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { success = 0, invalid_value = 3, as_stored = 111, transposed = 112 };

typedef struct {
    void *stream, *workspace;
} Handle;

int hipblasCreate(void** handle) {
    *handle = calloc(1, sizeof(Handle));
    return success;
}

int hipblasSetStream(Handle* handle, void* stream) {
    *handle = (Handle){stream, NULL};
    return success;
}

int rocblas_set_workspace(Handle* handle, void* address, size_t bytes) {
    handle->workspace = bytes > 0 ? address : NULL;
    return success;
}

static int enqueue(Handle* handle, void (*function)(void*), const void* job, size_t bytes) {
    int (*launch)(void*, void (*)(void*), void*);
    *(void**)&launch =
        dlsym(dlopen("libamdhip64.so.6", RTLD_NOW | RTLD_NOLOAD), "hipLaunchHostFunc");
    // A graph may run the job any number of times, so it is never freed.
    return launch(handle->stream, function, memcpy(malloc(bytes), job, bytes));
}

#define DEFINE_PRODUCTS(T, letter)                                                                 \
    typedef struct {                                                                               \
        int op_a, op_b, m, n, k, lda, ldb, ldc, count;                                             \
        long long stride_a, stride_b, stride_c;                                                    \
        T alpha, beta, *c;                                                                         \
        const T *a, *b;                                                                            \
    } Job##letter;                                                                                 \
    static void run##letter(void* data) {                                                          \
        const Job##letter job = *(Job##letter*)data;                                               \
        for (int index = 0; index < job.count * job.m * job.n; index++) {                          \
            const int i = index % job.m, j = index / job.m % job.n, e = index / job.m / job.n;     \
            const T *a = job.a + e * job.stride_a, *b = job.b + e * job.stride_b;                  \
            T sum = 0, *c = job.c + e * job.stride_c + i + j * job.ldc;                            \
            for (int l = 0; l < job.k; l++)                                                        \
                sum += a[job.op_a == transposed ? l + i * job.lda : i + l * job.lda] *             \
                       b[job.op_b == transposed ? j + l * job.ldb : l + j * job.ldb];              \
            *c = job.alpha * sum + (job.beta == 0 ? 0 : job.beta * *c);                            \
        }                                                                                          \
    }                                                                                              \
    int hipblas##letter##gemmStridedBatched(                                                       \
        Handle* handle, int op_a, int op_b, int m, int n, int k, const T* alpha, const T* a,       \
        int lda, long long stride_a, const T* b, int ldb, long long stride_b, const T* beta, T* c, \
        int ldc, long long stride_c, int count) {                                                  \
        const Job##letter job = {                                                                  \
            op_a,     op_b,     m,        n,      k,     lda, ldb, ldc, count,                     \
            stride_a, stride_b, stride_c, *alpha, *beta, c,   a,   b};                             \
        const int rows_a = op_a == as_stored ? m : op_a == transposed ? k : lda + 1;               \
        const int rows_b = op_b == as_stored ? k : op_b == transposed ? n : ldb + 1;               \
        if (!handle->workspace || lda < rows_a || ldb < rows_b || ldc < m)                         \
            return invalid_value;                                                                  \
        return enqueue(handle, run##letter, &job, sizeof job);                                     \
    }                                                                                              \
    int hipblas##letter##gemm(Handle* handle, int op_a, int op_b, int m, int n, int k,             \
                              const T* alpha, const T* a, int lda, const T* b, int ldb,            \
                              const T* beta, T* c, int ldc) {                                      \
        return hipblas##letter##gemmStridedBatched(handle, op_a, op_b, m, n, k, alpha, a, lda, 0,  \
                                                   b, ldb, 0, beta, c, ldc, 0, 1);                 \
    }

DEFINE_PRODUCTS(float, S)
DEFINE_PRODUCTS(double, D)
