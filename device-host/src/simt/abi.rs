//! What a kernel's image and the scheduler pass each other.
//!
//! These mirror the structs in the toolchain's `anydevice/host/machine.h`, `entry.h`,
//! `events.h` and `parameters.h`, which say what the fields mean.

use device_toolchain::image::{Class, Pointee, Slot};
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
    SyncWarp,
}

#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "kernels make these")]
pub enum Event {
    Read,
    Write,
    VolatileRead,
    VolatileWrite,
    AtomicRead,
    AtomicWrite,
    AtomicExchange,
    AtomicUpdate,
    CompareAndSwap,
    BlockFence,
    DeviceFence,
    Misaligned,
    NarrowMask,
    Enter,
    Leave,
}

/// It takes an event, its address and size, and the frame of the hook that calls it.
pub type Observer = unsafe extern "C" fn(Event, usize, usize, usize);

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
    pub first: [u32; 3],
    pub arguments: *const *const c_void,
    pub coroutine: *const c_void,
    pub suspend: unsafe extern "C" fn(*const c_void, *const Wait) -> u64,
}

pub type RunThreads = unsafe extern "C" fn(*const Run);

#[repr(C)]
pub struct Parameter {
    bytes: u32,
    pub alignment: u32,
    kind: u32,
    pointee: Pointee,
    field_count: u32,
    find_fields: Option<unsafe extern "C" fn(*mut Parameter, *mut u8)>,
}

impl Parameter {
    /// Its size, class and fields.
    ///
    /// # Safety
    /// It comes from an image that is still loaded.
    pub unsafe fn slot(&self) -> Slot {
        let (count, mut sample) = (self.field_count as usize, vec![0; self.bytes as usize]);
        let mut fields = Vec::<Self>::with_capacity(count);
        if let Some(find) = self.find_fields {
            // SAFETY: the function writes `count` fields, and a sample of the parameter's size.
            unsafe {
                find(fields.as_mut_ptr(), sample.as_mut_ptr());
                fields.set_len(count);
            }
        }
        let mut end = 0usize;
        let locate = |(field, mark): (&Self, u8)| {
            let (bytes, step) = (field.bytes as usize, field.alignment as usize);
            let first = end.next_multiple_of(step);
            let mut places = sample.get(first..)?.windows(bytes).step_by(step);
            let offset =
                first + step * places.position(|place| place.iter().all(|&b| b == mark))?;
            end = offset + bytes;
            Some(Slot { offset, bytes, class: Some(field.class()), fields: Vec::new() })
        };
        let fields = fields.iter().zip(1..).filter_map(locate).collect();
        Slot { offset: 0, bytes: self.bytes as usize, class: Some(self.class()), fields }
    }

    fn class(&self) -> Class {
        use Class::*;
        let pointee = self.pointee;
        [ConstPointer(pointee), MutPointer(pointee), Float, Integer, Aggregate][self.kind as usize]
    }
}

pub const FAST_BLOCKS: u32 = 1 << 20;

#[repr(C)]
pub struct Entry {
    pub run_threads: RunThreads,
    pub run_fast: RunThreads,
    pub parameters: *const Parameter,
    pub parameter_count: usize,
}
