//! A recording in progress. It orders its own streams, and notes all that its graph has to own.

use super::history::History;
use super::panics::Calls;
use super::submit::{find_markers, wait_for_conflicts};
use super::tracker::Tracker;
use super::{Access, Core, Loan, Resource, Use, Work};
use crate::Result;
use crate::contract::{GraphHandle, StreamHandle};
use crate::raw::host_waits::{Condition, OpenCapture};
use crate::raw::progress::{Effects, Marker, StreamOrigin, Timeline, Turn};
use crate::raw::reclaim::Retired;
use crate::raw::schedule::Outline;
use crate::raw::{Capture, Footprint, Operation, Order, StreamLease};
use crate::sync::Mutex;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// What a replay has to know about a recording's work.
#[derive(Default)]
pub(crate) struct Contents {
    /// By their slots in the recording's tracker.
    pub resources: Vec<(Arc<Resource>, Access)>,
    /// The strictest wait for each signal, by the condition's key.
    pub conditions: BTreeMap<usize, Condition>,
    /// One for each host function.
    pub host_functions: Vec<Arc<Calls>>,
}

struct Open {
    tracker: Tracker,
    /// From a resource's slot in the device's tracker to its slot in this one.
    slots: HashMap<usize, usize>,
    contents: Contents,
    /// The capture began on the first.
    streams: Vec<StreamLease>,
    /// The index in `streams` of each fork, by its timeline's id.
    forks: HashMap<usize, usize>,
    /// The calls of `lend` that have not returned.
    loans: Vec<Loan>,
    _counted: OpenCapture,
}

pub(crate) struct Recording {
    core: &'static Core,
    pub capture: Arc<Capture>,
    open: Mutex<Option<Open>>,
    /// The forks that have been dropped, which a later fork may be able to reuse.
    dropped_forks: Mutex<Vec<Branch>>,
}

/// One of a recording's streams.
#[derive(Clone, Copy)]
pub(crate) struct Branch {
    pub timeline: &'static Timeline,
    pub stream: StreamHandle,
}

impl Branch {
    fn of(lease: &StreamLease) -> Self {
        Self { timeline: lease.timeline, stream: lease.stream }
    }
}

impl Open {
    /// The slots of `uses` in this recording. A resource that is new here is added to the contents.
    fn slots_of(&mut self, uses: &[Use]) -> Vec<(usize, Access)> {
        let resources = &mut self.contents.resources;
        let find = |(resource, access): (&Arc<Resource>, Access)| {
            let slot = *self.slots.entry(resource.slot).or_insert_with(|| {
                resources.push((resource.clone(), access));
                self.tracker.add_slot(History::default())
            });
            resources[slot].1 = resources[slot].1.max(access);
            (slot, access)
        };
        Use::each(uses).map(find).collect()
    }

    /// Lets the stream of `turn` follow `marker` alone, if that already comes after all its work.
    ///
    /// A driver would keep both. A stream that only joins would then collect the last node of every
    /// fork, and each later fork would get an edge from all of them.
    fn drop_implied_edges(&self, operation: Operation, turn: &Turn, marker: &Marker) -> Result<()> {
        let (other, stream) = (marker.stamp.timeline, turn.stream());
        // Foreign work on a lent stream has no stamp until the loan ends.
        let is_implied = self.loans.is_empty()
            && marker.stamp == other.latest()
            && other.has_awaited(turn.timeline.latest());
        // SAFETY: the turn keeps the stream valid. A new fork is not in the capture yet.
        if is_implied && operation.call(|backend| unsafe { backend.capture_id(stream) })?.is_some()
        {
            // SAFETY: the stream is being captured.
            operation.call(|backend| unsafe { backend.detach_capture(stream) })?;
        }
        Ok(())
    }

