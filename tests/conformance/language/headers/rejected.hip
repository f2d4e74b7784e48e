// Functions that no kernel calls and that cannot be device code. Each shares its name with one that
// the kernel does call, so only a compiler's message shows that it has to go.
// clang-format off
#include <chrono>
#include <cuda_runtime.h>
#include <memory>
#include <mpi.h>
#include <netcdf>
#include <petscksp.h>
#include <stdexcept>
#include <vector>

using namespace std::chrono;

#define BOTH __host__ __device__
#define FAIL(text) throw Failure(text)

inline int weight(...) { return 0; }
inline void report(int weight) { MPI_Abort(MPI_COMM_WORLD, weight); }

struct Failure : std::runtime_error {
    using std::runtime_error::runtime_error;
};

BOTH inline double weight(double x) { return 2 * x; }
BOTH inline double weight(int side) { FAIL("no such side"); }
BOTH inline double weight(short) { return PetscWeight(); }
#pragma nv_exec_check_disable
template <class T> BOTH void unused(T) {}

// The template is right for the kernel's argument, and wrong for that of the function after it.
template <class T> BOTH double first(T x) { return x.first; }
BOTH inline double first(char x) { return first<char>(x); }

class Mesh;
struct Pair {
    BOTH Pair(double x) : first(x) {}
    BOTH Pair(const char* text) : first(absent(text)) {}
    BOTH double sum() const;
    BOTH double sum(int) const;
    double first;
};
BOTH double Pair::sum() const { return first + 100; }
BOTH double Pair::sum(int) const { return absent(first); }

struct Model {
    ~Model();
    std::unique_ptr<Mesh> mesh;
    const cudaDeviceProp& properties;
    cudaTextureObject_t texture;
};

// The kernel needs neither the fields of this class nor those of its base.
struct Plugin { MPI_Comm ranks; };
struct Checker : Plugin { ~Checker(); enum { limit = 3000 }; };
Checker::~Checker() = default;

// A launch needs the prototype, and so does a definition outside the namespace.
namespace kernels { __global__ void idle(double*); }
__global__ void kernels::idle(double*) {}

__global__ void answer(double* out) {
    static_assert(sizeof(Model) == 24 && sizeof(Failure) == 16);
    static_assert(sizeof(std::iterator_traits<const short*>::value_type) == 2);
    static_assert(sizeof(std::array<float, 3>) == 12);
    *out = weight(10.0) + first(Pair(4.0)) + Pair(EXIT_FAILURE * 400.0).sum() + Checker::limit;
}
