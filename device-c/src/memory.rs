//! Allocation. Unlike Rust's buffers, new memory is not zeroed.

use crate::arguments::*;
use crate::control::{OPEN, anydevice_device};
use crate::status::*;
use anydevice::{Feature, MemoryKind, Platform, Result, Side};
use device_api::contract::{Block, Placement, StreamHandle};
use device_api::raw::{Operation, StreamRef};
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

fn unknown(pointer: *mut c_void) -> anydevice::Error {
    invalid(format!("{pointer:?} is not a live allocation of this device"))
}

impl anydevice_device {
    /// Allocates `size` bytes, counts them as live, and returns their pointer. It is null for no bytes.
    fn hand_out(
        &self,
        size: usize,
        allocate: impl FnOnce() -> Result<Block>,
    ) -> Result<*mut c_void> {
        if byte_size(size, 1)? == 0 {
            return Ok(ptr::null_mut());
        }
        let block = allocate()?;
        self.raw.mark_live(block.address, size, Location::caller());
        Ok(block.host.unwrap_or(block.address) as _)
    }

    /// The block that starts at `pointer`.
    fn block_from(&self, pointer: *mut c_void) -> Result<Block> {
        let starts_there = |block: &Block| block.host.unwrap_or(block.address) == pointer as usize;
        self.raw.block_at(pointer as usize).filter(starts_there).ok_or_else(|| unknown(pointer))
    }

    /// Finds the live block that starts at `pointer`, and counts it as cached.
    fn take_back(&self, pointer: *mut c_void) -> Result<Block> {
        let block = self.block_from(pointer)?;
        self.raw.mark_cached(block.address).then_some(block).ok_or_else(|| unknown(pointer))
    }

    /// The open device that has allocated `address`, or this one if none has.
    pub(crate) fn owner_of(&'static self, address: usize) -> &'static Self {
        let owns = |device: &&Self| device.raw.block_at(address).is_some();
        Some(self)
            .filter(owns)
            .or_else(|| { OPEN.lock().clone() }.into_iter().find(owns))
            .unwrap_or(self)
    }

    /// Waits until the device is idle, and frees `block`.
    ///
    /// # Safety
    /// No work that is enqueued later uses it.
    unsafe fn free_when_idle(&self, operation: Operation, block: Block) -> Result<()> {
        // A GPU's driver waits by itself for most kinds of memory. We rely on that where we can,
        // because a wait of our own would break another thread's capture.
        if matches!(
            block.placement,
            Placement::Compressible | Placement::Growable | Placement::Pooled
        ) || self.safe.info().platform() == Platform::Host
        {
            operation.call(|backend| backend.synchronize())?;
        }
        // SAFETY: the null stream is always valid. Earlier work finishes before the free, and the
        // caller guarantees that no later work uses the block.
        unsafe { operation.free(block.address, StreamHandle::new(ptr::null::<()>())) }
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
    on_device(device, "alloc", |device, operation| {
        let compressible = if device.safe.info().supports(Feature::Compression) {
            Placement::Compressible
        } else {
            Placement::Device
        };
        let placements = [Placement::Device, Placement::Pinned, Placement::Unified, compressible];
        let placement = choice(&placements, kind, "a kind of memory that can be allocated")?;
        let allocate = || operation.allocate(placement, bytes);
        let allocate = || operation.relaxed(|| operation.allocate_anew(placement, bytes, allocate));
        // SAFETY: `out_pointer` is null or writable.
        unsafe { write_result(out_pointer, || device.hand_out(bytes, allocate)) }
    })
}

/// Allocates `bytes` of device memory with any contents, which anydevice_grow can extend in place up
/// to `capacity`. Without virtual memory, and by default on AMD's GPUs, all of that is taken now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_alloc_growable(
    device: Option<&'static anydevice_device>,
    bytes: usize,
    capacity: usize,
    out_pointer: *mut *mut c_void,
) -> anydevice_status {
    on_device(device, "alloc_growable", |device, operation| {
        if bytes > capacity || byte_size(capacity, 1)? == 0 {
            return Err(invalid(format!(
                "the capacity is {capacity}, and has to be at least {}",
                bytes.max(1)
            )));
        }
        // SAFETY: only this function has the block, which no work has used.
        let allocate = || unsafe {
            let block = operation.allocate_growable(capacity)?;
            let free =
                |_: &_| _ = operation.free(block.address, StreamHandle::new(ptr::null::<()>()));
            operation.grow(block, bytes, || Ok(())).inspect_err(free)?;
            device.raw.mark_live(block.address, bytes, Location::caller());
            Ok(block.address as _)
        };
        // SAFETY: `out_pointer` is null or writable.
        unsafe { write_result(out_pointer, || operation.relaxed(allocate)) }
    })
}

/// Makes at least `bytes` usable from a pointer that anydevice_alloc_growable has given. What is
/// there stays, also if this fails, and work may use it meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_grow(
    device: Option<&'static anydevice_device>,
    pointer: *mut c_void,
    bytes: usize,
) -> anydevice_status {
    on_device(device, "grow", |device, operation| {
        let block = device.block_from(pointer)?;
        // SAFETY: the block is the caller's, who grows and frees it from one thread at a time.
        operation.relaxed(|| unsafe { operation.grow(block, bytes, || Ok(())) })
    })
}

