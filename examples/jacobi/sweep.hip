#include <hip/hip_runtime.h>

constexpr unsigned SLICE = 32;

// sparse/matrix.rs describes the layout.
struct Sweep {
    unsigned rows;
    const uint64_t* slice_starts;
    const unsigned* columns;
    const double *values, *diagonal, *b, *x;
    double *next, *r;
    const double* last_residual;
    double limit;
};

// One Jacobi sweep: r = b - Ax, and next = x + r / diagonal.
//
// Once the residual of the sweep before is within `limit`, it leaves everything as it is.
extern "C" __global__ void sweep(Sweep s) {
    const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= s.rows)
        return;
    const uint64_t start = s.slice_starts[row / SLICE], end = s.slice_starts[row / SLICE + 1];
    const double own = s.x[row], pivot = s.diagonal[row], wanted = s.b[row];
    if (*s.last_residual <= s.limit)
        return;
    double product = pivot * own;
#pragma unroll 4
    for (uint64_t entry = start + row % SLICE; entry < end; entry += SLICE)
        product += s.values[entry] * s.x[s.columns[entry]];
    s.r[row] = wanted - product;
    s.next[row] = own + (wanted - product) / pivot;
}
