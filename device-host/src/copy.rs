//! Copies, and fills with zeros. The cores share a large one.

use crate::control::Cpu;
use crate::cores;
use crate::internals::Command;
use device_api::contract::{Copies, Outcome, StreamHandle, Transfer};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A core moves about this many bytes in a nanosecond.
pub(crate) const BYTES_PER_NANO: usize = 8;

/// Calls `work` with parts of `0..len`, for items of `bytes` each, on as many cores as that pays.
fn in_parts(len: usize, bytes: usize, helpers: usize, work: impl Fn(Range<usize>) + Sync) {
    let helpers = helpers.min(cores::worth_waking((len * bytes / BYTES_PER_NANO) as u64));
    // The parts are as large as possible, since the C library has its fastest code for those.
    let (part, next) = (len.div_ceil(helpers + 1), AtomicUsize::new(0));
    cores::share(helpers, || {
        while let start = next.fetch_add(part, Relaxed)
            && start < len
        {
            work(start..len.min(start + part));
        }
    });
}

/// # Safety
/// Both sides are valid for every row, and nothing else uses them meanwhile.
pub(crate) unsafe fn run(transfer: &Transfer, helpers: usize) {
    let Transfer { source, source_pitch, destination, destination_pitch, width, height } =
        *transfer;
    let end = |start, pitch| start + (height - 1) * pitch + width;
    let are_apart =
        end(source, source_pitch) <= destination || end(destination, destination_pitch) <= source;
    let part = |range: Range<usize>| match height {
        1 => Transfer::linear(source + range.start, destination + range.start, range.len()),
        _ => Transfer {
            source: source + range.start * source_pitch,
            destination: destination + range.start * destination_pitch,
            height: range.len(),
            ..*transfer
        },
    };
    let (len, bytes) = if height == 1 { (width, 1) } else { (height, width) };
    // SAFETY: the parts are within the caller's transfer. They run at once only if no byte of one is
    // written by another.
    in_parts(len, bytes, if are_apart { helpers } else { 0 }, |range| unsafe {
        part(range).run_on_host()
    });
}

/// # Safety
/// The memory is valid, and nothing else uses it meanwhile.
pub(crate) unsafe fn zero(address: usize, bytes: usize, helpers: usize) {
    // SAFETY: the parts are apart, and within the caller's memory.
    in_parts(bytes, 1, helpers, |range| unsafe {
        ((address + range.start) as *mut u8).write_bytes(0, range.len())
    });
}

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
