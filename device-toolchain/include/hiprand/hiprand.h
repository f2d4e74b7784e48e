// The handles of hipRAND's host side, for a header whose structs and prototypes name them.
#pragma once
#include <hip/hip_runtime_api.h>

typedef struct hiprandGenerator_st* hiprandGenerator_t;
enum hiprandStatus : int;
typedef hiprandStatus hiprandStatus_t;
