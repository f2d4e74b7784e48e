// What NVIDIA's compilers take with at most a warning, and the others reject by default.
// clang-format off
struct __builtin_align__(16) Pair { float a, b; };

__device__ int store(int* place, int value) {
    if (value == 0)
        return;
    *place = value;
    return value;
}

__global__ void answer(double* out) {
    const int one = blockDim.x, squares[] = {0, 1, 4, 9};
    int stored = 3, counted = 0;
    store(&stored, one - 1);
    for (int i = 0; i < 4; i++) {
        if (i == one)
            goto next;
        counted += i;
    next:
    }
    __nanosleep(one);
    auto& [x, y, z] = threadIdx;
    const int digits[] = {
        sizeof(Pair) / 2, stored, counted, squares[min(3 * one, 2 * blockDim.x)],
        int(max(-one, blockDim.x) % 7), int(x + y + z + ::blockIdx.x + 6),
    };
    for (const int digit : digits)
        *out = 10 * *out + digit;
}
