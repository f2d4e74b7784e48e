// What a checked kernel tells the checker. This mirrors `Event` in device-host/src/simt/abi.rs.
#pragma once

namespace anydevice::host {

// Unless it says otherwise, an event comes with the address and the size of an access.
enum class Event : unsigned {
    read,
    write,
    volatile_read,
    volatile_write,
    atomic_read,
    atomic_write,
    atomic_exchange,
    // Any other atomic read and write. A compare-and-swap announces itself first.
    atomic_update,
    compare_and_swap,
    block_fence,
    device_fence,
    // It comes with the address, and the alignment that it lacks.
    misaligned,
    // It comes with the mask as its size.
    narrow_mask,
    // A thread starts or resumes. It comes with the address of `run`, and the thread's rank.
    enter,
    leave,
};

// hooks.h defines this. It does not return if the checker has found a bug.
extern "C" void anydevice_notify(Event, const volatile void* address = nullptr,
                                 __SIZE_TYPE__ size = 0);

} // namespace anydevice::host
