//! The histories of one device's resources, or of one recording's. Nothing here calls the driver.

use super::history::History;
use super::{Access, panics};
use crate::raw::Operation;
use crate::raw::progress::{Stamp, Timeline};
use crate::{Result, process};
use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

/// The slots of all that a graph uses, and how it uses each.
pub(crate) type Slots = Arc<[(usize, Access)]>;

/// One call of `Stream::lend`. Until it returns, it bars conflicting work on what it has lent,
/// except work that the same thread enqueues on the same stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Loan {
    timeline: usize,
    thread: usize,
    /// Tells nested calls apart.
    call: usize,
}

impl Loan {
    /// `local` is a variable of the call, whose address no other running call shares.
    pub fn new<T>(timeline: &Timeline, local: &T) -> Self {
        let call = std::ptr::from_ref(local) as usize;
        Self { timeline: timeline.id, thread: process::thread_token(), call }
    }
}

/// Replays of one graph on one stream, with no other use of the tracker in between.
struct RepeatedReplays {
    slots: Slots,
    is_host_visible: bool,
    /// The first replay, which is in the histories.
    first: Stamp,
    /// The last replay, which is entered when anything else needs the histories.
    last: Stamp,
}

#[derive(Default)]
pub(super) struct Tracker {
    /// By slot.
    pub histories: Vec<History>,
    vacant_slots: Vec<usize>,
    /// By slot.
    loans: HashMap<usize, Vec<(Loan, Access)>>,
    replays: Option<RepeatedReplays>,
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

    /// The unfinished uses on other streams that `timeline` must still be made to wait for.
    ///
    /// This fails if a loan bars one of `uses`.
    #[inline]
    pub fn conflicts(
        &self,
        operation: Operation,
        timeline: &Timeline,
        uses: impl Iterator<Item = (usize, Access)> + Clone,
    ) -> Result<Vec<Stamp>> {
        if !self.loans.is_empty() {
            self.check_loans(operation, timeline, uses.clone())?;
        }
        // A fold compiles to a tighter loop than `all` does.
        let is_alone =
            |all, (slot, _): (usize, _)| all & self.histories[slot].is_only_used_by(timeline);
        let is_alone = uses.clone().fold(true, is_alone);
        Ok(if is_alone { Vec::new() } else { self.find_conflicts(timeline, uses) })
    }

    #[inline(never)]
    fn find_conflicts(
        &self,
        timeline: &Timeline,
        uses: impl Iterator<Item = (usize, Access)>,
    ) -> Vec<Stamp> {
        let mut conflicts = Vec::new();
        let awaited = timeline.awaited.lock();
        // Many resources were last used by the same stream, so the last answer often serves.
        let mut known: Option<Stamp> = None;
        // A finished use needs no wait, but it may be a panic that this stream must hear of.
        let skips_finished = !panics::is_any();
        let mut visit = |stamp: Stamp| {
            let is_over = || skips_finished && stamp.is_finished();
            let is_known = |known: Stamp| known.is_on(stamp.timeline) && known >= stamp;
            if stamp.is_on(timeline) || known.is_some_and(is_known) || is_over() {
                return;
            }
            known = awaited.get(&stamp.timeline.id).map(|a| a.last).filter(|&last| last >= stamp);
            conflicts.extend(known.is_none().then_some(stamp));
        };
        uses.for_each(|(slot, access)| self.histories[slot].visit_conflicts(access, &mut visit));
        conflicts
    }

    /// Enters the operation `stamp` in the histories of `uses`. `is_ordered` says whether it has no
    /// conflicts left. If it has, [`forget_conflicts`](Self::forget_conflicts) follows the waits.
    ///
    /// This comes before the driver's call, so that work which fails halfway is covered too.
    #[inline]
    pub fn enter(
        &mut self,
        stamp: Stamp,
        uses: impl Iterator<Item = (usize, Access)>,
        is_ordered: bool,
    ) {
        let histories = &mut self.histories;
        match is_ordered {
            true => uses.for_each(|(slot, access)| histories[slot].enter_ordered(stamp, access)),
            false => uses.for_each(|(slot, access)| histories[slot].enter_unordered(stamp, access)),
        }
    }

