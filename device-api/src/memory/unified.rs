//! Hints of where unified memory should be.

use crate::raw::Operation;
use crate::tracking::{Access, Work};
use crate::{Buffer, MemoryKind, Result, Stream, View};
use bytemuck::Pod;

/// One of the two places where unified memory can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The host's memory.
    Host,
    /// The memory of the buffer's device.
    Device,
}

/// The address and size of `view`, which has to be unified.
fn unified_range<T: Pod>(operation: Operation, view: View<T>) -> Result<(usize, usize)> {
    match view.resource.kind {
        MemoryKind::Unified => Ok((view.region.address, view.len() * size_of::<T>())),
        kind => {
            Err(operation.invalid(format!("only unified memory moves, and this is {kind} memory")))
        }
    }
}

impl<T: Pod> Buffer<T> {
    /// Hints that this unified buffer should stay on `side`, whoever uses it.
    ///
    /// # Errors
    /// `InvalidInput` unless the buffer is in unified memory.
    pub fn prefer(&self, side: Side) -> Result<()> {
        let operation = self.resource.core.raw.begin("prefer")?;
        match unified_range(operation, self.into())? {
            (_, 0) => Ok(()),
            // SAFETY: the buffer is alive, and the hint changes no contents.
            (address, bytes) => unsafe {
                operation.call(|backend| backend.prefer(address, bytes, side))
            },
        }
    }
}

impl Stream {
    /// Enqueues a hint to move unified memory to `side` ahead of its use. A recording drops it.
    ///
    /// # Errors
    /// `InvalidInput` unless the memory is unified and belongs to this device.
    pub fn prefetch<'a, T: Pod>(&self, memory: impl Into<View<'a, T>>, side: Side) -> Result<()> {
        let (operation, view) = (self.begin("prefetch")?, memory.into());
        let (address, bytes) = unified_range(operation, view)?;
        self.submit(operation, Work::command(&[view.used(Access::Read)]), |turn| {
            if bytes == 0 || self.0.recording.is_some() {
                return Ok(());
            }
            // SAFETY: the memory is among the operation's uses, and the move changes no contents.
            operation
                .call(|backend| unsafe { backend.prefetch(turn.stream(), address, bytes, side) })
        })
    }
}
