//! The use of a timeline by one stream, from the stream's creation to its drop.

use super::{StreamOrigin, Timeline};
use crate::contract::StreamHandle;
use crate::raw::Operation;
use crate::raw::host_waits::Permit;
use crate::raw::reclaim::{Budget, Retired};
use crate::{Priority, Result};
use std::fmt;
use std::sync::atomic::Ordering::{Release, SeqCst};

/// A stream with its timeline. After this is dropped and the stream's work has finished, both can
/// serve another lease.
pub struct StreamLease {
    pub(crate) timeline: &'static Timeline,
    pub(crate) stream: StreamHandle,
}

impl Operation {
    /// Leases a stream of this origin. A foreign one is given as `foreign`.
    pub(crate) fn lease_stream(
        self,
        origin: StreamOrigin,
        foreign: Option<StreamHandle>,
    ) -> Result<StreamLease> {
        let device = self.device;
        let idle = self.make_room(Budget::Streams, |reclaimer| reclaimer.take_timeline(origin))?;
        let vacant = || device.reclaimer.lock().take_vacant_timeline(origin);
        let timeline = idle.or_else(vacant).unwrap_or_else(|| Timeline::create(device, origin));
        let known = timeline.take_turn().queue.stream;
        let priority = match origin {
            StreamOrigin::Own(Priority::Low) => Some(0.0),
            StreamOrigin::Own(Priority::High) => Some(1.0),
            _ => None,
        };
        let create = || {
            let _permit = self.description().load_waits.then(|| Permit::wait_briefly(self));
            self.call(|backend| backend.create_stream(priority))
        };
        let stream = match foreign.or(known) {
            Some(stream) => stream,
            None => {
                create().inspect_err(|_| device.reclaimer.lock().add_vacant_timeline(timeline))?
            }
        };
        timeline.take_turn().queue.stream = Some(stream);
        timeline.awaited.lock().clear();
        timeline.leased_at.store(timeline.latest().sequence, Release);
        Ok(StreamLease { timeline, stream })
    }
}

impl StreamLease {
    /// Ends the lease, and keeps its stream from being reused.
    pub(crate) fn discard(self) {
        let stream = self.timeline.take_turn().queue.stream.take();
        stream.inspect(|&stream| self.timeline.device.defer(Retired::Stream(stream), Vec::new()));
    }
}

impl Drop for StreamLease {
    fn drop(&mut self) {
        let timeline = self.timeline;
        timeline.leased_at.store(u64::MAX, Release);
        timeline.device.defer(Retired::Timeline(timeline), vec![timeline.latest()]);
    }
}

impl fmt::Debug for StreamLease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stream {} of {:?}", self.timeline.id, self.timeline.device)
    }
}

impl Timeline {
    /// Takes the streams that we created for this idle timeline, so that they can be destroyed. It
    /// returns `None` while a marker still points to them, or `Device::synchronize` is adding one.
    pub(in crate::raw) fn take_streams(&'static self) -> Option<Vec<StreamHandle>> {
        let is_unused = |_: &_| self.live_markers.load(SeqCst) == 0 && self.latest().is_finished();
        let mut turn = self.try_turn().filter(is_unused)?;
        let own = turn.queue.stream.take().filter(|_| self.origin != StreamOrigin::Foreign);
        Some(own.into_iter().chain(turn.queue.relay.take()).collect())
    }
}