/// Pins and maps memory of the caller's, until anydevice_free is given the same pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_register(
    device: Option<&'static anydevice_device>,
    pointer: *mut c_void,
    bytes: usize,
) -> anydevice_status {
    on_device(device, "register", |device, operation| {
        let host = address(pointer, bytes, "the pointer")?;
        operation.require(Feature::RegisteredMemory)?;
        // SAFETY: the caller keeps the memory allocated until it passes it to `anydevice_free`.
        device.hand_out(bytes, || unsafe { operation.register(host, bytes) }).map(drop)
    })
}

/// Frees or unregisters memory of any kind and any open device, once that is idle. Null is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_free(
    device: Option<&'static anydevice_device>,
    pointer: *mut c_void,
) -> anydevice_status {
    on_device(device.map(|named| named.owner_of(pointer as usize)), "free", |device, operation| {
        let Some(block) = (!pointer.is_null()).then(|| device.take_back(pointer)).transpose()?
        else {
            return Ok(());
        };
        if device.raw.is_captured(block.address) {
            return Ok(());
        }
        // SAFETY: the caller gives the block up, so it enqueues no further work on it.
        unsafe { device.free_when_idle(operation, block) }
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
    // SAFETY: the caller passes a valid stream, and `out_pointer` is null or writable.
    on_device(device, "alloc_async", |device, operation| unsafe {
        let stream = StreamHandle::new(stream);
        let allocate = || operation.with_stream(stream, |on| operation.allocate_async(on, bytes));
        write_result(out_pointer, || device.hand_out(bytes, allocate))
    })
}

/// Frees what anydevice_alloc_async gave, at this point of `stream`. Null is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_free_async(
    device: Option<&'static anydevice_device>,
    pointer: *mut c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the caller passes a valid stream, and has ordered every use of the block before its
    // end.
    on_device(device, "free_async", |device, operation| unsafe {
        let free = |stream: &StreamRef| {
            if matches!(stream, StreamRef::Captured(..))
                && !device.raw.is_captured(pointer as usize)
            {
                return Err(
                    operation.refused("a capture can only free what a capture has allocated")
                );
            }
            let is_plain =
                |block: Block| matches!(block.placement, Placement::Device | Placement::Pooled);
            if !device.raw.block_at(pointer as usize).is_none_or(is_plain) {
                return Err(operation.invalid("only plain device memory is freed on a stream"));
            }
            operation.free_async(stream, device.take_back(pointer)?)
        };
        if pointer.is_null() {
            Ok(())
        } else {
            operation.with_stream(StreamHandle::new(stream), free)
        }
    })
}

/// The address at which kernels find pinned or registered memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_device_pointer(
    device: Option<&'static anydevice_device>,
    pointer: *mut c_void,
    out_pointer: *mut *mut c_void,
) -> anydevice_status {
    on_device(device, "device_pointer", |device, _| {
        // SAFETY: `out_pointer` is null or writable, and `write_result` refuses null.
        unsafe {
            write_result(out_pointer, || Ok(device.raw.device_address(pointer as usize) as _))
        }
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
    on_device(device, "prefer", |_, operation| {
        let address = address(pointer, bytes, "the pointer")?;
        operation.call(|backend| {
            if bytes == 0 {
                Ok(())
            } else {
                // SAFETY: the range is not empty, and is unified memory of the caller's. Its
                // contents do not change.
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
    on_device(device, "prefetch", |_, operation| {
        let address = address(pointer, bytes, "the pointer")?;
        let stream = StreamHandle::new(stream);
        // SAFETY: the caller passes a valid stream and unified memory, whose contents do not change.
        unsafe {
            if bytes == 0 || operation.capture_id(stream)?.is_some() {
                return Ok(());
            }
            operation.call(|backend| backend.prefetch(stream, address, bytes, side(to_host)))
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
        // SAFETY: both places are null or writable, and `write_result` refuses null.
        unsafe {
            write_result(out_live, || Ok(usage.live)).and(write_result(out_peak, || Ok(usage.peak)))
        }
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
        // SAFETY: `out_text` is null or writable, and `write_result` refuses null.
        unsafe { write_result(out_text, || Ok(lend_text(&report))) }
    })
}
