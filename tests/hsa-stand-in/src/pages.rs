//! Virtual memory. A handle is an allocation that only keeps the account, and reserved addresses get
//! their own memory when they become accessible.

use crate::memory::{hsa_amd_memory_pool_allocate, hsa_amd_memory_pool_free};
use crate::{OK, Status, answer};
use std::ffi::c_void;
use std::ptr;

/// Puts addresses that have no memory at `address`, or anywhere if that is null.
unsafe fn inaccessible(address: *mut c_void, bytes: usize) -> *mut c_void {
    let place = if address.is_null() { 0 } else { libc::MAP_FIXED };
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | place;
    // SAFETY: the caller gives up whatever was at `address`.
    unsafe { libc::mmap(address, bytes, libc::PROT_NONE, flags, -1, 0) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_vmem_address_reserve(out: *mut c_void, bytes: usize) -> Status {
    // SAFETY: the mapping is new, and the answer is a pointer.
    unsafe { answer(out, inaccessible(ptr::null_mut(), bytes)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_vmem_address_free(address: *mut c_void, bytes: usize) -> Status {
    // SAFETY: the runtime gives up a whole reservation.
    unsafe { libc::munmap(address, bytes) };
    OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_vmem_handle_create(
    pool: u64,
    bytes: usize,
    _: u32,
    _: u64,
    out: *mut c_void,
) -> Status {
    // SAFETY: a handle is as large as the pointer that this answers with.
    unsafe { hsa_amd_memory_pool_allocate(pool, bytes, 0, out) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_vmem_handle_release(handle: usize) -> Status {
    // SAFETY: the handle is an allocation of a pool.
    unsafe { hsa_amd_memory_pool_free(handle) }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_vmem_map() -> Status {
    OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_vmem_set_access(address: *mut c_void, bytes: usize) -> Status {
    // SAFETY: the range is a part of a reservation.
    unsafe { libc::mprotect(address, bytes, libc::PROT_READ | libc::PROT_WRITE) };
    OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_vmem_unmap(address: *mut c_void, bytes: usize) -> Status {
    // SAFETY: the range is a part of a reservation, whose contents the runtime gives up.
    unsafe { inaccessible(address, bytes) };
    OK
}
