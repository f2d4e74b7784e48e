// The kernels that we load, and that peers.cu compiles with nvcc.

// One stage of one chain. If chains are coupled, it also reads the edges of its two neighbours.
extern "C" __global__ void update(const double* x, double* y, const double* left,
                                  const double* right, unsigned len, unsigned edge) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len)
        y[i] = 0.5 * y[i] + 0.25 * (x[i] + (i < edge ? left[i] - right[i] : 0));
}

extern "C" __global__ void nothing() {}
