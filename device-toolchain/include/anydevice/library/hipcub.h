// Takes the place of hipCUB's headers if those are missing. Unlike CUB, hipCUB works on the
// device's whole warp by default.
#pragma once
#include <anydevice/library/cub_blocks.h>
#include <anydevice/library/cub_tiles.h>

namespace hipcub {

using namespace anydevice::internal::cub_names;

template <class T, int Width = ANYDEVICE_WARP_SIZE, int = 0>
using WarpReduce = anydevice::internal::GroupReduce<T, Width>;
template <class T, int Width = ANYDEVICE_WARP_SIZE, int = 0>
using WarpScan = anydevice::internal::GroupScan<T, Width>;

} // namespace hipcub
