//! The driver's allocation calls, each of which keeps the ledger up to date.

use super::{Category, Operation};
use crate::contract::{Block, Placement, StreamHandle};
use crate::{Feature, Result};

impl Operation {
    /// Allocates `bytes`, which is not zero.
    pub fn allocate(self, placement: Placement, bytes: usize) -> Result<Block> {
        if placement == Placement::Unified {
            self.require(Feature::UnifiedMemory)?;
        }
        // With unused room after each block, an overrun does not land in the next block unnoticed.
        let gap = if self.device.checks_accesses() { bytes.clamp(4 << 10, 1 << 20) } else { 0 };
        let block = self.call(|backend| backend.allocate(placement, bytes.saturating_add(gap)))?;
        Ok(self.device.ledger.insert(Block { bytes, ..block }))
    }

    /// Allocates `bytes`, which is not zero, from the vendor's pool.
    ///
    /// # Safety
    /// `stream` is valid, and every use of the block is ordered after its current end.
    pub(super) unsafe fn allocate_pooled(
        self,
        stream: StreamHandle,
        bytes: usize,
    ) -> Result<Block> {
        // SAFETY: the caller guarantees the stream, and orders the block's uses after this call.
        let block = self.call(|backend| unsafe { backend.allocate_pooled(stream, bytes) })?;
        Ok(self.device.ledger.insert(block))
    }

    /// Pins and maps `bytes`, which is not zero, of the caller's memory.
    ///
    /// # Safety
    /// The memory stays allocated until the block is freed.
    pub unsafe fn register(self, host: usize, bytes: usize) -> Result<Block> {
        let ledger = &self.device.ledger;
        // Only some drivers refuse this, and the others would lose the first registration.
        if !ledger.reserve(host..host.saturating_add(bytes)) {
            return Err(self.invalid(format!(
                "some of the {bytes} bytes at {host:#x} are already registered or pinned"
            )));
        }
        // SAFETY: the caller keeps the memory allocated for as long as it is pinned.
        let block = self.call(|backend| unsafe { backend.register(host, bytes) });
        Ok(ledger.insert(block.inspect_err(|_| ledger.cancel_reservation(host))?))
    }

    /// Frees the block at `address`. A pooled block is freed at the end of `stream`.
    ///
    /// # Safety
    /// `stream` is valid. No work uses the block any more, unless the driver waits for that work.
    pub unsafe fn free(self, address: usize, stream: StreamHandle) -> Result<()> {
        let unknown = || self.invalid(format!("{address:#x} is not an allocation of this device"));
        let (block, mappings) = self.device.ledger.remove(address).ok_or_else(unknown)?;
        if let Some(ends) = mappings {
            // SAFETY: the ledger had these mappings, and the caller guarantees that they are unused.
            return unsafe { self.free_reserved(block, &ends) };
        }
        // SAFETY: the ledger had the block, so it is allocated and this is its only free. The caller
        // guarantees that its uses are over.
        self.call(|backend| unsafe {
            match block.placement {
                Placement::Pooled => backend.free_pooled(stream, block),
                _ => backend.free(block),
            }
        })
    }

    /// Enqueues a fill with zero bytes, unless there are none.
    ///
    /// # Safety
    /// `stream` is valid, and the memory stays valid and otherwise unused until the fill has run.
    pub unsafe fn zero(self, stream: StreamHandle, address: usize, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the size is not zero, and the caller guarantees the stream and the memory.
        unsafe {
            let zero = || self.call(|backend| backend.zero(stream, address, bytes));
            self.traced(stream, Category::Copy, Some("zero"), zero)
        }
    }
}
