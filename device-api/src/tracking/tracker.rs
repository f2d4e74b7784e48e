//! Derives the waits between streams from the stamps of resources.
//!
//! A read waits for the last write; a write also waits for every stream's last read since then.

use super::timeline::Timeline;
use super::{Access, Core, Stamp};
use crate::Result;
use crate::raw::Operation;
use std::mem;

/// The last uses of a resource.
#[derive(Clone, Default)]
pub(crate) struct History {
    write: Option<Stamp>,
    /// At most one for each timeline.
    reads: Vec<Stamp>,
}

impl History {
    /// The uses that `access` has to come after.
    #[inline]
    pub fn conflicts(&self, access: Access) -> impl Iterator<Item = Stamp> {
        let reads = if access == Access::Write { &self.reads[..] } else { &[] };
        self.write.into_iter().chain(reads.iter().copied())
    }

    #[inline]
    pub fn stamp(&mut self, stamp: Stamp, access: Access) {
        if access == Access::Write {
            self.write = Some(stamp);
            self.reads.clear();
        } else if let Some(read) = self.reads.iter_mut().find(|r| r.timeline == stamp.timeline) {
            read.count = read.count.max(stamp.count);
        } else {
            self.reads.push(stamp);
        }
    }
}

/// The timelines and histories of one device, or of one recording.
#[derive(Default)]
pub(crate) struct Tracker {
    pub timelines: Vec<Timeline>,
    pub histories: Vec<History>,
    vacant_slots: Vec<usize>,
}

impl Tracker {
    pub fn add_slot(&mut self, history: History) -> usize {
        let slot = self.vacant_slots.pop().unwrap_or(self.histories.len());
        match self.histories.get_mut(slot) {
            Some(vacant) => *vacant = history,
            None => self.histories.push(history),
        }
        slot
    }

    pub fn remove_slot(&mut self, slot: usize) -> History {
        self.vacant_slots.push(slot);
        mem::take(&mut self.histories[slot])
    }

    pub fn is_finished(&self, stamp: Stamp) -> bool {
        self.timelines[stamp.timeline].finished >= stamp.count
    }

    /// The last operation that was issued on `timeline`.
    pub fn latest(&self, timeline: usize) -> Stamp {
        Stamp { timeline, count: self.timelines[timeline].issued }
    }

    /// Whether no other stream has work on `uses` in flight, as is nearly always so.
    #[inline]
    pub fn is_alone(&self, timeline: usize, uses: impl Iterator<Item = (usize, Access)>) -> bool {
        let is_settled = |stamp: &Stamp| stamp.timeline == timeline || self.is_finished(*stamp);
        // A fold compiles to a tighter loop than `all` does.
        uses.fold(true, |all, (slot, _)| {
            let History { write, reads } = &self.histories[slot];
            all & write.iter().all(is_settled) & reads.iter().all(is_settled)
        })
    }

    /// Makes `timeline` wait for whatever conflicts with `uses`, given as slots.
    #[inline]
    pub fn order(
        &mut self,
        core: &'static Core,
        operation: Operation,
        timeline: usize,
        uses: impl Iterator<Item = (usize, Access)> + Clone,
    ) -> Result<()> {
        if self.is_alone(timeline, uses.clone()) {
            return Ok(());
        }
        let Self { timelines, histories, .. } = self;
        for (slot, access) in uses {
            for stamp in histories[slot].conflicts(access) {
                wait(timelines, core, operation, timeline, stamp)?;
            }
        }
        Ok(())
    }

    /// Counts an operation on `timeline` and stamps what it uses.
    ///
    /// This comes before the driver's call, so that work which fails halfway is covered too.
    #[inline]
    pub fn issue(&mut self, timeline: usize, uses: impl Iterator<Item = (usize, Access)>) -> Stamp {
        self.timelines[timeline].issued += 1;
        let stamp = self.latest(timeline);
        uses.for_each(|(slot, access)| self.histories[slot].stamp(stamp, access));
        stamp
    }

    /// Makes `timeline` wait for `stamp`, unless it is known to be past it.
    pub fn wait(
        &mut self,
        core: &'static Core,
        operation: Operation,
        timeline: usize,
        stamp: Stamp,
    ) -> Result<()> {
        wait(&mut self.timelines, core, operation, timeline, stamp)
    }
}

fn wait(
    timelines: &mut [Timeline],
    core: &'static Core,
    operation: Operation,
    timeline: usize,
    stamp: Stamp,
) -> Result<()> {
    if stamp.timeline == timeline
        || timelines[stamp.timeline].finished >= stamp.count
        || timelines[timeline].has_awaited(stamp)
    {
        return Ok(());
    }
    let (count, marker) = timelines[stamp.timeline].marker_after(core, operation, stamp.count)?;
    timelines[timeline].wait(operation, &marker, Stamp { count, ..stamp })
}
