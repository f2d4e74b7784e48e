//! Checks and converts what C passes in, and writes results back.

use crate::control::anydevice_device;
use crate::status::invalid;
use anydevice::Result;
use std::ffi::{CStr, OsStr, c_char};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// A device handle. Devices are never closed.
pub type Handle = Option<&'static anydevice_device>;

/// Fails if a handle is null. `what` names it in the error.
pub fn given<T>(handle: Option<T>, what: &str) -> Result<T> {
    handle.ok_or_else(|| invalid(format!("{what} is null")))
}

/// The address of `count` things, which may be null only if there are none.
pub fn address<T>(pointer: *const T, count: usize, what: &str) -> Result<usize> {
    given((count == 0 || !pointer.is_null()).then_some(pointer as usize), what)
}

/// The `len` values at `start`, which may be null only if there are none.
///
/// # Safety
/// `start` is null or points to `len` values.
pub unsafe fn list<'a, T>(start: *const T, len: usize, what: &str) -> Result<&'a [T]> {
    address(start, len, what)?;
    // SAFETY: `address` has refused null, and the caller guarantees `len` values.
    Ok(if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, len) } })
}

/// Writes the result of `make` to `out`. If `out` is null, `make` is not called.
///
/// # Safety
/// `out` is null or valid for a write.
pub unsafe fn write_result<T>(out: *mut T, make: impl FnOnce() -> Result<T>) -> Result<()> {
    // SAFETY: the caller guarantees that `out` is null or writable, and it is never read.
    given(unsafe { out.cast::<MaybeUninit<T>>().as_mut() }, "the place for the result")?
        .write(make()?);
    Ok(())
}

/// Copies a C string.
///
/// # Safety
/// `text` is null or a C string.
pub unsafe fn text(text: *const c_char, what: &str) -> Result<String> {
    // SAFETY: `address` has refused null, and the caller guarantees a terminating NUL.
    address(text, 1, what).map(|_| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// Copies a path, which need not be UTF-8.
///
/// # Safety
/// `path` is null or a C string.
pub unsafe fn file_path(path: *const c_char) -> Result<PathBuf> {
    address(path, 1, "the path")?;
    // SAFETY: `address` has refused null, and the caller guarantees a terminating NUL.
    Ok(OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes()).into())
}

/// The element of `choices` whose index is `constant`.
pub fn choice<T: Copy>(choices: &[T], constant: i32, what: &str) -> Result<T> {
    let found = usize::try_from(constant).ok().and_then(|index| choices.get(index));
    found.copied().ok_or_else(|| invalid(format!("{constant} is not {what}")))
}

/// The size of `count` things of `each` bytes. This fails if it overflows.
pub fn byte_size(count: usize, each: usize) -> Result<usize> {
    let product = count.checked_mul(each).filter(|&bytes| isize::try_from(bytes).is_ok());
    product.ok_or_else(|| invalid(format!("{count} times {each} bytes overflow an address")))
}
