//! What never changes about a device.

use crate::contract::Description;
use device_toolchain::Platform;
use std::fmt;

/// Something that only some devices can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Feature {
    /// [`Device::alloc_unified`](crate::Device::alloc_unified), which needs concurrent managed access.
    UnifiedMemory,
    /// [`Device::register`](crate::Device::register).
    RegisteredMemory,
    /// [`Stream::alloc`](crate::Stream::alloc) can use a pool. Without, it allocates plainly.
    MemoryPools,
    /// [`Device::alloc_compressible`](crate::Device::alloc_compressible) has an effect.
    Compression,
    /// [`Priority`](crate::Priority) has an effect.
    StreamPriorities,
    /// The CPU and the device share one physical memory.
    IntegratedMemory,
    /// A buffer from [`Device::alloc_growable`](crate::Device::alloc_growable) can take memory only
    /// as it grows. On AMD's GPUs that has to be turned on too.
    VirtualMemory,
}

/// A device's identity, limits and features. It displays as one line.
#[derive(Clone, Debug)]
pub struct DeviceInfo(Description);

impl DeviceInfo {
    pub(crate) fn new(description: Description) -> Self {
        Self(description)
    }

    /// Its platform.
    pub fn platform(&self) -> Platform {
        self.0.target.platform()
    }

    /// Its index among the platform's visible devices.
    pub fn index(&self) -> usize {
        self.0.index
    }

    /// Its product name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What its kernels are compiled for, such as `sm_90`, `gfx942:sramecc+:xnack-` or `host32`.
    pub fn target(&self) -> String {
        self.0.target.to_string()
    }

    /// A GPU's PCI address, such as `0000:c1:00.0`.
    pub fn pci_address(&self) -> Option<String> {
        self.0.pci.map(|[domain, bus, device]| format!("{domain:04x}:{bus:02x}:{device:02x}.0"))
    }

    /// A GPU's unique identifier, as the vendor's tools print it.
    pub fn uuid(&self) -> Option<&str> {
        self.0.uuid.as_deref()
    }

    /// The NUMA node that a GPU is attached to, if the system knows it.
    pub fn numa_node(&self) -> Option<u32> {
        let path = format!("/sys/bus/pci/devices/{}/numa_node", self.pci_address()?);
        std::fs::read_to_string(path).ok()?.trim().parse().ok()
    }

    /// The bytes of its memory.
    pub fn total_memory(&self) -> usize {
        self.0.total_memory
    }

    /// Its multiprocessors, compute units or cores.
    pub fn multiprocessors(&self) -> u32 {
        self.0.multiprocessors
    }

    /// The threads that one multiprocessor holds at once.
    pub fn threads_per_multiprocessor(&self) -> u32 {
        self.0.threads_per_multiprocessor
    }

    /// The threads of a warp: 32 or 64.
    pub fn warp_size(&self) -> u32 {
        self.0.target.warp_size()
    }

    /// The bytes of static and dynamic shared memory that a block may have.
    pub fn shared_bytes_per_block(&self) -> usize {
        self.0.shared_bytes_per_block
    }

    /// Whether it has `feature`.
    pub fn supports(&self, feature: Feature) -> bool {
        self.0.features.contains(&feature)
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Description { index, name, target, total_memory, .. } = &self.0;
        let gibibytes = *total_memory as f64 / f64::from(1 << 30);
        write!(f, "{} device {index}: {name} ({target}, {gibibytes:.1} GiB)", self.platform())
    }
}