    /// Forgets the uses that the stream of the operation `stamp` has now been made to wait for.
    pub fn forget_conflicts(&mut self, stamp: Stamp, uses: impl Iterator<Item = (usize, Access)>) {
        let awaited = stamp.timeline.awaited.lock();
        let is_ordered = |other: Stamp| match other.is_on(stamp.timeline) {
            true => other < stamp,
            false => {
                other.is_finished()
                    || awaited.get(&other.timeline.id).is_some_and(|a| a.last >= other)
            }
        };
        for (slot, _) in uses.filter(|&(_, access)| access == Access::Write) {
            self.histories[slot].forget(is_ordered);
        }
    }

    /// Notes a replay that had no conflicts, so that repeating it needs no work for each resource.
    pub fn begin_repeated_replays(&mut self, slots: &Slots, stamp: Stamp, is_host_visible: bool) {
        // Under a loan each replay has to be checked, since another thread may make the next one.
        if !self.loans.is_empty() {
            return;
        }
        let slots = slots.clone();
        self.replays = Some(RepeatedReplays { slots, is_host_visible, first: stamp, last: stamp });
    }

    /// If the last use of this tracker was a replay of the same graph on the same stream, this notes
    /// the stamp that `issue` gives, and returns whether the graph uses host-visible memory.
    #[inline]
    pub fn repeat_replay(
        &mut self,
        slots: &Slots,
        timeline: &Timeline,
        issue: impl FnOnce() -> Stamp,
    ) -> Option<bool> {
        let is_same = |replays: &&mut RepeatedReplays| {
            Arc::ptr_eq(&replays.slots, slots) && replays.last.is_on(timeline)
        };
        let replays = self.replays.as_mut().filter(is_same)?;
        replays.last = issue();
        Some(replays.is_host_visible)
    }

    /// Brings the histories up to date after repeated replays.
    #[inline]
    pub fn end_repeated_replays(&mut self) {
        if self.replays.is_some() {
            self.enter_last_replay();
        }
    }

    #[inline(never)]
    fn enter_last_replay(&mut self) {
        if let Some(RepeatedReplays { slots, first, last, .. }) = self.replays.take()
            && last != first
        {
            self.enter(last, slots.iter().copied(), true);
        }
    }

    pub fn begin_loan(&mut self, loan: Loan, uses: impl Iterator<Item = (usize, Access)>) {
        uses.for_each(|(slot, access)| self.loans.entry(slot).or_default().push((loan, access)));
    }

    /// Ends `loan`, and enters `stamp` for the work that was enqueued during it.
    pub fn end_loan(
        &mut self,
        loan: Loan,
        stamp: Stamp,
        uses: impl Iterator<Item = (usize, Access)>,
    ) {
        for (slot, access) in uses {
            let Some(loans) = self.loans.get_mut(&slot) else { continue };
            let Some(index) = loans.iter().position(|&entry| entry == (loan, access)) else {
                continue;
            };
            loans.swap_remove(index);
            if loans.is_empty() {
                self.loans.remove(&slot);
            }
            self.histories[slot].enter_unordered(stamp, access);
        }
    }

    #[cold]
    fn check_loans(
        &self,
        operation: Operation,
        timeline: &Timeline,
        mut uses: impl Iterator<Item = (usize, Access)>,
    ) -> Result<()> {
        let lender = (timeline.id, process::thread_token());
        let is_barred = |(slot, access): (usize, Access)| {
            self.loans.get(&slot).into_iter().flatten().any(|&(loan, lent)| {
                access.max(lent) == Access::Write && (loan.timeline, loan.thread) != lender
            })
        };
        if uses.any(is_barred) {
            return Err(operation.refused(
                "a buffer is lent; until `lend` returns, only its thread and stream may use it",
            ));
        }
        Ok(())
    }
}
