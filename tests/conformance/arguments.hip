#include <hip/hip_runtime.h>

template <class T>
struct Line {
    unsigned char tag;
    const T* values;
    T weight;
    short shift[3];
};

template <class T>
struct Blend {
    unsigned len;
    Line<T> line;
    const T* const* extras;
    T* out;
    unsigned char last;
};

template <class T>
__device__ void blend(unsigned char first, const Blend<T>& b) {
    const unsigned i = threadIdx.x;
    if (i < b.len)
        b.out[i] = first + b.line.tag + b.line.weight * b.line.values[i] + b.line.shift[2] +
                   b.extras[1][i] + b.last;
}

extern "C" __global__ void blend32(unsigned char first, Blend<float> b) { blend(first, b); }
extern "C" __global__ void blend64(unsigned char first, Blend<double> b) { blend(first, b); }

struct Pair {
    const float* from;
    float* to;
    float factor;
    unsigned len;
};

extern "C" __global__ void scale(Pair pair) {
    if (threadIdx.x < pair.len)
        pair.to[threadIdx.x] = pair.factor * pair.from[threadIdx.x];
}

struct Body {
    double position[3], mass;
};

extern "C" __global__ void weigh(const Body* bodies, float* mass) { *mass = bodies->mass; }

// The host must not trip over fields that it cannot look into.
struct Greedy {
    Greedy() = default;
    template <class T>
    __device__ Greedy(T other) : value(other.get()) {}
    int value;
};

struct Opaque;

struct Odd {
    bool flag;
    unsigned low : 3, high : 5;
    enum { A, B } choice;
    Opaque* opaque;
    Greedy greedy;
    int many[127];
};

extern "C" __global__ void odd(Odd) {}
