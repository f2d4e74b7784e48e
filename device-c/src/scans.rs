//! Scans, selections, histograms and reductions of segments.
//!
//! `y_len` is the length of the array that is written, where that differs from `len`. Indices count
//! from 0, and their `index_type` is one of the integer types.

use crate::algorithms::*;
use crate::arguments::*;
use crate::control::anydevice_device;
use crate::status::*;
use anydevice::{Operator, Result};
use device_algorithms::raw::{self, Errors};
use std::ffi::c_void;

pub(crate) fn operator(reduction: anydevice_reduction) -> Result<Operator> {
    choice(&[Operator::Sum, Operator::Min, Operator::Max], reduction, "the sum, min or max")
}

/// The address of a count on the device.
fn counter(pointer: *mut u64, what: &str) -> Result<usize> {
    elements(ANYDEVICE_U64, pointer.cast(), 1, what).map(|count| count.address)
}

pub(crate) fn error_count(errors: *mut u64, combines: bool) -> Result<Errors> {
    counter(errors, "the count of errors").map(|address| Errors { address, combines })
}

/// Gives each of `y` the sum, min or max of `x` up to its index, without that index if
/// `is_exclusive`. `y` may be `x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_scan(
    device: Option<&'static anydevice_device>,
    reduction: anydevice_reduction,
    element: anydevice_type,
    y: *mut c_void,
    x: *const c_void,
    len: usize,
    is_exclusive: bool,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` elements of `x` and `y`, which the caller keeps valid.
    unsafe {
        run(device, "scan", stream, |operation| {
            let (x, y) = (elements(element, x, len, "x")?, elements(element, y, len, "y")?);
            raw::scan(operation, operator(reduction)?, is_exclusive, x, y.address)
        })
    }
}

/// Writes to `y` each of `x` whose flag is not 0, in order and as far as there is room. `count`,
/// which the device can reach, gets the number of those flags.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_select(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    y: *mut c_void,
    y_len: usize,
    x: *const c_void,
    flags: *const u8,
    len: usize,
    count: *mut u64,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` of `x` and `flags`, at most `y_len` of `y` and the count, which the
    // caller keeps valid.
    unsafe {
        run(device, "select", stream, |operation| {
            let (x, y) = (elements(element, x, len, "x")?, elements(element, y, y_len, "y")?);
            let flags = address(flags, len, "the array of flags")?;
            raw::select(operation, x, flags, y, counter(count, "the count")?)
        })
    }
}

/// The same for the indices, from 0, of the elements that are not zero. `indices` has room for `y_len`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_nonzero(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    index_type: anydevice_type,
    indices: *mut c_void,
    y_len: usize,
    x: *const c_void,
    len: usize,
    count: *mut u64,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` of `x`, at most `y_len` indices and the count, which the caller
    // keeps valid.
    unsafe {
        run(device, "nonzero", stream, |operation| {
            let indices = elements(index_type, indices, y_len, "the array of indices")?;
            let x = elements(element, x, len, "x")?;
            raw::nonzero(operation, x, indices, counter(count, "the count")?)
        })
    }
}

/// Sets each of the `y_len` counts, of 32 or 64 bits, to the number of integers in `x` that equal its
/// index. `errors`, which the device can reach, gets the number of the others, or if `combines` has
/// that added to it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_histogram(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    index_type: anydevice_type,
    counts: *mut c_void,
    y_len: usize,
    x: *const c_void,
    len: usize,
    errors: *mut u64,
    combines: bool,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` of `x`, `y_len` counts and the errors, which the caller keeps valid.
    unsafe {
        run(device, "histogram", stream, |operation| {
            let counts = elements(index_type, counts, y_len, "the array of counts")?;
            let x = elements(element, x, len, "x")?;
            raw::histogram(operation, x, counts, error_count(errors, combines)?)
        })
    }
}

/// Sets `y[s]` to the sum, min or max of `x` from `offsets[s]` up to `offsets[s + 1]`. A segment that
/// is reversed or leaves `x` gets the result of no elements, and counts as one of the `errors`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_reduce_segments(
    device: Option<&'static anydevice_device>,
    reduction: anydevice_reduction,
    element: anydevice_type,
    y: *mut c_void,
    y_len: usize,
    x: *const c_void,
    len: usize,
    index_type: anydevice_type,
    offsets: *const c_void,
    errors: *mut u64,
    combines: bool,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` of `x`, `y_len` of `y`, one more offset and the errors, which the
    // caller keeps valid.
    unsafe {
        run(device, "reduce_segments", stream, |operation| {
            let (x, y) = (elements(element, x, len, "x")?, elements(element, y, y_len, "y")?);
            let offsets = elements(index_type, offsets, y_len + 1, "the array of offsets")?;
            let errors = error_count(errors, combines)?;
            raw::reduce_segments(operation, operator(reduction)?, x, offsets, y.address, errors)
        })
    }
}
