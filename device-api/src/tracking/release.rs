//! Gives memory back to the driver, and gets it from the cache or the driver.
//!
//! The driver's free, unregister and unload wait for the whole device. So they run under no lock,
//! and never while a recording is open or a stream waits for a signal that has not been given.

use super::core::State;
use super::reclaim::is_host_memory;
use super::{Core, Remains, Stamp};
use crate::contract::{ALIGNMENT, Block, Placement, StreamHandle};
use crate::raw::Operation;
use crate::{ErrorKind, MemoryKind, Result};
use std::mem;

/// How much dropped host memory may be pending, and how much idle.
const HOST_CAP: usize = 256 << 20;
/// The same for device memory, as a divisor of the device's total.
const DEVICE_CAP_DIVISOR: usize = 16;
/// How many dropped modules, graphs and registrations may wait for a release.
const UNNEEDED_CAP: usize = 256;

/// Rounds a size up by at most an eighth and at most 2 MiB, so that similar sizes share blocks.
fn size_class(bytes: usize) -> usize {
    bytes.next_multiple_of((1usize << bytes.ilog2() >> 3).clamp(ALIGNMENT, 2 << 20))
}

impl State {
    /// The stamps of the oldest pending block that counts against the same cap as `placement`.
    fn oldest_drop(&self, placement: Placement) -> Option<Vec<Stamp>> {
        let counts = |block: Block| is_host_memory(block.placement) == is_host_memory(placement);
        let pending = self.reclaimer.pending.values().flatten();
        let blocks = pending.filter(|pending| pending.remains.block().is_some_and(counts));
        blocks.min_by_key(|pending| pending.serial).map(|pending| pending.stamps.clone())
    }

    /// Takes out everything that is idle.
    fn take_idle(&mut self, core: &Core) -> Vec<Remains> {
        let reclaimer = &mut self.reclaimer;
        let mut idle = mem::take(&mut reclaimer.unneeded);
        idle.extend(mem::take(&mut reclaimer.cache).into_values().flatten().map(Remains::Memory));
        reclaimer.idle_bytes = Default::default();
        idle.extend(reclaimer.capture_streams.drain(..).map(Remains::Stream));
        idle.extend(core.graveyard.lock().spare_events.drain(..).map(Remains::Event));
        // A pooled block that was freed on an idle stream has given it work again.
        let timelines = &self.tracker.timelines;
        let is_done = |&mut line: &mut usize| timelines[line].finished == timelines[line].issued;
        for timeline in reclaimer.idle_timelines.extract_if(.., is_done) {
            idle.push(Remains::Stream(timelines[timeline].stream));
            reclaimer.vacant_timelines.push(timeline);
        }
        idle
    }
}

impl Core {
    fn cap(&self, placement: Placement) -> usize {
        match is_host_memory(placement) {
            true => HOST_CAP,
            false => self.raw.description().total_memory / DEVICE_CAP_DIVISOR,
        }
    }

    /// A block of at least `bytes`, which is not zero and at most `isize::MAX`.
    pub fn obtain(
        &'static self,
        operation: Operation,
        placement: Placement,
        bytes: usize,
    ) -> Result<Block> {
        let capacity = size_class(bytes);
        if let Some(block) = self.make_room(operation, placement, Some(capacity))? {
            return Ok(block);
        }
        self.retry_when_full(operation, placement, bytes, || {
            operation.allocate(placement, capacity)
        })
    }

    /// Keeps dropped memory below its caps. A cached block of `capacity` bytes ends that early.
    pub fn make_room(
        &'static self,
        operation: Operation,
        placement: Placement,
        capacity: Option<usize>,
    ) -> Result<Option<Block>> {
        loop {
            let mut state = self.lock();
            state.collect(self, operation)?;
            if let Some(block) = capacity.and_then(|bytes| state.take_cached(placement, bytes)) {
                return Ok(Some(block));
            }
            if *state.reclaimer.pending_bytes.of(placement) > self.cap(placement)
                && !state.is_gated()
                && let Some(stamps) = state.oldest_drop(placement)
            {
                self.await_stamps(operation, state, stamps)?;
                continue;
            }
            let is_crowded = *state.reclaimer.idle_bytes.of(placement) > self.cap(placement)
                || state.reclaimer.unneeded.len() > UNNEEDED_CAP;
            drop(state);
            if is_crowded {
                self.release(operation)?;
            }
            return Ok(None);
        }
    }

