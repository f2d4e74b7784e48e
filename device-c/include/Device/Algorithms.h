#include "../Algorithms.h"
