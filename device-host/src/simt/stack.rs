//! The stacks of coroutines.

use corosensei::stack::{Stack, StackPointer};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, ptr};

/// A GPU's thread has at most 512 KiB. Only the pages that are touched take memory.
const STACK_BYTES: usize = 576 << 10;
/// At least a page, on every supported system.
const GUARD_BYTES: usize = 64 << 10;
/// Each guard costs two of the 65,530 mappings that Linux allows a process by default.
const MAX_GUARDS: usize = 16_384;

static STACKS: AtomicUsize = AtomicUsize::new(0);

/// A stack. They are pooled, and never unmapped.
pub struct ThreadStack {
    limit: StackPointer,
    base: StackPointer,
}

impl ThreadStack {
    pub fn new() -> io::Result<Self> {
        let (bytes, serial) = (GUARD_BYTES + STACK_BYTES, STACKS.fetch_add(1, Ordering::Relaxed));
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: the mapping is new, and the other calls stay within it.
        let start = unsafe {
            let start = libc::mmap(
                ptr::null_mut(),
                bytes,
                libc::PROT_READ | libc::PROT_WRITE,
                flags,
                -1,
                0,
            );
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            libc::madvise(start, bytes, libc::MADV_NOHUGEPAGE);
            if serial < MAX_GUARDS {
                libc::mprotect(start, GUARD_BYTES, libc::PROT_NONE);
            }
            start as usize
        };
        // At one offset, the tops of all stacks would compete for the same few cache lines.
        let top = start + bytes - serial % 61 * 320;
        let pointers = StackPointer::new(start).zip(StackPointer::new(top));
        pointers
            .map(|(limit, base)| Self { limit, base })
            .ok_or_else(|| io::ErrorKind::OutOfMemory.into())
    }
}

// SAFETY: the range is mapped for good, its ends are aligned to 16 bytes, and only one coroutine
// has it at a time. Past `MAX_GUARDS`, a kernel's launcher vouches that it fits its stack.
unsafe impl Stack for ThreadStack {
    fn base(&self) -> StackPointer {
        self.base
    }

    fn limit(&self) -> StackPointer {
        self.limit
    }
}
