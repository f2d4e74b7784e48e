// The C++ interface of anydevice, whose names and types are those of SeisSol's Device library.
#ifndef ANYDEVICE_DEVICE_H
#define ANYDEVICE_DEVICE_H

#include "AbstractAPI.h"
#include "Algorithms.h"

namespace device {

class __attribute__((visibility("default"))) DeviceInstance {
  public:
    // It is never destroyed, so the destructors of other statics may still use it.
    static DeviceInstance& getInstance() {
        static DeviceInstance* const instance = new DeviceInstance;
        return *instance;
    }

    DeviceInstance(const DeviceInstance&) = delete;
    DeviceInstance& operator=(const DeviceInstance&) = delete;

    void finalize() { api->finalize(); }

    AbstractAPI* api = new AbstractAPI;
    Algorithms algorithms;

  private:
    DeviceInstance() = default;
};

} // namespace device

#endif
