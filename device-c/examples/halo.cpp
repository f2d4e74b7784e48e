// Gathers the first column of a grid into pinned memory, through a pointer table.
#include <device.h>

#include <iostream>
#include <numeric>
#include <vector>

int main() {
    auto& instance = device::DeviceInstance::getInstance();
    auto* const api = instance.api;
    void* const stream = api->getDefaultStream();

    constexpr size_t side = 4;
    std::vector<double> values(side * side);
    std::iota(values.begin(), values.end(), 0);
    auto* const grid = static_cast<double*>(api->allocGlobMem(side * side * sizeof(double)));
    auto* const rows = static_cast<double**>(api->allocGlobMem(side * sizeof(double*)));
    auto* const halo = static_cast<double*>(api->allocPinnedMem(side * sizeof(double)));

    api->copyTo(grid, values.data(), side * side * sizeof(double));
    instance.algorithms.incrementalAdd(rows, grid, side, side, stream);
    instance.algorithms.copyScatterToUniform(rows, halo, 1, 1, side, stream);
    api->syncStreamWithHost(stream);
    std::cout << "halo: " << halo[0] << ' ' << halo[1] << ' ' << halo[2] << ' ' << halo[3] << '\n';

    api->freeGlobMem(grid);
    api->freeGlobMem(rows);
    api->freePinnedMem(halo);
    instance.finalize();
}
