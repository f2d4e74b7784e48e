//! Copies between any two addresses.

use crate::control::anydevice_device;
use crate::holdings::Lane;
use crate::status::*;
use anydevice::Platform;
use device_api::contract::Transfer;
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
    // SAFETY: the caller keeps the header's rules.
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
    on(device, "copy", |device, operation| {
        if height > 1 && width > to_pitch.min(from_pitch) {
            return Err(operation.invalid(format!(
                "rows of {width} bytes do not fit pitches of {to_pitch} and {from_pitch}"
            )));
        }
        let size =
            bytes(to_pitch.max(from_pitch), height.saturating_sub(1)).and(bytes(width, height))?;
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
        let is_host = device.safe.info().platform() == Platform::Host;
        let must_wait = is_host
            && size > 0
            && [source, destination].iter().any(|&side| device.raw.block_at(side).is_none());
        // SAFETY: the caller keeps the header's rules.
        unsafe {
            Lane::enter(operation, stream, |Lane { stream, capture }| {
                operation.copy(stream, &transfer)?;
                operation.call(|backend| {
                    if must_wait && capture.is_none() {
                        backend.synchronize_stream(stream)
                    } else {
                        Ok(())
                    }
                })
            })
        }
    })
}
