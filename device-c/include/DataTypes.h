// The small types of the C++ interface.
#ifndef ANYDEVICE_DATA_TYPES_H
#define ANYDEVICE_DATA_TYPES_H

#include <cstddef>
#include <cstdint>
#include <limits>

namespace device {

enum class Destination { Host, CurrentDevice };

enum class ReductionType { Add, Max, Min };

// Profilers are given a range's name, and choose its colour themselves.
enum class ProfilingColors : std::uint32_t {
    Black = 0x000000,
    White = 0xFFFFFF,
    Red = 0xFF0000,
    Lime = 0x00FF00,
    Blue = 0x0000FF,
    Yellow = 0xFFFF00,
    Cyan = 0x00FFFF,
    Magenta = 0xFF00FF,
    Count = 8
};

// Names a graph. An empty one stands for work that has simply run, because graphs are switched off.
class DeviceGraphHandle {
  public:
    static constexpr std::size_t invalidId = std::numeric_limits<std::size_t>::max();

    explicit DeviceGraphHandle() = default;
    explicit DeviceGraphHandle(std::size_t graphId) : id(graphId) {}

    bool isInitialized() const { return id != invalidId; }
    operator bool() const { return isInitialized(); }
    bool operator!() const { return !isInitialized(); }
    std::size_t getGraphId() const { return id; }

  private:
    std::size_t id = invalidId;
};

} // namespace device

#endif
