//! The right to enqueue on one stream, and the steps around each operation.

use super::timeline::Awaited;
use super::{Marker, Stamp, StreamOrigin, Timeline};
use crate::Result;
use crate::contract::{EventHandle, StreamHandle};
use crate::raw::Operation;
use crate::raw::host_waits::{self, Condition};
use crate::sync::MutexGuard;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// With more markers than this, recording one first drops those that have been reached.
const UNPOLLED_MARKERS: usize = 32;
/// With more unreached markers than this, the caller waits for the stream. Drivers limit the kernels
/// in a queue, but not its events and host functions.
const MAX_MARKERS: usize = 1024;
/// The commands that a host function counts as if it follows work on the device. NVIDIA's queue
/// holds 1,020 launches, but only 56 pairs of a launch and a host function.
const HOST_FUNCTION_COMMANDS: u64 = 18;

/// The part of a timeline that only the holder of its turn may touch.
#[derive(Default)]
pub(super) struct Queue {
    /// It is missing once the stream has been destroyed.
    pub stream: Option<StreamHandle>,
    /// A stream of ours that carries the markers of a foreign one. See [`Turn::record`].
    pub relay: Option<StreamHandle>,
    /// How many commands the stream has been given.
    commands: u64,
    /// The value of `commands` after the last host function.
    commands_at_host_function: u64,
}

/// What an operation does to its stream.
#[derive(Clone, Copy, Default)]
pub(crate) struct Effects<'a> {
    /// The places that it takes in the driver's queue: one for each launch, copy, fill or replay.
    pub commands: u64,
    /// It holds the stream until the host has met these conditions.
    pub conditions: &'a [Condition],
    /// It calls the host.
    pub calls_host: bool,
}

impl Effects<'_> {
    /// The effects of one launch, copy or fill.
    pub const COMMAND: Self = Self { commands: 1, conditions: &[], calls_host: false };

    /// Whether the operation can hold up its stream for any length of time.
    #[inline]
    fn may_stall(&self) -> bool {
        self.calls_host || !self.conditions.is_empty()
    }
}

/// The exclusive right to enqueue on a stream.
pub(crate) struct Turn {
    pub timeline: &'static Timeline,
    pub(super) queue: MutexGuard<'static, Queue>,
    marks_afterwards: bool,
    has_too_many_markers: bool,
}

impl Timeline {
    /// Waits for the turn. That can take as long as the stream's work, if the holder is blocked on a
    /// full queue, so only a caller who uses this stream may wait.
    #[inline]
    pub fn take_turn(&'static self) -> Turn {
        Turn::new(self, self.queue.lock())
    }

    pub(super) fn try_turn(&'static self) -> Option<Turn> {
        self.queue.try_lock().map(|queue| Turn::new(self, queue))
    }

    /// Runs `body`, which numbers one operation with [`Turn::issue`] and gives it to the driver.
    /// This records the markers that the operation needs, and enters its waits for the host.
    #[inline]
    pub fn enqueue<R>(
        &'static self,
        operation: Operation,
        effects: Effects,
        body: impl FnOnce(&mut Turn) -> Result<R>,
    ) -> Result<R> {
        let announced = (!effects.conditions.is_empty()).then(host_waits::announce);
        let mut turn = self.take_turn();
        if host_waits::are_any_entered() {
            turn = turn.wait_for_room(operation, effects)?;
        }
        if effects.may_stall() {
            // Whoever waits for earlier work must not be held up by this operation.
            turn.mark_earlier_work(operation)?;
        }
        turn.serve_marker_request(operation)?;
        turn.queue.count(effects);
        // The marker after a wait for the host tells when that wait is over.
        turn.marks_afterwards = announced.is_some();

        let result = body(&mut turn);
        let marked = turn.mark_if_needed(operation);
        let (stamp, must_slow_down) = (self.latest(), turn.has_too_many_markers);
        drop(turn);
        if let Some(announced) = announced {
            announced.enter(stamp, effects.conditions);
        }
        let value = result?;
        marked?;
        if must_slow_down {
            self.wait_for_fewer_markers(operation)?;
        }
        Ok(value)
    }

    #[cold]
    fn wait_for_fewer_markers(&self, operation: Operation) -> Result<()> {
        host_waits::slow_down(operation, || {
            self.poll_markers(operation).map(|unreached| unreached <= MAX_MARKERS / 2)
        })
    }

