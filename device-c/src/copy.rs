//! Copies between any two addresses.

use crate::arguments::*;
use crate::control::anydevice_device;
use crate::status::*;
use crate::streams::with_capture_check;
use anydevice::Platform;
use device_api::contract::{StreamHandle, Transfer};
use std::ffi::c_void;

/// Enqueues a copy. It is done with memory that is not pinned when it returns, as the vendors' is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_copy(
    device: Option<&'static anydevice_device>,
    to: *mut c_void,
    from: *const c_void,
    bytes: usize,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: one row of `bytes` covers the same memory as this function's arguments.
    unsafe { anydevice_copy_2d(device, to, bytes, from, bytes, bytes, 1, stream) }
}

/// The same for `height` rows of `width` bytes, whose starts are a pitch of bytes apart.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_copy_2d(
    device: Option<&'static anydevice_device>,
    to: *mut c_void,
    to_pitch: usize,
    from: *const c_void,
    from_pitch: usize,
    width: usize,
    height: usize,
    stream: *mut c_void,
) -> anydevice_status {
    on_device(device, "copy", |device, operation| {
        if height > 1 && width > to_pitch.min(from_pitch) {
            return Err(operation.invalid(format!(
                "rows of {width} bytes do not fit pitches of {to_pitch} and {from_pitch}"
            )));
        }
        let size = byte_size(to_pitch.max(from_pitch), height.saturating_sub(1))
            .and(byte_size(width, height))?;
        let (source, destination) =
            (address(from, size, "the source")?, address(to, size, "the destination")?);
        let transfer = Transfer {
            source,
            source_pitch: from_pitch,
            destination,
            destination_pitch: to_pitch,
            width,
            height,
        };
        // A pointer that we did not allocate is taken to belong to this device.
        let owner = |address| device.owner_of(address).raw;
        let owners = [owner(source), owner(destination)];
        // The host's copy runs later, so it waits to be done with memory that may not be pinned.
        let must_wait = device.safe.info().platform() == Platform::Host
            && size > 0
            && [source, destination].iter().any(|&side| device.raw.block_at(side).is_none());
        let stream = StreamHandle::new(stream);
        // SAFETY: neither side is null, and their extents do not overflow. The caller passes a valid
        // stream, and keeps both sides valid until the copy has run.
        unsafe {
            let is_captured = with_capture_check(operation, stream, |is_captured| {
                let copy = || operation.copy_between(stream, &transfer, owners);
                operation.enqueue_commands(stream, 1, copy).map(|()| is_captured)
            })?;
            match must_wait && !is_captured {
                true => operation
                    .call(|backend| backend.synchronize_stream(stream))
                    .and_then(|()| operation.check_collectives()),
                false => Ok(()),
            }
        }
    })
}
