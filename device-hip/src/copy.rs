//! Copies. The runtime tells the direction from the addresses.

use crate::bindings::hip::*;
use crate::internals::Gpu;
use device_api::contract::{Copies, Outcome, StreamHandle, Transfer};

impl Copies for Gpu {
    unsafe fn copy(&self, stream: StreamHandle, transfer: &Transfer) -> Outcome<()> {
        let (
            stream,
            Transfer { source, source_pitch, destination, destination_pitch, width, height },
        ) = (stream.get(), *transfer);
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            if !transfer.is_rectangle() {
                return transfer.rows().try_for_each(|(from, to)| {
                    call!(self, hipMemcpyAsync(to as _, from as _, width, hipMemcpyDefault, stream))
                });
            }
            let (to, from, kind) = (destination as _, source as _, hipMemcpyDefault);
            call!(
                self,
                hipMemcpy2DAsync(
                    to,
                    destination_pitch,
                    from,
                    source_pitch,
                    width,
                    height,
                    kind,
                    stream
                )
            )
        }
    }

    unsafe fn copy_peer(
        &self,
        stream: StreamHandle,
        transfer: &Transfer,
        devices: [usize; 2],
    ) -> Outcome<()> {
        let ([source, destination], width) = (devices.map(|index| index as i32), transfer.width);
        // SAFETY: the caller keeps the contract's rules.
        transfer.rows().try_for_each(|(from, to)| unsafe {
            call!(
                self,
                hipMemcpyPeerAsync(to as _, destination, from as _, source, width, stream.get())
            )
        })
    }
}
