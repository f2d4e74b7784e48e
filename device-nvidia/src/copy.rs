//! Copies. The driver tells the direction from the addresses.

use crate::bindings::cuda::*;
use crate::internals::Gpu;
use device_api::contract::{Copies, Graphs, Outcome, StreamHandle, Transfer};

/// In a graph, the driver gives a copy of 1 GiB to a copy engine, which is a fifth slower than the
/// kernel that it uses for this many bytes.
const FAST_BYTES: usize = 256 << 20;

impl Copies for Gpu {
    unsafe fn copy(&self, stream: StreamHandle, transfer: &Transfer) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        let is_cut = transfer.width > FAST_BYTES && unsafe { self.capture_id(stream) }?.is_some();
        let most = if is_cut { FAST_BYTES } else { transfer.width };
        let copy_row = |(from, to): (usize, usize)| {
            (0..transfer.width).step_by(most).try_for_each(|done| {
                let (to, from, bytes) = (to + done, from + done, most.min(transfer.width - done));
                // SAFETY: these bytes are a part of one row, and the caller guarantees every row.
                unsafe { call!(self, cuMemcpyAsync(to as _, from as _, bytes, stream.get())) }
            })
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
