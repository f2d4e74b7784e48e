// A standard allocator of unified memory.
#ifndef ANYDEVICE_USM_ALLOCATOR_H
#define ANYDEVICE_USM_ALLOCATOR_H

#include "device.h"

namespace device {

template <class T>
class UsmAllocator {
  public:
    using value_type = T;
    using size_type = std::size_t;
    using difference_type = std::ptrdiff_t;

    template <class U>
    struct rebind {
        using other = UsmAllocator<U>;
    };

    // There is only one instance, so all allocators are equal.
    UsmAllocator(DeviceInstance&) noexcept {}
    template <class U>
    UsmAllocator(const UsmAllocator<U>&) noexcept {}

    T* allocate(size_type len) {
        return static_cast<T*>(
            DeviceInstance::getInstance().api->allocUnifiedMem(detail::bytesOf<T>(len)));
    }
    void deallocate(T* pointer, size_type) {
        DeviceInstance::getInstance().api->freeUnifiedMem(pointer);
    }

    template <class U>
    bool operator==(const UsmAllocator<U>&) const noexcept {
        return true;
    }
    template <class U>
    bool operator!=(const UsmAllocator<U>&) const noexcept {
        return false;
    }
};

} // namespace device

#endif
