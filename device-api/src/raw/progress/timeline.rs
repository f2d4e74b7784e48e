//! A stream's sequence numbers, and the ways to learn which of them have finished.

use super::turn::Queue;
use super::{Marker, Turn};
use crate::raw::{Device, Operation};
use crate::sync::{AtomicBool, AtomicU64, AtomicUsize, Backoff, Mutex, process_wide};
use crate::{Priority, Result};
use std::cmp::Ordering;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

/// One operation of one stream. Stamps are ordered by timeline, and then by sequence number.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    pub timeline: &'static Timeline,
    pub sequence: u64,
}

/// Where a timeline's stream comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StreamOrigin {
    /// We created it.
    Own(Priority),
    /// The caller created it, and may destroy or capture it between any two calls. So each of its
    /// operations gets a marker at once, and nothing touches the stream later.
    Foreign,
    /// We created it for recordings. Its work never runs, so its markers are never polled.
    Capture,
}

/// The waits of one stream for another.
#[derive(Clone, Copy)]
pub(crate) struct Awaited {
    /// The other stream's last operation that was waited for.
    pub last: Stamp,
    /// The waiting stream's sequence number at its first wait.
    pub since: u64,
}

/// The progress of one stream.
///
/// A timeline is never freed. Once its stream has been dropped and has finished, it serves another
/// stream, whose sequence numbers carry on from there. So an old stamp simply reads as finished.
pub(crate) struct Timeline {
    /// No other timeline of the process has this number.
    pub id: usize,
    pub device: &'static Device,
    pub origin: StreamOrigin,
    /// The lock behind a [`Turn`].
    pub(super) queue: Mutex<Queue>,
    /// The last sequence number that was given out.
    pub(super) issued: AtomicU64,
    /// The last operation that the driver has received in full. It lags `issued` during a turn.
    pub(super) enqueued: AtomicU64,
    /// The last operation that is known to have finished.
    finished: AtomicU64,
    /// Another thread needs a marker, and asks the next holder of the turn to record one.
    pub(super) wants_marker: AtomicBool,
    /// The markers that are not known to have been reached, oldest first.
    pub(super) markers: Mutex<VecDeque<Arc<Marker>>>,
    /// How many markers exist, including those that only an `Event` holds. A HIP event points to
    /// its stream, so the stream must outlive them all.
    pub(super) live_markers: AtomicUsize,
    /// How this stream was made to wait for each other timeline, by that timeline's id.
    pub awaited: Mutex<BTreeMap<usize, Awaited>>,
    /// The value of `issued` when the current stream began, or `u64::MAX` if it has been dropped.
    pub(super) leased_at: AtomicU64,
}

process_wide! {
    static NEXT_ID: AtomicUsize = AtomicUsize::new(0);
}

impl Timeline {
    pub(super) fn create(device: &'static Device, origin: StreamOrigin) -> &'static Self {
        let timeline = Box::leak(Box::new(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            device,
            origin,
            queue: Mutex::default(),
            issued: AtomicU64::new(0),
            enqueued: AtomicU64::new(0),
            finished: AtomicU64::new(0),
            wants_marker: AtomicBool::new(false),
            markers: Mutex::default(),
            live_markers: AtomicUsize::new(0),
            awaited: Mutex::default(),
            leased_at: AtomicU64::new(u64::MAX),
        }));
        device.timelines.lock().push(timeline);
        timeline
    }

    /// The timelines of `device` whose work runs, which excludes those of recordings.
    pub fn all_live(device: &Device) -> Vec<&'static Self> {
        let all = device.timelines.lock();
        all.iter().copied().filter(|timeline| timeline.origin != StreamOrigin::Capture).collect()
    }

    /// The last operation that has been given a number.
    #[inline]
    pub fn latest(&'static self) -> Stamp {
        Stamp { timeline: self, sequence: self.issued.load(Acquire) }
    }

    /// The last operation that the driver has received in full.
    pub fn last_enqueued(&'static self) -> Stamp {
        Stamp { timeline: self, sequence: self.enqueued.load(Acquire) }
    }

    /// The last sequence number before the current stream's, unless that stream has been dropped.
    pub fn leased_at(&self) -> Option<u64> {
        Some(self.leased_at.load(Acquire)).filter(|&sequence| sequence != u64::MAX)
    }

    /// Whether this stream has been made to wait for `stamp`.
    pub fn has_awaited(&self, stamp: Stamp) -> bool {
        self.awaited.lock().get(&stamp.timeline.id).is_some_and(|awaited| awaited.last >= stamp)
    }

    /// Notes that the operations up to `sequence` have finished.
    pub fn advance(&self, sequence: u64) {
        self.finished.fetch_max(sequence, AcqRel);
        let mut markers = self.markers.lock();
        let reached = markers.partition_point(|marker| marker.stamp.sequence <= sequence);
        let reached: Vec<_> = markers.drain(..reached).collect();
        // Dropping a marker takes the lock of the event pool.
        drop(markers);
        drop(reached);
    }

    /// Whether all work on the stream has finished, including work that bypassed this library.
    /// This returns `None` if another thread has the turn, since the driver's query could block then.
    pub fn try_query(&'static self, operation: Operation) -> Result<Option<bool>> {
        let Some(turn) = self.try_turn() else { return Ok(None) };
        let is_idle = match turn.queue.stream {
            // SAFETY: we destroy a stream only under its turn. A foreign one gets here only from a
            // call by its owner.
            Some(stream) => unsafe {
                operation.on(self.device).call(|backend| backend.query_stream(stream))?
            },
            None => true,
        };
        if is_idle {
            self.advance(self.last_enqueued().sequence);
        }
        Ok(Some(is_idle))
    }
}

