//! Kinds of memory, and how much of each is in use.

use crate::contract::Placement;
use crate::{Device, Result, raw};
use std::fmt;
use std::panic::Location;

/// Where a buffer lives. Kernels can use all kinds; the host can reach all but `Device`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// The device's own memory.
    Device,
    /// Host memory that is page-locked and mapped into the device.
    Pinned,
    /// A vector of the caller's that has been page-locked and mapped.
    Registered,
    /// Memory that moves to whichever side uses it.
    Unified,
}

impl MemoryKind {
    pub(crate) const COUNT: usize = 4;

    pub(crate) fn of(placement: Placement) -> Self {
        match placement {
            Placement::Device
            | Placement::Compressible
            | Placement::Growable
            | Placement::Pooled => Self::Device,
            Placement::Pinned => Self::Pinned,
            Placement::Registered => Self::Registered,
            Placement::Unified => Self::Unified,
        }
    }
}

impl fmt::Display for MemoryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The bytes of one kind of memory on one device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// The bytes in buffers that a handle or a graph still holds.
    pub live: usize,
    /// The further bytes that the library holds: dropped buffers, rounding and scratch.
    pub cached: usize,
    /// The most bytes that have been live at one time.
    pub peak: usize,
}

/// A live buffer. It displays as one line of a leak report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocation {
    /// Its kind.
    pub kind: MemoryKind,
    /// Its size.
    pub bytes: usize,
    /// The call that allocated it.
    pub location: &'static Location<'static>,
}

impl fmt::Display for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes of {} memory, allocated at {}", self.bytes, self.kind, self.location)
    }
}

impl Device {
    /// How much memory of one kind is live, cached, and was live at most.
    ///
    /// ```
    /// use anydevice::MemoryKind;
    ///
    /// let device = anydevice::open()?;
    /// let _x = device.alloc_pinned::<u8>(1000)?;
    /// assert!(device.memory_usage(MemoryKind::Pinned)?.live >= 1000);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidState` in a host function, and `Forked` in a forked child.
    pub fn memory_usage(&self, kind: MemoryKind) -> Result<MemoryUsage> {
        Ok(self.counters("memory_usage")?.usage(kind))
    }

    /// Every live buffer, largest first. At the end of a program, this is its leak report.
    ///
    /// # Errors
    /// The same as [`memory_usage`](Self::memory_usage).
    pub fn live_allocations(&self) -> Result<Vec<Allocation>> {
        let mut allocations = self.counters("live_allocations")?.live_allocations();
        allocations.sort_by_key(|allocation| std::cmp::Reverse(allocation.bytes));
        Ok(allocations)
    }

    /// The device's usage counters. Unlike other calls, reading them works after a fault.
    fn counters(&self, name: &'static str) -> Result<&raw::Device> {
        self.core.raw.unchecked(name).check_caller().map(|()| self.core.raw)
    }
}
