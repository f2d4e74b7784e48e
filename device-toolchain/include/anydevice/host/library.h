// What a GPU gives kernels of the C library: `memcpy`, `memset` and the clocks.
//
// <string.h> and <time.h> are not included, because they would take common names, such as `index`
// and `time`, away from kernels.
#pragma once

extern "C" void* memcpy(void*, const void*, size_t) noexcept;
extern "C" void* memset(void*, int, size_t) noexcept;
extern "C" clock_t anydevice_processor_time() noexcept asm("clock");

namespace anydevice_language {

// The processor's counter, which runs at a constant rate. Other processors use the C library's.
template <class = void>
long long clock64() {
#if defined(__aarch64__)
    long long ticks;
    asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#elif defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    return anydevice_processor_time();
#endif
}
template <class = void>
long long wall_clock64() {
    return clock64();
}
template <class = void>
clock_t clock() {
    return clock64();
}

} // namespace anydevice_language
