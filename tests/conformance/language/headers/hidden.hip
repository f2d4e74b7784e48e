// A source for CUDA alone, which shows its kernel only to nvcc.
#include <cuda_runtime.h>

#if defined(__CUDACC__) && CUDART_VERSION >= 9000
__global__ void answer(double* out) { *out = 9; }
#endif
