#include <anydevice/functions.h>

__device__ void axpy(double& y, const double& x, double factor) { y += factor * x; }

__device__ void dot(const double& x, const double& y, anydevice::Sum<double>& sum) {
    sum.add(x * y);
}
