//! Allocation. Every kind is the C library's memory, so sanitizers see all of it.

use crate::control::Cpu;
use crate::internals::Command;
use device_api::ErrorKind;
use device_api::contract::{
    ALIGNMENT, Block, Control, Failure, Memory, Outcome, Placement, Side, StreamHandle,
};
use std::ptr;

/// From this size on, an allocation is checked against the memory that is available.
const LARGE: usize = 64 << 20;

/// A block of at least two huge pages asks for those, which spares a kernel most misses of the TLB.
const HUGE_PAGE: usize = 2 << 20;

fn no_pool<T>() -> Outcome<T> {
    Err(Failure::new(ErrorKind::Unsupported, "the host has no memory pool"))
}

impl Memory for Cpu {
    fn allocate(&self, placement: Placement, bytes: usize) -> Outcome<Block> {
        // Linux grants more than it has, and kills the process when that is used.
        let fits = bytes < LARGE || bytes <= self.free_memory()?;
        let mut address = ptr::null_mut();
        // SAFETY: the alignment is a power of two, and the pointer is to a live value.
        if !fits || unsafe { libc::posix_memalign(&mut address, ALIGNMENT, bytes) } != 0 {
            return Err(Failure::new(ErrorKind::OutOfMemory, "the host is out of memory"));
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
