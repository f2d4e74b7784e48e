// Takes the place of CUB's headers if those are missing.
#pragma once
#include <anydevice/library/cub_blocks.h>
#include <anydevice/library/cub_tiles.h>

#define CUB_VERSION 200001

namespace cub {

using namespace anydevice::internal::cub_names;

template <class T, int Width = 32, int = 0>
using WarpReduce = anydevice::internal::GroupReduce<T, Width>;
template <class T, int Width = 32, int = 0>
using WarpScan = anydevice::internal::GroupScan<T, Width>;

} // namespace cub
