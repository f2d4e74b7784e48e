//! Profiler ranges and marks, and the offload check.

use crate::arguments::*;
use crate::control::anydevice_device;
use crate::status::*;
use anydevice::ProfilerRange;
use std::cell::RefCell;
use std::ffi::c_char;

thread_local! {
    static RANGES: RefCell<Vec<ProfilerRange>> = const { RefCell::new(Vec::new()) };
}

/// Opens a range on this thread, for NVTX, ROCTx and ANYDEVICE_TRACE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_range_push(
    device: Option<&'static anydevice_device>,
    name: *const c_char,
) -> anydevice_status {
    on_device(device, "range_push", |device, _| {
        // SAFETY: `name` is null or a C string, which is copied.
        let range = device.safe.profiler_range(unsafe { text(name, "the name") }?);
        let _ = RANGES.try_with(|ranges| ranges.borrow_mut().push(range));
        Ok(())
    })
}

/// Closes this thread's innermost range, if it has one.
#[unsafe(no_mangle)]
pub extern "C" fn anydevice_range_pop() -> anydevice_status {
    guarded("range_pop", || {
        let _ = RANGES.try_with(|ranges| ranges.borrow_mut().pop());
        Ok(())
    })
}

/// Marks an instant, for NVTX, ROCTx and ANYDEVICE_TRACE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_mark(
    device: Option<&'static anydevice_device>,
    name: *const c_char,
) -> anydevice_status {
    on_device(device, "mark", |device, _| {
        // SAFETY: `name` is null or a C string, which is copied.
        unsafe { text(name, "the name") }.map(|name| device.safe.profiler_mark(name))
    })
}

/// Runs a small kernel and checks its answer.
#[unsafe(no_mangle)]
pub extern "C" fn anydevice_check_offload(
    device: Option<&'static anydevice_device>,
) -> anydevice_status {
    on_device(device, "check_offload", |device, _| device.safe.check_offload())
}
