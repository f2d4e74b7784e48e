//! Memory pools, over anonymous mappings. A pool's handle is its agent's times 16, plus its kind.

use crate::agents::{CPU, Visitor, visit_all};
use crate::bindings::*;
use crate::{OK, Status, answer};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;

const AGENT_BYTES: usize = 4 << 30;
const SHARED_BYTES: usize = 64 << 10;

const FINE: u64 = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED as u64;
const ARGUMENTS: u64 = FINE | HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT as u64;
const COARSE: u64 = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED as u64;
const SHARED: u64 = 0;

/// Each allocation's size and agent, by its address.
static ALLOCATIONS: Mutex<BTreeMap<usize, (usize, u64)>> = Mutex::new(BTreeMap::new());

pub fn available(agent: u64) -> usize {
    let used: usize = ALLOCATIONS
        .lock()
        .values()
        .filter(|(_, owner)| *owner == agent)
        .map(|(bytes, _)| bytes)
        .sum();
    AGENT_BYTES.saturating_sub(used)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_agent_iterate_memory_pools(
    agent: u64,
    visit: Visitor,
    data: *mut c_void,
) -> Status {
    let kinds = if agent == CPU { [FINE, ARGUMENTS, COARSE] } else { [COARSE, FINE, SHARED] };
    // SAFETY: the runtime passes its own callback and data.
    unsafe { visit_all(kinds.map(|kind| 16 * agent + kind), visit, data) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_pool_get_info(
    pool: u64,
    attribute: hsa_amd_memory_pool_info_t,
    out: *mut c_void,
) -> Status {
    // SAFETY: each answer has its attribute's type, and all others that are asked for are granules.
    unsafe {
        match (attribute, pool % 16) {
            (HSA_AMD_MEMORY_POOL_INFO_SEGMENT, SHARED) => answer(out, HSA_AMD_SEGMENT_GROUP),
            (HSA_AMD_MEMORY_POOL_INFO_SEGMENT, _) => answer(out, HSA_AMD_SEGMENT_GLOBAL),
            (HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, kind) => answer(out, kind as u32),
            (HSA_AMD_MEMORY_POOL_INFO_SIZE, SHARED) => answer(out, SHARED_BYTES),
            (HSA_AMD_MEMORY_POOL_INFO_SIZE, _) => answer(out, AGENT_BYTES),
            _ => answer(out, 4096usize),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_agent_memory_pool_get_info(
    agent: u64,
    pool: u64,
    attribute: hsa_amd_agent_memory_pool_info_t,
    out: *mut c_void,
) -> Status {
    let link = hsa_amd_memory_pool_link_info_t {
        link_type: HSA_AMD_LINK_INFO_TYPE_PCIE,
        atomic_support_32bit: true,
        atomic_support_64bit: true,
        numa_distance: 20,
        ..Default::default()
    };
    // SAFETY: each answer has its attribute's type.
    unsafe {
        match attribute {
            HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS if agent == CPU && pool / 16 != CPU => {
                answer(out, HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED)
            }
            HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS => {
                answer(out, HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT)
            }
            HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS => answer(out, 1u32),
            _ => answer(out, link),
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hsa_amd_memory_pool_allocate(
    pool: u64,
    bytes: usize,
    _: u32,
    out: *mut c_void,
) -> Status {
    if bytes > available(pool / 16) {
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    }
    let (access, flags) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, and the answer is a pointer.
    unsafe {
        let address = libc::mmap(ptr::null_mut(), bytes, access, flags, -1, 0);
        if address == libc::MAP_FAILED {
            return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
        }
        ALLOCATIONS.lock().insert(address as usize, (bytes, pool / 16));
        answer(out, address)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hsa_amd_memory_pool_free(address: usize) -> Status {
    let Some((bytes, _)) = ALLOCATIONS.lock().remove(&address) else {
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    };
    // SAFETY: the runtime gives the mapping up. A kernel that still used it would now crash.
    unsafe { libc::munmap(address as _, bytes) };
    OK
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_pointer_info(address: usize, info: &mut hsa_amd_pointer_info_t) -> Status {
    info.type_ = HSA_EXT_POINTER_TYPE_UNKNOWN;
    if let Some((&start, &(bytes, handle))) = ALLOCATIONS.lock().range(..=address).next_back()
        && address < start + bytes
    {
        (info.type_, info.sizeInBytes, info.agentOwner) =
            (HSA_EXT_POINTER_TYPE_HSA, bytes, hsa_agent_t { handle });
        (info.agentBaseAddress, info.hostBaseAddress) = (start as _, start as _);
    }
    OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_lock_to_pool(
    host: usize,
    _bytes: usize,
    _agents: usize,
    _count: i32,
    _pool: u64,
    _flags: u32,
    out: *mut c_void,
) -> Status {
    // SAFETY: the answer is a pointer.
    unsafe { answer(out, host) }
}