    /// Drops the markers that have been reached, and counts the rest.
    fn poll_markers(&self, operation: Operation) -> Result<usize> {
        loop {
            let markers = self.markers.lock();
            let (oldest, count) = (markers.front().cloned(), markers.len());
            drop(markers);
            if !oldest.map_or(Ok(false), |marker| marker.is_reached(operation))? {
                return Ok(count);
            }
        }
    }
}

impl Queue {
    #[inline]
    fn cost(&self, effects: Effects) -> u64 {
        let follows_device_work = self.commands > self.commands_at_host_function;
        match effects.commands {
            0 if effects.calls_host && follows_device_work => HOST_FUNCTION_COMMANDS,
            commands => commands,
        }
    }

    #[inline]
    fn count(&mut self, effects: Effects) {
        self.commands += self.cost(effects);
        if effects.calls_host {
            self.commands_at_host_function = self.commands;
        }
    }
}

impl Turn {
    #[inline]
    fn new(timeline: &'static Timeline, queue: MutexGuard<'static, Queue>) -> Self {
        Self { timeline, queue, marks_afterwards: false, has_too_many_markers: false }
    }

    /// The stream. It is valid for as long as its lease is.
    #[inline]
    pub fn stream(&self) -> StreamHandle {
        self.queue.stream.expect("a stream is destroyed only after all its work has finished")
    }

    /// Numbers the next operation.
    #[inline]
    pub fn issue(&mut self) -> Stamp {
        let sequence = self.timeline.issued.load(Relaxed) + 1;
        self.timeline.issued.store(sequence, Release);
        Stamp { timeline: self.timeline, sequence }
    }

    /// Waits, without the turn, while the stream's queue is full and may be waiting for the host.
    ///
    /// An enqueue that blocks in NVIDIA's driver also blocks every allocation of other threads, one
    /// of which may be the thread that is about to set the signal. So we do that waiting ourselves.
    #[cold]
    fn wait_for_room(mut self, operation: Operation, effects: Effects) -> Result<Self> {
        let Some(depth) = operation.description().queue_depth else { return Ok(self) };
        let timeline = self.timeline;
        loop {
            let wanted = self.queue.commands + self.queue.cost(effects);
            let has_room = || {
                let markers = timeline.markers.lock();
                markers.front().is_none_or(|oldest| wanted.saturating_sub(oldest.commands) <= depth)
            };
            if has_room() {
                return Ok(self);
            }
            drop(self);
            let has_made_room = host_waits::wait_while_blocked(operation, timeline, || {
                timeline.poll_markers(operation).map(|_| has_room())
            })?;
            self = timeline.take_turn();
            if !has_made_room {
                return Ok(self);
            }
        }
    }

    /// Makes the stream wait for `markers`, before the operation that is being enqueued.
    #[inline(never)]
    pub fn wait_for(&mut self, operation: Operation, markers: &[Arc<Marker>]) -> Result<()> {
        // The other stream may be waiting for the host, and then so will this one.
        let is_live = self.timeline.origin != StreamOrigin::Capture;
        if is_live && !markers.is_empty() && host_waits::are_any_entered() {
            self.mark_earlier_work(operation)?;
            self.marks_afterwards = true;
        }
        for marker in markers {
            let (stream, stamp) = (self.stream(), marker.stamp);
            if !stamp.is_finished() {
                // SAFETY: the marker owns the event, and the turn keeps the stream valid.
                operation.call(|backend| unsafe { backend.wait_event(stream, marker.event) })?;
            }
            self.note_awaited(stamp);
        }
        Ok(())
    }

    /// Notes that the stream's later work is ordered after `stamp`.
    pub fn note_awaited(&mut self, stamp: Stamp) {
        let mut awaited = self.timeline.awaited.lock();
        let since = self.timeline.latest().sequence;
        let entry = awaited.entry(stamp.timeline.id).or_insert(Awaited { last: stamp, since });
        entry.last = stamp.max(entry.last);
    }

    /// Asks for a marker right after the operation that is being enqueued.
    #[inline]
    pub fn mark_afterwards(&mut self) {
        self.marks_afterwards = true;
    }

