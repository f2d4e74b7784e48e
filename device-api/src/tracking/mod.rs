//! Automatic ordering between streams.
//!
//! Each [`Resource`] has a [history] with the stamps of its last uses. Before an operation is
//! enqueued, the device's [tracker] finds the uses on other streams that conflict with it, and
//! stamps the resources with the new operation. The stream then waits for those conflicts. When a
//! resource is dropped, its history tells `raw` how long the memory has to stay.
//!
//! A [recording] has a tracker of its own, and never touches the device's. `raw` gives the order
//! in which locks are taken.

mod history;
#[cfg(test)]
pub(crate) mod interleavings;
pub(crate) mod panics;
mod recording;
mod resource;
mod submit;
mod tracker;

pub(crate) use recording::{Branch, Contents, Recording};
pub use resource::{Access, Resource, Use};
pub(crate) use resource::{Backing, Extent, HostClaim};
pub(crate) use submit::Work;
pub(crate) use tracker::{Loan, Slots};

use crate::raw::{self, Operation};
use crate::sync::{BriefGuard, BriefMutex};
use crate::{DeviceInfo, Result};
use tracker::Tracker;

/// Loads the built-in programs that may be used behind a signal wait without having been used before.
pub type Preload = fn(Operation) -> Result<()>;

/// What the safe handles of one device share. Like the raw device, it is never dropped.
pub(crate) struct Core {
    pub raw: &'static raw::Device,
    pub info: DeviceInfo,
    pub preload: Preload,
    /// It is never held during a driver call.
    tracker: BriefMutex<Tracker>,
}

impl Core {
    pub fn new(raw: &'static raw::Device, preload: Preload) -> &'static Self {
        let info = DeviceInfo::new(raw.description().clone());
        Box::leak(Box::new(Self { raw, info, preload, tracker: BriefMutex::default() }))
    }

    /// Locks the tracker, with every history up to date.
    fn tracker(&self) -> BriefGuard<'_, Tracker> {
        let mut tracker = self.tracker.lock();
        tracker.end_repeated_replays();
        tracker
    }

    /// Starts an operation that waits for the device, which a recording's closure may not do.
    pub fn begin_wait(&self, name: &'static str) -> Result<Operation> {
        let operation = self.raw.begin(name)?;
        if crate::process::Role::current() == crate::process::Role::Recorder {
            return Err(operation.refused("a recording cannot wait for the device"));
        }
        Ok(operation)
    }
}
