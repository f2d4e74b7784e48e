//! Allocation of every kind.

use crate::bindings::hip::*;
use crate::internals::Gpu;
use crate::pages::parts;
use device_api::contract::{Block, Memory, Outcome, Placement, Side, StreamHandle, VirtualMemory};
use std::ffi::c_void;
use std::ptr;

/// HIP's `hipCpuDeviceId`.
const CPU: i32 = -1;

impl Gpu {
    fn location(&self, side: Side) -> i32 {
        if side == Side::Host { CPU } else { self.device }
    }

    /// # Safety
    /// `host` is pinned.
    unsafe fn mapped(
        &self,
        placement: Placement,
        host: *mut c_void,
        bytes: usize,
    ) -> Outcome<Block> {
        let mut address = ptr::null_mut();
        // SAFETY: the caller vouches for the memory.
        unsafe { call!(self, hipHostGetDevicePointer(&mut address, host, 0)) }?;
        Ok(Block { placement, address: address as usize, host: Some(host as usize), bytes })
    }
}

impl Memory for Gpu {
    fn virtual_memory(&self) -> Option<&dyn VirtualMemory> {
        Some(self)
    }

    fn allocate(&self, placement: Placement, bytes: usize) -> Outcome<Block> {
        let mut address = ptr::null_mut();
        // SAFETY: the pointer is to a live value, and `mapped` gets pinned memory.
        unsafe {
            match placement {
                Placement::Pinned => {
                    // Coherent, so that a running kernel sees the host set a signal.
                    let flags = hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent;
                    call!(self, hipHostMalloc(&mut address, bytes, flags))?;
                    return self.mapped(placement, address, bytes);
                }
                Placement::Unified => {
                    call!(self, hipMallocManaged(&mut address, bytes, hipMemAttachGlobal))?
                }
                _ => call!(self, hipMalloc(&mut address, bytes))?,
            }
        }
        Ok(Block::new(placement, address as usize, bytes))
    }

    unsafe fn register(&self, host: usize, bytes: usize) -> Outcome<Block> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            call!(
                self,
                hipHostRegister(host as _, bytes, hipHostRegisterPortable | hipHostRegisterMapped)
            )?;
            self.mapped(Placement::Registered, host as _, bytes)
                .inspect_err(|_| _ = call!(self, hipHostUnregister(host as _)))
        }
    }

    unsafe fn free(&self, block: Block) -> Outcome<()> {
        let host = block.host.unwrap_or(0) as *mut c_void;
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            match block.placement {
                Placement::Pinned => call!(self, hipHostFree(host)),
                Placement::Registered => call!(self, hipHostUnregister(host)),
                _ => call!(self, hipFree(block.address as _)),
            }
        }
    }

    unsafe fn allocate_pooled(&self, stream: StreamHandle, bytes: usize) -> Outcome<Block> {
        let (mut address, pool) = (ptr::null_mut(), self.pool()?);
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipMallocFromPoolAsync(&mut address, bytes, pool, stream.get())) }?;
        Ok(Block::new(Placement::Pooled, address as usize, bytes))
    }

    unsafe fn free_pooled(&self, stream: StreamHandle, block: Block) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipFreeAsync(block.address as _, stream.get())) }
    }

    fn trim_pool(&self) -> Outcome<()> {
        // SAFETY: the pool is never destroyed.
        let trim = |&pool: &usize| unsafe { call!(self, hipMemPoolTrimTo(pool as _, 0)) };
        self.pool.get().map_or(Ok(()), trim)
    }

    unsafe fn zero(&self, stream: StreamHandle, address: usize, bytes: usize) -> Outcome<()> {
        // SAFETY: each part lies within the memory that the caller guarantees.
        parts([address; 2], bytes).try_for_each(|(offset, bytes)| unsafe {
            call!(self, hipMemsetAsync((address + offset) as _, 0, bytes, stream.get()))
        })
    }

    unsafe fn prefer(&self, address: usize, bytes: usize, side: Side) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            call!(
                self,
                hipMemAdvise(
                    address as _,
                    bytes,
                    hipMemAdviseSetPreferredLocation,
                    self.location(side)
                )
            )
        }
    }

    unsafe fn prefetch(
        &self,
        stream: StreamHandle,
        address: usize,
        bytes: usize,
        side: Side,
    ) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            call!(self, hipMemPrefetchAsync(address as _, bytes, self.location(side), stream.get()))
        }
    }
}
