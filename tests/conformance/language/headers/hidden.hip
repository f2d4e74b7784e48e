// A source for CUDA alone, which expects nvcc's macros. As nvcc allows, its friends are declared
// without the `__device__` of their definitions.
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <utility>

#if !defined(__GNUC__) || !defined(__linux__) || !defined(__NVCC__) || __CUDACC_VER_MAJOR__ < 9
#error "unknown compiler"
#endif

#if defined(__CUDACC__) && CUDART_VERSION >= 9000
#define BOTH __host__ __device__

template <class T>
class Box;

template <int Factor, class T>
__device__ T times(const Box<T>& box) {
    return Factor * box.value;
}

template <class T>
BOTH T operator-(const Box<T>& box) {
#ifdef __CUDA_ARCH__
    return -box.value;
#else
    throw "this is for the device";
#endif
}

template <class T>
class Box {
    T value = 3;

    friend T times<100>(const Box<T>&);
    friend T operator- <>(const Box<T>&);
    template <class U>
    friend U twice(const Box<U>&);
};

template <class T>
__device__ T twice(const Box<T>& box) {
    return 2 * box.value;
}

__global__ void answer(double* out) {
    const Box<int> box;
    *out = times<100>(box) + 10 * twice(box) - -box;
}
#endif
