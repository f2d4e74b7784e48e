// A kernel's side of the host's SIMT machine: qualifiers, indices, barriers and faults.
//
// One CPU thread runs a whole block at a time, so whatever a block shares is `thread_local`.
// The structs here mirror those of device-host/src/simt/abi.rs.
#pragma once

#include "events.h"
#include "processor.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#ifdef ANYDEVICE_CHECKED
// Otherwise a read of an array that nothing writes would become a constant.
#define __shared__ __attribute__((used)) thread_local
#else
#define __shared__ thread_local
#endif
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)

#pragma GCC visibility push(hidden)

// No store through a pointer can reach a static variable, so the compiler keeps those in registers.
#if defined(ANYDEVICE_ONE_SOURCE) && !defined(ANYDEVICE_CHECKED)
#define ANYDEVICE_REGISTER static thread_local
#else
#define ANYDEVICE_REGISTER inline thread_local
#endif

ANYDEVICE_REGISTER uint3 threadIdx, blockIdx;
ANYDEVICE_REGISTER dim3 blockDim, gridDim;

namespace anydevice::host {

enum class Reason : unsigned { barrier, shuffle, ballot, fault, active_mask, sync_warp };

// Why a thread hands control to the scheduler.
struct Wait {
    Reason reason;
    unsigned thread;
    unsigned line;
    // The lane whose value a shuffle wants.
    unsigned source;
    // The lanes that must take part, or 0 for all that can.
    uint64_t mask;
    // A predicate, a shuffled value, or the address of a fault's message.
    uint64_t value;
    // The address that `wait` returns to.
    const void* site;
    // A digest of the calls that led there. Threads that agree in both wait at the same place.
    uintptr_t callers;
};

// An order to run the threads of a block, from `first` on, until one of them has to wait.
struct Run {
    uint3 grid, block, index, first;
    const void* const* arguments;
    const void* coroutine;
    uint64_t (*suspend)(const void* coroutine, const Wait*);
};

ANYDEVICE_REGISTER const Run* run;
// Whether the running thread has waited, which passed the threads after it to another coroutine.
ANYDEVICE_REGISTER bool has_waited;

inline unsigned thread_rank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

// Tells the checker, if there is one, that this thread starts or stops running.
__forceinline__ void announce([[maybe_unused]] Event event) {
#ifdef ANYDEVICE_CHECKED
    anydevice_notify(event, &run, event == Event::enter ? thread_rank() : 0);
#endif
}

// Lets other threads run, until the scheduler has this one's answer. `caller` is the return address
// of the function that waits.
#if defined(__clang__)
// A call that stands for two places in the source would have the line number of neither.
__attribute__((nomerge))
#endif
__noinline__ inline uint64_t
wait(Reason reason, unsigned line, uint64_t value, uint64_t mask = 0, unsigned source = 0,
     const void* caller = nullptr) {
    const Run* const own_run = run;
    const uint3 own_index = threadIdx;
    Wait request{reason, thread_rank(), line, source, mask, value, __builtin_return_address(0), 0};
    const uintptr_t stack_depth = uintptr_t(own_run) - uintptr_t(&request);
    request.callers = uintptr_t(caller) ^ stack_depth << 44;
#if !defined(__OPTIMIZE__) || defined(ANYDEVICE_CHECKED)
    // Few helpers are inlined, but each frame holds its caller's frame and its return address.
    auto frame = static_cast<const uintptr_t*>(__builtin_frame_address(0));
    while (frame[0] > uintptr_t(frame) && frame[0] + 16 <= uintptr_t(own_run)) {
        request.callers = request.callers * 1000003 + frame[1];
        frame = reinterpret_cast<const uintptr_t*>(frame[0]);
    }
#endif
    announce(Event::leave);
    const uint64_t answer = own_run->suspend(own_run->coroutine, &request);
    // Other threads have written shared memory, even where its address never left the kernel.
    asm volatile("" ::: "memory");
    run = own_run;
    threadIdx = own_index;
    has_waited = true;
    announce(Event::enter);
    return answer;
}

[[noreturn]] inline void fault(const char* message, unsigned line) {
    wait(Reason::fault, line, reinterpret_cast<uintptr_t>(message));
    __builtin_unreachable();
}

} // namespace anydevice::host

#pragma GCC visibility pop

// The last parameter of whatever waits, so that the scheduler can tell call sites apart.
#define ANYDEVICE_LINE unsigned line = __builtin_LINE()

inline int __syncthreads_count(int predicate, ANYDEVICE_LINE) {
    return anydevice::host::wait(anydevice::host::Reason::barrier, line, predicate != 0);
}
inline void __syncthreads(ANYDEVICE_LINE) { __syncthreads_count(0, line); }
inline int __syncthreads_or(int predicate, ANYDEVICE_LINE) {
    return __syncthreads_count(predicate, line) != 0;
}
inline int __syncthreads_and(int predicate, ANYDEVICE_LINE) {
    return __syncthreads_count(!predicate, line) == 0;
}

[[noreturn]] inline void __trap(ANYDEVICE_LINE) { anydevice::host::fault("__trap()", line); }

// g++ calls this in place of `__builtin_unreachable`, because of an option that the toolchain
// needs.
extern "C" __attribute__((weak)) void __ubsan_handle_builtin_unreachable(void*) {
    anydevice::host::fault("__builtin_unreachable(), or a false __builtin_assume", 0);
}

// A failed `assert` is a device fault, as on a GPU, and leaves the process running.
extern "C" __attribute__((weak)) void __assert_fail(const char* condition, const char*,
                                                    unsigned line, const char*) noexcept {
    char message[256];
    snprintf(message, sizeof message, "assert(%s)", condition);
    anydevice::host::fault(message, line);
}
