#pragma once
#include <hip/hip_runtime.h>

extern __device__ double calls;
__device__ double reverse_in_block(double value);