    /// Keeps dropped modules and graphs from piling up in a program that allocates nothing.
    pub fn tidy(&'static self, operation: Operation) -> Result<()> {
        let mut state = self.lock();
        state.collect(self, operation)?;
        let is_crowded = state.reclaimer.unneeded.len() > UNNEEDED_CAP;
        drop(state);
        if is_crowded { self.release(operation) } else { Ok(()) }
    }

    /// Calls `allocate`; if memory is short, releases all that has been dropped and calls it again.
    pub fn retry_when_full<T>(
        &'static self,
        operation: Operation,
        placement: Placement,
        bytes: usize,
        allocate: impl Fn() -> Result<T>,
    ) -> Result<T> {
        match allocate() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {}
            other => return other,
        }
        let mut state = self.lock();
        state.collect(self, operation)?;
        let pending = state.reclaimer.pending.values().flatten();
        let mut stamps: Vec<_> = pending.flat_map(|pending| pending.stamps.clone()).collect();
        // The pool gets a block back only when its stream reaches the free.
        stamps.extend((0..state.tracker.timelines.len()).map(|line| state.tracker.latest(line)));
        if state.is_gated() {
            stamps.clear();
        }
        self.await_stamps(operation, state, stamps)?;
        self.release(operation)?;
        allocate().or_else(|error| {
            // NVIDIA's pool keeps all that it took for a request that failed: the rest of the device.
            self.release(operation)?;
            let kind = MemoryKind::of(placement);
            let usage = self.raw.usage(kind);
            Err(error.with_advice(format_args!(
                "{bytes} bytes of {kind} memory were asked for, with {} live and {} cached",
                usage.live, usage.cached
            )))
        })
    }

    /// Gives back all that is idle, unless a recording or a signal wait forbids it for now.
    ///
    /// Each resource gets one attempt. The first failure is returned.
    pub fn release(&'static self, operation: Operation) -> Result<()> {
        let mut state = self.lock();
        state.forget_passed_gates();
        state.collect(self, operation)?;
        if state.open_recordings > 0 || state.is_gated() {
            return Ok(());
        }
        let idle = state.take_idle(self);
        let utility = state.tracker.timelines[Self::UTILITY].stream;
        state.releasing += 1;
        drop(state);

        let mut outcome = Ok(());
        let mut owners = Vec::new();
        for remains in idle {
            // SAFETY: the last use of each has finished, and no handle is left.
            match unsafe { give_back(operation, &remains, utility) } {
                Ok(()) => owners.push(remains),
                Err(error) => {
                    // The driver may still have the memory pinned.
                    mem::forget(remains);
                    outcome = outcome.and(Err(error));
                }
            }
        }
        if self.options.pools {
            outcome = outcome.and(operation.call(|backend| backend.trim_pool()));
        }

        self.lock().releasing -= 1;
        self.released.notify_all();
        // Users' closures go last, since their destructors may do anything.
        drop(owners);
        outcome
    }
}

/// # Safety
/// Nothing uses `remains` any more.
unsafe fn give_back(operation: Operation, remains: &Remains, utility: StreamHandle) -> Result<()> {
    // SAFETY: the caller vouches that nothing uses it.
    unsafe {
        match *remains {
            Remains::Memory(block) | Remains::Registered(block, _) => {
                operation.free(block.address, utility)
            }
            Remains::Module(module) => operation.call(|backend| backend.unload(module)),
            Remains::Graph(graph, _) => operation.call(|backend| backend.destroy_graph(graph)),
            Remains::Event(event) => operation.call(|backend| backend.destroy_event(event)),
            Remains::Stream(stream) => operation.call(|backend| backend.destroy_stream(stream)),
            Remains::Nothing | Remains::Part(_) | Remains::Timeline(_) => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::size_class;

    #[test]
    fn a_size_class_wastes_little() {
        let sizes = (0..62).flat_map(|bit| [1usize << bit, (1 << bit) + 1, (3 << bit) / 2 + 1]);
        for bytes in sizes {
            let waste = size_class(bytes) - bytes;
            assert!(waste < (bytes / 8).clamp(256, 2 << 20), "{bytes} wastes {waste}");
        }
    }
}
