//! Copies.

use crate::control::Cpu;
use crate::internals::Command;
use device_api::contract::{Copies, Outcome, StreamHandle, Transfer};

impl Copies for Cpu {
    unsafe fn copy(&self, stream: StreamHandle, transfer: &Transfer) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { self.queue(stream) }.push(Command::Copy(*transfer))
    }

    unsafe fn copy_peer(
        &self,
        stream: StreamHandle,
        transfer: &Transfer,
        _: [usize; 2],
    ) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules, and all memory is the host's.
        unsafe { self.copy(stream, transfer) }
    }
}
