//! The system, its CPU and its GPUs. An agent's handle is 1 for the CPU, and counts on for the GPUs.

use crate::bindings::*;
use crate::{OK, Status, answer, fail, memory, signals};
use device_toolchain::{Target, settings};
use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

pub const CPU: u64 = 1;

/// Is called with a handle, and the caller's data.
pub type Visitor = unsafe extern "C" fn(u64, *mut c_void) -> Status;

/// The GPUs' target, with the features that such a GPU usually reports.
pub static TARGET: LazyLock<Target> = LazyLock::new(|| {
    match settings::text("STAND_IN_TARGET")
        .unwrap_or_default()
        .parse()
        .unwrap_or_else(|reason| fail(reason))
    {
        Target::Amd { gfx: gfx @ 0x908..0x1000, sramecc, xnack } => {
            Target::Amd { gfx, sramecc: sramecc.or(Some(true)), xnack: xnack.or(Some(false)) }
        }
        other => other,
    }
});

/// # Safety
/// `visit` takes `data`.
pub unsafe fn visit_all(
    handles: impl IntoIterator<Item = u64>,
    visit: Visitor,
    data: *mut c_void,
) -> Status {
    // SAFETY: the caller vouches for both.
    handles
        .into_iter()
        .map(|handle| unsafe { visit(handle, data) })
        .find(|&status| status != OK)
        .unwrap_or(OK)
}

/// # Safety
/// `out` has room for `text`.
unsafe fn answer_text(out: *mut c_void, text: &str) -> Status {
    // SAFETY: the caller vouches for the room.
    unsafe { out.cast::<u8>().copy_from(text.as_ptr(), text.len()) };
    OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_status_string(_: Status, text: *mut *const c_char) -> Status {
    // SAFETY: the answer is a static string.
    unsafe { answer(text.cast(), c"a failure in the HSA stand-in".as_ptr()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_system_get_info(attribute: hsa_system_info_t, out: *mut c_void) -> Status {
    // SAFETY: each answer has its attribute's type, and all others that are asked for are flags.
    unsafe {
        match attribute {
            HSA_SYSTEM_INFO_TIMESTAMP => answer(out, signals::now()),
            HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY => answer(out, 1_000_000_000u64),
            HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED => answer(out, true),
            _ => answer(out, attribute == HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_system_get_major_extension_table(
    extension: u16,
    _: u16,
    bytes: usize,
    table: *mut c_void,
) -> Status {
    unsafe extern "C" fn host_address(address: usize, out: *mut c_void) -> Status {
        // SAFETY: the answer is a pointer.
        unsafe { answer(out, address) }
    }
    // SAFETY: the table has `bytes`, and the loader's begins with this function.
    unsafe {
        table.write_bytes(0, bytes);
        match u32::from(extension) {
            HSA_EXTENSION_AMD_LOADER => answer(table, host_address as *const ()),
            _ => OK,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_iterate_agents(visit: Visitor, data: *mut c_void) -> Status {
    let gpus = settings::text("STAND_IN_GPUS").and_then(|count| count.parse().ok()).unwrap_or(1);
    // SAFETY: the runtime passes its own callback and data.
    unsafe { visit_all(CPU..=CPU + gpus, visit, data) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_agent_iterate_isas(_: u64, visit: Visitor, data: *mut c_void) -> Status {
    // SAFETY: the runtime passes its own callback and data.
    unsafe { visit_all([1], visit, data) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_isa_get_info_alt(
    _: u64,
    attribute: hsa_isa_info_t,
    out: *mut c_void,
) -> Status {
    let name = format!("amdgcn-amd-amdhsa--{}", *TARGET);
    // SAFETY: the runtime asks for the length, and then for as much text.
    unsafe {
        match attribute {
            HSA_ISA_INFO_NAME_LENGTH => answer(out, name.len() as u32),
            _ => answer_text(out, &name),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_agent_get_info(
    agent: u64,
    attribute: hsa_agent_info_t,
    out: *mut c_void,
) -> Status {
    // SAFETY: each answer has its attribute's type, and all others that are asked for are 32 bits.
    unsafe {
        match attribute {
            HSA_AGENT_INFO_DEVICE => {
                answer(out, if agent == CPU { HSA_DEVICE_TYPE_CPU } else { HSA_DEVICE_TYPE_GPU })
            }
            HSA_AGENT_INFO_NAME | HSA_AMD_AGENT_INFO_PRODUCT_NAME => {
                answer_text(out, "HSA stand-in\0")
            }
            HSA_AMD_AGENT_INFO_UUID => answer_text(out, &format!("GPU-{agent:016x}\0")),
            HSA_AMD_AGENT_INFO_BDFID => answer(out, (agent as u32) << 8),
            HSA_AMD_AGENT_INFO_NEAREST_CPU => answer(out, CPU),
            HSA_AGENT_INFO_VERSION_MAJOR | HSA_AGENT_INFO_VERSION_MINOR => answer(out, 1u16),
            HSA_AGENT_INFO_WAVEFRONT_SIZE => answer(out, TARGET.warp_size()),
            HSA_AGENT_INFO_WORKGROUP_MAX_DIM => answer(out, [1024u16; 3]),
            HSA_AGENT_INFO_WORKGROUP_MAX_SIZE => answer(out, 1024u32),
            HSA_AGENT_INFO_QUEUE_MAX_SIZE => answer(out, 1u32 << 17),
            HSA_AGENT_INFO_CACHE_SIZE => answer(out, [16u32 << 10, 4 << 20, 0, 0]),
            HSA_AMD_AGENT_INFO_CACHELINE_SIZE => answer(out, 64u32),
            HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT
            | HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT
            | HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU => answer(out, 4u32),
            HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU => answer(out, 32u32),
            HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY => answer(out, 1000u32),
            HSA_AMD_AGENT_INFO_NUM_SDMA_ENG => answer(out, 2u32),
            // The host's build of the trace's kernel counts nanoseconds.
            HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY => answer(out, 1_000_000_000u64),
            HSA_AMD_AGENT_INFO_MEMORY_AVAIL => answer(out, memory::available(agent)),
            HSA_AGENT_INFO_EXTENSIONS => answer(out, [0u8; 128]),
            HSA_AMD_AGENT_INFO_HDP_FLUSH => answer(out, [0u64; 2]),
            HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES => answer(out, 0u64),
            HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES | HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS => {
                answer(out, false)
            }
            _ => answer(out, 0u32),
        }
    }
}
