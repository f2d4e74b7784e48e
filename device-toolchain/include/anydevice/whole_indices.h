// Lets `threadIdx` and `blockIdx` serve as a `uint3` on AMD, as they do in CUDA.
#pragma once

struct anydevice_index : uint3 {
    __device__ anydevice_index(unsigned x, unsigned y, unsigned z) : uint3{x, y, z} {}
    __device__ operator dim3() const { return dim3(x, y, z); }
};

// A cast to this lets `auto&` refer to the temporary, which then lives as long as that reference.
// Unlike `static_cast`, its name may follow `::`.
using anydevice_index_reference = const anydevice_index&;

#define ANYDEVICE_WHOLE(name) anydevice_index_reference(anydevice_index(name.x, name.y, name.z))
#define threadIdx ANYDEVICE_WHOLE(threadIdx)
#define blockIdx ANYDEVICE_WHOLE(blockIdx)
