// The reductions and scans of <cooperative_groups/reduce.h> and <cooperative_groups/scan.h>.
#pragma once
#include <anydevice/detail/groups.h>

namespace cooperative_groups {

#define ANYDEVICE_OPERATION(name, result)                                                          \
    template <class T>                                                                             \
    struct name {                                                                                  \
        __device__ __forceinline__ T operator()(T a, T b) const { return result; }                 \
    };
ANYDEVICE_OPERATION(plus, a + b)
ANYDEVICE_OPERATION(less, b < a ? b : a)
ANYDEVICE_OPERATION(greater, a < b ? b : a)
ANYDEVICE_OPERATION(bit_and, (a & b))
ANYDEVICE_OPERATION(bit_or, a | b)
ANYDEVICE_OPERATION(bit_xor, a ^ b)
#undef ANYDEVICE_OPERATION

template <class Group, class T, class Operation = plus<T>>
__device__ __forceinline__ T inclusive_scan(const Group& group, T value, Operation operation = {}) {
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        const T before = group.shfl_up(value, distance);
        if (group.thread_rank() >= distance)
            value = operation(before, value);
    }
    return value;
}

// Rank 0 gets `T{}`, whatever the operation.
template <class Group, class T, class Operation = plus<T>>
__device__ __forceinline__ T exclusive_scan(const Group& group, T value, Operation operation = {}) {
    const T before = group.shfl_up(cooperative_groups::inclusive_scan(group, value, operation), 1);
    return group.thread_rank() == 0 ? T{} : before;
}

template <unsigned Size, class T, class Operation>
__device__ __forceinline__ T reduce(const thread_block_tile<Size>& tile, T value,
                                    Operation operation) {
#pragma unroll
    for (unsigned distance = Size / 2; distance > 0; distance /= 2)
        value = operation(value, tile.shfl_xor(value, distance));
    return value;
}

template <class T, class Operation>
__device__ __forceinline__ T reduce(const coalesced_group& group, T value, Operation operation) {
    return group.shfl(cooperative_groups::inclusive_scan(group, value, operation),
                      group.size() - 1);
}

} // namespace cooperative_groups
