//! Pointer tables that the library builds and owns.

use crate::arguments::*;
use crate::control::anydevice_device;
use crate::status::*;
use std::ffi::c_void;

/// Copies `count` pointers from the host to a new table on the device, which nothing may write. Each
/// is null or points to at most `entry_bytes`. Any function that takes a table is faster with this
/// one. A table of no pointers is null. Its entries stay the caller's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_table_create(
    device: Option<&'static anydevice_device>,
    pointers: *const *mut c_void,
    count: usize,
    entry_bytes: usize,
    out_table: *mut *mut *mut c_void,
) -> anydevice_status {
    // SAFETY: `pointers` is checked for null and has `count` values. `out_table` is null or writable.
    on_device(device, "table_create", |device, operation| unsafe {
        address(pointers, byte_size(count, size_of::<usize>())?, "the pointers")?;
        byte_size(count, entry_bytes)?;
        write_result(out_table, || {
            if count == 0 {
                return Ok(std::ptr::null_mut());
            }
            let pointers = std::slice::from_raw_parts(pointers.cast::<usize>(), count);
            let create = || device.raw.create_table(&device.safe.stream()?, pointers, entry_bytes);
            operation.relaxed(create).map(|table| table as _)
        })
    })
}

/// Waits for the device, and destroys a table from anydevice_table_create. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_table_destroy(
    device: Option<&'static anydevice_device>,
    table: *mut *mut c_void,
) -> anydevice_status {
    on_device(device, "table_destroy", |device, operation| {
        if table.is_null() {
            return Ok(());
        }
        operation.call(|backend| backend.synchronize())?;
        let unknown = || invalid("this table does not come from anydevice_table_create");
        device.raw.destroy_table(table as usize).then_some(()).ok_or_else(unknown)
    })
}
