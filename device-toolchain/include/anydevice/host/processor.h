// All that differs between processors in a kernel's image. device-host/src/processor.rs has the
// other side: it tells whether this processor runs code that is marked ANYDEVICE_FAST_CODE.
#pragma once

#if defined(__x86_64__)
#define ANYDEVICE_FAST_CODE __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#else
// Every aarch64 processor has vector and fma instructions.
#define ANYDEVICE_FAST_CODE
#endif

extern "C" clock_t anydevice_processor_time() noexcept asm("clock");

namespace anydevice::host {

// The processor's counter, which runs at a constant rate. Other processors use the C library's.
inline long long ticks() {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    long long count;
    asm volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
    return anydevice_processor_time();
#endif
}

} // namespace anydevice::host
