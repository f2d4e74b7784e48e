// Conjugate gradients, with the diagonal d as the preconditioner. Only the product is a kernel. The
// other steps are functions of one element.
#include <anydevice/functions.h>

using anydevice::Maximum;
using anydevice::Sum;

constexpr unsigned SLICE = 32;

// sparse/matrix.rs describes the layout.
struct Sparse {
    unsigned rows;
    const uint64_t* slice_starts;
    const unsigned* columns;
    const double *values, *diagonal;
};

// q = A p.
__global__ void multiply(Sparse a, const double* p, double* q) {
    const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= a.rows)
        return;
    const uint64_t start = a.slice_starts[row / SLICE], end = a.slice_starts[row / SLICE + 1];
    double product = a.diagonal[row] * p[row];
#pragma unroll 4
    for (uint64_t entry = start + row % SLICE; entry < end; entry += SLICE)
        product += a.values[entry] * p[a.columns[entry]];
    q[row] = product;
}

// Starts from an x for which q = A x.
__device__ void begin(double& r, double& p, const double& b, const double& q, const double& d,
                      Sum<double>& rz, Maximum<double>& residual) {
    r = b - q;
    p = r / d;
    rz.add(r * p);
    residual.add(fabs(r));
}

__device__ void curvature(const double& p, const double& q, Sum<double>& pq) { pq.add(p * q); }

// An iteration changes nothing once the residual is within the limit, or the method has failed.
__device__ bool goes_on(double pq, double residual, double limit) {
    return residual > limit && pq > 0 && isfinite(pq);
}

// Moves x along p.
__device__ void advance(double& x, double& r, const double& p, const double& q, const double& d,
                        double rz, double pq, double residual, double limit, anydevice::Index index,
                        Sum<double>& next_rz, Maximum<double>& next_residual,
                        Sum<uint64_t>& iterations) {
    const double step = rz / pq;
    if (goes_on(pq, residual, limit)) {
        x += step * p;
        r -= step * q;
        iterations.add(index == 0);
    }
    next_rz.add(r * (r / d));
    next_residual.add(fabs(r));
}

// Finds the next direction.
__device__ void turn(double& p, const double& r, const double& d, double rz, double next_rz,
                     double pq, double residual, double limit) {
    if (goes_on(pq, residual, limit))
        p = r / d + next_rz / rz * p;
}
