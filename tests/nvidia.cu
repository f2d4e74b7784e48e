// Foreign code: a kernel that nvcc builds and the CUDA runtime launches.
__global__ void add_index(double* x) { x[threadIdx.x] += threadIdx.x; }

extern "C" int launch_add_index(cudaStream_t stream, double* x, int len) {
    add_index<<<1, len, 0, stream>>>(x);
    return cudaGetLastError();
}
