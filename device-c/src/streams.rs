//! Streams, their waits and their host functions.

use crate::control::anydevice_device;
use crate::events::event;
use crate::holdings::Lane;
use crate::status::*;
use device_api::contract::StreamHandle;
use device_api::internals;
use std::ffi::c_void;

/// A function that a stream calls. It may not call this library or the vendor's.
pub type anydevice_callback = Option<unsafe extern "C" fn(data: *mut c_void)>;

struct Closure {
    function: unsafe extern "C" fn(*mut c_void),
    release: anydevice_callback,
    data: *mut c_void,
}

// SAFETY: the caller has handed the data to another thread.
unsafe impl Send for Closure {}

impl Drop for Closure {
    fn drop(&mut self) {
        internals::as_host_function(|| {
            // SAFETY: the caller passed the function for this data, and this is its only call.
            _ = self.release.inspect(|release| unsafe { release(self.data) })
        });
    }
}

unsafe extern "C" fn run(closure: *mut c_void) {
    // SAFETY: the stream or the graph keeps the closure, whose function takes its data.
    internals::as_host_function(|| unsafe {
        ((*closure.cast::<Closure>()).function)((*closure.cast::<Closure>()).data)
    });
}

unsafe extern "C" fn run_and_drop(closure: *mut c_void) {
    // SAFETY: the stream gives the box up.
    unsafe {
        run(closure);
        drop(Box::from_raw(closure.cast::<Closure>()));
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
    on(device, "stream_create", |_, operation| {
        let priority = (!priority.is_nan()).then(|| priority.clamp(0.0, 1.0));
        // SAFETY: the caller keeps the header's rules.
        unsafe {
            answer(out_stream, || {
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
    on(device, "stream_destroy", |device, operation| {
        let stream = address(stream, 1, "the stream").map(|_| StreamHandle::new(stream))?;
        let mut holdings = device.holdings.lock();
        let scratch =
            holdings.take_scratch(stream).and_then(|address| device.raw.block_at(address));
        // SAFETY: the caller keeps the header's rules.
        unsafe {
            scratch.map_or(Ok(()), |block| holdings.add_spare(operation, stream, block))?;
            drop(holdings);
            operation.call(|backend| backend.destroy_stream(stream))
        }
    })
}

/// Waits for all of a stream's work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_stream_synchronize(
    device: Option<&'static anydevice_device>,
    stream: *mut c_void,
) -> anydevice_status {
    on(device, "stream_synchronize", |_, operation| {
        // SAFETY: the caller keeps the header's rules.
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
    // SAFETY: the caller keeps the header's rules.
    on(device, "stream_is_done", |_, operation| unsafe {
        answer(out_is_done, || {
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
    on(device, "stream_wait_event", |_, operation| {
        let awaited = event(awaited)?;
        // SAFETY: the caller keeps the header's rules.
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
    on(device, "stream_wait_word", |device, operation| {
        let word = device.raw.device_address(address(word, 1, "the word")?);
        // SAFETY: the caller keeps the header's rules.
        unsafe {
            Lane::enter(operation, stream, |Lane { stream, capture }| {
                internals::prepare_for_waits(&device.safe, operation)?;
                operation.word_wait(word, value, capture.is_some())?.enqueue(operation, stream)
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
    let closure = function.map(|function| Box::new(Closure { function, release, data }));
    on(device, "stream_call_host", |device, operation| {
        let closure = given(closure, "the function")?;
        // SAFETY: the caller keeps the header's rules, and the box goes to the stream or the graph.
        unsafe {
            Lane::enter(operation, stream, |Lane { stream, capture }| {
                let (function, closure) =
                    (if capture.is_some() { run } else { run_and_drop }, Box::into_raw(closure));
                let sent =
                    operation.call(|backend| backend.call_host(stream, function, closure.cast()));
                match capture {
                    Some(capture) => device
                        .holdings
                        .lock()
                        .captures
                        .entry(capture)
                        .or_default()
                        .closures
                        .push(Box::from_raw(closure)),
                    None if sent.is_err() => drop(Box::from_raw(closure)),
                    None => {}
                }
                sent
            })
        }
    })
}
