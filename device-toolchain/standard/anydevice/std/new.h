// Placement new, and `std::addressof`.
#pragma once

// NVRTC has this operator built in.
#ifdef __HIPCC_RTC__
__device__ inline void* operator new(size_t, void* place) noexcept { return place; }
__device__ inline void* operator new[](size_t, void* place) noexcept { return place; }
#endif

namespace std {

template <class T>
constexpr T* addressof(T& x) noexcept {
    return __builtin_addressof(x);
}

} // namespace std
