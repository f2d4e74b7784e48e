//! Allocation. Unlike Rust's buffers, new memory is not zeroed.

use crate::control::{OPEN, anydevice_device};
use crate::holdings::{Lane, null_stream};
use crate::status::*;
use anydevice::{Feature, MemoryKind, Platform, Result, Side};
use device_api::contract::{Block, Placement, StreamHandle};
use device_api::internals;
use device_api::raw::Operation;
use std::ffi::{c_char, c_void};
use std::panic::Location;
use std::ptr;

pub type anydevice_memory = i32;
pub const ANYDEVICE_MEMORY_DEVICE: anydevice_memory = 0;
pub const ANYDEVICE_MEMORY_PINNED: anydevice_memory = 1;
pub const ANYDEVICE_MEMORY_UNIFIED: anydevice_memory = 2;
/// Device memory, with a hint that it compresses well.
pub const ANYDEVICE_MEMORY_COMPRESSIBLE: anydevice_memory = 3;
/// What anydevice_register has pinned.
pub const ANYDEVICE_MEMORY_REGISTERED: anydevice_memory = 4;

fn side(is_host: bool) -> Side {
    if is_host { Side::Host } else { Side::Device }
}

impl anydevice_device {
    /// Counts `bytes` as the caller's, and gives their pointer: null if there are none.
    fn hand_out(
        &self,
        size: usize,
        allocate: impl FnOnce() -> Result<Block>,
    ) -> Result<*mut c_void> {
        if bytes(size, 1)? == 0 {
            return Ok(ptr::null_mut());
        }
        let block = allocate()?;
        self.raw.mark_live(block.address, size, Location::caller());
        Ok(block.host.unwrap_or(block.address) as _)
    }

    /// The block that starts at `pointer`, which is no longer counted as the caller's.
    fn take_back(&self, pointer: *mut c_void) -> Result<Block> {
        let block = self
            .raw
            .block_at(pointer as usize)
            .filter(|block| block.host.unwrap_or(block.address) == pointer as usize);
        let unknown = || invalid(format!("{pointer:?} is not a live allocation of this device"));
        block.filter(|block| self.raw.mark_cached(block.address)).ok_or_else(unknown)
    }

    /// Frees the block at `address` once the device is idle, as a GPU's driver does.
    ///
    /// # Safety
    /// No later work uses it.
    pub(crate) unsafe fn release(&self, operation: Operation, address: usize) -> Result<()> {
        // A wait of our own would break another thread's capture, so the driver's is used if it has one.
        let is_unawaited =
            |block: Block| matches!(block.placement, Placement::Compressible | Placement::Pooled);
        if self.raw.block_at(address).is_some_and(is_unawaited)
            || self.safe.info().platform() == Platform::Host
        {
            operation.call(|backend| backend.synchronize())?;
        }
        // SAFETY: the caller vouches for later work, and earlier work has finished by then.
        unsafe { operation.free(address, null_stream()) }
    }
}

/// Allocates memory with any contents, aligned to 256 bytes. For no bytes, the pointer is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_alloc(
    device: Option<&'static anydevice_device>,
    kind: anydevice_memory,
    bytes: usize,
    out_pointer: *mut *mut c_void,
) -> anydevice_status {
    on(device, "alloc", |device, operation| {
        let compressible = if device.safe.info().supports(Feature::Compression) {
            Placement::Compressible
        } else {
            Placement::Device
        };
        let placements = [Placement::Device, Placement::Pinned, Placement::Unified, compressible];
        let placement = choice(&placements, kind, "a kind of memory that can be allocated")?;
        // SAFETY: the caller keeps the header's rules.
        unsafe {
            answer(out_pointer, || device.hand_out(bytes, || operation.allocate(placement, bytes)))
        }
    })
}

/// Pins and maps memory of the caller's, until anydevice_free is given the same pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_register(
    device: Option<&'static anydevice_device>,
    pointer: *mut c_void,
    bytes: usize,
) -> anydevice_status {
    on(device, "register", |device, operation| {
        let host = address(pointer, bytes, "the pointer")?;
        operation.require(Feature::RegisteredMemory)?;
        // SAFETY: the caller keeps the header's rules.
        device.hand_out(bytes, || unsafe { operation.register(host, bytes) }).map(drop)
    })
}

/// Frees or unregisters memory of any kind and any open device, once that is idle. Null is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_free(
    device: Option<&'static anydevice_device>,
    pointer: *mut c_void,
) -> anydevice_status {
    let owns = |device: &&anydevice_device| device.raw.block_at(pointer as usize).is_some();
    let owner = |named| {
        Some(named).filter(owns).or_else(|| OPEN.lock().iter().copied().find(owns)).unwrap_or(named)
    };
    on(device.map(owner), "free", |device, operation| {
        let Some(block) = (!pointer.is_null()).then(|| device.take_back(pointer)).transpose()?
        else {
            return Ok(());
        };
        let is_a_graphs = device.holdings.lock().owners.contains_key(&block.address);
        // SAFETY: the caller keeps the header's rules.
        if is_a_graphs { Ok(()) } else { unsafe { device.release(operation, block.address) } }
    })
}

