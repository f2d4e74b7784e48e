//! Gets memory from the idle blocks or from the driver, and keeps each budget below its cap.

use super::release::Extent;
use super::{Budget, Reclaimer};
use crate::contract::{ALIGNMENT, Block, Placement};
use crate::raw::Operation;
use crate::raw::host_waits::{self, OpenCapture};
use crate::raw::progress::{Stamp, Timeline};
use crate::sync::Backoff;
use crate::{ErrorKind, MemoryKind, Result};
use std::time::Duration;

/// How long a new capture waits for the open ones to end, if they keep too much from being released.
const CAPTURE_PATIENCE: Duration = Duration::from_millis(100);

/// Rounds a size up by at most an eighth and at most 2 MiB, so that similar sizes share blocks.
pub(in crate::raw) fn size_class(bytes: usize) -> usize {
    bytes.next_multiple_of((1usize << bytes.ilog2() >> 3).clamp(ALIGNMENT, 2 << 20))
}

impl Operation {
    /// A block of at least `bytes` that no work uses. `bytes` is from 1 to `isize::MAX`.
    pub(crate) fn obtain(self, placement: Placement, bytes: usize) -> Result<Block> {
        let reuse = |reclaimer: &mut Reclaimer| reclaimer.take_block(None, placement, bytes);
        let allocate = || self.allocate(placement, size_class(bytes));
        match self.make_room(Budget::of(placement), reuse)? {
            Some(block) => Ok(block),
            None => self.retry_when_full(placement, bytes, allocate),
        }
    }

    /// Calls `allocate`, which allocates or registers `bytes` in a way that reuses nothing.
    pub fn allocate_anew(
        self,
        placement: Placement,
        bytes: usize,
        allocate: impl Fn() -> Result<Block>,
    ) -> Result<Block> {
        self.make_room(Budget::of(placement), |_| None::<()>)?;
        self.retry_when_full(placement, bytes, allocate)
    }

    /// Prepares for one more item of `budget`. If `reuse` finds an old one, that is returned.
    /// Otherwise this waits while too much is pending, and releases what is idle if that is too much.
    pub(in crate::raw) fn make_room<T>(
        self,
        budget: Budget,
        mut reuse: impl FnMut(&mut Reclaimer) -> Option<T>,
    ) -> Result<Option<T>> {
        let (reclaimer, cap) = (&self.device.reclaimer, budget.cap(self.device));
        let mut found = reuse(&mut reclaimer.lock());
        if found.is_none() {
            host_waits::slow_down(self, || {
                self.collect_some()?;
                let mut reclaimer = reclaimer.lock();
                found = reuse(&mut reclaimer);
                Ok(found.is_some() || reclaimer.pending.amount(budget) <= cap)
            })?;
        }
        if found.is_none() && self.is_too_much_idle() {
            self.release_idle(Extent::Excess)?;
        }
        Ok(found)
    }

    pub(super) fn is_too_much_idle(self) -> bool {
        let reclaimer = self.device.reclaimer.lock();
        Budget::ALL.iter().any(|&budget| reclaimer.idle.amount(budget) > budget.cap(self.device))
    }

    /// Prepares for one more module or graph, so that dropped ones do not pile up.
    pub(crate) fn make_room_for_handle(self) -> Result<()> {
        self.make_room(Budget::Handles, |_| None::<()>).map(drop)
    }

    /// Prepares for a capture, and counts it as open.
    ///
    /// Threads whose captures always overlap would never let anything be released. So if too much
    /// is idle, a new capture first gives the open ones some time to end.
    pub(crate) fn open_capture(self) -> Result<OpenCapture> {
        self.make_room_for_handle()?;
        let is_held_back = || self.is_too_much_idle() && !host_waits::is_any_blocked(self);
        if is_held_back() {
            let mut backoff = Backoff::default();
            while is_held_back() && OpenCapture::is_any() && backoff.pause() < CAPTURE_PATIENCE {}
            self.release_idle(Extent::Excess)?;
        }
        Ok(OpenCapture::begin())
    }

    /// Calls `allocate`. If memory is short, this releases all that it can and calls it once more.
    pub(in crate::raw) fn retry_when_full(
        self,
        placement: Placement,
        bytes: usize,
        allocate: impl Fn() -> Result<Block>,
    ) -> Result<Block> {
        match allocate() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {}
            other => return other,
        }
        let mut stamps: Vec<_> = self.device.reclaimer.lock().pending.all_stamps().collect();
        // The vendor's pool gets a block back only when its stream reaches the free.
        stamps.extend(Timeline::all_live(self.device).into_iter().map(Timeline::last_enqueued));
        Stamp::keep_last_unfinished(&mut stamps);
        for stamp in stamps {
            host_waits::wait_unless_blocked(self, || stamp.poll(self))?;
        }
        self.release()?;
        allocate().or_else(|error| {
            // NVIDIA's pool keeps all that it took for a request that failed: the rest of the device.
            self.release()?;
            let kind = MemoryKind::of(placement);
            let usage = self.device.usage(kind);
            Err(error.with_advice(format_args!(
                "{bytes} bytes of {kind} memory were asked for, with {} live and {} cached",
                usage.live, usage.cached
            )))
        })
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
