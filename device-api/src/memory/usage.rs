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
    /// The same, in what used to be the caller's vector.
    Registered,
    /// Memory that moves to whichever side uses it.
    Unified,
}

impl MemoryKind {
    pub(crate) const COUNT: usize = 4;

    pub(crate) fn of(placement: Placement) -> Self {
        match placement {
            Placement::Device | Placement::Compressible | Placement::Pooled => Self::Device,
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
    /// In buffers that a handle or a graph still holds.
    pub live: usize,
    /// Held by the library beyond that: dropped buffers, rounding and working memory.
    pub cached: usize,
    /// The most that has been live.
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
    pub fn memory_usage(&self, kind: MemoryKind) -> Result<MemoryUsage> {
        Ok(self.settled("memory_usage")?.usage(kind))
    }

    /// Every live buffer, largest first. At the end of a program, this is its leak report.
    pub fn live_allocations(&self) -> Result<Vec<Allocation>> {
        let mut allocations = self.settled("live_allocations")?.live_allocations();
        allocations.sort_by_key(|allocation| std::cmp::Reverse(allocation.bytes));
        Ok(allocations)
    }

    /// The books, with every drop entered. They can be read after a fault too.
    fn settled(&self, name: &'static str) -> Result<&raw::Device> {
        let operation = self.core.raw.unchecked(name);
        raw::check_caller().map_err(|failure| operation.error(failure))?;
        self.core.lock().take_in_dropped(self.core, operation);
        Ok(&self.core.raw)
    }
}
