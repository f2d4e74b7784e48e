//! What a kernel's image and the scheduler pass each other.
//!
//! These mirror the structs in the toolchain's `anydevice/host/machine.h` and `entry.h`, which say
//! what the fields mean.

use device_toolchain::image::{Class, Pointee};
use std::ffi::c_void;

#[repr(u32)]
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[allow(dead_code, reason = "kernels make these")]
pub enum Reason {
    #[default]
    Barrier,
    Shuffle,
    Ballot,
    Fault,
    ActiveMask,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Wait {
    pub reason: Reason,
    pub thread: u32,
    pub line: u32,
    pub source: u32,
    pub mask: u64,
    pub value: u64,
    pub site: usize,
    pub callers: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Run {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub index: [u32; 3],
    pub first: u32,
    pub arguments: *const *const c_void,
    pub coroutine: *const c_void,
    pub suspend: unsafe extern "C" fn(*const c_void, *const Wait) -> u64,
}

pub type RunThreads = unsafe extern "C" fn(*const Run);

#[repr(C)]
pub struct Parameter {
    pub bytes: u32,
    pub alignment: u32,
    kind: u32,
    pointee: Pointee,
}

impl Parameter {
    pub fn class(&self) -> Class {
        use Class::*;
        let pointee = self.pointee;
        [ConstPointer(pointee), MutPointer(pointee), Float, Integer, Aggregate][self.kind as usize]
    }
}

#[repr(C)]
pub struct Entry {
    pub run_threads: RunThreads,
    pub parameters: *const Parameter,
    pub parameter_count: usize,
}
