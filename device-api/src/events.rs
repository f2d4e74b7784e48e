//! Points in a stream, to wait for and to time.

use crate::raw::Operation;
use crate::raw::progress::Marker;
use crate::tracking::{Core, Recording, Work, panics};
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
    recording: Option<Arc<Recording>>,
    is_timed: bool,
}

impl Stream {
    /// An event after all that has been enqueued.
    ///
    /// ```
    /// let device = anydevice::open()?;
    /// let (first, second) = (device.stream()?, device.stream()?);
    /// let point = first.event()?;
    /// second.wait(&point)?;
    /// second.synchronize()?;
    /// assert!(point.is_done()?);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidState` if this stream is from outside the current recording, or from one that has ended.
    pub fn event(&self) -> Result<Event> {
        self.mark(self.begin("event")?, false)
    }

    /// An event that also notes the time, for [`Event::since`].
    ///
    /// # Errors
    /// `InvalidState` in a recording.
    pub fn timed_event(&self) -> Result<Event> {
        self.mark(self.begin_live("timed_event", "a timed event")?, true)
    }

    pub(crate) fn mark(&self, operation: Operation, is_timed: bool) -> Result<Event> {
        let marker =
            self.submit(operation, Work::empty(), |turn| turn.mark(operation, is_timed))?;
        Ok(Event { core: self.core(), marker, recording: self.0.recording.clone(), is_timed })
    }

    /// Holds this stream's later work until `event` is reached.
    ///
    /// The event may be of another device of the same platform.
    ///
    /// # Errors
    /// `InvalidInput` if the event is of another platform. `InvalidState` if only one of the two
    /// belongs to a recording, or they belong to different ones.
    pub fn wait(&self, event: &Event) -> Result<()> {
        self.wait_during(self.begin("wait")?, event)
    }

    pub(crate) fn wait_during(&self, operation: Operation, event: &Event) -> Result<()> {
        if self.0.recording.as_ref().map(Arc::as_ptr) != event.recording.as_ref().map(Arc::as_ptr) {
            return Err(operation.refused("an event cannot cross the edge of a recording"));
        }
        if self.core().info.platform() != event.core.info.platform() {
            return Err(operation.invalid(format!("the event belongs to {:?}", event.core.raw)));
        }
        self.submit(operation, Work { event: Some(&event.marker), ..Work::empty() }, |_| Ok(()))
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
    ///
    /// # Errors
    /// `HostFunction` if a host function before the event has panicked. `InvalidState` in a
    /// recording, and for a recorded event.
    pub fn synchronize(&self) -> Result<()> {
        let operation = self.core.begin_wait("synchronize")?;
        self.check_live(operation)?;
        self.marker.synchronize(operation)?;
        panics::report_to_stream(operation, self.marker.stamp)
    }

    /// Whether it has been reached. This does not wait.
    ///
    /// # Errors
    /// `HostFunction` if a host function before the event has panicked, and `InvalidState` for a
    /// recorded event.
    pub fn is_done(&self) -> Result<bool> {
        let operation = self.core.raw.begin("is_done")?;
        self.check_live(operation)?;
        let is_done = self.marker.stamp.is_finished() || self.marker.is_reached(operation)?;
        if is_done {
            panics::report_to_stream(operation, self.marker.stamp)?;
        }
        Ok(is_done)
    }

    /// Waits for both timed events, and gives the device's time from `start` to this one.
    ///
    /// The time is zero if this one came first.
    ///
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let stream = anydevice::open()?.stream()?;
    /// let mut x = stream.alloc::<f64>(1 << 16)?;
    /// let start = stream.timed_event()?;
    /// stream.fill(&mut x, 1.0)?;
    /// println!("the fill took {:?}", stream.timed_event()?.since(&start)?);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` unless both events come from [`Stream::timed_event`] on one device, and the
    /// errors of [`synchronize`](Self::synchronize).
    pub fn since(&self, start: &Self) -> Result<Duration> {
        let operation = self.core.raw.begin("since")?;
        if !(self.is_timed && start.is_timed && ptr::eq(self.core, start.core)) {
            return Err(operation.invalid("both events must come from timed_event, on one device"));
        }
        start.synchronize()?;
        self.synchronize()?;
        // SAFETY: the markers own both events, which are timed and have been reached.
        operation.call(|backend| unsafe { backend.elapsed(start.marker.event, self.marker.event) })
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "event of stream {} of {:?}", self.marker.stamp.timeline.id, self.core.raw)
    }
}
