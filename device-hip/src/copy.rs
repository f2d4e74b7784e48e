//! Copies. The runtime tells the direction from the addresses.

use crate::bindings::hip::*;
use crate::internals::Gpu;
use crate::pages::parts;
use device_api::contract::{Copies, Outcome, StreamHandle, Transfer};

/// The source, the destination and the size of each plain copy that `transfer` can be done as.
fn runs(transfer: &Transfer) -> impl Iterator<Item = (usize, usize, usize)> {
    let width = transfer.width;
    transfer.rows().flat_map(move |(from, to)| {
        parts([from, to], width).map(move |(at, bytes)| (from + at, to + at, bytes))
    })
}

impl Copies for Gpu {
    unsafe fn copy(&self, stream: StreamHandle, transfer: &Transfer) -> Outcome<()> {
        let (
            stream,
            Transfer { source, source_pitch, destination, destination_pitch, width, height },
        ) = (stream.get(), *transfer);
        let is_whole =
            |start, pitch| parts([start; 2], (height - 1) * pitch + width).nth(1).is_none();
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            if !(transfer.is_rectangle()
                && is_whole(source, source_pitch)
                && is_whole(destination, destination_pitch))
            {
                return runs(transfer).try_for_each(|(from, to, bytes)| {
                    call!(self, hipMemcpyAsync(to as _, from as _, bytes, hipMemcpyDefault, stream))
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
        let [source, destination] = devices.map(|index| index as i32);
        // SAFETY: the caller keeps the contract's rules.
        runs(transfer).try_for_each(|(from, to, width)| unsafe {
            call!(
                self,
                hipMemcpyPeerAsync(to as _, destination, from as _, source, width, stream.get())
            )
        })
    }
}
