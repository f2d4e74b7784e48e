//! A stream's count of its operations, and the events that tell how far it has come.

use super::{Core, Remains};
use crate::contract::{EventHandle, StreamHandle};
use crate::raw::Operation;
use crate::{Priority, Result};
use std::collections::VecDeque;
use std::sync::Arc;

/// With more marks than this, each new one first drops those that have been reached.
const UNPOLLED_MARKS: usize = 32;

/// One operation of one stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp {
    pub timeline: usize,
    pub count: u64,
}

/// An event that has been recorded once. It is recorded again only when nobody holds it.
pub(crate) struct Marker {
    core: &'static Core,
    pub handle: EventHandle,
    /// Timed events cost more, and captured ones keep state of their capture, so neither is reused.
    reusable: bool,
}

impl Marker {
    pub fn synchronize(&self, operation: Operation) -> Result<()> {
        // SAFETY: the marker owns the event.
        operation.call(|backend| unsafe { backend.synchronize_event(self.handle) })
    }

    pub fn is_reached(&self, operation: Operation) -> Result<bool> {
        // SAFETY: the marker owns the event.
        operation.call(|backend| unsafe { backend.query_event(self.handle) })
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        match self.reusable {
            true => self.core.spare_event(self.handle),
            false => self.core.bury(None, Remains::Event(self.handle)),
        }
    }
}

/// Where a timeline's stream comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StreamOrigin {
    Own(Priority),
    /// The user's. It may be destroyed as soon as our handle is dropped, so each of its operations
    /// is marked at once and nothing touches it later.
    Adopted,
    Capture,
}

/// Counts never start again, so a stamp stays meaningful when its timeline gets another stream.
pub(crate) struct Timeline {
    pub stream: StreamHandle,
    pub origin: StreamOrigin,
    /// Whether a `Stream` refers to this timeline.
    pub in_use: bool,
    pub issued: u64,
    /// The operations that are known to have finished.
    pub finished: u64,
    /// Events and the counts that they follow, in order.
    marks: VecDeque<(u64, Arc<Marker>)>,
    /// For each timeline, the highest count that this stream has been made to wait for.
    awaited: Vec<u64>,
}

impl Timeline {
    pub fn new(stream: StreamHandle, origin: StreamOrigin, count: u64) -> Self {
        let (marks, awaited) = Default::default();
        Self { stream, origin, in_use: true, issued: count, finished: count, marks, awaited }
    }

    /// Records an event after everything that has been issued.
    pub fn mark(
        &mut self,
        core: &'static Core,
        operation: Operation,
        timed: bool,
    ) -> Result<Arc<Marker>> {
        let captured = self.origin == StreamOrigin::Capture;
        if !captured && self.marks.len() > UNPOLLED_MARKS {
            self.poll(operation, self.issued)?;
        }
        let reusable = !timed && !captured;
        let handle = match reusable.then(|| core.take_spare_event()).flatten() {
            Some(handle) => handle,
            None => operation.call(|backend| backend.create_event(timed))?,
        };
        let marker = Arc::new(Marker { core, handle, reusable });
        // SAFETY: the marker owns the event, and a stream is only destroyed once it has finished.
        operation.call(|backend| unsafe { backend.record_event(handle, self.stream) })?;
        self.marks.push_back((self.issued, marker.clone()));
        Ok(marker)
    }

    /// The earliest event that follows the unfinished operation `count`, and the count it follows.
    pub fn marker_after(
        &mut self,
        core: &'static Core,
        operation: Operation,
        count: u64,
    ) -> Result<(u64, Arc<Marker>)> {
        if let Some(mark) = self.marks.get(self.marks.partition_point(|mark| mark.0 < count)) {
            return Ok(mark.clone());
        }
        if self.origin == StreamOrigin::Adopted && !self.in_use {
            let text = "work on an adopted stream that is gone could not be followed by an event";
            return Err(operation.refused(text));
        }
        Ok((self.issued, self.mark(core, operation, false)?))
    }

    /// Asks the events, oldest first, whether `count` has finished.
    pub fn poll(&mut self, operation: Operation, count: u64) -> Result<bool> {
        while self.finished < count
            && let Some((next, marker)) = self.marks.front()
            && marker.is_reached(operation)?
        {
            self.advance(*next);
        }
        Ok(self.finished >= count)
    }

    /// Notes that `count` has finished.
    pub fn advance(&mut self, count: u64) {
        self.finished = self.finished.max(count);
        while self.marks.front().is_some_and(|mark| mark.0 <= self.finished) {
            self.marks.pop_front();
        }
    }

    pub fn has_awaited(&self, stamp: Stamp) -> bool {
        self.awaited.get(stamp.timeline).is_some_and(|&count| count >= stamp.count)
    }

    /// Makes the stream wait for `marker`, which follows `stamp`.
    pub fn wait(&mut self, operation: Operation, marker: &Marker, stamp: Stamp) -> Result<()> {
        // SAFETY: the marker owns the event, and the stream is in use.
        operation.call(|backend| unsafe { backend.wait_event(self.stream, marker.handle) })?;
        if self.awaited.len() <= stamp.timeline {
            self.awaited.resize(stamp.timeline + 1, 0);
        }
        self.awaited[stamp.timeline] = self.awaited[stamp.timeline].max(stamp.count);
        Ok(())
    }
}
