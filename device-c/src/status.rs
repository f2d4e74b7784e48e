//! Turns the outcome of a call into a status and a message.

use crate::arguments::{Handle, given};
use crate::control::anydevice_device;
use anydevice::{Error, ErrorKind, Result};
use device_api::contract::Failure;
use device_api::internals;
use device_api::raw::Operation;
use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_char};
use std::panic::{self, AssertUnwindSafe};

/// The outcome of a call. Later releases may add statuses.
pub type anydevice_status = i32;
pub const ANYDEVICE_OK: anydevice_status = 0;
pub const ANYDEVICE_INVALID_INPUT: anydevice_status = 1;
pub const ANYDEVICE_INVALID_STATE: anydevice_status = 2;
pub const ANYDEVICE_UNSUPPORTED: anydevice_status = 3;
pub const ANYDEVICE_UNAVAILABLE: anydevice_status = 4;
pub const ANYDEVICE_COMPILE_ERROR: anydevice_status = 5;
pub const ANYDEVICE_OUT_OF_MEMORY: anydevice_status = 6;
pub const ANYDEVICE_FAULT: anydevice_status = 7;
pub const ANYDEVICE_FORKED: anydevice_status = 8;
pub const ANYDEVICE_DRIVER_ERROR: anydevice_status = 9;
/// The process has begun to exit, and the vendor's driver is gone or going.
pub const ANYDEVICE_EXITING: anydevice_status = 10;
/// A collective has failed. Every wait on the device repeats this until its communicator is destroyed.
pub const ANYDEVICE_COMMUNICATION_ERROR: anydevice_status = 11;

thread_local! {
    /// The message of the last failure.
    static MESSAGE: RefCell<CString> = RefCell::default();
    /// The last text that a call has returned.
    static TEXT: RefCell<CString> = RefCell::default();
    /// The name of the C function that this thread is running.
    static NAME: Cell<&'static str> = const { Cell::new("") };
}

/// Stores `text` for this thread. If the thread is ending and its storage is gone, the text is leaked.
fn keep(place: &'static std::thread::LocalKey<RefCell<CString>>, text: &str) -> *const c_char {
    let text = || CString::new(text.replace('\0', " ")).unwrap_or_default();
    let store = |kept: &RefCell<CString>| {
        kept.replace(text());
        kept.borrow().as_ptr()
    };
    place.try_with(store).unwrap_or_else(|_| text().into_raw())
}

/// A C string that lasts until this thread's next call that gives one.
pub fn lend_text(text: &str) -> *const c_char {
    keep(&TEXT, text)
}

/// The message of this thread's last failure. It lasts until the next one.
#[unsafe(no_mangle)]
pub extern "C" fn anydevice_last_error() -> *const c_char {
    MESSAGE
        .try_with(|message| message.borrow().as_ptr())
        .unwrap_or(c"a call failed while its thread was ending".as_ptr())
}

/// An error for an argument of the current C function.
pub fn invalid(text: impl Into<String>) -> Error {
    internals::error(NAME.get(), Failure::new(ErrorKind::InvalidInput, text))
}

/// Runs the body of the C function `name`, and turns its error or panic into a status.
pub fn guarded(name: &'static str, body: impl FnOnce() -> Result<()>) -> anydevice_status {
    NAME.set(name);
    let panicked = |_| {
        Err(internals::error(
            name,
            Failure::new(ErrorKind::Driver, "a defect in anydevice made it panic"),
        ))
    };
    let Err(error) = panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(panicked) else {
        return ANYDEVICE_OK;
    };
    keep(&MESSAGE, &error.to_string());
    match error.kind() {
        ErrorKind::InvalidInput => ANYDEVICE_INVALID_INPUT,
        ErrorKind::InvalidState => ANYDEVICE_INVALID_STATE,
        ErrorKind::Unsupported => ANYDEVICE_UNSUPPORTED,
        ErrorKind::Unavailable => ANYDEVICE_UNAVAILABLE,
        ErrorKind::Compile => ANYDEVICE_COMPILE_ERROR,
        ErrorKind::OutOfMemory => ANYDEVICE_OUT_OF_MEMORY,
        ErrorKind::Fault => ANYDEVICE_FAULT,
        ErrorKind::Forked => ANYDEVICE_FORKED,
        ErrorKind::Exiting => ANYDEVICE_EXITING,
        ErrorKind::Communication => ANYDEVICE_COMMUNICATION_ERROR,
        _ => ANYDEVICE_DRIVER_ERROR,
    }
}

/// Does the same as [`guarded`], and gives the body the device and an operation on it.
pub fn on_device(
    device: Handle,
    name: &'static str,
    body: impl FnOnce(&'static anydevice_device, Operation) -> Result<()>,
) -> anydevice_status {
    guarded(name, || {
        let device = given(device, "the device")?;
        body(device, device.raw.begin(name)?)
    })
}

/// Does the same as [`on_device`] for a body that waits for work, or asks about it. So this also
/// fails if a collective has.
pub fn waiting(
    device: Handle,
    name: &'static str,
    body: impl FnOnce(Operation) -> Result<()>,
) -> anydevice_status {
    on_device(device, name, |_, operation| {
        body(operation).and_then(|()| operation.check_collectives())
    })
}
