// The device side of hipRAND. On every platform it has the states and the numbers of cuRAND.
#pragma once
#include <hiprand/hiprand.h>

#define ANYDEVICE_RAND(suffix) hiprand##suffix
#include <anydevice/generators/names.h>
