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

constexpr unsigned fast_blocks = 1 << 20;

struct Entry {
    void (*run_threads)(const Run*);
    // It does the same faster, if the processor can run it and blockIdx.x is below `fast_blocks`.
    void (*run_fast)(const Run*);
    const Parameter* parameters;
    size_t parameter_count;
};

// A launch passes a reference as a pointer, as on a GPU.
template <class T>
using Passed = std::conditional_t<std::is_lvalue_reference_v<T>, std::remove_reference_t<T>*, T>;

// An argument's bytes need not be aligned for its type.
template <class T>
T argument(const void* bytes) {
    if constexpr (std::is_lvalue_reference_v<T>) {
        return *argument<Passed<T>>(bytes);
    } else {
        alignas(T) char aligned[sizeof(T)];
        __builtin_memcpy(aligned, bytes, sizeof(T));
        return *reinterpret_cast<T*>(aligned);
    }
}

template <auto Kernel, class = decltype(Kernel)>
struct Describe;

template <auto Kernel, class... Parameters, bool Noexcept>
struct Describe<Kernel, void (*)(Parameters...) noexcept(Noexcept)> {
    // Runs one thread after another, until one of them waits.
    template <bool IsFast>
    __forceinline__ static void loop(const Run* order, Parameters... arguments) {
        const uint3 size = order->block, index = order->index;
        // With these bounds, and a loop over the global index, the compiler sees that the index
        // does not wrap around. It can then run neighbouring threads in one vector.
        if (IsFast && (size.x > 1024 || index.x >= fast_blocks))
            __builtin_unreachable();
        const int base = IsFast ? index.x * size.x : 0;
        run = order;
        gridDim = order->grid;
        blockDim.x = size.x, blockDim.y = size.y, blockDim.z = size.z;
        blockIdx.x = index.x, blockIdx.y = index.y, blockIdx.z = index.z;
        has_waited = false;
        uint3 at = order->first;
        for (; at.z < size.z; at.z++, at.y = 0) {
            for (; at.y < size.y; at.y++, at.x = 0) {
                threadIdx.y = at.y, threadIdx.z = at.z;
                for (int global = base + at.x % 1024; global < base + int(size.x); global++) {
                    threadIdx.x = global - base;
                    announce(Event::enter);
                    Kernel(arguments...);
                    announce(Event::leave);
                    if (has_waited)
                        return;
                }
            }
        }
    }

    template <bool IsFast, size_t... Index>
    __forceinline__ static void unpack(const Run* order, std::index_sequence<Index...>) {
        loop<IsFast>(order, argument<Parameters>(order->arguments[Index])...);
    }

#if defined(ANYDEVICE_CHECKED) && defined(__OPTIMIZE__)
    // g++ reports no read of a struct that is passed by value, unless it has inlined the call.
    __attribute__((flatten))
#endif
    static void
    run_threads(const Run* order) {
        unpack<false>(order, std::index_sequence_for<Parameters...>{});
    }

#if defined(__OPTIMIZE__) && !defined(ANYDEVICE_CHECKED)
    // The kernel is inlined here, so a thread that never waits costs no call.
    ANYDEVICE_FAST_CODE __attribute__((flatten)) static void run_fast(const Run* order) {
        unpack<true>(order, std::index_sequence_for<Parameters...>{});
    }
#else
    static constexpr auto run_fast = run_threads;
#endif

    static constexpr Parameter parameters[sizeof...(Parameters) + 1] = {
        parameter_of<Passed<Parameters>>()...};
    static constexpr Entry entry{run_threads, run_fast, parameters, sizeof...(Parameters)};
};

} // namespace anydevice::host

// Defines `symbol` as the entry of the kernel whose address follows it.
#define ANYDEVICE_ENTRY(symbol, ...)                                                               \
    extern "C" const anydevice::host::Entry symbol = anydevice::host::Describe<__VA_ARGS__>::entry;

// The toolchain finds a source's kernels by this word in the preprocessor's output.
#ifdef ANYDEVICE_KEEP_GLOBAL
#undef __global__
#endif
