//! Allocation of every kind.

use crate::bindings::cuda::*;
use crate::internals::Gpu;
use device_api::contract::{Block, Memory, Outcome, Placement, Side, StreamHandle, VirtualMemory};
use std::ffi::c_void;
use std::ptr;

impl Gpu {
    pub(crate) fn location(&self, side: Side) -> CUmemLocation {
        match side {
            Side::Host => CUmemLocation { type_: CU_MEM_LOCATION_TYPE_HOST, id: 0 },
            Side::Device => CUmemLocation { type_: CU_MEM_LOCATION_TYPE_DEVICE, id: self.device },
        }
    }

    /// # Safety
    /// `host` is pinned.
    unsafe fn mapped(
        &self,
        placement: Placement,
        host: *mut c_void,
        bytes: usize,
    ) -> Outcome<Block> {
        let mut address = 0;
        // SAFETY: the caller vouches for the memory.
        unsafe { call!(self, cuMemHostGetDevicePointer_v2(&mut address, host, 0)) }?;
        Ok(Block { placement, address: address as usize, host: Some(host as usize), bytes })
    }

    fn pool(&self) -> Outcome<CUmemoryPool> {
        if let Some(&pool) = self.pool.get() {
            return Ok(pool);
        }
        let (allocation, location) = (CU_MEM_ALLOCATION_TYPE_PINNED, self.location(Side::Device));
        let properties = CUmemPoolProps { allocType: allocation, location, ..Default::default() };
        // By default, every wait would empty the pool.
        let (mut pool, mut kept) = (ptr::null_mut(), u64::MAX);
        // SAFETY: the pointers are to live values of the types that are expected.
        unsafe {
            call!(self, cuMemPoolCreate(&mut pool, &properties))?;
            let threshold = CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            call!(self, cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()))?;
        }
        Ok(*self.pool.get_or_init(|| pool))
    }
}

impl Memory for Gpu {
    fn virtual_memory(&self) -> Option<&dyn VirtualMemory> {
        Some(self)
    }

    fn allocate(&self, placement: Placement, bytes: usize) -> Outcome<Block> {
        let (mut address, mut host) = (0, ptr::null_mut());
        // SAFETY: the pointers are to live values, and `mapped` gets pinned memory.
        unsafe {
            match placement {
                Placement::Pinned => {
                    let flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
                    call!(self, cuMemHostAlloc(&mut host, bytes, flags))?;
                    return self.mapped(placement, host, bytes);
                }
                Placement::Unified => {
                    call!(self, cuMemAllocManaged(&mut address, bytes, CU_MEM_ATTACH_GLOBAL))?
                }
                Placement::Compressible => address = self.allocate_compressible(bytes)? as _,
                _ => call!(self, cuMemAlloc_v2(&mut address, bytes))?,
            }
        }
        Ok(Block::new(placement, address as usize, bytes))
    }

    unsafe fn register(&self, host: usize, bytes: usize) -> Outcome<Block> {
        let flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            call!(self, cuMemHostRegister_v2(host as _, bytes, flags))?;
            self.mapped(Placement::Registered, host as _, bytes)
                .inspect_err(|_| _ = call!(self, cuMemHostUnregister(host as _)))
        }
    }

    unsafe fn free(&self, block: Block) -> Outcome<()> {
        let (address, host) =
            (block.address as CUdeviceptr, block.host.unwrap_or(0) as *mut c_void);
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            match block.placement {
                Placement::Pinned => call!(self, cuMemFreeHost(host)),
                Placement::Registered => call!(self, cuMemHostUnregister(host)),
                Placement::Compressible => self.free_compressible(block.address, block.bytes),
                _ => call!(self, cuMemFree_v2(address)),
            }
        }
    }

    unsafe fn allocate_pooled(&self, stream: StreamHandle, bytes: usize) -> Outcome<Block> {
        let (mut address, pool) = (0, self.pool()?);
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, cuMemAllocFromPoolAsync(&mut address, bytes, pool, stream.get())) }?;
        Ok(Block::new(Placement::Pooled, address as usize, bytes))
    }

    unsafe fn free_pooled(&self, stream: StreamHandle, block: Block) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, cuMemFreeAsync(block.address as _, stream.get())) }
    }

    fn trim_pool(&self) -> Outcome<()> {
        // SAFETY: the pool is never destroyed.
        self.pool.get().map_or(Ok(()), |&pool| unsafe { call!(self, cuMemPoolTrimTo(pool, 0)) })
    }

    unsafe fn zero(&self, stream: StreamHandle, address: usize, bytes: usize) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, cuMemsetD8Async(address as _, 0, bytes, stream.get())) }
    }

    unsafe fn prefer(&self, address: usize, bytes: usize, side: Side) -> Outcome<()> {
        let advice = CU_MEM_ADVISE_SET_PREFERRED_LOCATION;
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, cuMemAdvise_v2(address as _, bytes, advice, self.location(side))) }
    }

    unsafe fn prefetch(
        &self,
        stream: StreamHandle,
        address: usize,
        bytes: usize,
        side: Side,
    ) -> Outcome<()> {
        let location = self.location(side);
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            call!(self, cuMemPrefetchAsync_v2(address as _, bytes, location, 0, stream.get()))
        }
    }
}
