//! The path of one operation onto a live stream.
//!
//! The caller takes the stream's turn. Under the tracker's lock the operation is checked, its
//! conflicts are found, and it is stamped, so other threads see those as one step. After that lock is
//! released, the stream is made to wait for the conflicts, and the driver gets the operation.
//!
//! Another thread can see the stamp before the driver has the operation. If it conflicts, it waits
//! for a marker after that stamp, which cannot exist any sooner. Operations only ever wait for ones
//! that were stamped before them, so these waits cannot form a cycle.

use super::panics::Calls;
use super::{Core, Loan, Slots, Use};
use crate::Result;
use crate::raw::progress::{Effects, Marker, Stamp, Timeline, Turn};
use crate::raw::{Footprint, Operation};
use std::sync::Arc;
use std::{ptr, slice};

/// What has to be known about an operation in order to enqueue it.
#[derive(Clone, Copy)]
pub(crate) struct Work<'a> {
    pub uses: &'a [Use<'a>],
    pub effects: Effects<'a>,
    /// The slots of `uses`, if it is a replay.
    pub graph: Option<&'a Slots>,
    /// What a graph's outline calls it, if that is not the operation's name.
    pub name: Option<&'a str>,
    /// What it touches, if `uses` do not tell.
    pub footprint: Option<&'a Footprint>,
    /// The event that it waits for.
    pub event: Option<&'a Arc<Marker>>,
    /// The host functions that it calls.
    pub host_functions: &'a [Arc<Calls>],
    /// The loan that it begins.
    pub loan: Option<Loan>,
    /// Whether `uses` may belong to other devices.
    pub spans_devices: bool,
}

impl<'a> Work<'a> {
    #[inline]
    pub fn new(uses: &'a [Use<'a>], effects: Effects<'a>) -> Self {
        Self {
            uses,
            effects,
            graph: None,
            name: None,
            footprint: None,
            event: None,
            host_functions: &[],
            loan: None,
            spans_devices: false,
        }
    }

    /// One launch, copy or fill.
    #[inline]
    pub fn command(uses: &'a [Use<'a>]) -> Self {
        Self::new(uses, Effects::COMMAND)
    }

    /// An operation that uses no resource and takes no place in the driver's queue.
    pub fn empty() -> Self {
        Self::new(&[], Effects::default())
    }
}

impl Core {
    /// Orders `work` on `timeline`, and calls `enqueue` to give it to the driver.
    #[inline]
    pub fn submit<R>(
        &'static self,
        operation: Operation,
        timeline: &'static Timeline,
        work: &Work,
        enqueue: impl FnOnce(&mut Turn) -> Result<R>,
    ) -> Result<R> {
        timeline.enqueue(operation, work.effects, |turn| {
            match work.spans_devices {
                false => self.order(operation, turn, work)?,
                true => order_across_devices(operation, turn, work.uses)?,
            }
            work.event.map_or(Ok(()), |event| turn.wait_for(operation, slice::from_ref(event)))?;
            enqueue(turn)
        })
    }

    #[inline]
    fn order(&'static self, operation: Operation, turn: &mut Turn, work: &Work) -> Result<()> {
        let conflicts = self.stamp(operation, turn, work)?;
        if !conflicts.is_empty() {
            wait_for_conflicts(operation, turn, conflicts)?;
            self.tracker().forget_conflicts(turn.timeline.latest(), Use::slots(work.uses));
        }
        Ok(())
    }

