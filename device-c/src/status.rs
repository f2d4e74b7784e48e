//! Statuses, messages, and the checks of what C passes in.

use crate::control::anydevice_device;
use anydevice::{Error, ErrorKind, Result};
use device_api::contract::Failure;
use device_api::internals;
use device_api::raw::Operation;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};

/// What a call came to. Later releases may add statuses.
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

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
    static TEXT: RefCell<CString> = RefCell::default();
    /// The function that this thread is in.
    static NAME: Cell<&'static str> = const { Cell::new("") };
}

/// Keeps `text` for this thread. Once its storage is gone, in a destructor at exit, it is leaked.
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

pub fn invalid(text: impl Into<String>) -> Error {
    internals::error(NAME.get(), Failure::new(ErrorKind::InvalidInput, text))
}

/// Runs the body of the function `name`, which no panic leaves.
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
        _ => ANYDEVICE_DRIVER_ERROR,
    }
}

/// A device handle. Devices are never closed.
pub type Handle = Option<&'static anydevice_device>;

/// The same, as an operation on `device`.
pub fn on(
    device: Handle,
    name: &'static str,
    body: impl FnOnce(&'static anydevice_device, Operation<'static>) -> Result<()>,
) -> anydevice_status {
    guarded(name, || {
        let device = given(device, "the device")?;
        body(device, device.raw.begin(name)?)
    })
}

pub fn given<T>(handle: Option<T>, what: &str) -> Result<T> {
    handle.ok_or_else(|| invalid(format!("{what} is null")))
}

/// The address of `count` things, which may be null only if there are none.
pub fn address<T>(pointer: *const T, count: usize, what: &str) -> Result<usize> {
    given((count == 0 || !pointer.is_null()).then_some(pointer as usize), what)
}

/// Writes what `make` gives to `out`. Nothing is made if there is no place for it.
///
/// # Safety
/// `out` is null or valid for a write.
pub unsafe fn answer<T>(out: *mut T, make: impl FnOnce() -> Result<T>) -> Result<()> {
    // SAFETY: the caller vouches for the pointer.
    given(unsafe { out.cast::<MaybeUninit<T>>().as_mut() }, "the place for the result")?
        .write(make()?);
    Ok(())
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn text(text: *const c_char, what: &str) -> Result<String> {
    // SAFETY: the caller vouches for the string.
    address(text, 1, what).map(|_| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// The one of `choices` that a constant stands for.
pub fn choice<T: Copy>(choices: &[T], constant: i32, what: &str) -> Result<T> {
    let found = usize::try_from(constant).ok().and_then(|index| choices.get(index));
    found.copied().ok_or_else(|| invalid(format!("{constant} is not {what}")))
}

/// The product of sizes, if it is one too.
pub fn bytes(count: usize, each: usize) -> Result<usize> {
    let product = count.checked_mul(each).filter(|&bytes| isize::try_from(bytes).is_ok());
    product.ok_or_else(|| invalid(format!("{count} times {each} bytes overflow an address")))
}
