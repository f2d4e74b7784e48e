//! Events.

use crate::arguments::*;
use crate::control::anydevice_device;
use crate::status::*;
use anydevice::Result;
use device_api::contract::{EventHandle, StreamHandle};
use std::ffi::c_void;

pub(crate) fn event(handle: *mut c_void) -> Result<EventHandle> {
    address(handle, 1, "the event").map(|_| EventHandle::new(handle))
}

/// Creates an event. Only a timed one serves anydevice_event_seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_event_create(
    device: Option<&'static anydevice_device>,
    is_timed: bool,
    out_event: *mut *mut c_void,
) -> anydevice_status {
    // SAFETY: `out_event` is null or writable, and `write_result` refuses null.
    on_device(device, "event_create", |_, operation| unsafe {
        write_result(out_event, || {
            operation.call(|backend| backend.create_event(is_timed)).map(EventHandle::get)
        })
    })
}

/// Destroys an event, without disturbing the streams that wait for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_event_destroy(
    device: Option<&'static anydevice_device>,
    handle: *mut c_void,
) -> anydevice_status {
    on_device(device, "event_destroy", |_, operation| {
        event(handle)
            // SAFETY: the event is not null, and the caller gives it up.
            .and_then(|event| operation.call(|backend| unsafe { backend.destroy_event(event) }))
    })
}

/// Moves an event to the end of a stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_event_record(
    device: Option<&'static anydevice_device>,
    handle: *mut c_void,
    stream: *mut c_void,
) -> anydevice_status {
    on_device(device, "event_record", |_, operation| {
        let event = event(handle)?;
        // SAFETY: the event is not null, and the caller passes a valid event and stream.
        operation.call(|backend| unsafe { backend.record_event(event, StreamHandle::new(stream)) })
    })
}

/// Waits until an event is reached.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_event_synchronize(
    device: Option<&'static anydevice_device>,
    handle: *mut c_void,
) -> anydevice_status {
    waiting(device, "event_synchronize", |operation| {
        event(handle)
            // SAFETY: the event is not null, so it is a valid one of the caller's.
            .and_then(|event| operation.call(|backend| unsafe { backend.synchronize_event(event) }))
    })
}

/// Tells whether an event has been reached.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_event_is_done(
    device: Option<&'static anydevice_device>,
    handle: *mut c_void,
    out_is_done: *mut bool,
) -> anydevice_status {
    waiting(device, "event_is_done", |operation| {
        let event = event(handle)?;
        // SAFETY: the event is a valid one of the caller's, and `out_is_done` is null or writable.
        unsafe {
            write_result(out_is_done, || operation.call(|backend| backend.query_event(event)))
        }
    })
}

/// Waits for two timed events, and gives the seconds from the first to the second.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_event_seconds(
    device: Option<&'static anydevice_device>,
    first: *mut c_void,
    second: *mut c_void,
    out_seconds: *mut f64,
) -> anydevice_status {
    on_device(device, "event_seconds", |_, operation| {
        let (start, end) = (event(first)?, event(second)?);
        // SAFETY: both events are valid, and have been reached before they are compared.
        // `out_seconds` is null or writable.
        unsafe {
            operation.call(|backend| {
                backend.synchronize_event(start).and(backend.synchronize_event(end))
            })?;
            write_result(out_seconds, || {
                operation.call(|backend| backend.elapsed(start, end)).map(|time| time.as_secs_f64())
            })
        }
    })
}
