// Every math function, cast and intrinsic. Each thread applies them all to its own arguments.
#include <hip/hip_runtime.h>

// Stores a thread's results. The first thread also stores their names, one to a line.
struct Results {
    uint64_t* values;
    char* names;

    __device__ Results(uint64_t* all, char* names)
        : values(all + 256 * blockIdx.x), names(blockIdx.x == 0 ? names : nullptr) {}

    __device__ __attribute__((noinline)) void store(const char* name, uint64_t bits) {
        *values++ = bits;
        if (names) {
            while (*name)
                *names++ = *name++;
            *names++ = '\n';
        }
    }

    // A float is widened to a double, and an integer to 64 bits.
    template <class T>
    __device__ void put(const char* name, T value) {
        store(name, std::is_floating_point_v<T> ? __double_as_longlong(value) : (long long)value);
    }
};

#define CALL(name, ...) results.put(#name, name(__VA_ARGS__));
#define ONE(name) CALL(name, x[0]) CALL(name##f, f[0])
#define TWO(name) CALL(name, x[0], x[1]) CALL(name##f, f[0], f[1])
#define THREE(name) CALL(name, x[0], x[1], x[2]) CALL(name##f, f[0], f[1], f[2])
#define FOUR(name) CALL(name, x[0], x[1], x[2], x[3]) CALL(name##f, f[0], f[1], f[2], f[3])
#define SCALED(name) CALL(name, x[0], int(x[1])) CALL(name##f, f[0], int(x[1]))
#define ORDERED(name) CALL(name, int(x[1]) & 7, x[0]) CALL(name##f, int(x[1]) & 7, f[0])
#define PAIR(name, from, into)                                                                     \
    name(from, into, into + 1);                                                                    \
    results.put("sine of " #name, into[0]);                                                        \
    results.put("cosine of " #name, into[1]);

extern "C" __global__ void math(const double* arguments, uint64_t* values, char* names) {
    Results results(values, names);
    const double* const x = arguments + 4 * blockIdx.x;
    const float f[] = {float(x[0]), float(x[1]), float(x[2]), float(x[3])};
    double two[2];
    float two_floats[2];
    // clang-format off
    ONE(acos) ONE(acosh) ONE(asin) ONE(asinh) ONE(atan) ONE(atanh) ONE(cbrt) ONE(ceil) ONE(cos)
    ONE(cosh) ONE(cospi) ONE(cyl_bessel_i0) ONE(cyl_bessel_i1) ONE(erf) ONE(erfc) ONE(erfcinv)
    ONE(erfcx) ONE(erfinv) ONE(exp) ONE(exp10) ONE(exp2) ONE(expm1) ONE(fabs) ONE(floor) ONE(ilogb)
    ONE(j0) ONE(j1) ONE(lgamma) ONE(llrint) ONE(llround) ONE(log) ONE(log10) ONE(log1p) ONE(log2)
    ONE(logb) ONE(lrint) ONE(lround) ONE(nearbyint) ONE(normcdf) ONE(normcdfinv) ONE(rcbrt)
    ONE(rint) ONE(round) ONE(rsqrt) ONE(sin) ONE(sinh) ONE(sinpi) ONE(sqrt) ONE(tan) ONE(tanh)
    ONE(tgamma) ONE(trunc) ONE(y0) ONE(y1)
    TWO(atan2) TWO(copysign) TWO(fdim) TWO(fmax) TWO(fmin) TWO(fmod) TWO(hypot) TWO(pow)
    TWO(remainder) TWO(rhypot)
    THREE(fma) THREE(norm3d) THREE(rnorm3d) FOUR(norm4d) FOUR(rnorm4d)
    SCALED(ldexp) SCALED(powi) SCALED(scalbln) SCALED(scalbn) ORDERED(jn) ORDERED(yn)
    CALL(norm, 4, x) CALL(normf, 4, f) CALL(rnorm, 4, x) CALL(rnormf, 4, f)
    PAIR(sincos, x[0], two) PAIR(sincosf, f[0], two_floats) PAIR(__sincosf, f[0], two_floats)
    PAIR(sincospi, x[0], two) PAIR(sincospif, f[0], two_floats)
    CALL(__cosf, f[0]) CALL(__exp10f, f[0]) CALL(__expf, f[0]) CALL(__log10f, f[0])
    CALL(__log2f, f[0]) CALL(__logf, f[0]) CALL(__sinf, f[0]) CALL(__tanf, f[0])
    CALL(__tanhf, f[0]) CALL(__saturatef, f[0]) CALL(__frsqrt_rn, f[0])
    CALL(__powf, f[0], f[1]) CALL(__fdividef, f[0], f[1]) CALL(fdividef, f[0], f[1])
    // clang-format on
}

#define MODES(name, ...)                                                                           \
    CALL(name##_rn, __VA_ARGS__)                                                                   \
    CALL(name##_rz, __VA_ARGS__) CALL(name##_ru, __VA_ARGS__) CALL(name##_rd, __VA_ARGS__)

extern "C" __global__ void rounding(const double* arguments, uint64_t* values, char* names) {
    Results results(values, names);
    const double* const x = arguments + 4 * blockIdx.x;
    const double a = x[0], b = x[1], c = x[2];
    const float fa = a, fb = b, fc = c;
    const long long n = __double_as_longlong(x[3]);
    // clang-format off
    MODES(__fadd, fa, fb) MODES(__fsub, fa, fb) MODES(__fmul, fa, fb) MODES(__fdiv, fa, fb)
    MODES(__frcp, fa) MODES(__fsqrt, fa) MODES(__fmaf, fa, fb, fc)
    MODES(__dadd, a, b) MODES(__dsub, a, b) MODES(__dmul, a, b) MODES(__ddiv, a, b)
    MODES(__drcp, a) MODES(__dsqrt, a) MODES(__fma, a, b, c)
    MODES(__float2int, fa) MODES(__float2uint, fa) MODES(__float2ll, fa) MODES(__float2ull, fa)
    MODES(__double2int, a) MODES(__double2uint, a) MODES(__double2ll, a) MODES(__double2ull, a)
    MODES(__int2float, n) MODES(__uint2float, n) MODES(__ll2float, n) MODES(__ull2float, n)
    MODES(__double2float, a) MODES(__ll2double, n) MODES(__ull2double, n)
    CALL(__int2double_rn, n) CALL(__uint2double_rn, n)
        // clang-format on
        results.put("unfused double", __dadd_rn(__dmul_rn(a, b), c));
    results.put("unfused float", __fadd_rn(__fmul_rn(fa, fb), fc));
}

extern "C" __global__ void integers(const double* arguments, uint64_t* values, char* names) {
    Results results(values, names);
    const uint64_t* const x = reinterpret_cast<const uint64_t*>(arguments) + 4 * blockIdx.x;
    const uint64_t p = x[0], q = x[1];
    const unsigned a = p, b = q, c = x[2];
    const int i = a, j = b, offset = int(c % 9) - 4;
    // clang-format off
    CALL(__brev, a) CALL(__brevll, p) CALL(__clz, a) CALL(__clzll, p) CALL(__ffs, a) CALL(__ffsll, p)
    CALL(__popc, a) CALL(__popcll, p) CALL(__byte_perm, a, b, c)
    CALL(__funnelshift_l, a, b, c % 70) CALL(__funnelshift_lc, a, b, c % 70)
    CALL(__funnelshift_r, a, b, c % 70) CALL(__funnelshift_rc, a, b, c % 70)
    CALL(__hadd, i, j) CALL(__rhadd, i, j) CALL(__uhadd, a, b) CALL(__urhadd, a, b)
    CALL(__mul24, i, j) CALL(__mulhi, i, j) CALL(__umulhi, a, b)
    CALL(__mul64hi, p, q) CALL(__umul64hi, p, q) CALL(__sad, i, j, c) CALL(__usad, a, b, c)
    CALL(__fns32, a, b % 32, offset) CALL(__fns64, p, b % 64, offset)
    CALL(__double2hiint, __longlong_as_double(p)) CALL(__double2loint, __longlong_as_double(p))
    CALL(__hiloint2double, i, j)
        // clang-format on
        // The vendors disagree on whether these two return a signed integer.
        results.put("__umul24", unsigned(__umul24(a, b)));
    results.put("__fns", unsigned(__fns(a, b % 32, offset)));
}
