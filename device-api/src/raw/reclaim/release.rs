//! Moves items from pending to idle, and from idle back to the driver.

use super::{Budget, Retired};
use crate::Result;
use crate::contract::Placement;
use crate::raw::Operation;
use crate::raw::host_waits::{self, Permit};
use std::{mem, ptr};

/// How many timelines an allocation polls.
const POLLED_TIMELINES: usize = 8;
/// How often a full collection repeats at most. Other threads could keep it going for ever.
const MAX_ROUNDS: usize = 16;
/// C codes synchronise often, so for them this much idle memory is not worth a release.
const KEPT_FOR_C: usize = 4 << 20;

/// How much of what is idle a release gives back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// The graphs, and the rest only if too much is still idle then.
    Excess,
    /// Everything, but the vendor's pool keeps its memory.
    AllButPool,
    All,
}

impl Operation {
    /// Polls up to `limit` timelines, makes idle what has finished on them, and drops the closures
    /// of idle graphs. It returns whether anything has moved.
    fn collect(self, limit: usize) -> Result<bool> {
        let (reclaimer, mut has_moved) = (&self.device.reclaimer, false);
        let stamps = reclaimer.lock().pending.next_stamps(limit);
        for stamp in stamps {
            // A failure of another device is reported by calls on that device.
            match stamp.poll(self) {
                Err(error) if ptr::eq(stamp.timeline.device, self.device) => return Err(error),
                _ => {}
            }
            let mut reclaimer = reclaimer.lock();
            while let Some((retired, stamps)) = reclaimer.pending.take_finished(stamp.timeline) {
                reclaimer.file(retired, stamps);
                has_moved = true;
            }
        }
        // They are dropped on return, when no lock is held. None of them unwinds.
        let closures = mem::take(&mut reclaimer.lock().idle.closures);
        Ok(has_moved || !closures.is_empty())
    }

    /// Collects from a few timelines, at a cost that does not grow with their number.
    pub(super) fn collect_some(self) -> Result<()> {
        self.collect(POLLED_TIMELINES)?;
        self.destroy_unused_events(false)
    }

    /// Collects until nothing moves. An item may wait for several timelines in turn, and a closure
    /// may own further items.
    fn collect_all(self) -> Result<()> {
        for _ in 0..MAX_ROUNDS {
            if !self.collect(usize::MAX)? {
                break;
            }
        }
        Ok(())
    }

    /// Drops the closures of dropped graphs whose replays have finished.
    pub(in crate::raw) fn collect_closures(self) {
        let is_any_pending = self.device.reclaimer.lock().pending.graphs_with_closures > 0;
        let _ = self.collect(if is_any_pending { POLLED_TIMELINES } else { 0 });
    }

    /// Gives the driver back everything that no work uses, and empties the vendor's pool.
    ///
    /// It gives back nothing while a host wait is blocked, and only graphs while a capture is open.
    /// Each item gets one attempt, and the first failure is returned.
    pub(crate) fn release(self) -> Result<()> {
        self.release_idle(Extent::All)
    }

    /// Does what C expects after it has waited for the device: the same, unless there is very
    /// little to give back, and without emptying the pool.
    pub(in crate::raw) fn release_after_wait(self) -> Result<()> {
        self.collect_all()?;
        let idle = self.device.reclaimer.lock().idle.amount(Budget::DeviceMemory);
        if idle > KEPT_FOR_C || self.is_too_much_idle() {
            self.release_idle(Extent::AllButPool)
        } else {
            Ok(())
        }
    }

    pub(super) fn release_idle(self, extent: Extent) -> Result<()> {
        // An allocation may ask for this again and again in vain, so it must not visit every stream.
        if extent != Extent::Excess {
            host_waits::remove_passed(self);
            self.collect_all()?;
        }
        let Some(permit) = Permit::try_take(self) else { return Ok(()) };
        let graphs = self.device.reclaimer.lock().idle.take_graphs();
        graphs.iter().for_each(|&graph| self.device.forget_traced_graph(graph));
        // SAFETY: the graph is idle, so its last replay has finished and no handle of it is left.
        let destroy = |graph| self.call(|backend| unsafe { backend.destroy_graph(graph) });
        let mut outcome = graphs.into_iter().map(destroy).fold(Ok(()), Result::and);
        if permit.is_capture_open || (extent == Extent::Excess && !self.is_too_much_idle()) {
            return outcome;
        }

        outcome = outcome.and(self.destroy_unused_events(true));
        let items = self.device.reclaimer.lock().idle.take_rest();
        let is_pooled =
            |item: &Retired| item.block().is_some_and(|b| b.placement == Placement::Pooled);
        let has_pooled = items.iter().any(is_pooled);
        outcome = items.into_iter().map(|item| self.give_back(item)).fold(outcome, Result::and);
        if has_pooled {
            let utility = self.device.utility().stream;
            // SAFETY: the utility stream is never destroyed.
            outcome = outcome.and(self.call(|b| unsafe { b.synchronize_stream(utility) }));
        }
        if extent != Extent::AllButPool && self.device.options.pools {
            outcome = outcome.and(self.call(|backend| backend.trim_pool()));
        }
        outcome
    }

    /// Gives one idle item to the driver.
    fn give_back(self, item: Retired) -> Result<()> {
        let utility = self.device.utility().stream;
        // SAFETY: every stream that gets here is idle, and nothing refers to it any more.
        let destroy = |stream| self.call(|backend| unsafe { backend.destroy_stream(stream) });
        match item {
            Retired::Block(block) | Retired::Registration(block, _) => {
                // SAFETY: the block is idle, so its last use has finished and no handle is left.
                let freed = unsafe { self.free(block.address, utility) };
                // The driver may still have registered memory pinned, so its owner must stay.
                freed.inspect_err(|_| mem::forget(item))
            }
            // SAFETY: the module is idle, so its last launch has finished and no handle is left.
            Retired::Module(module) => self.call(|backend| unsafe { backend.unload(module) }),
            Retired::Communicator(_) => Ok(()),
            Retired::Stream(stream) => destroy(stream),
            Retired::Timeline(timeline) => match timeline.take_streams() {
                Some(streams) => {
                    self.device.reclaimer.lock().add_vacant_timeline(timeline);
                    streams.into_iter().try_for_each(destroy)
                }
                None => {
                    self.device.defer(item, Vec::new());
                    Ok(())
                }
            },
            Retired::Graph(..) => unreachable!("an idle graph is taken apart"),
        }
    }
}
