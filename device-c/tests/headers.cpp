// Uses every header and template of the C++ interface, so that a compiler can warn about them.
// It is compiled and never run.
#include <Device/UsmAllocator.h>
#include <Device/device.h>

template <class T>
void useTemplates(device::DeviceInstance& instance, T* x, T** table) {
    device::Algorithms& algorithms = instance.algorithms;
    algorithms.fillArray(x, 1, 1, nullptr);
    algorithms.scaleArray(x, 1, 1, nullptr);
    algorithms.touchMemory(x, 1, true, nullptr);
    algorithms.incrementalAdd(table, x, 1, 1, nullptr);
    algorithms.setToValue(table, 1, 1, 1, nullptr);
    algorithms.touchBatchedMemory(table, 1, 1, true, nullptr);
    algorithms.streamBatchedData(table, table, 1, 1, nullptr);
    algorithms.accumulateBatchedData(table, table, 1, 1, nullptr);
    algorithms.copyUniformToScatter(x, table, 1, 1, 1, nullptr);
    algorithms.copyScatterToUniform(table, x, 1, 1, 1, nullptr);
    algorithms.reduceVector(x, x, true, 1, device::ReductionType::Add, nullptr);
    algorithms.compareDataWithHost(x, x, 1, "x");
    const std::vector<T, device::UsmAllocator<T>> unified(1, device::UsmAllocator<T>(instance));
}

template void useTemplates(device::DeviceInstance&, float*, float**);
template void useTemplates(device::DeviceInstance&, unsigned*, unsigned**);
