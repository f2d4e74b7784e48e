//! Copies. The driver tells the direction from the addresses.

use crate::bindings::cuda::*;
use crate::internals::Gpu;
use device_api::contract::{Copies, Outcome, StreamHandle, Transfer};

impl Copies for Gpu {
    unsafe fn copy(&self, stream: StreamHandle, transfer: &Transfer) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        let copy_row = |(from, to): (usize, usize)| unsafe {
            call!(self, cuMemcpyAsync(to as _, from as _, transfer.width, stream.get()))
        };
        if !transfer.is_rectangle() {
            return transfer.rows().try_for_each(copy_row);
        }
        let rectangle = CUDA_MEMCPY2D {
            srcMemoryType: CU_MEMORYTYPE_UNIFIED,
            srcDevice: transfer.source as _,
            srcPitch: transfer.source_pitch,
            dstMemoryType: CU_MEMORYTYPE_UNIFIED,
            dstDevice: transfer.destination as _,
            dstPitch: transfer.destination_pitch,
            WidthInBytes: transfer.width,
            Height: transfer.height,
            ..Default::default()
        };
        // SAFETY: the caller keeps the contract's rules.
        match unsafe { call!(self, cuMemcpy2DAsync_v2(&rectangle, stream.get())) } {
            // The driver may refuse any pitch that does not come from `cuMemAllocPitch`.
            Err(failure) if failure.code == Some(CUDA_ERROR_INVALID_VALUE as i32) => {
                transfer.rows().try_for_each(copy_row)
            }
            outcome => outcome,
        }
    }

    unsafe fn copy_peer(
        &self,
        stream: StreamHandle,
        transfer: &Transfer,
        devices: [usize; 2],
    ) -> Outcome<()> {
        let context = |index| self.cuda.primary_context(self.cuda.device(index)?);
        let (source, destination) = (context(devices[0])?, context(devices[1])?);
        // SAFETY: the caller keeps the contract's rules, and both contexts are retained for good.
        transfer.rows().try_for_each(|(from, to)| unsafe {
            let (width, stream) = (transfer.width, stream.get());
            call!(self, cuMemcpyPeerAsync(to as _, destination, from as _, source, width, stream))
        })
    }
}
