//! Streams, their waits and their host functions.

use crate::arguments::*;
use crate::control::anydevice_device;
use crate::events::event;
use crate::status::*;
use anydevice::Result;
use device_api::contract::StreamHandle;
use device_api::internals;
use device_api::raw::{Operation, StreamRef};
use std::ffi::c_void;

/// A function that a stream calls. It may not call this library or the vendor's.
pub type anydevice_callback = Option<unsafe extern "C" fn(data: *mut c_void)>;

/// A C function with its data. Dropping it releases the data.
struct Closure {
    function: unsafe extern "C" fn(*mut c_void),
    release: anydevice_callback,
    data: *mut c_void,
}

// SAFETY: by enqueueing a host function, the caller agrees that another thread uses its data.
unsafe impl Send for Closure {}

impl Closure {
    fn call(&mut self) {
        // SAFETY: the caller passed this function for this data, which has not been released yet.
        unsafe { (self.function)(self.data) }
    }
}

impl Drop for Closure {
    fn drop(&mut self) {
        internals::as_host_function(|| {
            // SAFETY: the caller passed this function for this data, and this is its only call.
            _ = self.release.inspect(|release| unsafe { release(self.data) })
        });
    }
}

/// Tells `body` whether `stream` is being captured. If it is, `body` may load and allocate even
/// though that capture is a strict one.
///
/// # Safety
/// `stream` is null or valid.
pub(crate) unsafe fn with_capture_check<T>(
    operation: Operation,
    stream: StreamHandle,
    body: impl FnOnce(bool) -> Result<T>,
) -> Result<T> {
    // SAFETY: the caller guarantees that the stream is null or valid.
    match unsafe { operation.capture_id(stream) }? {
        Some(_) => operation.relaxed(|| body(true)),
        None => body(false),
    }
}

/// Creates a stream that the null stream does not block. Its priority is a hint from 0, the lowest,
/// to 1; NaN is the vendor's default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_stream_create(
    device: Option<&'static anydevice_device>,
    priority: f64,
    out_stream: *mut *mut c_void,
) -> anydevice_status {
    on_device(device, "stream_create", |_, operation| {
        let priority = (!priority.is_nan()).then(|| priority.clamp(0.0, 1.0));
        // SAFETY: `out_stream` is null or writable, and `write_result` refuses null.
        unsafe {
            write_result(out_stream, || {
                operation.call(|backend| backend.create_stream(priority)).map(StreamHandle::get)
            })
        }
    })
}

/// Destroys a stream. Its work still runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_stream_destroy(
    device: Option<&'static anydevice_device>,
    stream: *mut c_void,
) -> anydevice_status {
    on_device(device, "stream_destroy", |_, operation| {
        let stream = address(stream, 1, "the stream").map(|_| StreamHandle::new(stream))?;
        // SAFETY: the stream is not null, and the caller gives it up.
        unsafe { operation.destroy_stream(stream) }
    })
}

/// Waits for all of a stream's work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_stream_synchronize(
    device: Option<&'static anydevice_device>,
    stream: *mut c_void,
) -> anydevice_status {
    waiting(device, "stream_synchronize", |operation| {
        // SAFETY: the caller passes a valid stream, and null is the vendor's null stream.
        operation.call(|backend| unsafe { backend.synchronize_stream(StreamHandle::new(stream)) })
    })
}

/// Tells whether all of a stream's work has finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_stream_is_done(
    device: Option<&'static anydevice_device>,
    stream: *mut c_void,
    out_is_done: *mut bool,
) -> anydevice_status {
    // SAFETY: the caller passes a valid stream, and `out_is_done` is null or writable.
    waiting(device, "stream_is_done", |operation| unsafe {
        write_result(out_is_done, || {
            operation.call(|backend| backend.query_stream(StreamHandle::new(stream)))
        })
    })
}

/// Holds a stream's later work until an event's latest recording is reached.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_stream_wait_event(
    device: Option<&'static anydevice_device>,
    stream: *mut c_void,
    awaited: *mut c_void,
) -> anydevice_status {
    on_device(device, "stream_wait_event", |_, operation| {
        let awaited = event(awaited)?;
        // SAFETY: the event is not null, and the caller passes a valid event and stream.
        operation.call(|backend| unsafe { backend.wait_event(StreamHandle::new(stream), awaited) })
    })
}

/// Holds a stream's later work until a word of pinned memory is at least `value`. Both stay below 2^31.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_stream_wait_word(
    device: Option<&'static anydevice_device>,
    stream: *mut c_void,
    word: *const u32,
    value: u32,
) -> anydevice_status {
    on_device(device, "stream_wait_word", |device, operation| {
        let word = device.raw.device_address(address(word, 1, "the word")?);
        // SAFETY: the caller passes a valid stream, and keeps the word pinned until the wait is over.
        unsafe {
            operation.with_stream(StreamHandle::new(stream), |stream| {
                internals::preload(&device.safe, operation)?;
                let wait =
                    operation.word_wait(word, value, matches!(stream, StreamRef::Captured(..)))?;
                operation.enqueue_host_wait(stream, || wait.enqueue(operation, stream.handle()))
            })
        }
    })
}

/// Enqueues a call of `function(data)` on the host; in a capture, one at each launch of the graph.
/// `release`, unless it is null, gets `data` once there will be no more calls.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_stream_call_host(
    device: Option<&'static anydevice_device>,
    stream: *mut c_void,
    function: anydevice_callback,
    release: anydevice_callback,
    data: *mut c_void,
) -> anydevice_status {
    // The data is released even if the call fails.
    let closure = function.map(|function| Closure { function, release, data });
    on_device(device, "stream_call_host", |_, operation| {
        let mut closure = given(closure, "the function")?;
        let enqueue = |stream: &_| operation.enqueue_host_function(stream, move || closure.call());
        // SAFETY: the caller passes a valid stream, which `enqueue` does not keep.
        unsafe { operation.with_stream(StreamHandle::new(stream), enqueue) }
    })
}
