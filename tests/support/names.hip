// Every kind of kernel name. Each kernel writes a number of its own.

using real = float;
constexpr int WIDTH = 4;
enum Scheme { upwind, central };

extern "C" __global__ void c_linkage(double* out) { *out = 1; }
__global__ void plain(double* out) { *out = 2; }
static __global__ void __launch_bounds__(64) local(double* out) { *out = 3; }

namespace {
__global__ void hidden(double* out) { *out = 4; }
} // namespace

namespace sim {

struct Cell {
    double value;
};

__global__ void plain(double* out) { *out = 5; }
extern "C" __global__ void inside(double* out) { *out = 6; }

template <class T, int N = 2>
__global__ void flux(double* out) {
    *out = 100 * sizeof(T) + N;
}

template <>
__global__ void flux<char, 1>(double* out) {
    *out = 7;
}

inline namespace v2 {
template <Scheme S, bool B>
static __global__ void advect(double* out) {
    *out = 20 + 2 * S + B;
}
} // namespace v2

// The symbols of these two differ only in a back reference.
__global__ void copy(Cell* a, double* b, Cell* c) { *b = 8; }
__global__ void copy(Cell* a, double* b, double* c) { *b = 9; }

} // namespace sim

namespace alias = sim;

__global__ void scale(double* out) { *out = 10; }
__global__ void scale(float* out) { *out = 11; }

#define DEFINE_KERNEL(name)                                                                        \
    __global__ void made_##name(double* out) { *out = 12; }
DEFINE_KERNEL(by_macro)

// The math library has a function of this name too.
__global__ void remainder(double* out = nullptr) { *out = 13; }

template <int N>
__global__ void checked(double* out) {
    static_assert(N > 0, "N must be positive");
}

__device__ void helper(double* out) { *out = -1; }
