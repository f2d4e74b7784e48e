#include <hip/hip_runtime.h>

struct Cell {
    char tag;
    double weight;
    int corners[3];
};

__device__ unsigned launches = 100;
__constant__ double weights[3];

extern "C" __global__ void unpack(char small, Cell cell, short middle, double* out, float last) {
    out[0] = small + cell.tag + cell.weight + cell.corners[2] + middle + last;
}

extern "C" __global__ void weigh(const double* x, double* out) {
    launches++;
    *out = x[0] * weights[0] + x[1] * weights[1] + x[2] * weights[2];
}
