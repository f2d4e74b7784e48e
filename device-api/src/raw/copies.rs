//! Copies, within one device and between two.

use super::{Category, Device, Operation};
use crate::Result;
use crate::contract::{Placement, StreamHandle, Transfer};
use std::ptr;

impl Operation {
    /// Enqueues a copy, unless it is empty.
    ///
    /// # Safety
    /// `stream` is valid, and both sides stay valid and free of conflicting use until the copy has
    /// finished.
    pub unsafe fn copy(self, stream: StreamHandle, transfer: &Transfer) -> Result<()> {
        if transfer.is_empty() {
            return Ok(());
        }
        // SAFETY: the copy is not empty, and the caller guarantees the stream and both sides.
        unsafe {
            let copy = || self.call(|backend| backend.copy(stream, transfer));
            self.traced(stream, Category::Copy, None, copy)
        }
    }

    /// Enqueues a copy whose source and destination belong to `owners`, which are devices of this
    /// platform.
    ///
    /// # Safety
    /// The same as for [`copy`](Self::copy).
    pub unsafe fn copy_between(
        self,
        stream: StreamHandle,
        transfer: &Transfer,
        owners: [&Device; 2],
    ) -> Result<()> {
        // Peer access covers plain allocations only. Other memory needs a copy that names its owner.
        let is_out_of_reach = |(owner, address): (&Device, usize)| {
            !ptr::eq(owner, self.device)
                && owner.block_at(address).is_some_and(|block| {
                    matches!(
                        block.placement,
                        Placement::Pooled | Placement::Compressible | Placement::Growable
                    )
                })
        };
        let mut sides = owners.into_iter().zip([transfer.source, transfer.destination]);
        if transfer.is_empty() || !sides.any(is_out_of_reach) {
            // SAFETY: this function has the same requirements.
            return unsafe { self.copy(stream, transfer) };
        }
        let indices = owners.map(|owner| owner.description.index);
        // SAFETY: the indices are of open devices, and the caller guarantees the stream and both sides.
        unsafe {
            let copy = || self.call(|backend| backend.copy_peer(stream, transfer, indices));
            self.traced(stream, Category::Copy, None, copy)
        }
    }

    /// Asks for direct access to the memory of `other`, unless that has been done before.
    pub(crate) fn try_peer_access(self, other: &Device) -> Result<()> {
        let index = other.description.index;
        if index != self.description().index && !self.device.peers.lock().contains(&index) {
            self.call(|backend| backend.enable_peer(index))?;
            self.device.peers.lock().push(index);
        }
        Ok(())
    }
}
