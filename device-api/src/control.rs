//! The device as a whole.

use crate::tracking::{Core, StreamOrigin};
use crate::{DeviceInfo, Result};
use std::fmt;

/// An open device. It stays open until the process ends, and its clones are the same device.
#[derive(Clone)]
pub struct Device {
    pub(crate) core: &'static Core,
}

impl Device {
    /// Its identity, limits and features.
    pub fn info(&self) -> &DeviceInfo {
        &self.core.info
    }

    /// The bytes that the driver could still allocate on it.
    pub fn free_memory(&self) -> Result<usize> {
        self.core.raw.begin("free_memory")?.call(|backend| backend.free_memory())
    }

    /// Waits for the work of all its streams, and then does what [`trim`](Self::trim) does.
    pub fn synchronize(&self) -> Result<()> {
        // The driver's own wait for a device would break a capture that is open on another thread.
        let operation = self.core.begin_wait("synchronize")?;
        let mut state = self.core.lock();
        state.collect(self.core, operation)?;
        let tracker = &mut state.tracker;
        let stamps =
            (0..tracker.timelines.len()).map(|timeline| match &tracker.timelines[timeline] {
                // One more operation, so that a new event covers foreign work on the stream too.
                line if line.in_use && line.origin != StreamOrigin::Adopted => {
                    tracker.issue(timeline, std::iter::empty())
                }
                _ => tracker.latest(timeline),
            });
        let stamps = stamps.collect();
        self.core.await_stamps(operation, state, stamps)?;
        self.core.release(operation)?;
        self.core.end_wait(operation)
    }

    /// Gives the driver back whatever has been dropped and is no longer in use.
    ///
    /// The driver may wait for the whole device to do that. So nothing is given back while a
    /// recording is open or a stream waits for a [`Signal`](crate::Signal).
    pub fn trim(&self) -> Result<()> {
        self.core.release(self.core.begin_wait("trim")?)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.core, other.core)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.core.raw.fmt(f)
    }
}
