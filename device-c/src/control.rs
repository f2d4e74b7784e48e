//! Choosing, describing and waiting for devices.

use crate::arguments::*;
use crate::status::*;
use anydevice::{Device, DeviceInfo, Feature, Platform, Result, Selector};
use device_api::{internals, raw};
use parking_lot::Mutex;
use std::ffi::c_char;

/// An open device. It stays open until the process ends, and any thread may use it.
pub struct anydevice_device {
    pub(crate) safe: Device,
    pub(crate) raw: &'static raw::Device,
}

/// Every device that C has opened.
pub(crate) static OPEN: Mutex<Vec<&anydevice_device>> = Mutex::new(Vec::new());

pub type anydevice_platform = i32;
pub const ANYDEVICE_PLATFORM_AMD: anydevice_platform = 0;
pub const ANYDEVICE_PLATFORM_NVIDIA: anydevice_platform = 1;
pub const ANYDEVICE_PLATFORM_HOST: anydevice_platform = 2;

pub(crate) const PLATFORMS: [Platform; 3] = [Platform::Amd, Platform::Nvidia, Platform::Host];

/// As an index, the device that the environment and the launcher's local rank choose.
pub const ANYDEVICE_DEFAULT_DEVICE: i32 = -1;

/// A property of a device that is text. It is empty if the device does not have it.
pub type anydevice_text = i32;
pub const ANYDEVICE_TEXT_SUMMARY: anydevice_text = 0;
pub const ANYDEVICE_TEXT_NAME: anydevice_text = 1;
pub const ANYDEVICE_TEXT_TARGET: anydevice_text = 2;
pub const ANYDEVICE_TEXT_PCI_ADDRESS: anydevice_text = 3;
pub const ANYDEVICE_TEXT_UUID: anydevice_text = 4;

/// A property of a device that is a number. An unknown NUMA node is -1, and a feature is 0 or 1.
pub type anydevice_number = i32;
pub const ANYDEVICE_NUMBER_PLATFORM: anydevice_number = 0;
pub const ANYDEVICE_NUMBER_TOTAL_MEMORY: anydevice_number = 1;
pub const ANYDEVICE_NUMBER_MULTIPROCESSORS: anydevice_number = 2;
pub const ANYDEVICE_NUMBER_WARP_SIZE: anydevice_number = 3;
pub const ANYDEVICE_NUMBER_SHARED_BYTES_PER_BLOCK: anydevice_number = 4;
pub const ANYDEVICE_NUMBER_NUMA_NODE: anydevice_number = 5;
pub const ANYDEVICE_NUMBER_HAS_UNIFIED_MEMORY: anydevice_number = 6;
pub const ANYDEVICE_NUMBER_HAS_REGISTERED_MEMORY: anydevice_number = 7;
pub const ANYDEVICE_NUMBER_HAS_MEMORY_POOLS: anydevice_number = 8;
pub const ANYDEVICE_NUMBER_HAS_COMPRESSION: anydevice_number = 9;
pub const ANYDEVICE_NUMBER_HAS_INTEGRATED_MEMORY: anydevice_number = 10;
pub const ANYDEVICE_NUMBER_HAS_VIRTUAL_MEMORY: anydevice_number = 11;

fn selector(index: i32) -> Result<Selector> {
    match usize::try_from(index) {
        Ok(index) => Ok(Selector::new().device(index)),
        Err(_) if index == ANYDEVICE_DEFAULT_DEVICE => Ok(Selector::new()),
        Err(_) => Err(invalid(format!("{index} is not a device's index"))),
    }
}

fn info(index: i32) -> Result<DeviceInfo> {
    let selector = selector(index)?;
    Ok(selector.devices()?.swap_remove(selector.choose()?.index))
}

/// Counts the visible devices of the platform that the environment chooses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_device_count(out_count: *mut i32) -> anydevice_status {
    // SAFETY: `out_count` is null or writable, and `write_result` refuses null.
    guarded("device_count", || unsafe {
        write_result(out_count, || Ok(Selector::new().devices()?.len() as i32))
    })
}

