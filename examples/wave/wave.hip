// The acoustic wave equation, of second order in space and time. solver.rs describes the layout.
#include <hip/hip_runtime.h>

// The rows that one thread of `interior` takes, as in solver.rs.
constexpr unsigned ROWS = 4;

struct Slab {
    unsigned width, height, pitch;
    // The source's row and column, which is beyond the width if another rank has it.
    unsigned source_y, source_x;
};

struct Advance {
    Slab slab;
    const double* now;
    double* other;
    const double *courant, *damping_x, *damping_y, *wavelet;
    const unsigned* step;
};

__device__ __forceinline__ double laplacian(const double* at, size_t pitch) {
    return (at[-1] + at[1]) + (*(at - pitch) + at[pitch]) - 4 * *at;
}

// Replaces the field before `now` by the one after it, in `Rows` rows of one column.
template <unsigned Rows>
__device__ __forceinline__ void advance(unsigned x, unsigned first, const Advance& fields) {
    const auto& [slab, now, other, courant, damping_x, damping_y, wavelet, step] = fields;
    double next[Rows];
#pragma unroll
    for (unsigned i = 0; i < Rows; i++) {
        const unsigned y = min(first + i, slab.height);
        const size_t at = size_t(y) * slab.pitch + x;
        const double kept = damping_x[x] * damping_y[y];
        next[i] =
            kept * (2 * now[at] + courant[y] * laplacian(now + at, slab.pitch) - kept * other[at]);
    }
#pragma unroll
    for (unsigned i = 0; i < Rows; i++) {
        const unsigned y = first + i;
        if (x == slab.source_x && y == slab.source_y)
            next[i] += wavelet[*step];
        if (y <= slab.height)
            other[size_t(y) * slab.pitch + x] = next[i];
    }
}

// The first and the last column, which the neighbours wait for.
extern "C" __global__ void edges(Advance fields) {
    const unsigned x = blockIdx.y == 0 ? 1 : fields.slab.width,
                   y = 1 + blockIdx.x * blockDim.x + threadIdx.x;
    if (y <= fields.slab.height)
        advance<1>(x, y, fields);
}

extern "C" __global__ void interior(Advance fields) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x > 1 && x < fields.slab.width)
        advance<ROWS>(x, 1 + ROWS * blockIdx.y, fields);
}

// Notes the field at each receiver, and counts the step. It needs one thread.
extern "C" __global__ void listen(const double* field, const uint64_t* receivers, unsigned count,
                                  double* traces, unsigned* step) {
    for (unsigned i = 0; i < count; i++)
        traces[size_t(*step) * count + i] = field[receivers[i]];
    ++*step;
}

// Each cell's share of the energy that the scheme conserves.
extern "C" __global__ void energy(Slab slab, const double* now, const double* before,
                                  const double* courant, double* shares) {
    const unsigned x = 1 + blockIdx.x * blockDim.x + threadIdx.x, y = 1 + blockIdx.y;
    if (x > slab.width)
        return;
    const size_t at = size_t(y) * slab.pitch + x;
    const double change = now[at] - before[at];
    shares[at] = (change * change / courant[y] - now[at] * laplacian(before + at, slab.pitch)) / 2;
}
