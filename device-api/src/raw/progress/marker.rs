//! Events that tell when a stream has passed a stamp, and the pool that they come from.

use super::{Stamp, StreamOrigin};
use crate::contract::EventHandle;
use crate::raw::Operation;
use crate::sync::Mutex;
use crate::{Result, process};
use std::mem;
use std::sync::atomic::Ordering::SeqCst;

/// The kinds of event that are pooled apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    /// It also notes the time, which costs more.
    Timed,
    /// It was recorded in a capture. It keeps state of that capture, so it is never reused.
    Captured,
}

/// A device's events that no marker holds, by kind.
#[derive(Default)]
pub(crate) struct EventPool(Mutex<[Vec<EventHandle>; 3]>);

impl Operation {
    /// Destroys the events that captures have left, and with `all` also those that await reuse.
    pub(in crate::raw) fn destroy_unused_events(self, all: bool) -> Result<()> {
        let events: Vec<_> = {
            let skipped = if all { 0 } else { Kind::Captured as usize };
            self.device.events.0.lock()[skipped..].iter_mut().flat_map(mem::take).collect()
        };
        // SAFETY: an event enters the pool when its marker is dropped, so nothing refers to it.
        let destroy = |event| self.call(|backend| unsafe { backend.destroy_event(event) });
        events.into_iter().map(destroy).fold(Ok(()), Result::and)
    }
}

/// An event that follows the operation `stamp`. It is recorded once, and pooled when it is dropped.
pub(crate) struct Marker {
    pub stamp: Stamp,
    pub event: EventHandle,
    /// How many commands the stream had been given when this was recorded.
    pub(super) commands: u64,
    kind: Kind,
}

impl Marker {
    /// A marker whose event the caller has yet to record.
    pub(super) fn new(
        operation: Operation,
        stamp: Stamp,
        commands: u64,
        is_timed: bool,
    ) -> Result<Self> {
        let kind = match stamp.timeline.origin {
            StreamOrigin::Capture => Kind::Captured,
            _ if is_timed => Kind::Timed,
            _ => Kind::Plain,
        };
        let pool = &stamp.timeline.device.events.0;
        let reused = if kind == Kind::Captured { None } else { pool.lock()[kind as usize].pop() };
        let event = match reused {
            Some(event) => event,
            None => operation.call(|backend| backend.create_event(is_timed))?,
        };
        stamp.timeline.live_markers.fetch_add(1, SeqCst);
        Ok(Self { stamp, event, commands, kind })
    }

    /// Waits until the marker is reached.
    pub fn synchronize(&self, operation: Operation) -> Result<()> {
        let timeline = self.stamp.timeline;
        // SAFETY: the marker owns the event, and a stream is not destroyed while it has a marker.
        let wait = |backend: &dyn crate::contract::Backend| unsafe {
            backend.synchronize_event(self.event)
        };
        operation.on(timeline.device).call(wait)?;
        timeline.advance(self.stamp.sequence);
        Ok(())
    }

    /// Asks whether the marker has been reached.
    pub fn is_reached(&self, operation: Operation) -> Result<bool> {
        let (timeline, operation) = (self.stamp.timeline, operation.on(self.stamp.timeline.device));
        // SAFETY: the marker owns the event, and a stream is not destroyed while it has a marker.
        let is_reached = operation.call(|backend| unsafe { backend.query_event(self.event) })?;
        if is_reached {
            timeline.advance(self.stamp.sequence);
        }
        Ok(is_reached)
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        if !process::is_forked() {
            let timeline = self.stamp.timeline;
            timeline.device.events.0.lock()[self.kind as usize].push(self.event);
            timeline.live_markers.fetch_sub(1, SeqCst);
        }
    }
}
