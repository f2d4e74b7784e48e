// <hip/hip_runtime.h> has what kernels need of this header.
