//! Memory that is allocated and freed in the order of a stream: the algorithms' scratch, Rust's
//! `Stream::alloc` and C's `anydevice_alloc_async`.

use super::progress::{Effects, StreamLease, StreamOrigin};
use super::reclaim::{Budget, Reclaimer, Retired, size_class};
use super::{Capture, Operation};
use crate::Result;
use crate::contract::{Block, Placement, StreamHandle};
use std::sync::Arc;

/// A stream, with whatever owns the memory of its work.
#[derive(Clone, Debug)]
pub enum StreamRef {
    /// Its work runs.
    Live(Arc<StreamLease>),
    /// Its work goes into a graph.
    Captured(Arc<Capture>, StreamHandle),
}

impl StreamRef {
    /// The vendor's stream.
    #[inline]
    pub fn handle(&self) -> StreamHandle {
        match self {
            Self::Live(lease) => lease.stream,
            Self::Captured(_, stream) => *stream,
        }
    }
}

impl Operation {
    /// Calls `enqueue` with the address of `bytes` of device memory, whose contents are unknown.
    /// Only the work that it enqueues on `stream` may use that memory. `bytes` is not zero.
    ///
    /// The memory is freed at the end of the stream afterwards. So the next call on that stream gets
    /// it back without calling the driver, and it is released like any other freed memory.
    pub fn with_scratch<R>(
        self,
        stream: &StreamRef,
        bytes: usize,
        enqueue: impl FnOnce(usize) -> Result<R>,
    ) -> Result<R> {
        let block = self.allocate_placed(stream, Placement::Device, bytes)?;
        if let StreamRef::Captured(capture, _) = stream {
            capture.begin_scratch(block);
        }
        let result = enqueue(block.address);
        let freed = self.free_after(stream, block);
        result.and_then(|value| freed.map(|()| value))
    }

    /// A block of at least `bytes`, which is from 1 to `isize::MAX`, for work that is ordered after
    /// the current end of `stream`. It comes from the vendor's pool if the device uses that.
    pub(crate) fn allocate_on(self, stream: &StreamRef, bytes: usize) -> Result<Block> {
        let uses_pool = self.device.options.pools;
        let placement = if uses_pool { Placement::Pooled } else { Placement::Device };
        self.allocate_placed(stream, placement, bytes)
    }

    fn allocate_placed(
        self,
        stream: &StreamRef,
        placement: Placement,
        bytes: usize,
    ) -> Result<Block> {
        let lease = match stream {
            StreamRef::Live(lease) => lease,
            StreamRef::Captured(capture, stream) => return capture.allocate(self, *stream, bytes),
        };
        let timeline = lease.timeline;
        let reuse = |all: &mut Reclaimer| all.take_block(Some(timeline), placement, bytes);
        let reused = reuse(&mut self.device.reclaimer.lock());
        if let Some(block) = reused {
            return Ok(block);
        }
        // The pool can cut our spare blocks to other sizes. This comes first, so that blocks which
        // it can reuse in stream order do not make us wait.
        if placement == Placement::Pooled {
            self.return_to_pool(lease)?;
        }
        if let Some(block) = self.make_room(Budget::DeviceMemory, reuse)? {
            return Ok(block);
        }
        self.retry_when_full(placement, bytes, || match placement {
            // SAFETY: the lease keeps the stream valid, and the caller orders uses after its end.
            Placement::Pooled => self.call_pool(lease, || unsafe {
                self.allocate_pooled(lease.stream, size_class(bytes))
            }),
            _ => self.allocate(placement, size_class(bytes)),
        })
    }

    /// Frees to the vendor's pool, on the stream of `lease`, every block that it can safely take.
    fn return_to_pool(self, lease: &StreamLease) -> Result<()> {
        let unfinished_on = self.description().pool_orders_frees.then_some(lease.timeline);
        let blocks = self.device.reclaimer.lock().take_pooled_blocks(unfinished_on);
        // SAFETY: each block is idle, or is used only by earlier work of this stream, after which
        // this pool orders the free.
        let free = |block: Block| unsafe { self.free(block.address, lease.stream) };
        blocks
            .into_iter()
            .map(|block| self.call_pool(lease, || free(block)))
            .fold(Ok(()), Result::and)
    }

    /// Makes a call of the pool. On a stream of ours it counts as an operation, so that a stamp can
    /// cover it. On a foreign stream that would cost an event, and the caller does the ordering.
    fn call_pool<T>(self, lease: &StreamLease, call: impl FnOnce() -> Result<T>) -> Result<T> {
        let is_own = lease.timeline.origin != StreamOrigin::Foreign;
        let _turn = is_own.then(|| lease.timeline.take_turn()).map(|mut turn| (turn.issue(), turn));
        call()
    }

    /// Frees `block`, which only work that is ordered before the current end of `stream` uses.
    pub(super) fn free_after(self, stream: &StreamRef, block: Block) -> Result<()> {
        let timeline = match stream {
            StreamRef::Live(lease) => lease.timeline,
            StreamRef::Captured(capture, stream) => {
                capture.free(*stream, block);
                return Ok(());
            }
        };
        // The work on a foreign stream may have no number, so an empty operation stands for it. If
        // that fails, nothing tells when the block is free, and it is leaked.
        if timeline.origin == StreamOrigin::Foreign {
            timeline.enqueue(self, Effects::default(), |turn| Ok(turn.issue()))?;
        }
        self.device.defer(Retired::Block(block), vec![timeline.latest()]);
        Ok(())
    }
}
