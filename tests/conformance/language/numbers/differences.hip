// The types and layouts that differ between platforms, as the table in docs/kernels.md gives them.

#ifdef ANYDEVICE_AMD
constexpr bool is_amd = true;
#else
constexpr bool is_amd = false;
#endif
#ifdef __CUDACC_RTC__
constexpr bool is_nvrtc = true;
#else
constexpr bool is_nvrtc = false;
#endif

struct Tagged {
    char tag;
    double4 v;
};

extern "C" __global__ void saturate(const float* x, int* y, int two) {
    static_assert(sizeof(Tagged) == (is_amd ? 64 : 48) && alignof(double4) == (is_amd ? 32 : 16));
    static_assert(alignof(long4) == alignof(double4) && alignof(ulonglong4) == alignof(double4));
    static_assert(sizeof(double3) == 24 && alignof(double2) == 16 && alignof(float4) == 16);
    using Least = std::conditional_t<is_amd, double, unsigned>;
    using Power = std::conditional_t<is_amd || is_nvrtc, float, double>;
    static_assert(std::is_same_v<decltype(min(two, 2u)), Least>);
    static_assert(std::is_same_v<decltype(pow(1.f, two)), Power>);
    y[threadIdx.x] = __float2int_rz(x[threadIdx.x]);
}
