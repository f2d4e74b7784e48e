// Defines the functions of a 16-bit type and its pair, whether the types are ours or the vendor's.
//
// Each is a template, so a function of the vendor's or of the program's own takes precedence, and
// these fill the gaps. The including file defines the macros that types.h lists, and also
// ANYDEVICE_NAME(before, after), which puts the type's name between two words, and ANYDEVICE_TWICE,
// the name of the function that repeats a value. This file undefines them all.

// clang-format off
#define ANYDEVICE_F template <class... None> ANYDEVICE_NARROW
#define ANYDEVICE_D template <class... None> __device__ inline
#define ANYDEVICE_CAST anydevice::internal::narrow::reinterpret
#define ANYDEVICE_BITS(x) ANYDEVICE_CAST<unsigned short>(x)
#define ANYDEVICE_WIDE(x) ANYDEVICE_FORMAT::widen(ANYDEVICE_BITS(x))
#define ANYDEVICE_MAKE(...) ANYDEVICE_CAST<ANYDEVICE_ONE, unsigned short>(__VA_ARGS__)
#define ANYDEVICE_ROUND(...) ANYDEVICE_MAKE(ANYDEVICE_FORMAT::from(__VA_ARGS__))
// Short names for this file, whose lines would otherwise hide their meaning.
#define _One ANYDEVICE_ONE
#define _Two ANYDEVICE_TWO

