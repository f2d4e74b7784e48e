//! The device as a whole.

use crate::raw::progress::{StreamOrigin, Timeline};
use crate::tracking::{Core, panics};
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
    ///
    /// # Errors
    /// Only the [errors that any call can return](crate::Error#errors-of-any-call).
    pub fn free_memory(&self) -> Result<usize> {
        self.core.raw.begin("free_memory")?.call(|backend| backend.free_memory())
    }

    /// Waits for the work of all its streams, and then does what [`trim`](Self::trim) does.
    ///
    /// ```
    /// use anydevice::MemoryKind;
    ///
    /// let device = anydevice::open()?;
    /// drop(device.alloc::<f64>(1 << 20)?);
    /// device.synchronize()?;
    /// assert!(device.memory_usage(MemoryKind::Device)?.cached < 1 << 20);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `HostFunction` if a host function has panicked and its stream has not reported that.
    /// `InvalidState` in a recording.
    pub fn synchronize(&self) -> Result<()> {
        // The driver's own wait for a device would break a capture that is open on another thread.
        let operation = self.core.begin_wait("synchronize")?;
        let mut markers = Vec::new();
        for timeline in Timeline::all_live(self.core.raw) {
            let mut turn = timeline.take_turn();
            // One more operation, so that its marker also covers work that bypassed this library.
            let is_ours =
                timeline.origin != StreamOrigin::Foreign && timeline.leased_at().is_some();
            let end = if is_ours { turn.issue() } else { timeline.latest() };
            drop(turn);
            markers.extend(end.marker(operation, None)?);
        }
        markers.into_iter().try_for_each(|marker| marker.synchronize(operation))?;
        operation.release()?;
        panics::report_to_device(operation, self.core.raw)
    }

    /// Gives the driver back whatever has been dropped and is no longer in use.
    ///
    /// The driver may wait for the whole device to do that. So nothing is given back while a stream
    /// of any device waits for a [`Signal`](crate::Signal), and only graphs while a recording is open.
    ///
    /// # Errors
    /// `InvalidState` in a recording.
    pub fn trim(&self) -> Result<()> {
        self.core.begin_wait("trim")?.release()
    }

    /// Lets this device reach the memory of `other` directly, and says whether it now can.
    ///
    /// The first copy between the two does this by itself. It does not cover memory from
    /// [`Stream::alloc`](crate::Stream::alloc), [`alloc_growable`](Self::alloc_growable) or
    /// [`alloc_compressible`](Self::alloc_compressible), which only a copy can reach from another device.
    ///
    /// # Errors
    /// Only the [errors that any call can return](crate::Error#errors-of-any-call).
    pub fn enable_peer_access(&self, other: &Self) -> Result<bool> {
        let operation = self.core.raw.begin("enable_peer_access")?;
        if self.info().platform() != other.info().platform() {
            return Ok(false);
        }
        let index = other.info().index();
        Ok(index == self.info().index() || operation.call(|backend| backend.enable_peer(index))?)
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