    /// Ends an operation by recording the marker after it, if it needs one and has none.
    #[inline]
    pub fn mark_if_needed(&mut self, operation: Operation) -> Result<()> {
        let origin = self.timeline.origin;
        let is_needed = origin == StreamOrigin::Foreign
            || (self.marks_afterwards && origin != StreamOrigin::Capture);
        if is_needed { self.mark_unless_marked(operation) } else { Ok(()) }
    }

    #[cold]
    fn mark_unless_marked(&mut self, operation: Operation) -> Result<()> {
        let origin = self.timeline.origin;
        if self.is_marked() {
            return Ok(());
        }
        self.mark(operation, false).map(drop).inspect_err(|_| {
            // Nothing can ask a foreign stream later, so this is the last chance to learn of its end.
            let stream = self.stream();
            // SAFETY: the stream's owner is making this call, so the stream is valid.
            let wait = || operation.call(|backend| unsafe { backend.synchronize_stream(stream) });
            if origin == StreamOrigin::Foreign && wait().is_ok() {
                self.timeline.advance(self.timeline.latest().sequence);
            }
        })
    }

    /// Whether the last operation has finished, or has a marker after it.
    pub(super) fn is_marked(&self) -> bool {
        let latest = self.timeline.latest();
        latest.existing_marker().is_some() || latest.is_finished()
    }

    /// Records a marker if another thread has asked for one.
    #[inline]
    pub(super) fn serve_marker_request(&mut self, operation: Operation) -> Result<()> {
        if !self.timeline.wants_marker.load(Acquire) {
            return Ok(());
        }
        self.timeline.wants_marker.store(false, Release);
        self.mark_earlier_work(operation)
    }

    /// Ensures that a marker follows the operations that were enqueued before this turn.
    #[cold]
    pub(super) fn mark_earlier_work(&mut self, operation: Operation) -> Result<()> {
        let stamp = self.timeline.last_enqueued();
        if stamp.existing_marker().is_none() && !stamp.is_finished() {
            self.record(operation, stamp, false)?;
        }
        Ok(())
    }

    /// Records a marker after the operation that has just been given to the driver.
    pub fn mark(&mut self, operation: Operation, is_timed: bool) -> Result<Arc<Marker>> {
        self.record(operation, self.timeline.latest(), is_timed)
    }

    /// Records a marker for `stamp` at the end of the stream.
    ///
    /// A HIP event reads its stream whenever it is used. That crashes once the stream is destroyed,
    /// and ruins the capture if the stream has begun one. So there, a foreign stream hands the point
    /// on to a relay stream of ours, and the marker is recorded on the relay.
    fn record(
        &mut self,
        operation: Operation,
        stamp: Stamp,
        is_timed: bool,
    ) -> Result<Arc<Marker>> {
        let (timeline, stream) = (self.timeline, self.stream());
        let crowd = timeline.markers.lock().len();
        if timeline.origin != StreamOrigin::Capture && crowd > UNPOLLED_MARKERS {
            self.has_too_many_markers = timeline.poll_markers(operation)? > MAX_MARKERS;
        }
        let marker = Arc::new(Marker::new(operation, stamp, self.queue.commands, is_timed)?);
        let record = |event: EventHandle, stream| {
            // SAFETY: a marker owns the event, and the turn keeps the stream and its relay valid.
            operation.call(|backend| unsafe { backend.record_event(event, stream) })
        };
        if timeline.origin == StreamOrigin::Foreign && operation.description().events_read_streams {
            let relay = self.relay(operation)?;
            let handover = Marker::new(operation, stamp, 0, false)?;
            record(handover.event, stream)?;
            // SAFETY: `handover` owns the event, and the foreign stream is valid during this call.
            operation.call(|backend| unsafe { backend.wait_event(relay, handover.event) })?;
            record(marker.event, relay)?;
        } else {
            record(marker.event, stream)?;
        }
        timeline.markers.lock().push_back(marker.clone());
        Ok(marker)
    }

    fn relay(&mut self, operation: Operation) -> Result<StreamHandle> {
        if let Some(relay) = self.queue.relay {
            return Ok(relay);
        }
        // Each priority has its own hardware queues, so at the lowest it holds up no ordinary stream.
        let relay = operation.call(|backend| backend.create_stream(Some(0.0)))?;
        Ok(*self.queue.relay.insert(relay))
    }
}

impl Drop for Turn {
    #[inline]
    fn drop(&mut self) {
        self.timeline.enqueued.store(self.timeline.issued.load(Relaxed), Release);
    }
}
