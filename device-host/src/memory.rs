//! Allocation. Every kind but virtual memory comes from the C library, so that sanitizers see it.

use crate::control::Cpu;
use crate::internals::Command;
use device_api::ErrorKind;
use device_api::contract::{
    ALIGNMENT, Block, Control, Failure, Memory, Outcome, Placement, Side, StreamHandle,
    VirtualMemory,
};
use std::ptr;

/// From this size on, an allocation is checked against the memory that is available.
const LARGE: usize = 64 << 20;

/// A block of at least two huge pages asks for those, which spares a kernel most misses of the TLB.
const HUGE_PAGE: usize = 2 << 20;

fn no_pool<T>() -> Outcome<T> {
    Err(Failure::new(ErrorKind::Unsupported, "the host has no memory pool"))
}

fn out_of_memory<T>() -> Outcome<T> {
    Err(Failure::new(ErrorKind::OutOfMemory, "the host is out of memory"))
}

impl Cpu {
    /// Linux grants more than it has, and kills the process when that is used.
    fn has_room(&self, bytes: usize) -> Outcome<bool> {
        Ok(bytes < LARGE || bytes <= self.free_memory()?)
    }
}

impl VirtualMemory for Cpu {
    fn page_bytes(&self) -> Outcome<usize> {
        // This is a multiple of every processor's own page.
        Ok(64 << 10)
    }

    fn reserve(&self, bytes: usize) -> Outcome<usize> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the mapping is new, and so replaces nothing.
        match unsafe { libc::mmap(ptr::null_mut(), bytes, libc::PROT_NONE, flags, -1, 0) } {
            libc::MAP_FAILED => out_of_memory(),
            address => Ok(address as usize),
        }
    }

    unsafe fn map(&self, address: usize, bytes: usize) -> Outcome<()> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the range is a part of a reservation that nothing uses yet.
        match self.has_room(bytes)? && unsafe { libc::mprotect(address as _, bytes, access) } == 0 {
            true => Ok(()),
            false => out_of_memory(),
        }
    }

    // The memory goes with its reservation.
    unsafe fn unmap(&self, _: usize, _: usize) -> Outcome<()> {
        Ok(())
    }

    unsafe fn unreserve(&self, address: usize, bytes: usize) -> Outcome<()> {
        // SAFETY: this is a whole mapping from `reserve`, which the caller gives up.
        unsafe { libc::munmap(address as _, bytes) };
        Ok(())
    }
}

impl Memory for Cpu {
    fn virtual_memory(&self) -> Option<&dyn VirtualMemory> {
        Some(self)
    }

    fn allocate(&self, placement: Placement, bytes: usize) -> Outcome<Block> {
        let mut address = ptr::null_mut();
        if !self.has_room(bytes)?
            // SAFETY: the alignment is a power of two, and the pointer is to a live value.
            || unsafe { libc::posix_memalign(&mut address, ALIGNMENT, bytes) } != 0
        {
            return out_of_memory();
        }
        if bytes >= 2 * HUGE_PAGE {
            let lead = address.align_offset(HUGE_PAGE);
            // SAFETY: the range is within the block, and the advice changes none of its bytes.
            unsafe {
                libc::madvise(
                    address.add(lead),
                    (bytes - lead) / HUGE_PAGE * HUGE_PAGE,
                    libc::MADV_HUGEPAGE,
                )
            };
        }
        Ok(Block::new(placement, address as usize, bytes))
    }

    unsafe fn register(&self, host: usize, bytes: usize) -> Outcome<Block> {
        Ok(Block::new(Placement::Registered, host, bytes))
    }

    unsafe fn free(&self, block: Block) -> Outcome<()> {
        if block.placement != Placement::Registered {
            // SAFETY: the block comes from `allocate`, and the caller gives it up.
            unsafe { libc::free(block.address as _) };
        }
        Ok(())
    }

    unsafe fn allocate_pooled(&self, _: StreamHandle, _: usize) -> Outcome<Block> {
        no_pool()
    }

    unsafe fn free_pooled(&self, _: StreamHandle, _: Block) -> Outcome<()> {
        no_pool()
    }

    fn trim_pool(&self) -> Outcome<()> {
        no_pool()
    }

    unsafe fn zero(&self, stream: StreamHandle, address: usize, bytes: usize) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { self.queue(stream) }.push(Command::Zero { address, bytes })
    }

    // Both sides are the same memory.
    unsafe fn prefer(&self, _: usize, _: usize, _: Side) -> Outcome<()> {
        Ok(())
    }

    unsafe fn prefetch(&self, _: StreamHandle, _: usize, _: usize, _: Side) -> Outcome<()> {
        Ok(())
    }
}
