// A source as a CUDA code has it: kernels, their launchers and `main`, with the host's libraries.
// clang-format off
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cufft.h>
#include <cxxabi.h>
#include <H5Cpp.h>
#include <helper_cuda.h>
#include <iostream>
#include <map>
#include <mpi.h>
#include <string>
#include <thrust/device_vector.h>
#include <span>
#include <vector>
extern "C" {
#include <math.h>
}

using namespace std;
using namespace thrust;
using thrust::get;

#define BOTH __host__ __device__
#define CHECK(call)                                                                                \
    if ((call) != cudaSuccess)                                                                     \
        throw std::runtime_error(#call);
#define BEGIN_SOLVER namespace solver {
#define END_SOLVER }
#define PASTED(name) name##_factor
#define INSTANTIATE(T) template void launch<T>(std::vector<T>&);

// These share their names with things in the kernel.
std::map<std::string, int> sizes = {{"cell", 1}};
static std::vector<double> out;
void total(cublasHandle_t handle) { CHECK(cudaDeviceSynchronize()) }

#if H5_VERSION_GE(1, 10, 2)
void save(H5::H5File&);
#endif

#define HASHABLE(Key) template <> struct std::hash<Key> {};
struct Key {};
HASHABLE(Key)

static const double unit = 1.0;
static const __device__ double unit_on_device = unit;

BEGIN_SOLVER

#define PRINTABLE(Name) struct Name { int x; }; inline std::ostream& operator<<(std::ostream& to, Name n) { return to << n.x; }
PRINTABLE(Count)

enum Side { west = 10, east = 20 };
const int pasted_factor = 1000;
typedef double (*Callback)(double);

struct Base {
    Base() : weight{std::stod("1")}, tag(0) { std::cout << "made" << std::endl; }
    BOTH explicit Base(double weight) : weight(weight), tag(1) {}
    virtual void print(std::ostream& to) const { to << weight; }
    BOTH double twice() const;
    double weight;
    int tag;
};

struct Padded {
    Padded(std::string name) { cudaMemset(this, 0, name.size()); }
    double wide;
    int narrow;
};

struct Cell : Padded {
    // This fits the padding of a base that has a constructor.
    int extra;
    void upload() { cudaMemcpy(this, this, sizeof *this, cudaMemcpyHostToDevice); }
};

struct Settings {
    std::vector<int> levels;
    std::string name = "run";
    static constexpr int order = 300;
};

// Kernels use only a name from inside this class.
class Solver : public Base {
    cublasHandle_t handle;
    thrust::device_vector<double> field;

  public:
    using Base::print;
    enum { stages = 0 };
};

inline double Base::twice() const { return 2 * weight; }

template <class T>
BOTH T pick(T) {
    return 0;
}
template <>
BOTH inline float pick(float) {
    const float2 both = (float2){40000, 0};
    return both.x;
}

template <class T>
#ifdef WITH_BOUNDS
__global__ void __launch_bounds__(64) scale(T* x) {
#else
__global__ void scale(T* x) {
#endif
    *x *= 2;
}

template <class T>
void launch(std::vector<T>& x) {
    scale<<<1, 1>>>(x.data());
}
INSTANTIATE(float)

END_SOLVER

__global__ void answer(double* out) {
    using namespace solver;
    const int sizes = sizeof(Base) + sizeof(Cell) + sizeof(Settings) + sizeof(cufftComplex);
    const double total = Base(3).twice() + east + Settings::order + PASTED(pasted) + pick(1.f);
    *out = 100000 * sizes + unit_on_device * total + Count{.x = Solver::stages}.x;
}

int main(int count, char** words) {
    MPI_Init(&count, &words);
#ifdef NEVER
    if (count) || words) {
    }
#endif
    device_vector<double> x(1);
#pragma unroll
    for (int i = 0; i < 2; i++)
        answer<<<1, 1>>>(raw_pointer_cast(x.data()));
    checkCudaErrors(cudaDeviceSynchronize());
}
