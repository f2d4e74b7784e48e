// What a GPU gives kernels of the C library: `memcpy`, `memset` and the clocks.
//
// <string.h> and <time.h> are not included, because they would take common names, such as `index`
// and `time`, away from kernels.
#pragma once

extern "C" void* memcpy(void*, const void*, size_t) noexcept;
extern "C" void* memset(void*, int, size_t) noexcept;

namespace anydevice_language {

template <class = void>
long long clock64() {
    return anydevice::host::ticks();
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
