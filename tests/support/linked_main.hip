#include "linked.h"

extern "C" __global__ void answer(double* out) {
    if (threadIdx.x == 0)
        calls++;
    const double reversed = reverse_in_block(threadIdx.x);
    if (threadIdx.x == 0)
        *out = reversed + calls * FROM_FLAG;
}
