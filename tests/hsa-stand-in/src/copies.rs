//! The copy engine: one thread, which takes each copy once its dependencies are met.

use crate::bindings::*;
use crate::signals::{Condition, Signal, now};
use crate::{Job, OK, Status, answer, worker};
use std::ffi::c_void;
use std::sync::mpsc::Sender;
use std::sync::{Arc, LazyLock};

static ENGINE: LazyLock<Sender<Job>> = LazyLock::new(worker);

/// A box of bytes on one side of a copy: where it starts, and the steps between rows and slices.
pub type Side = [usize; 3];

/// # Safety
/// Both sides are valid for `size`: the bytes of a row, the rows and the slices.
pub unsafe fn copy_box(from: Side, to: Side, [width, rows, slices]: [usize; 3]) {
    for (row, slice) in (0..slices).flat_map(|slice| (0..rows).map(move |row| (row, slice))) {
        let [from, to] =
            [from, to].map(|side| (side[0] + row * side[1] + slice * side[2]) as *mut u8);
        // SAFETY: the caller vouches for each row.
        unsafe { to.copy_from(from, width) };
    }
}

fn after_all(mut signals: Vec<Arc<Signal>>, job: Job) {
    match signals.pop() {
        Some(signal) => signal.when(Condition::ZERO, Box::new(|| after_all(signals, job))),
        None => _ = ENGINE.send(job),
    }
}

/// # Safety
/// The signals are live, and the copy is valid until it completes.
unsafe fn enqueue(
    from: Side,
    to: Side,
    size: [usize; 3],
    count: u32,
    after: *const hsa_signal_t,
    done: hsa_signal_t,
) -> Status {
    // SAFETY: the caller vouches for the signals and the copy.
    unsafe {
        let (after, done) = (
            (0..count as usize).filter_map(|i| Signal::shared(*after.add(i))),
            Signal::shared(done),
        );
        let copy = move || {
            let start = now();
            copy_box(from, to, size);
            done.inspect(|done| done.complete(start));
        };
        after_all(after.collect(), Box::new(copy));
    }
    OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_memory_copy(to: usize, from: usize, bytes: usize) -> Status {
    // SAFETY: the runtime vouches for both sides.
    unsafe { copy_box([from, 0, 0], [to, 0, 0], [bytes, 1, 1]) };
    OK
}

macro_rules! linear_copies {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(to: usize, _: u64, from: usize, _: u64, bytes: usize, count: u32, after: *const hsa_signal_t, done: hsa_signal_t) -> Status {
            // SAFETY: the runtime vouches for the signals and both sides.
            unsafe { enqueue([from, 0, 0], [to, 0, 0], [bytes, 1, 1], count, after, done) }
        }
    )*};
}

linear_copies!(hsa_amd_memory_async_copy hsa_amd_memory_async_copy_on_engine);

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_async_copy_rect(
    to: &hsa_pitched_ptr_t,
    to_offset: &hsa_dim3_t,
    from: &hsa_pitched_ptr_t,
    from_offset: &hsa_dim3_t,
    size: &hsa_dim3_t,
    _agent: u64,
    _direction: u32,
    count: u32,
    after: *const hsa_signal_t,
    done: hsa_signal_t,
) -> Status {
    let numbers = |at: &hsa_dim3_t| [at.x, at.y, at.z].map(|number| number as usize);
    let side = |side: &hsa_pitched_ptr_t, [x, y, z]: [usize; 3]| {
        [side.base as usize + x + y * side.pitch + z * side.slice, side.pitch, side.slice]
    };
    // SAFETY: the runtime vouches for the signals and both sides.
    unsafe {
        enqueue(
            side(from, numbers(from_offset)),
            side(to, numbers(to_offset)),
            numbers(size),
            count,
            after,
            done,
        )
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_svm_prefetch_async(
    _: usize,
    _: usize,
    _: u64,
    count: u32,
    after: *const hsa_signal_t,
    done: hsa_signal_t,
) -> Status {
    // SAFETY: the signals are live, and there is nothing to move.
    unsafe { enqueue([0; 3], [0; 3], [0; 3], count, after, done) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_copy_engine_status(
    _: u64,
    _: u64,
    free_engines: *mut c_void,
) -> Status {
    // SAFETY: the answer is a mask.
    unsafe { answer(free_engines, 0b11u32) }
}