impl Stamp {
    /// Whether the operation is known to have finished. This does not ask the driver.
    #[inline]
    pub fn is_finished(self) -> bool {
        self.timeline.finished.load(Acquire) >= self.sequence
    }

    #[inline]
    pub fn is_on(self, timeline: &Timeline) -> bool {
        std::ptr::eq(self.timeline, timeline)
    }

    /// Asks the driver whether the operation has finished. This never blocks.
    ///
    /// It records no marker, because that can block on a full stream. If none follows the operation,
    /// it asks whether the whole stream is idle, and has the stream's next operation record one.
    pub fn poll(self, operation: Operation) -> Result<bool> {
        let timeline = self.timeline;
        while !self.is_finished() {
            let oldest = timeline.markers.lock().front().cloned();
            let has_advanced = match oldest {
                Some(marker) => marker.is_reached(operation)?,
                None if timeline.origin == StreamOrigin::Foreign => false,
                None => timeline.try_query(operation)? == Some(true),
            };
            if !has_advanced {
                if self.existing_marker().is_none() {
                    timeline.wants_marker.store(true, Release);
                }
                return Ok(self.is_finished());
            }
        }
        Ok(true)
    }

    /// The earliest marker at or after the operation, if one has been recorded.
    pub(super) fn existing_marker(self) -> Option<Arc<Marker>> {
        let markers = self.timeline.markers.lock();
        markers.get(markers.partition_point(|marker| marker.stamp < self)).cloned()
    }

    /// The earliest marker at or after the operation, or `None` if the operation has finished.
    ///
    /// If there is none yet, whoever has the stream's turn has to record it. A caller who holds
    /// another stream's turn passes it as `held`, and records the markers that others ask of that
    /// stream meanwhile. Two streams that need each other's markers therefore cannot deadlock.
    pub fn marker(
        self,
        operation: Operation,
        mut held: Option<&mut Turn>,
    ) -> Result<Option<Arc<Marker>>> {
        let mut backoff = Backoff::default();
        loop {
            // Markers leave the list after `finished` has moved, so the list is read first.
            let existing = self.existing_marker();
            if self.is_finished() {
                return Ok(None);
            } else if existing.is_some() {
                return Ok(existing);
            }
            if let Some(mut turn) = self.timeline.try_turn() {
                if self.timeline.origin == StreamOrigin::Foreign && !turn.is_marked() {
                    let text = "an event could not be recorded after work on a foreign stream";
                    return Err(operation.refused(text));
                }
                turn.mark_earlier_work(operation.on(self.timeline.device))?;
                continue;
            }
            self.timeline.wants_marker.store(true, Release);
            if let Some(turn) = &mut held {
                turn.serve_marker_request(operation)?;
            }
            backoff.pause();
        }
    }

    /// Waits until the operation has finished.
    pub fn synchronize(self, operation: Operation) -> Result<()> {
        self.marker(operation, None)?.map_or(Ok(()), |marker| marker.synchronize(operation))
    }

    /// Keeps only the last stamp of each timeline, and drops those that have finished.
    pub fn keep_last_unfinished(stamps: &mut Vec<Self>) {
        stamps.retain(|stamp| !stamp.is_finished());
        stamps.sort_unstable_by(|a, b| b.cmp(a));
        stamps.dedup_by_key(|stamp| stamp.timeline.id);
    }
}

impl Ord for Stamp {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.timeline.id, self.sequence).cmp(&(other.timeline.id, other.sequence))
    }
}

impl PartialOrd for Stamp {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Stamp {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Stamp {}
