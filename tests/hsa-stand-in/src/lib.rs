//! Takes the place of `libhsa-runtime64.so.1`, so that AMD's real HIP runtime runs with no GPU.
//!
//! Memory is the host's, and each queue is a thread. A dispatch runs the host build of the same
//! kernel, on the grid and the argument bytes that the runtime packed. No AMD machine code is run.
//! `cargo xtask amd` preloads this library, and sets `STAND_IN_TARGET` and `STAND_IN_GPUS`.
//!
//! # Safety
//! Every exported function has the contract that the HSA headers give it.
#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]
#![allow(clippy::print_stderr)]

mod agents;
#[allow(dead_code, unused_imports, clippy::undocumented_unsafe_blocks)]
mod bindings;
mod blits;
mod code;
mod copies;
mod memory;
mod pages;
mod queues;
mod signals;
mod unused;

use bindings::{HSA_STATUS_SUCCESS as OK, hsa_status_t as Status};
use std::ffi::c_void;
use std::sync::mpsc::{self, Sender};

/// Answers a query.
///
/// # Safety
/// The query's answer is a `T`, and `out` has room for it.
unsafe fn answer<T>(out: *mut c_void, value: T) -> Status {
    // SAFETY: the caller vouches for the room.
    unsafe { out.cast::<T>().write_unaligned(value) };
    OK
}

/// Ends the process, as the runtime does when a GPU faults.
fn fail(cause: impl std::fmt::Display) -> ! {
    eprintln!("HSA stand-in: {cause:#}");
    std::process::abort()
}

type Job = Box<dyn FnOnce() + Send>;

/// Starts a thread that runs the jobs that it is sent, in order.
fn worker() -> Sender<Job> {
    let (sender, jobs) = mpsc::channel::<Job>();
    std::thread::spawn(move || jobs.into_iter().for_each(|job| job()));
    sender
}