// Conversions.
ANYDEVICE_F _One ANYDEVICE_NAME(__float2, )(float x) { return ANYDEVICE_ROUND(x); }
ANYDEVICE_F _One ANYDEVICE_NAME(__double2, )(double x) { return ANYDEVICE_ROUND(x); }
ANYDEVICE_F float ANYDEVICE_NAME(__, 2float)(_One x) { return ANYDEVICE_WIDE(x); }
ANYDEVICE_F short ANYDEVICE_NAME(__, _as_short)(_One x) { return short(ANYDEVICE_BITS(x)); }
ANYDEVICE_F unsigned short ANYDEVICE_NAME(__, _as_ushort)(_One x) { return ANYDEVICE_BITS(x); }
ANYDEVICE_F _One ANYDEVICE_NAME(__short_as_, )(short x) { return ANYDEVICE_CAST<_One>(x); }
ANYDEVICE_F _One ANYDEVICE_NAME(__ushort_as_, )(unsigned short x) { return ANYDEVICE_CAST<_One>(x); }
#define ANYDEVICE_INTEGER(name, T, mode) \
    ANYDEVICE_F _One ANYDEVICE_NAME(__##name##2, _##mode)(T x) { return ANYDEVICE_ROUND(x, anydevice::internal::narrow::mode); } \
    ANYDEVICE_F T ANYDEVICE_NAME(__, 2##name##_##mode)(_One x) { return ANYDEVICE_FORMAT::to_integer<T>(ANYDEVICE_BITS(x), anydevice::internal::narrow::mode); }
#define ANYDEVICE_MODE(mode) \
    ANYDEVICE_F _One ANYDEVICE_NAME(__float2, _##mode)(float x) { return ANYDEVICE_ROUND(x, anydevice::internal::narrow::mode); } \
    ANYDEVICE_INTEGER(short, short, mode) ANYDEVICE_INTEGER(ushort, unsigned short, mode) \
    ANYDEVICE_INTEGER(int, int, mode) ANYDEVICE_INTEGER(uint, unsigned, mode) \
    ANYDEVICE_INTEGER(ll, long long, mode) ANYDEVICE_INTEGER(ull, unsigned long long, mode)
ANYDEVICE_MODE(rn) ANYDEVICE_MODE(rz) ANYDEVICE_MODE(rd) ANYDEVICE_MODE(ru)
#undef ANYDEVICE_MODE
#undef ANYDEVICE_INTEGER

// Pairs and their halves.
ANYDEVICE_F _Two ANYDEVICE_NAME(make_, 2)(_One low, _One high) { return _Two{low, high}; }
ANYDEVICE_F _Two ANYDEVICE_NAME(__halves2, 2)(_One low, _One high) { return _Two{low, high}; }
ANYDEVICE_F _Two ANYDEVICE_TWICE(_One x) { return _Two{x, x}; }
ANYDEVICE_F _Two ANYDEVICE_NAME(__floats2, 2_rn)(float low, float high) { return _Two{ANYDEVICE_ROUND(low), ANYDEVICE_ROUND(high)}; }
ANYDEVICE_F _Two ANYDEVICE_NAME(__float2, 2_rn)(float x) { return _Two{ANYDEVICE_ROUND(x), ANYDEVICE_ROUND(x)}; }
ANYDEVICE_F _Two ANYDEVICE_NAME(__float22, 2_rn)(float2 v) { return _Two{ANYDEVICE_ROUND(float(v.x)), ANYDEVICE_ROUND(float(v.y))}; }
ANYDEVICE_F float2 ANYDEVICE_NAME(__, 22float2)(_Two v) { return make_float2(ANYDEVICE_WIDE(v.x), ANYDEVICE_WIDE(v.y)); }
ANYDEVICE_F float __low2float(_Two v) { return ANYDEVICE_WIDE(v.x); }
ANYDEVICE_F float __high2float(_Two v) { return ANYDEVICE_WIDE(v.y); }
ANYDEVICE_F _One ANYDEVICE_NAME(__low2, )(_Two v) { return v.x; }
ANYDEVICE_F _One ANYDEVICE_NAME(__high2, )(_Two v) { return v.y; }
ANYDEVICE_F _Two ANYDEVICE_NAME(__low2, 2)(_Two v) { return _Two{v.x, v.x}; }
ANYDEVICE_F _Two ANYDEVICE_NAME(__high2, 2)(_Two v) { return _Two{v.y, v.y}; }
ANYDEVICE_F _Two ANYDEVICE_NAME(__lows2, 2)(_Two a, _Two b) { return _Two{a.x, b.x}; }
ANYDEVICE_F _Two ANYDEVICE_NAME(__highs2, 2)(_Two a, _Two b) { return _Two{a.y, b.y}; }
ANYDEVICE_F _Two __lowhigh2highlow(_Two v) { return _Two{v.y, v.x}; }

// Each of these defines a function of single values, and the one that applies it to both halves.
#define ANYDEVICE_UNARY(one, two, ...) \
    ANYDEVICE_D _One one(_One a) { return __VA_ARGS__; } \
    ANYDEVICE_D _Two two(_Two a) { return _Two{one(a.x), one(a.y)}; }
#define ANYDEVICE_BINARY(one, two, ...) \
    ANYDEVICE_D _One one(_One a, _One b) { return __VA_ARGS__; } \
    ANYDEVICE_D _Two two(_Two a, _Two b) { return _Two{one(a.x, b.x), one(a.y, b.y)}; }
#define ANYDEVICE_TERNARY(one, two, ...) \
    ANYDEVICE_D _One one(_One a, _One b, _One c) { return __VA_ARGS__; } \
    ANYDEVICE_D _Two two(_Two a, _Two b, _Two c) { return _Two{one(a.x, b.x, c.x), one(a.y, b.y, c.y)}; }

// Arithmetic. The forms with `_sat` clamp to the range from 0 to 1, and turn NaN into 0.
#define ANYDEVICE_APPLY(name) ANYDEVICE_MAKE(ANYDEVICE_FORMAT::name(ANYDEVICE_BITS(a), ANYDEVICE_BITS(b)))
#define ANYDEVICE_SATURATE(x) ANYDEVICE_ROUND(ANYDEVICE_WIDE(x) > 0 ? fminf(ANYDEVICE_WIDE(x), 1) : 0.f)
#define ANYDEVICE_ARITHMETIC(name) \
    ANYDEVICE_BINARY(__h##name, __h##name##2, ANYDEVICE_APPLY(name)) \
    ANYDEVICE_BINARY(__h##name##_rn, __h##name##2_rn, ANYDEVICE_APPLY(name)) \
    ANYDEVICE_BINARY(__h##name##_sat, __h##name##2_sat, ANYDEVICE_SATURATE(__h##name(a, b)))
ANYDEVICE_ARITHMETIC(add) ANYDEVICE_ARITHMETIC(sub) ANYDEVICE_ARITHMETIC(mul)
ANYDEVICE_BINARY(__hdiv, __h2div, ANYDEVICE_APPLY(div))
ANYDEVICE_TERNARY(__hfma, __hfma2, ANYDEVICE_MAKE(ANYDEVICE_FORMAT::fma(ANYDEVICE_BITS(a), ANYDEVICE_BITS(b), ANYDEVICE_BITS(c))))
ANYDEVICE_TERNARY(__hfma_sat, __hfma2_sat, ANYDEVICE_SATURATE(__hfma(a, b, c)))
ANYDEVICE_TERNARY(__hfma_relu, __hfma2_relu, ANYDEVICE_WIDE(__hfma(a, b, c)) <= 0 ? ANYDEVICE_MAKE(0) : __hfma(a, b, c))
ANYDEVICE_UNARY(__hneg, __hneg2, ANYDEVICE_MAKE(ANYDEVICE_BITS(a) ^ 0x8000))
ANYDEVICE_UNARY(__habs, __habs2, ANYDEVICE_MAKE(ANYDEVICE_BITS(a) & 0x7fff))
#undef ANYDEVICE_ARITHMETIC
#undef ANYDEVICE_SATURATE
#undef ANYDEVICE_APPLY

// Comparisons. Those that end in `u` also hold if an operand is NaN.
ANYDEVICE_D bool __hisnan(_One a) { return (ANYDEVICE_BITS(a) & 0x7fff) > ANYDEVICE_FORMAT::infinity; }
ANYDEVICE_D int __hisinf(_One a) { return (ANYDEVICE_BITS(a) & 0x7fff) != ANYDEVICE_FORMAT::infinity ? 0 : ANYDEVICE_BITS(a) >> 15 ? -1 : 1; }
ANYDEVICE_D _Two __hisnan2(_Two a) { return _Two{ANYDEVICE_ROUND(float(__hisnan(a.x))), ANYDEVICE_ROUND(float(__hisnan(a.y)))}; }
ANYDEVICE_D _Two __hisinf2(_Two a) { return _Two{ANYDEVICE_ROUND(float(__hisinf(a.x) != 0)), ANYDEVICE_ROUND(float(__hisinf(a.y) != 0))}; }
#define ANYDEVICE_TEST(name, ...) \
    ANYDEVICE_D bool __h##name(_One a, _One b) { const float x = ANYDEVICE_WIDE(a), y = ANYDEVICE_WIDE(b); return __VA_ARGS__; } \
    ANYDEVICE_D bool __hb##name##2(_Two a, _Two b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); } \
    ANYDEVICE_D _Two __h##name##2(_Two a, _Two b) { return _Two{ANYDEVICE_ROUND(float(__h##name(a.x, b.x))), ANYDEVICE_ROUND(float(__h##name(a.y, b.y)))}; } \
    ANYDEVICE_D unsigned __h##name##2_mask(_Two a, _Two b) { return 0xffffu * __h##name(a.x, b.x) | 0xffff0000u * __h##name(a.y, b.y); }
#define ANYDEVICE_COMPARE(name, ...) ANYDEVICE_TEST(name, __VA_ARGS__) ANYDEVICE_TEST(name##u, __VA_ARGS__ || x != x || y != y)
ANYDEVICE_COMPARE(eq, x == y) ANYDEVICE_COMPARE(ne, x < y || x > y)
ANYDEVICE_COMPARE(lt, x < y) ANYDEVICE_COMPARE(le, x <= y) ANYDEVICE_COMPARE(gt, x > y) ANYDEVICE_COMPARE(ge, x >= y)
#undef ANYDEVICE_COMPARE
#undef ANYDEVICE_TEST
ANYDEVICE_BINARY(__hmax, __hmax2, ANYDEVICE_MAKE(ANYDEVICE_FORMAT::extreme(true, ANYDEVICE_BITS(a), ANYDEVICE_BITS(b))))
ANYDEVICE_BINARY(__hmin, __hmin2, ANYDEVICE_MAKE(ANYDEVICE_FORMAT::extreme(false, ANYDEVICE_BITS(a), ANYDEVICE_BITS(b))))
ANYDEVICE_BINARY(__hmax_nan, __hmax2_nan, __hisnan(a) || __hisnan(b) ? ANYDEVICE_MAKE(0x7fff) : __hmax(a, b))
ANYDEVICE_BINARY(__hmin_nan, __hmin2_nan, __hisnan(a) || __hisnan(b) ? ANYDEVICE_MAKE(0x7fff) : __hmin(a, b))

// Math. Where a float would be rounded twice to the wrong value, a double is used.
#define ANYDEVICE_MATH(name, T, function) ANYDEVICE_UNARY(h##name, h2##name, ANYDEVICE_ROUND(function(T(ANYDEVICE_WIDE(a)))))
ANYDEVICE_MATH(ceil, float, ceilf) ANYDEVICE_MATH(floor, float, floorf)
ANYDEVICE_MATH(rint, float, rintf) ANYDEVICE_MATH(trunc, float, truncf)
ANYDEVICE_MATH(sqrt, float, sqrtf) ANYDEVICE_MATH(rcp, float, 1 /) ANYDEVICE_MATH(rsqrt, double, 1 / sqrt)
ANYDEVICE_MATH(exp, double, exp) ANYDEVICE_MATH(exp2, double, exp2) ANYDEVICE_MATH(exp10, double, exp10)
ANYDEVICE_MATH(log, double, log) ANYDEVICE_MATH(log2, double, log2) ANYDEVICE_MATH(log10, double, log10)
ANYDEVICE_MATH(sin, double, sin) ANYDEVICE_MATH(cos, double, cos) ANYDEVICE_MATH(tanh, double, tanh)
#undef ANYDEVICE_MATH
#undef ANYDEVICE_TERNARY
#undef ANYDEVICE_BINARY
#undef ANYDEVICE_UNARY

// Memory.
#define ANYDEVICE_MEMORY(T, add) \
    ANYDEVICE_D T __ldg(const T* address) { return *address; } \
    ANYDEVICE_D T atomicAdd(T* address, T value) { return ANYDEVICE_FORMAT::add_atomically(address, value, [=](T old) { return add(old, value); }); } \
    ANYDEVICE_D T unsafeAtomicAdd(T* address, T value) { return atomicAdd(address, value); }
ANYDEVICE_MEMORY(_One, __hadd)
ANYDEVICE_MEMORY(_Two, __hadd2)
#undef ANYDEVICE_MEMORY

// The host's shuffles take any type. NVIDIA's plain shuffles call those with `_sync`, and AMD's
// shuffles with `_sync` call the plain ones.
#if defined(ANYDEVICE_NVIDIA)
#define ANYDEVICE_SHUFFLE(T, Own, name, Operand) \
    ANYDEVICE_D T name##_sync(unsigned mask, T value, Operand operand, int width = 32) { \
        return ANYDEVICE_CAST<T>(Own(name##_sync(mask, unsigned(ANYDEVICE_CAST<Own>(value)), operand, width))); \
    }
#elif defined(ANYDEVICE_AMD)
#define ANYDEVICE_SHUFFLE(T, Own, name, Operand) \
    ANYDEVICE_D T name(T value, Operand operand, int width = ANYDEVICE_WARP_SIZE) { \
        return ANYDEVICE_CAST<T>(Own(name(unsigned(ANYDEVICE_CAST<Own>(value)), operand, width))); \
    }
#else
#define ANYDEVICE_SHUFFLE(...)
#endif
#define ANYDEVICE_SHUFFLES(T, Own) \
    ANYDEVICE_SHUFFLE(T, Own, __shfl, int) ANYDEVICE_SHUFFLE(T, Own, __shfl_xor, int) \
    ANYDEVICE_SHUFFLE(T, Own, __shfl_up, unsigned) ANYDEVICE_SHUFFLE(T, Own, __shfl_down, unsigned)
ANYDEVICE_SHUFFLES(_One, uint16_t)
ANYDEVICE_SHUFFLES(_Two, unsigned)
#undef ANYDEVICE_SHUFFLES
#undef ANYDEVICE_SHUFFLE

#undef _Two
#undef _One
#undef ANYDEVICE_ROUND
#undef ANYDEVICE_MAKE
#undef ANYDEVICE_WIDE
#undef ANYDEVICE_BITS
#undef ANYDEVICE_CAST
#undef ANYDEVICE_D
#undef ANYDEVICE_F
#undef ANYDEVICE_TWICE
#undef ANYDEVICE_NAME
#undef ANYDEVICE_FORMAT
#undef ANYDEVICE_TWO_RAW
#undef ANYDEVICE_ONE_RAW
#undef ANYDEVICE_TWO
#undef ANYDEVICE_ONE
