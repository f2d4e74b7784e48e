// The casts that keep a number's bits, and those that name a rounding mode. The templates here are
// fallbacks: see numbers/fallback.h.
#pragma once

#define ANYDEVICE_BIT_CAST(name, From, To)                                                         \
    inline To name(From from) {                                                                    \
        To to;                                                                                     \
        __builtin_memcpy(&to, &from, sizeof to);                                                   \
        return to;                                                                                 \
    }
ANYDEVICE_BIT_CAST(__float_as_int, float, int)
ANYDEVICE_BIT_CAST(__float_as_uint, float, unsigned)
ANYDEVICE_BIT_CAST(__int_as_float, int, float)
ANYDEVICE_BIT_CAST(__uint_as_float, unsigned, float)
ANYDEVICE_BIT_CAST(__double_as_longlong, double, long long)
ANYDEVICE_BIT_CAST(__longlong_as_double, long long, double)
#undef ANYDEVICE_BIT_CAST

#ifndef ANYDEVICE_WITHOUT_ROUNDING
namespace anydevice::host {

template <class To, class From>
To convert(numbers::Rounding mode, From from) {
    using namespace numbers;
    if constexpr (std::is_integral_v<To>) {
        // As on a GPU, a number beyond the integer's range gives the nearest end of that range.
        using Limits = std::numeric_limits<To>;
        const From whole = mode == rn   ? rint(from)
                           : mode == ru ? ceil(from)
                           : mode == rd ? floor(from)
                                        : from;
        if (whole >= From(Limits::max()))
            return Limits::max();
        return whole > From(Limits::min()) ? To(whole) : whole == whole ? Limits::min() : 0;
    } else {
        // A `long double` holds every value of both types exactly.
        const long double exact = from;
        const To nearest = from;
        return directed(mode, nearest, (exact > nearest) - (exact < nearest));
    }
}

} // namespace anydevice::host
#endif

namespace anydevice_language {

#ifndef ANYDEVICE_WITHOUT_ROUNDING
#define ANYDEVICE_CAST(name, From, To, mode)                                                       \
    template <class = void>                                                                        \
    To name##_##mode(From from) {                                                                  \
        return anydevice::host::convert<To>(anydevice::numbers::mode, from);                       \
    }
#define ANYDEVICE_CASTS(name, From, To)                                                            \
    ANYDEVICE_CAST(name, From, To, rn)                                                             \
    ANYDEVICE_CAST(name, From, To, rz)                                                             \
    ANYDEVICE_CAST(name, From, To, ru)                                                             \
    ANYDEVICE_CAST(name, From, To, rd)
ANYDEVICE_CASTS(__float2int, float, int)
ANYDEVICE_CASTS(__float2uint, float, unsigned)
ANYDEVICE_CASTS(__float2ll, float, long long)
ANYDEVICE_CASTS(__float2ull, float, unsigned long long)
ANYDEVICE_CASTS(__double2int, double, int)
ANYDEVICE_CASTS(__double2uint, double, unsigned)
ANYDEVICE_CASTS(__double2ll, double, long long)
ANYDEVICE_CASTS(__double2ull, double, unsigned long long)
ANYDEVICE_CASTS(__int2float, int, float)
ANYDEVICE_CASTS(__uint2float, unsigned, float)
ANYDEVICE_CASTS(__ll2float, long long, float)
ANYDEVICE_CASTS(__ull2float, unsigned long long, float)
ANYDEVICE_CASTS(__double2float, double, float)
ANYDEVICE_CASTS(__ll2double, long long, double)
ANYDEVICE_CASTS(__ull2double, unsigned long long, double)
ANYDEVICE_CAST(__int2double, int, double, rn)
ANYDEVICE_CAST(__uint2double, unsigned, double, rn)
#undef ANYDEVICE_CASTS
#undef ANYDEVICE_CAST
#endif

template <class = void>
int __double2hiint(double x) {
    return __double_as_longlong(x) >> 32;
}
template <class = void>
int __double2loint(double x) {
    return __double_as_longlong(x);
}
template <class = void>
double __hiloint2double(int high, int low) {
    return __longlong_as_double(uint64_t(high) << 32 | unsigned(low));
}

} // namespace anydevice_language
