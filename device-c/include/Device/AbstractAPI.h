#include "../AbstractAPI.h"
