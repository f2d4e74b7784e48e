#pragma once

__device__ inline double smooth(double left, double middle, double right) {
    return (left + 2 * middle + right) / 4;
}
