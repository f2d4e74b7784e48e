//! Copies. The driver tells the direction from the addresses.

use crate::bindings::cuda::*;
use crate::internals::Gpu;
use device_api::contract::{Copies, Outcome, StreamHandle, Transfer};

impl Copies for Gpu {
    unsafe fn copy(&self, stream: StreamHandle, transfer: &Transfer) -> Outcome<()> {
        if !transfer.is_rectangle() {
            // SAFETY: the caller keeps the contract's rules.
            return transfer.rows().try_for_each(|(from, to)| unsafe {
                call!(self, cuMemcpyAsync(to as _, from as _, transfer.width, stream.get()))
            });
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
        unsafe { call!(self, cuMemcpy2DAsync_v2(&rectangle, stream.get())) }
    }
}