    /// Makes the stream of `turn` wait for `marker`.
    ///
    /// Where forks may wait only one way, a fork waits directly only for older ones. It reaches any
    /// other through the first stream, which then also waits for the marker.
    fn wait(&self, operation: Operation, turn: &mut Turn, marker: Arc<Marker>) -> Result<()> {
        let [waiting, awaited] =
            [turn.timeline, marker.stamp.timeline].map(|t| self.forks.get(&t.id));
        if !(operation.description().forks_wait_one_way && waiting.is_some() && awaited >= waiting)
        {
            return turn.wait_for(operation, &[marker]);
        }
        // The recording's lock is held, so no other thread can have this turn.
        let (mut first, stamp) = (self.streams[0].timeline.take_turn(), marker.stamp);
        first.wait_for(operation, &[marker])?;
        first.issue();
        turn.wait_for(operation, &[first.mark(operation, false)?])?;
        turn.note_awaited(stamp);
        Ok(())
    }
}

impl Recording {
    /// Begins a capture, which [`finish`](Self::finish) has to end.
    pub fn begin(
        core: &'static Core,
        operation: Operation,
        order: Order,
    ) -> Result<(Arc<Self>, Branch)> {
        let counted = operation.open_capture()?;
        let lease = operation.lease_stream(StreamOrigin::Capture, None)?;
        let first = Branch::of(&lease);
        // SAFETY: the stream is idle, and its lease has not been shared with anyone.
        if let Err(error) = operation.call(|backend| unsafe { backend.begin_capture(first.stream) })
        {
            lease.discard();
            return Err(error);
        }
        let (tracker, slots, contents, forks, loans) = Default::default();
        let open = Open {
            tracker,
            slots,
            contents,
            streams: vec![lease],
            forks,
            loans,
            _counted: counted,
        };
        let (capture, dropped_forks) =
            (Arc::new(Capture::new(operation, order, first.stream)), Mutex::default());
        Ok((Arc::new(Self { core, capture, open: Mutex::new(Some(open)), dropped_forks }), first))
    }

    fn with_open<R>(
        &self,
        operation: Operation,
        body: impl FnOnce(&mut Open) -> Result<R>,
    ) -> Result<R> {
        self.open.lock().as_mut().map_or_else(|| Err(Capture::ended(operation)), body)
    }

    /// A stream for a fork of `parent`. It joins the capture when it first waits for an event.
    pub fn add_branch(&self, operation: Operation, parent: &Timeline) -> Result<Branch> {
        // A fork that the parent has joined can go on as the new one, and adds no dependency.
        let dropped = self.dropped_forks.lock().pop();
        if let Some(fork) = dropped.filter(|fork| parent.has_awaited(fork.timeline.latest())) {
            return Ok(fork);
        }
        let lease = operation.lease_stream(StreamOrigin::Capture, None)?;
        let branch = Branch::of(&lease);
        self.with_open(operation, |open| {
            open.forks.insert(lease.timeline.id, open.streams.len());
            open.streams.push(lease);
            Ok(branch)
        })
    }

    /// Offers a fork whose last handle has been dropped to a later fork.
    pub fn drop_fork(&self, fork: Branch) {
        self.dropped_forks.lock().push(fork);
    }

    /// Orders `work` among the recording's streams, notes what it uses, and calls `enqueue`.
    pub fn submit<R>(
        &self,
        operation: Operation,
        timeline: &'static Timeline,
        work: &Work,
        enqueue: impl FnOnce(&mut Turn) -> Result<R>,
    ) -> Result<R> {
        Use::each(work.uses).try_for_each(|(one, _)| one.check_device(operation, self.core))?;
        self.with_open(operation, |open| {
            // Adding a graph takes several calls of the driver, between which nothing may come.
            if work.graph.is_some() && open.loans.iter().any(|loan| loan.excludes_caller(timeline))
            {
                return Err(operation.refused("another thread has been lent this recorded stream"));
            }
            let (uses, mut turn) = (open.slots_of(work.uses), timeline.take_turn());
            let uses = uses.iter().copied();
            let conflicts = open.tracker.conflicts(operation, timeline, uses.clone())?;
            let mut markers = find_markers(operation, &mut turn, conflicts)?;
            markers.extend(work.event.cloned());
            if let [only] = &markers[..] {
                open.drop_implied_edges(operation, &turn, only)?;
            }
            for marker in markers {
                open.wait(operation, &mut turn, marker)?;
            }
            open.tracker.enter(turn.issue(), uses.clone(), true);
            if let Some(loan) = work.loan {
                open.tracker.begin_loan(loan, uses);
                open.loans.push(loan);
            }
            for condition in work.effects.conditions {
                let known = open.contents.conditions.entry(condition.key());
                known.or_insert_with(|| condition.clone()).merge(condition);
            }
            let value = enqueue(&mut turn);
            let host_functions = work.host_functions.iter().filter(|_| value.is_ok());
            open.contents.host_functions.extend(host_functions.cloned());
            let Effects { commands, calls_host, conditions, .. } = work.effects;
            if commands == 0 && !calls_host {
                return value;
            }
            // Even an operation that has failed may have left nodes in the capture.
            let mut footprint =
                work.footprint.cloned().unwrap_or_else(|| Use::footprint(work.uses));
            if calls_host || conditions.iter().any(|condition| condition.health().is_none()) {
                footprint = Footprint::opaque();
            }
            let ended = self.end_task(operation, open, &turn, work.name, &footprint);
            value.and_then(|value| ended.map(|()| value))
        })
    }

