//! Virtual memory, for buffers that grow.

use crate::bindings::hip::*;
use crate::internals::Gpu;
use device_api::contract::{Outcome, VirtualMemory};
use parking_lot::RwLock;
use std::collections::BTreeSet;
use std::ptr;

/// Where each mapping starts. HIP refuses a copy or a fill that runs from one into the next.
static STARTS: RwLock<BTreeSet<usize>> = RwLock::new(BTreeSet::new());

/// Cuts `bytes` from each of `addresses` on into parts that stay within one mapping. It gives the
/// offset and the size of each part.
pub(crate) fn parts(addresses: [usize; 2], bytes: usize) -> impl Iterator<Item = (usize, usize)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let (starts, left) = (STARTS.read(), bytes - offset);
        let room = |address: usize| {
            starts.range(address + offset + 1..).next().map_or(left, |next| next - address - offset)
        };
        let part = (offset, addresses.map(room).into_iter().fold(left, usize::min));
        offset += part.1;
        (left > 0).then_some(part)
    })
}

impl Gpu {
    fn page_properties(&self) -> hipMemAllocationProp {
        let location = hipMemLocation { type_: hipMemLocationTypeDevice, id: self.device };
        hipMemAllocationProp { type_: hipMemAllocationTypePinned, location, ..Default::default() }
    }
}

impl VirtualMemory for Gpu {
    fn page_bytes(&self) -> Outcome<usize> {
        let (mut page, recommended) = (0, hipMemAllocationGranularityRecommended);
        // SAFETY: the pointers are to live values.
        unsafe {
            call!(
                self,
                hipMemGetAllocationGranularity(&mut page, &self.page_properties(), recommended)
            )
        }?;
        // HIP may recommend 4 KiB, which would give a buffer very many mappings.
        Ok((2usize << 20).next_multiple_of(page.max(1)))
    }

    fn reserve(&self, bytes: usize) -> Outcome<usize> {
        let mut address = ptr::null_mut();
        // SAFETY: the pointer is to a live value.
        unsafe { call!(self, hipMemAddressReserve(&mut address, bytes, 0, ptr::null_mut(), 0)) }?;
        Ok(address as usize)
    }

    unsafe fn map(&self, address: usize, bytes: usize) -> Outcome<()> {
        let (mut pages, properties) = (ptr::null_mut(), self.page_properties());
        let access = hipMemAccessDesc {
            location: properties.location,
            flags: hipMemAccessFlagsProtReadWrite,
        };
        // SAFETY: the caller gives whole reserved pages. Each step uses what the one before it made,
        // and a mapping keeps its pages.
        unsafe {
            call!(self, hipMemCreate(&mut pages, bytes, &properties, 0))?;
            call!(self, hipMemMap(address as _, bytes, 0, pages, 0))
                .and(call!(self, hipMemRelease(pages)))?;
            STARTS.write().insert(address);
            call!(self, hipMemSetAccess(address as _, bytes, &access, 1))
                .inspect_err(|_| _ = self.unmap(address, bytes))
        }
    }

    unsafe fn unmap(&self, address: usize, bytes: usize) -> Outcome<()> {
        STARTS.write().remove(&address);
        // SAFETY: the caller gives one whole mapping, which is unused.
        unsafe { call!(self, hipMemUnmap(address as _, bytes)) }
    }

    unsafe fn unreserve(&self, address: usize, bytes: usize) -> Outcome<()> {
        // SAFETY: the caller gives one whole reservation, which has no mapping.
        unsafe { call!(self, hipMemAddressFree(address as _, bytes)) }
    }
}
