#include "../DataTypes.h"