    /// Makes a task of the work that the stream of `turn` has just been given.
    fn end_task(
        &self,
        operation: Operation,
        open: &Open,
        turn: &Turn,
        name: Option<&str>,
        footprint: &Footprint,
    ) -> Result<()> {
        self.capture.declare(footprint);
        // Work inside `lend` may use the lent memory without declaring it, so it is all one task.
        if open.loans.iter().any(|loan| loan.is_on(turn.timeline)) {
            return Ok(());
        }
        self.capture.name_task(name.unwrap_or(operation.name()));
        // SAFETY: the stream is one of this open recording's, we have its turn, and it is not lent.
        unsafe { self.capture.end_task(operation, turn.stream()) }
    }

    /// Ends `loan`, and stamps the foreign work that was captured during it.
    pub fn end_loan(
        &self,
        operation: Operation,
        timeline: &'static Timeline,
        loan: Loan,
        uses: &[Use],
    ) -> Result<()> {
        self.with_open(operation, |open| {
            let mut turn = timeline.take_turn();
            let known = |(slot, access)| Some((*open.slots.get(&slot)?, access));
            open.tracker.end_loan(loan, turn.issue(), Use::slots(uses).filter_map(known));
            open.loans.retain(|&other| other != loan);
            // Foreign code may have state of its own, such as a BLAS handle's workspace.
            static FOREIGN_STATE: u8 = 0;
            let mut footprint = Use::footprint(uses);
            footprint.add_object(&FOREIGN_STATE, true);
            self.end_task(operation, open, &turn, None, &footprint)
        })
    }

    /// Joins every fork and ends the capture. It returns the graph, with all that it owns.
    pub fn finish(
        &self,
        operation: Operation,
    ) -> Result<(GraphHandle, Retired, Contents, Outline)> {
        let open = self.open.lock().take();
        let Open { contents, streams, .. } = &mut open.ok_or_else(|| Capture::ended(operation))?;
        let ends = streams[1..].iter().map(|fork| fork.timeline.take_turn().issue()).collect();
        let joined = wait_for_conflicts(operation, &mut streams[0].timeline.take_turn(), ends);
        // SAFETY: the capture began on this stream, and its lease keeps it valid.
        let (joined, graph) = unsafe {
            let outline = joined.and_then(|()| self.capture.arrange(operation, streams[0].stream));
            (outline, operation.finish_capture(streams[0].stream))
        };
        let captured = Box::new(self.capture.end());

        for lease in streams.drain(..) {
            // Captured work does not run on these streams, so they are idle again.
            lease.timeline.advance(lease.timeline.latest().sequence);
            // Drivers differ on the state that a failed capture leaves its streams in.
            if joined.is_err() || graph.is_err() {
                lease.discard();
            }
        }
        let raw = self.core.raw;
        match (graph, joined) {
            (Ok(graph), Ok(outline)) => {
                Ok((graph, Retired::Graph(graph, captured), std::mem::take(contents), outline))
            }
            (Ok(graph), Err(error)) => {
                raw.defer(Retired::Graph(graph, captured), Vec::new());
                Err(error)
            }
            (Err(error), joined) => {
                captured
                    .blocks
                    .iter()
                    .for_each(|&block| raw.defer(Retired::Block(block), Vec::new()));
                joined.and(Err(error))
            }
        }
    }
}
