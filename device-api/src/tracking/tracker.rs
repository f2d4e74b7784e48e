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

    pub fn is_on(self, timeline: &Timeline) -> bool {
        self.timeline == timeline.id
    }

    /// Whether it lends the stream of `timeline` to another thread than this one.
    pub fn excludes_caller(self, timeline: &Timeline) -> bool {
        self.is_on(timeline) && self.thread != process::thread_token()
    }
}

/// The most graphs that can take turns without a visit to each of their resources.
const REPEATED_GRAPHS: usize = 32;

/// A graph that has been replayed since the tracker was last used for anything else. All such graphs
/// were replayed on one stream and had no conflicts, so a further replay there has none either.
struct Replayed {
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
    replays: Vec<Replayed>,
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
        // That quick look passes over finished uses, of which one may be a host function's panic.
        let is_alone = uses.clone().fold(!panics::is_any(), is_alone);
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
    pub fn note_replay(&mut self, slots: &Slots, stamp: Stamp, is_host_visible: bool) {
        // Under a loan each replay has to be checked, since another thread may make the next one.
        if self.loans.is_empty() {
            let slots = slots.clone();
            self.replays.push(Replayed { slots, is_host_visible, first: stamp, last: stamp });
        }
    }

    /// If this graph is among the repeated ones of this stream, this notes the stamp that `issue`
    /// gives, and returns whether the graph uses host-visible memory.
    #[inline]
    pub fn repeat_replay(
        &mut self,
        slots: &Slots,
        timeline: &Timeline,
        issue: impl FnOnce() -> Stamp,
    ) -> Option<bool> {
        let is_same =
            |graph: &&mut Replayed| Arc::ptr_eq(&graph.slots, slots) && graph.last.is_on(timeline);
        let graph = self.replays.iter_mut().find(is_same)?;
        graph.last = issue();
        Some(graph.is_host_visible)
    }

    /// Brings the histories up to date after repeated replays.
    #[inline]
    pub fn end_repeated_replays(&mut self) {
        self.end_repeated_replays_unless(None);
    }

    /// Does the same, unless a new graph is about to be replayed on `stream` and the repeated ones are
    /// there too. The stamps that the histories lack are then that stream's own, and no conflicts.
    #[inline]
    pub fn end_repeated_replays_unless(&mut self, stream: Option<&Timeline>) {
        let Some(graph) = self.replays.first() else { return };
        let has_room = self.replays.len() < REPEATED_GRAPHS;
        if !stream.is_some_and(|stream| has_room && graph.last.is_on(stream)) {
            self.enter_last_replays();
        }
    }

    #[inline(never)]
    fn enter_last_replays(&mut self) {
        let mut replays = mem::take(&mut self.replays);
        replays.sort_unstable_by_key(|graph| graph.last.sequence);
        // A graph that is entered late may overwrite a later stamp, so all after it are entered too.
        for graph in replays.drain(..).skip_while(|graph| graph.last == graph.first) {
            self.enter(graph.last, graph.slots.iter().copied(), true);
        }
        self.replays = replays;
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
