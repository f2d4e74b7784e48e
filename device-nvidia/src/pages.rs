//! Virtual memory, for buffers that grow and for those that the hardware may compress.

use crate::bindings::cuda::*;
use crate::internals::Gpu;
use device_api::contract::{Outcome, Side, VirtualMemory};

impl Gpu {
    fn page_properties(&self, compression: CUmemAllocationCompType) -> CUmemAllocationProp {
        let (type_, location) = (CU_MEM_ALLOCATION_TYPE_PINNED, self.location(Side::Device));
        let mut properties = CUmemAllocationProp { type_, location, ..Default::default() };
        properties.allocFlags.compressionType = compression as u8;
        properties
    }

    fn smallest_page(&self, compression: CUmemAllocationCompType) -> Outcome<usize> {
        let (mut page, properties) = (0, self.page_properties(compression));
        let smallest = CU_MEM_ALLOC_GRANULARITY_MINIMUM;
        // SAFETY: the pointers are to live values.
        unsafe { call!(self, cuMemGetAllocationGranularity(&mut page, &properties, smallest)) }?;
        Ok(page)
    }

    /// # Safety
    /// These are whole reserved pages that have no memory.
    unsafe fn map_new(
        &self,
        address: usize,
        bytes: usize,
        compression: CUmemAllocationCompType,
    ) -> Outcome<()> {
        let (mut pages, properties) = (0, self.page_properties(compression));
        let access = CUmemAccessDesc {
            location: properties.location,
            flags: CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
        };
        // SAFETY: each step uses what the one before it made, and a mapping keeps its pages.
        unsafe {
            call!(self, cuMemCreate(&mut pages, bytes, &properties, 0))?;
            call!(self, cuMemMap(address as _, bytes, 0, pages, 0))
                .and(call!(self, cuMemRelease(pages)))?;
            call!(self, cuMemSetAccess(address as _, bytes, &access, 1))
                .inspect_err(|_| _ = self.unmap(address, bytes))
        }
    }

    pub(crate) fn allocate_compressible(&self, bytes: usize) -> Outcome<usize> {
        let bytes = bytes.next_multiple_of(self.smallest_page(CU_MEM_ALLOCATION_COMP_GENERIC)?);
        let address = self.reserve(bytes)?;
        // SAFETY: the reservation is new, and a mapping that fails leaves it without memory.
        unsafe {
            let mapped = self.map_new(address, bytes, CU_MEM_ALLOCATION_COMP_GENERIC);
            mapped.map(|()| address).inspect_err(|_| _ = self.unreserve(address, bytes))
        }
    }

    /// # Safety
    /// `allocate_compressible` has given `address` for `bytes`, and no work uses it any more.
    pub(crate) unsafe fn free_compressible(&self, address: usize, bytes: usize) -> Outcome<()> {
        let bytes = bytes.next_multiple_of(self.smallest_page(CU_MEM_ALLOCATION_COMP_GENERIC)?);
        // SAFETY: this is one mapping, which covers its whole reservation.
        unsafe { self.unmap(address, bytes).and(self.unreserve(address, bytes)) }
    }
}

impl VirtualMemory for Gpu {
    fn page_bytes(&self) -> Outcome<usize> {
        self.smallest_page(CU_MEM_ALLOCATION_COMP_NONE)
    }

    fn reserve(&self, bytes: usize) -> Outcome<usize> {
        let mut address = 0;
        // SAFETY: the pointer is to a live value.
        unsafe { call!(self, cuMemAddressReserve(&mut address, bytes, 0, 0, 0)) }?;
        Ok(address as usize)
    }

    unsafe fn map(&self, address: usize, bytes: usize) -> Outcome<()> {
        // SAFETY: the caller gives whole reserved pages that have no memory.
        unsafe { self.map_new(address, bytes, CU_MEM_ALLOCATION_COMP_NONE) }
    }

    unsafe fn unmap(&self, address: usize, bytes: usize) -> Outcome<()> {
        // SAFETY: the caller gives one whole mapping, which is unused.
        unsafe { call!(self, cuMemUnmap(address as _, bytes)) }
    }

    unsafe fn unreserve(&self, address: usize, bytes: usize) -> Outcome<()> {
        // SAFETY: the caller gives one whole reservation, which has no mapping.
        unsafe { call!(self, cuMemAddressFree(address as _, bytes)) }
    }
}
