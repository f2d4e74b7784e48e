//! Holds what has been dropped until its last use has finished, and then offers it for reuse.
//!
//! Nothing here waits for the device. What cannot be reused is kept for [`release`](super::release).

use super::core::State;
use super::timeline::Timeline;
use super::{Access, Core, Remains, Stamp, StreamOrigin};
use crate::contract::{Block, Placement, StreamHandle};
use crate::raw::Operation;
use crate::{MemoryKind, Result};
use std::collections::{BTreeMap, HashMap};
use std::mem;

/// Remains that unfinished work may still use.
pub(super) struct Pending {
    /// Its place in the order of drops.
    pub serial: u64,
    pub stamps: Vec<Stamp>,
    pub remains: Remains,
}

/// Bytes of device memory and of host memory, which are limited apart.
#[derive(Default)]
pub(super) struct Tally([usize; 2]);

impl Tally {
    pub fn of(&mut self, placement: Placement) -> &mut usize {
        &mut self.0[usize::from(is_host_memory(placement))]
    }
}

pub(super) fn is_host_memory(placement: Placement) -> bool {
    matches!(MemoryKind::of(placement), MemoryKind::Pinned | MemoryKind::Registered)
}

impl Remains {
    pub(super) fn block(&self) -> Option<Block> {
        match self {
            Self::Memory(block) | Self::Registered(block, _) => Some(*block),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Reclaimer {
    /// Each is filed under one of its unfinished stamps.
    pub pending: BTreeMap<Stamp, Vec<Pending>>,
    pub pending_bytes: Tally,
    drops: u64,
    /// Blocks that are ready for reuse, by placement and size.
    pub cache: HashMap<(Placement, usize), Vec<Block>>,
    /// The bytes in `cache` and in `unneeded`.
    pub idle_bytes: Tally,
    /// What only a release can give back.
    pub unneeded: Vec<Remains>,
    /// Timelines whose stream is ready for reuse.
    pub idle_timelines: Vec<usize>,
    /// Timelines that have no stream.
    pub vacant_timelines: Vec<usize>,
    /// Streams that are ready for another recording.
    pub capture_streams: Vec<StreamHandle>,
}

impl State {
    /// Takes in what has been dropped, and moves on whatever has finished.
    pub(crate) fn collect(&mut self, core: &'static Core, operation: Operation) -> Result<()> {
        self.take_in_dropped(core, operation);
        let mut from = Stamp { timeline: 0, count: 0 };
        while let Some(&stamp) = self.reclaimer.pending.range(from..).next().map(|(key, _)| key) {
            let line = &mut self.tracker.timelines[stamp.timeline];
            if line.finished < stamp.count {
                line.marker_after(core, operation, stamp.count)?;
            }
            if line.poll(operation, stamp.count)? {
                for pending in self.reclaimer.pending.remove(&stamp).unwrap_or_default() {
                    self.file(operation, pending);
                }
            } else {
                // Later drops get their events now, so that work enqueued after them delays none.
                let end = Stamp { count: u64::MAX, ..stamp };
                let last = self.reclaimer.pending.range(stamp..end).next_back();
                line.marker_after(core, operation, last.map_or(0, |(key, _)| key.count))?;
                from = end;
            }
        }
        Ok(())
    }

    pub(crate) fn take_in_dropped(&mut self, core: &'static Core, operation: Operation) {
        // A part that goes may take its whole with it, so this repeats.
        loop {
            let dropped = mem::take(&mut core.graveyard.lock().dropped);
            if dropped.is_empty() {
                return;
            }
            for (slot, remains) in dropped {
                self.take_in(core, operation, slot, remains);
            }
        }
    }

    fn take_in(
        &mut self,
        core: &Core,
        operation: Operation,
        slot: Option<usize>,
        remains: Remains,
    ) {
        let history = slot.map(|slot| self.tracker.remove_slot(slot)).unwrap_or_default();
        let mut stamps: Vec<_> = history.conflicts(Access::Write).collect();
        match &remains {
            Remains::Nothing => return,
            Remains::Part(whole) => {
                let history = &mut self.tracker.histories[whole.slot];
                return stamps.into_iter().for_each(|stamp| history.stamp(stamp, Access::Read));
            }
            Remains::Timeline(timeline) => {
                self.tracker.timelines[*timeline].in_use = false;
                stamps.push(self.tracker.latest(*timeline));
            }
            _ => {}
        }
        if let Some(block) = remains.block() {
            core.raw.mark_cached(block.address);
            *self.reclaimer.pending_bytes.of(block.placement) += block.bytes;
        }
        self.reclaimer.drops += 1;
        self.file(operation, Pending { serial: self.reclaimer.drops, stamps, remains });
    }

    /// Files `pending` under its first unfinished stamp, or retires it if it has none.
    fn file(&mut self, operation: Operation, mut pending: Pending) {
        pending.stamps.retain(|&stamp| !self.tracker.is_finished(stamp));
        pending.stamps.sort_unstable();
        let Some(&first) = pending.stamps.first() else {
            return self.retire(operation, pending.remains, Core::UTILITY);
        };
        // The pool orders a free after the work of one stream by itself.
        let is_pooled = pending.remains.block().is_some_and(|b| b.placement == Placement::Pooled);
        if is_pooled
            && pending.stamps.iter().all(|stamp| stamp.timeline == first.timeline)
            && self.tracker.timelines[first.timeline].origin != StreamOrigin::Adopted
        {
            return self.retire(operation, pending.remains, first.timeline);
        }
        self.reclaimer.pending.entry(first).or_default().push(pending);
    }

    /// Disposes of remains that nothing uses beyond the end of `timeline`.
    fn retire(&mut self, operation: Operation, remains: Remains, timeline: usize) {
        let Self { tracker, reclaimer, .. } = self;
        if let Some(block) = remains.block() {
            *reclaimer.pending_bytes.of(block.placement) -= block.bytes;
            if block.placement != Placement::Pooled {
                *reclaimer.idle_bytes.of(block.placement) += block.bytes;
            }
        }
        let mut outcome = Ok(());
        match remains {
            Remains::Memory(block) if block.placement == Placement::Pooled => {
                tracker.issue(timeline, std::iter::empty());
                // SAFETY: every unfinished use of the block is on this stream.
                outcome =
                    unsafe { operation.free(block.address, tracker.timelines[timeline].stream) };
            }
            Remains::Memory(block) => {
                reclaimer.cache.entry((block.placement, block.bytes)).or_default().push(block);
            }
            Remains::Event(event) => {
                // SAFETY: the last marker of the event is gone.
                outcome = operation.call(|backend| unsafe { backend.destroy_event(event) });
            }
            Remains::Timeline(timeline) => match tracker.timelines[timeline].origin {
                StreamOrigin::Own(_) => reclaimer.idle_timelines.push(timeline),
                _ => reclaimer.vacant_timelines.push(timeline),
            },
            other => reclaimer.unneeded.push(other),
        }
        if let Err(error) = outcome {
            log::warn!("a dropped resource was leaked: {error}");
        }
    }

    pub(super) fn take_cached(&mut self, placement: Placement, bytes: usize) -> Option<Block> {
        let block = self.reclaimer.cache.get_mut(&(placement, bytes))?.pop()?;
        *self.reclaimer.idle_bytes.of(placement) -= bytes;
        Some(block)
    }

    /// An idle stream of this origin, which is now in use again.
    pub(crate) fn take_idle_timeline(&mut self, origin: StreamOrigin) -> Option<usize> {
        let (idle, timelines) = (&mut self.reclaimer.idle_timelines, &mut self.tracker.timelines);
        let timeline = idle.swap_remove(idle.iter().position(|&t| timelines[t].origin == origin)?);
        timelines[timeline].in_use = true;
        Some(timeline)
    }

    pub(crate) fn add_timeline(&mut self, stream: StreamHandle, origin: StreamOrigin) -> usize {
        let timelines = &mut self.tracker.timelines;
        let Some(vacant) = self.reclaimer.vacant_timelines.pop() else {
            timelines.push(Timeline::new(stream, origin, 0));
            return timelines.len() - 1;
        };
        timelines[vacant] = Timeline::new(stream, origin, timelines[vacant].issued);
        vacant
    }
}