    /// Checks `work`, numbers it and enters it in the histories. It returns the conflicts.
    #[inline]
    fn stamp(&self, operation: Operation, turn: &mut Turn, work: &Work) -> Result<Vec<Stamp>> {
        let (mut tracker, timeline) = (self.tracker.lock(), turn.timeline);
        let repeat = |slots| tracker.repeat_replay(slots, timeline, || turn.issue());
        if let Some(is_host_visible) = work.graph.and_then(repeat) {
            mark_for_host(turn, is_host_visible);
            return Ok(Vec::new());
        }
        tracker.end_repeated_replays_unless(work.graph.map(|_| timeline));

        let mut is_host_visible = false;
        for (resource, _) in Use::each(work.uses) {
            resource.check_device(operation, self)?;
            resource.check_unguarded(operation)?;
            is_host_visible |= resource.is_host_visible();
        }
        let conflicts = tracker.conflicts(operation, timeline, Use::slots(work.uses))?;
        if !conflicts.is_empty() {
            tracker.end_repeated_replays();
        }
        let stamp = turn.issue();
        tracker.enter(stamp, Use::slots(work.uses), conflicts.is_empty());
        if let Some(loan) = work.loan {
            tracker.begin_loan(loan, Use::slots(work.uses));
        }
        if let Some(slots) = work.graph.filter(|_| conflicts.is_empty()) {
            tracker.note_replay(slots, stamp, is_host_visible);
        }
        mark_for_host(turn, is_host_visible);
        Ok(conflicts)
    }

    /// Ends `loan` if it has begun, and stamps the foreign work that was enqueued during it.
    pub fn end_loan(
        &'static self,
        operation: Operation,
        timeline: &'static Timeline,
        loan: Loan,
        uses: &[Use],
    ) -> Result<()> {
        let mut turn = timeline.take_turn();
        self.tracker().end_loan(loan, turn.issue(), Use::slots(uses));
        mark_for_host(&mut turn, Use::each(uses).any(|(resource, _)| resource.is_host_visible()));
        turn.mark_if_needed(operation)
    }
}

/// A use of host-visible memory gets a marker at once, so that a guard waits for no later work.
#[inline]
fn mark_for_host(turn: &mut Turn, is_host_visible: bool) {
    if is_host_visible {
        turn.mark_afterwards();
    }
}

/// The markers that follow `stamps`, for the stream of `turn` to wait for.
pub(super) fn find_markers(
    operation: Operation,
    turn: &mut Turn,
    mut stamps: Vec<Stamp>,
) -> Result<Vec<Arc<Marker>>> {
    Stamp::keep_last_unfinished(&mut stamps);
    stamps.iter().filter_map(|stamp| stamp.marker(operation, Some(turn)).transpose()).collect()
}

/// Makes the stream of `turn` wait for `conflicts`.
pub(super) fn wait_for_conflicts(
    operation: Operation,
    turn: &mut Turn,
    conflicts: Vec<Stamp>,
) -> Result<()> {
    // All markers are found before any wait is enqueued, since other threads may be served a marker
    // of this stream meanwhile, and it must not end up behind those waits.
    let markers = find_markers(operation, turn, conflicts.clone())?;
    turn.wait_for(operation, &markers)?;
    // The conflicts that have finished have no marker.
    conflicts.into_iter().for_each(|stamp| turn.note_awaited(stamp));
    Ok(())
}

/// Does what [`Core::order`] does, for a copy whose two sides may each belong to any device.
#[inline(never)]
fn order_across_devices(operation: Operation, turn: &mut Turn, uses: &[Use]) -> Result<()> {
    let mut cores: Vec<_> = Use::each(uses).map(|(resource, _)| resource.core).collect();
    cores.sort_unstable_by_key(|&core| ptr::from_ref(core));
    cores.dedup_by_key(|core| ptr::from_ref(*core));
    let slots_of = |core: &'static Core| {
        let own = Use::each(uses).filter(move |(resource, _)| ptr::eq(resource.core, core));
        own.map(|(resource, access)| (resource.slot, access))
    };

    let mut trackers: Vec<_> = cores.iter().map(|&core| (core, core.tracker())).collect();
    Use::each(uses).try_for_each(|(resource, _)| resource.check_unguarded(operation))?;
    let mut conflicts = Vec::new();
    for (core, tracker) in &trackers {
        conflicts.extend(tracker.conflicts(operation, turn.timeline, slots_of(core))?);
    }
    let stamp = turn.issue();
    trackers.iter_mut().for_each(|(core, tracker)| tracker.enter(stamp, slots_of(core), false));
    drop(trackers);

    mark_for_host(turn, Use::each(uses).any(|(resource, _)| resource.is_host_visible()));
    wait_for_conflicts(operation, turn, conflicts)?;
    cores.into_iter().for_each(|core| core.tracker().forget_conflicts(stamp, slots_of(core)));
    Ok(())
}
