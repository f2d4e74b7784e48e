// The source of the target `device`. The C++ interface is all in its headers, and this gives the
// library its own copy of the one instance.
#include <device.h>

namespace device::detail {

DeviceInstance& instance() { return DeviceInstance::getInstance(); }

} // namespace device::detail
