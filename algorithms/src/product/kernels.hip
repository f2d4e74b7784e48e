// The matrix product for any shape. The toolchain has its source, since build scripts need that
// too.
#include <anydevice/detail/product.h>

using namespace anydevice::internal;
