#include <anydevice/std/math.h>
