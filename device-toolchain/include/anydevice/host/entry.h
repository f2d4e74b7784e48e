// Describes a kernel to the host back end: its parameters, and a function that runs its threads.
// The structs here mirror those of device-host/src/simt/abi.rs.
#pragma once

#include "parameters.h"

// The linker makes every `extern __shared__` array an alias of this one.
extern "C" {
__attribute__((used, weak, visibility("hidden"),
               aligned(64))) thread_local char anydevice_dynamic_shared[228 * 1024];
}

namespace anydevice::host {

struct Entry {
    void (*run_threads)(const Run*);
    const Parameter* parameters;
    size_t parameter_count;
};

// An argument's bytes need not be aligned for its type.
template <class T>
T argument(const void* bytes) {
    alignas(T) char aligned[sizeof(T)];
    __builtin_memcpy(aligned, bytes, sizeof(T));
    return *reinterpret_cast<T*>(aligned);
}

template <auto Kernel, class = decltype(Kernel)>
struct Describe;

template <auto Kernel, class... Parameters, bool Noexcept>
struct Describe<Kernel, void (*)(Parameters...) noexcept(Noexcept)> {
    // The kernel is inlined into this loop, so a thread that never waits costs no call.
    __attribute__((flatten)) static void loop(const Run* order, Parameters... arguments) {
        const uint3 size = order->block;
        const unsigned first = order->first;
        run = order;
        gridDim = order->grid;
        blockDim = size;
        blockIdx = order->index;
        has_waited = false;
        uint3 at{first % size.x, first / size.x % size.y, first / size.x / size.y};
        for (; at.z < size.z; at.z++, at.y = 0)
            for (; at.y < size.y; at.y++, at.x = 0)
                for (; at.x < size.x; at.x++) {
                    threadIdx = at;
                    Kernel(arguments...);
                    if (has_waited)
                        return;
                }
    }

    template <size_t... Index>
    static void unpack(const Run* order, std::index_sequence<Index...>) {
        loop(order, argument<Parameters>(order->arguments[Index])...);
    }

    static void run_threads(const Run* order) {
        unpack(order, std::index_sequence_for<Parameters...>{});
    }

    static constexpr Parameter parameters[sizeof...(Parameters) + 1] = {
        parameter_of<Parameters>()...};
    static constexpr Entry entry{run_threads, parameters, sizeof...(Parameters)};
};

} // namespace anydevice::host

// Defines `symbol` as the entry of the kernel whose address follows it.
#define ANYDEVICE_ENTRY(symbol, ...)                                                               \
    extern "C" const anydevice::host::Entry symbol = anydevice::host::Describe<__VA_ARGS__>::entry;

// The toolchain finds a source's kernels by this word in the preprocessor's output.
#ifdef ANYDEVICE_KEEP_GLOBAL
#undef __global__
#endif