/// Describes a device without opening it. The text lasts until this thread asks for another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_device_text(
    index: i32,
    which: anydevice_text,
    out_text: *mut *const c_char,
) -> anydevice_status {
    let describe = || {
        let info = info(index)?;
        let (summary, target, pci) =
            (info.to_string(), info.target(), info.pci_address().unwrap_or_default());
        choice(
            &[&summary, info.name(), &target, &pci, info.uuid().unwrap_or_default()],
            which,
            "an anydevice_text",
        )
        .map(lend_text)
    };
    // SAFETY: `out_text` is null or writable, and `write_result` refuses null.
    guarded("device_text", || unsafe { write_result(out_text, describe) })
}

/// Describes a device without opening it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_device_number(
    index: i32,
    which: anydevice_number,
    out_number: *mut i64,
) -> anydevice_status {
    let describe = || {
        let info = info(index)?;
        let platform =
            PLATFORMS.iter().take_while(|&&platform| platform != info.platform()).count();
        let sizes = [
            platform,
            info.total_memory(),
            info.multiprocessors() as usize,
            info.warp_size() as usize,
            info.shared_bytes_per_block(),
        ];
        let features = [
            Feature::UnifiedMemory,
            Feature::RegisteredMemory,
            Feature::MemoryPools,
            Feature::Compression,
            Feature::IntegratedMemory,
            Feature::VirtualMemory,
        ];
        let numbers: [&[i64]; 3] = [
            &sizes.map(|size| size as i64),
            &[info.numa_node().map_or(-1, i64::from)],
            &features.map(|feature| info.supports(feature).into()),
        ];
        choice(&numbers.concat(), which, "an anydevice_number")
    };
    // SAFETY: `out_number` is null or writable, and `write_result` refuses null.
    guarded("device_number", || unsafe { write_result(out_number, describe) })
}

/// Opens a device. The same index always gives the same handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_open(
    index: i32,
    out_device: *mut *const anydevice_device,
) -> anydevice_status {
    let open = || {
        let (safe, mut open) = (selector(index)?.open()?, OPEN.lock());
        let position = open.iter().position(|device| device.safe == safe).unwrap_or(open.len());
        if position == open.len() {
            open.push(Box::leak(Box::new(anydevice_device { raw: internals::raw(&safe), safe })));
        }
        Ok(std::ptr::from_ref(open[position]))
    };
    // SAFETY: `out_device` is null or writable, and `write_result` refuses null.
    guarded("open", || unsafe { write_result(out_device, open) })
}

/// Makes the device this thread's current one for the vendor's own API. Ours never needs that.
#[unsafe(no_mangle)]
pub extern "C" fn anydevice_make_current(
    device: Option<&'static anydevice_device>,
) -> anydevice_status {
    on_device(device, "make_current", |_, operation| {
        operation.call(|backend| backend.make_current())
    })
}

/// Waits for all work on the device, and gives back the stream-ordered memory that has been freed.
#[unsafe(no_mangle)]
pub extern "C" fn anydevice_synchronize(
    device: Option<&'static anydevice_device>,
) -> anydevice_status {
    on_device(device, "synchronize", |_, operation| operation.synchronize_device())
}

/// The bytes that the driver could still allocate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_free_memory(
    device: Option<&'static anydevice_device>,
    out_bytes: *mut usize,
) -> anydevice_status {
    // SAFETY: `out_bytes` is null or writable, and `write_result` refuses null.
    on_device(device, "free_memory", |device, _| unsafe {
        write_result(out_bytes, || device.safe.free_memory())
    })
}

/// The device's index among the visible ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_device_index(
    device: Option<&'static anydevice_device>,
    out_index: *mut i32,
) -> anydevice_status {
    // SAFETY: `out_index` is null or writable, and `write_result` refuses null.
    guarded("device_index", || unsafe {
        write_result(out_index, || Ok(given(device, "the device")?.safe.info().index() as i32))
    })
}
