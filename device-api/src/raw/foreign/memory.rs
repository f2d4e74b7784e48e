//! Memory that a C caller allocates and frees in the order of a stream.

use crate::Result;
use crate::contract::{Block, Placement};
use crate::raw::{Device, Operation, StreamRef};
use std::sync::Arc;

impl Device {
    /// Whether a capture or a graph owns the block at `address`.
    pub fn is_captured(&self, address: usize) -> bool {
        self.foreign.lock().owners.contains_key(&address)
    }
}

impl Operation {
    /// Allocates `bytes`, which is from 1 to `isize::MAX`, for work after the end of `stream`.
    pub fn allocate_async(self, stream: &StreamRef, bytes: usize) -> Result<Block> {
        let block = self.allocate_on(stream, bytes)?;
        if let StreamRef::Captured(capture, _) = stream {
            capture.note_written(block);
            self.device.foreign.lock().owners.insert(block.address, capture.clone());
        }
        Ok(block)
    }

    /// Frees a plain or pooled block at the end of `stream`. A graph's block stays with the graph.
    ///
    /// # Safety
    /// Every use of the block is ordered before the end of `stream`.
    pub unsafe fn free_async(self, stream: &StreamRef, block: Block) -> Result<()> {
        let owner = self.device.foreign.lock().owners.get(&block.address).cloned();
        let is_pooled = block.placement == Placement::Pooled;
        match (stream, owner) {
            (StreamRef::Captured(capture, _), Some(owner)) if Arc::ptr_eq(capture, &owner) => {
                capture.note_written(block);
                self.free_after(stream, block)
            }
            (StreamRef::Captured(..), _) | (_, Some(_)) => Ok(()),
            (StreamRef::Live(lease), None) if is_pooled && self.description().pool_orders_frees => {
                // SAFETY: this pool orders the free after the stream's work, which covers every use.
                unsafe { self.free(block.address, lease.stream) }
            }
            (StreamRef::Live(_), None) => self.free_after(stream, block),
        }
    }
}