/// Allocates device memory for the work after this point of `stream`. In a capture, the graph owns it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_alloc_async(
    device: Option<&'static anydevice_device>,
    bytes: usize,
    stream: *mut c_void,
    out_pointer: *mut *mut c_void,
) -> anydevice_status {
    // SAFETY: the caller keeps the header's rules.
    on(device, "alloc_async", |device, operation| unsafe {
        let allocate = |Lane { stream, capture }| match capture {
            Some(capture) => {
                device.holdings.lock().allocate_captured(operation, stream, capture, bytes)
            }
            None if internals::uses_pools(&device.safe) => operation.allocate_pooled(stream, bytes),
            None => device.allocate_unpooled(operation, bytes),
        };
        answer(out_pointer, || device.hand_out(bytes, || Lane::enter(operation, stream, allocate)))
    })
}

/// Frees what anydevice_alloc_async gave, at this point of `stream`. Null is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_free_async(
    device: Option<&'static anydevice_device>,
    pointer: *mut c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the caller keeps the header's rules.
    on(device, "free_async", |device, operation| unsafe {
        let free = |lane: Lane| {
            let mut holdings = device.holdings.lock();
            if lane.capture.is_some() && !holdings.owners.contains_key(&(pointer as usize)) {
                return Err(
                    operation.refused("a capture can only free what a capture has allocated")
                );
            }
            let is_plain =
                |block: Block| matches!(block.placement, Placement::Device | Placement::Pooled);
            if !device.raw.block_at(pointer as usize).is_none_or(is_plain) {
                return Err(operation.invalid("only plain device memory is freed on a stream"));
            }
            match device.take_back(pointer)? {
                block if holdings.free_captured(lane, block) => Ok(()),
                block if block.placement == Placement::Pooled => {
                    operation.free(block.address, lane.stream)
                }
                block => holdings.add_spare(operation, lane.stream, block),
            }
        };
        if pointer.is_null() { Ok(()) } else { Lane::enter(operation, stream, free) }
    })
}

/// The address at which kernels find pinned or registered memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_device_pointer(
    device: Option<&'static anydevice_device>,
    pointer: *mut c_void,
    out_pointer: *mut *mut c_void,
) -> anydevice_status {
    on(device, "device_pointer", |device, _| {
        // SAFETY: the caller keeps the header's rules.
        unsafe { answer(out_pointer, || Ok(device.raw.device_address(pointer as usize) as _)) }
    })
}

/// Hints that unified memory should stay on the host, or else on the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_prefer(
    device: Option<&'static anydevice_device>,
    pointer: *const c_void,
    bytes: usize,
    on_host: bool,
) -> anydevice_status {
    on(device, "prefer", |_, operation| {
        let address = address(pointer, bytes, "the pointer")?;
        operation.call(|backend| {
            if bytes == 0 {
                Ok(())
            } else {
                // SAFETY: the caller keeps the header's rules.
                unsafe { backend.prefer(address, bytes, side(on_host)) }
            }
        })
    })
}

/// Enqueues a hint to move unified memory to the host, or else to the device. A capture drops it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_prefetch(
    device: Option<&'static anydevice_device>,
    pointer: *const c_void,
    bytes: usize,
    to_host: bool,
    stream: *mut c_void,
) -> anydevice_status {
    on(device, "prefetch", |_, operation| {
        let address = address(pointer, bytes, "the pointer")?;
        // SAFETY: the caller keeps the header's rules.
        unsafe {
            let prefetch = |stream: StreamHandle| {
                operation.call(|backend| backend.prefetch(stream, address, bytes, side(to_host)))
            };
            Lane::enter(operation, stream, |lane| {
                if bytes == 0 || lane.capture.is_some() { Ok(()) } else { prefetch(lane.stream) }
            })
        }
    })
}

/// The bytes of one kind that are live, and the most that have been. Compressible counts as device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_memory_usage(
    device: Option<&'static anydevice_device>,
    kind: anydevice_memory,
    out_live: *mut usize,
    out_peak: *mut usize,
) -> anydevice_status {
    guarded("memory_usage", || {
        let kinds = [
            MemoryKind::Device,
            MemoryKind::Pinned,
            MemoryKind::Unified,
            MemoryKind::Device,
            MemoryKind::Registered,
        ];
        let usage = given(device, "the device")?.safe.memory_usage(choice(
            &kinds,
            kind,
            "a kind of memory",
        )?)?;
        // SAFETY: the caller keeps the header's rules.
        unsafe { answer(out_live, || Ok(usage.live)).and(answer(out_peak, || Ok(usage.peak))) }
    })
}

/// One line for each live allocation. The text lasts until this thread asks for another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_leak_report(
    device: Option<&'static anydevice_device>,
    out_text: *mut *const c_char,
) -> anydevice_status {
    guarded("leak_report", || {
        let live = given(device, "the device")?.safe.live_allocations()?;
        let report: String = live
            .iter()
            .map(|one| format!("{} bytes of {} memory\n", one.bytes, one.kind))
            .collect();
        // SAFETY: the caller keeps the header's rules.
        unsafe { answer(out_text, || Ok(lend_text(&report))) }
    })
}
