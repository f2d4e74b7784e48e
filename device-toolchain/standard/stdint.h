#include <anydevice/std/limits.h>
