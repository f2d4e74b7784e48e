// What nvcc takes, and one of the other compilers does not as it stands.
// clang-format off
#include <cublas_v2.h>

#define INDEX(i, j) ({ (i) + 4 * (j); })
#define LARGER(a, b) ({ typeof(a) first = (a); if (first < 0) { first = 0; } first > (b) ? first : (b); })
#define TIMES3(body) for (int i = 0; i < 3; i++) body
#define REQUIRE(condition) if (!(condition)) return 6
#define WATER (Medium){1, 2}

typedef double real;
struct Medium { real density, speed; };

#define NINE (3 * SIDE)
#define SIDE 3
#define VISCOSITY 0.0
const unsigned int cells = NINE;
const real third = 1.0 / 3, still = VISCOSITY;
const real weight = still + (double)cells * static_cast<real>(third);

// None of these is plain arithmetic, so none may be made `constexpr`.
const real reynolds = 1 / still;
const real two = 2, bytes = sizeof(int);
#ifdef __CUDACC_RTC__
const real eight = 8;
#else
const real eight = 4 * two;
#endif

#define NUMBER WIDE
#define WIDE double
const NUMBER ninth = 1.0 / 9;
__constant__ NUMBER ninths[] = {ninth};

#define SQUARE(x) ((x) * (x))
#define DEVICE __device__
const DEVICE real speed = 2;
DEVICE real const half_square = SQUARE(speed) / 2;
__constant__ real weights[2] = {weight, half_square * weight};
__device__ __managed__ int steps = 7;

struct uchar4;
__device__ [[deprecated]] int blue(uchar4 colour) { return colour.z; }
__device__ int red(const uchar4 __restrict__* colour) { return colour->x; }

// No header that is there declares the types of these fields.
struct Solver { cudaStream_t stream; cublasHandle_t handle; cudaPitchedPtr field; cuDoubleComplex shift; };

// HIP has both of these, and CUDA has neither.
template <class T> __device__ T min(T, T);
template <class T> __device__ T min(T, T) { return 8; }
__device__ double atomicSub(double*, double) { return 9; }

#define __typeof decltype
__device__ void clear(double* out) {
    __typeof(*out) reference = *out;
    static_assert(std::is_same_v<decltype(reference), double&>);
    reference = 0;
}

// These braces are a macro's argument, and no expression.
__device__ [[maybe_unused]] int count(int limit) {
    int sum = 0;
    TIMES3({ REQUIRE(i < limit); sum++; });
    return sum;
}

constexpr real π = 3;

__global__ void answer(double* out) {
    const auto twice = [=] __device__ (int x) { return 2 * x; };
    [[maybe_unused]] const double ρ = 1.5;
    const float narrowed[] = {ρ * blockDim.x, 0};
    const struct float3 partial = {2, 3};
    static_assert(sizeof reynolds == sizeof eight);
    const uchar4 colour = make_uchar4(7, 0, 0, 0);
    const auto [x, y, z] = partial;
    const int digits[] = {
        INDEX(1, 1), LARGER(-3, 2), int(WATER.speed), int(weights[1]), steps, sizeof(Solver) / 8,
        min(short(1), short(2)), int(atomicSub(out, 1.0)), twice(2), int(2 * narrowed[0]), int(x + y + z),
        int((unsigned __int128)blockDim.x << 64 >> 64), count(2), int(27 * ninths[0] * π / 3 + 0.5), red(&colour),
    };
#pragma unroll sizeof(typeof(*out))
    if (blockDim.x == 1)
        clear(out);
    for (const int digit : digits)
        *out = 10 * *out + digit;
}
