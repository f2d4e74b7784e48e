// Declarations that nvcc takes, and clang does not as they stand.
// clang-format off
struct Force {
    double x, y = 1;
    __host__ __device__ Force() : x(0) {}
};
template <class T, int N> struct Row { T cells[N] = {}; };

__shared__ double outside;

__device__ [[nodiscard]] unsigned first(const uint3& index) { return index.x; }
__device__ unsigned depth(dim3 extent) { return extent.z; }

template <class T>
__device__ T from_the_neighbour(T value) {
    static __shared__ Row<T, 2> row;
    row.cells[threadIdx.x] = value;
    __syncthreads();
    return row.cells[1 - threadIdx.x];
}

__global__ void answer(double* out) {
    const int threads = 2;
    __shared__ __align__(32) Force forces[threads],
        total;
    __device__ __shared__ volatile int count;
    extern __shared__ float sized[256];
    extern __shared__ float second;
    static_assert(sizeof forces == 32 && __LINE__ == 29);
    static_assert(std::is_same_v<decltype(count), volatile int>);

    // This must not copy the array.
    const auto other = [=] { return forces[1].x; };
    const uint3 own = threadIdx;
    forces[first(threadIdx)].x = 3 * own.x;
    if (own.x == 1) {
        total.y = 4;
        sized[0] = sized[255] = 8;
        second = 9;
        count = 5;
        outside = 6;
    }
    __syncthreads();
    const double neighbour = from_the_neighbour(6 + own.x);
    if (own.x == 0)
        *out = other() + 10 * total.y + 100 * count + 1000 * outside + 10000 * neighbour + depth(blockIdx) +
               1e5 * sized[0] + 1e6 * second + 1e7 * sized[255];
}
