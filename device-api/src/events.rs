//! Points in a stream, to wait for and to time.

use crate::raw::Operation;
use crate::tracking::{Core, Marker, Recording, Stamp, Work};
use crate::{Result, Stream};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, ptr};

/// A point in a stream, which is reached when the work before it has finished.
///
/// An event never moves: take a new one for each point. That is cheap, since they are pooled.
#[derive(Clone)]
pub struct Event {
    core: &'static Core,
    pub(crate) marker: Arc<Marker>,
    stamp: Stamp,
    recording: Option<Arc<Recording>>,
    timed: bool,
}

impl Stream {
    /// An event after all that has been enqueued.
    pub fn event(&self) -> Result<Event> {
        self.mark(self.begin("event")?, false)
    }

    /// An event that also notes the time, for [`Event::since`].
    pub fn timed_event(&self) -> Result<Event> {
        let operation = self.begin_live("timed_event", "a timed event")?;
        self.core().lock().take_in_dropped(self.core(), operation);
        self.mark(operation, true)
    }

    fn mark(&self, operation: Operation, timed: bool) -> Result<Event> {
        let (core, timeline) = (self.core(), self.0.timeline);
        let (marker, stamp) = self.submit(operation, Work::on(&[]), |tracker, _| {
            Ok((
                tracker.timelines[timeline].mark(core, operation, timed)?,
                tracker.latest(timeline),
            ))
        })?;
        Ok(Event { core, marker, stamp, recording: self.0.recording.clone(), timed })
    }

    /// Holds this stream's later work until `event` is reached.
    ///
    /// The event may be of another device of the same platform. In a recording, it has to be one of
    /// that recording's.
    pub fn wait(&self, event: &Event) -> Result<()> {
        let operation = self.begin("wait")?;
        if self.0.recording.as_ref().map(Arc::as_ptr) != event.recording.as_ref().map(Arc::as_ptr) {
            return Err(operation.refused("an event cannot cross the edge of a recording"));
        }
        if self.core().info.platform() != event.core.info.platform() {
            return Err(operation.invalid(format!("the event belongs to {:?}", event.core.raw)));
        }
        self.submit(operation, Work::on(&[]), |tracker, stream| {
            if ptr::eq(self.core(), event.core) {
                return tracker.timelines[self.0.timeline].wait(
                    operation,
                    &event.marker,
                    event.stamp,
                );
            }
            // SAFETY: both handles are alive, and of one platform.
            operation.call(|backend| unsafe { backend.wait_event(stream, event.marker.handle) })
        })
    }
}

impl Event {
    fn check_live(&self, operation: Operation) -> Result<()> {
        match self.recording {
            Some(_) => {
                Err(operation.refused("a recorded event only orders its recording's streams"))
            }
            None => Ok(()),
        }
    }

    /// Waits until it is reached.
    pub fn synchronize(&self) -> Result<()> {
        let operation = self.core.begin_wait("synchronize")?;
        self.check_live(operation)?;
        self.marker.synchronize(operation)?;
        self.core.advance(self.stamp);
        self.core.end_wait(operation)
    }

    /// Whether it has been reached.
    pub fn is_done(&self) -> Result<bool> {
        let operation = self.core.raw.begin("is_done")?;
        self.check_live(operation)?;
        let is_done = self.marker.is_reached(operation)?;
        if is_done {
            self.core.advance(self.stamp);
            self.core.end_wait(operation)?;
        }
        Ok(is_done)
    }

    /// Waits for both timed events, and gives the device's time from `start` to this one.
    ///
    /// The time is zero if this one came first.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        let operation = self.core.raw.begin("since")?;
        if !(self.timed && start.timed && ptr::eq(self.core, start.core)) {
            return Err(operation.invalid("both events must come from timed_event, on one device"));
        }
        start.synchronize()?;
        self.synchronize()?;
        // SAFETY: both events are alive, timed and reached.
        operation
            .call(|backend| unsafe { backend.elapsed(start.marker.handle, self.marker.handle) })
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "event of stream {} of {:?}", self.stamp.timeline, self.core.raw)
    }
}
