#include "../UsmAllocator.h"
