#include <hip/hip_runtime.h>

constexpr unsigned SLICE = 32;

// One Jacobi sweep: r = b - Ax, and next = x + r / diagonal. matrix.rs describes the layout.
//
// Once the residual of the sweep before is within `limit`, it leaves everything as it is.
extern "C" __global__ void sweep(unsigned rows, const uint64_t* __restrict__ slice_starts,
                                 const unsigned* __restrict__ columns,
                                 const double* __restrict__ values,
                                 const double* __restrict__ diagonal, const double* __restrict__ b,
                                 const double* __restrict__ x, double* __restrict__ next,
                                 double* __restrict__ r, const double* __restrict__ last_residual,
                                 double limit) {
    const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    const uint64_t start = slice_starts[row / SLICE], end = slice_starts[row / SLICE + 1];
    const double own = x[row], pivot = diagonal[row], wanted = b[row];
    if (*last_residual <= limit)
        return;
    double product = pivot * own;
#pragma unroll 4
    for (uint64_t entry = start + row % SLICE; entry < end; entry += SLICE)
        product += values[entry] * x[columns[entry]];
    r[row] = wanted - product;
    next[row] = own + (wanted - product) / pivot;
}
