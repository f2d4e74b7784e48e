#include <anydevice/std/c_library.h>
