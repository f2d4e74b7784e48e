//! The memory, copies and launches that a back end is given.

use super::FunctionHandle;
use crate::MemoryKind;
pub use crate::Side;
use device_toolchain::image::Slot;
use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

/// The alignment of every allocation.
pub const ALIGNMENT: usize = 256;

/// How a block of memory is obtained, which decides how it is given back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Placement {
    /// A plain allocation on the device.
    Device,
    /// Device memory that the hardware may compress.
    Compressible,
    /// Device memory for a buffer that grows. It is a plain allocation, or reserved addresses.
    Growable,
    /// Device memory from the stream-ordered pool.
    Pooled,
    /// Host memory that is pinned and mapped.
    Pinned,
    /// The caller's memory, pinned and mapped.
    Registered,
    /// Memory that migrates.
    Unified,
}

/// An allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// How it was obtained.
    pub placement: Placement,
    /// Where kernels and copies find it.
    pub address: usize,
    /// Where the host finds it, if it can.
    pub host: Option<usize>,
    /// The size that was asked for.
    pub bytes: usize,
}

impl Block {
    /// A block that the host, if it can reach it, finds at the device's address.
    pub fn new(placement: Placement, address: usize, bytes: usize) -> Self {
        let is_host_visible = MemoryKind::of(placement) != MemoryKind::Device;
        Self { placement, address, host: is_host_visible.then_some(address), bytes }
    }
}

/// A copy of `height` rows of `width` bytes. The pitches mean nothing when there is one row.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// The first byte to read.
    pub source: usize,
    /// The bytes from one of its rows to the next.
    pub source_pitch: usize,
    /// The first byte to write.
    pub destination: usize,
    /// The bytes from one of its rows to the next.
    pub destination_pitch: usize,
    /// The bytes of a row.
    pub width: usize,
    /// The rows.
    pub height: usize,
}

impl Transfer {
    /// A copy of one row.
    pub fn linear(source: usize, destination: usize, bytes: usize) -> Self {
        let pitch = bytes;
        Self {
            source,
            source_pitch: pitch,
            destination,
            destination_pitch: pitch,
            width: bytes,
            height: 1,
        }
    }

    /// Whether it moves no bytes.
    pub fn is_empty(&self) -> bool {
        self.width == 0 || self.height == 0
    }

    /// Whether it is more than one row, at pitches that the vendors' 2-D copies take.
    pub fn is_rectangle(&self) -> bool {
        self.height > 1 && self.source_pitch.max(self.destination_pitch) <= i32::MAX as usize
    }

    /// The source and destination of each row.
    pub fn rows(&self) -> impl Iterator<Item = (usize, usize)> {
        let Self { source, source_pitch, destination, destination_pitch, .. } = *self;
        (0..self.height)
            .map(move |row| (source + row * source_pitch, destination + row * destination_pitch))
    }

    /// Copies with the CPU.
    ///
    /// # Safety
    /// Both sides are host addresses, valid for every row, and nothing else uses them meanwhile.
    pub unsafe fn run_on_host(&self) {
        for (source, destination) in self.rows() {
            // SAFETY: the caller guarantees that both rows are valid and otherwise unused.
            unsafe { (destination as *mut u8).copy_from(source as *const u8, self.width) };
        }
    }
}

/// A kernel, as the driver describes it.
#[derive(Clone, Debug)]
pub struct Function {
    /// What to launch.
    pub handle: FunctionHandle,
    /// Where it expects its arguments.
    pub slots: Vec<Slot>,
    /// The largest block that it can run in.
    pub max_threads: u32,
    /// The bytes of its `__shared__` variables.
    pub static_shared_bytes: usize,
    /// The registers of each thread.
    pub registers: u32,
    /// The bytes of each thread's stack and spills.
    pub local_bytes: usize,
}

/// One launch.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch<'a> {
    /// The kernel.
    pub function: FunctionHandle,
    /// Blocks along each axis.
    pub grid: [u32; 3],
    /// Threads of a block along each axis.
    pub block: [u32; 3],
    /// Dynamic shared memory.
    pub shared_bytes: u32,
    /// A pointer to each argument.
    pub arguments: &'a [*const c_void],
    /// The kernel waits for its predecessor by itself, so it may start before that has ended.
    pub overlaps: bool,
    /// What the kernel may touch, if its accesses are to be checked.
    pub grants: Option<&'a Grants>,
}

/// Memory that a kernel may touch.
#[derive(Clone, Copy, Debug)]
pub enum Grant {
    /// A range of memory.
    Array {
        /// Its first byte.
        address: usize,
        /// Its size.
        bytes: usize,
        /// Whether it may be written.
        is_written: bool,
    },
    /// A table's pointers, which may be read, and the entries that are not null.
    Table {
        /// Where the pointers are.
        pointers: usize,
        /// How many there are.
        count: usize,
        /// The size of each entry, unless there are `totals`.
        entry_bytes: usize,
        /// Where the running totals of the entries' bytes and pieces are, or 0.
        totals: usize,
        /// Whether the entries may be written.
        is_written: bool,
    },
    /// The variables of every module. Those of a kernel's own module need no grant.
    Variables,
}

/// Lists what a kernel may touch, each time that it is about to run.
#[derive(Clone)]
pub struct Grants(Arc<dyn Fn() -> Vec<Grant> + Send + Sync>);

impl Grants {
    /// The grants that `list` gives.
    pub fn new(list: impl Fn() -> Vec<Grant> + Send + Sync + 'static) -> Self {
        Self(Arc::new(list))
    }

    /// Those that hold now.
    pub fn list(&self) -> Vec<Grant> {
        self.0()
    }
}

impl fmt::Debug for Grants {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.list().fmt(f)
    }
}
