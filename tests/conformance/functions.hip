#include <anydevice/functions.h>

using namespace anydevice;

namespace sim {
template <class T>
__device__ void step(T& y, const T& x, const uint8_t& flag, T factor, Index index, Sum<T>& sum,
                     Minimum<T>& least, Maximum<double>& greatest, Sum<uint64_t>& places) {
    if (flag) {
        y = y + factor * x;
        places.add(index);
    }
    sum.add(x * y);
    least.add(y);
    greatest.add(x);
}
} // namespace sim

struct Particle {
    float position[3];
};

__device__ void place(Index index, Particle& particle, const int16_t& shift, int8_t step) {
    particle.position[1] = float(index) * step + shift;
}

__device__ void mark(uint8_t& y, Index index) noexcept { y += index; }

__device__ void widen(const float4& x, Sum<float>& sum) { sum.add(x.w); }
