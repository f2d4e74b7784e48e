//! Sorts and other rearrangements. Their parameters are named as those of `scans.rs` are.

use crate::algorithms::*;
use crate::arguments::*;
use crate::control::anydevice_device;
use crate::scans::error_count;
use crate::status::*;
use anydevice::{Order, Result};
use device_algorithms::raw::{self, Items};
use std::ffi::c_void;

fn order(is_descending: bool, bits: u32) -> Order {
    let whole = if is_descending { Order::DESCENDING } else { Order::ASCENDING };
    if bits == 0 { whole } else { whole.lowest_bits(bits) }
}

fn items(bytes: usize, pointer: *const c_void, len: usize, what: &str) -> Result<Items> {
    byte_size(len, bytes)?;
    Ok(Items { address: address(pointer, len, what)?, len, bytes })
}

/// Sorts `x` into `y`, which may be `x`. Equal keys keep their order, -0 is below +0, and NaN is above
/// all else. Unless `bits` is 0, only that many of an integer's lowest bits are compared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_sort(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    y: *mut c_void,
    x: *const c_void,
    len: usize,
    is_descending: bool,
    bits: u32,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` elements of `x` and `y`, which the caller keeps valid.
    unsafe {
        run(device, "sort", stream, |operation| {
            let (x, y) = (elements(element, x, len, "x")?, elements(element, y, len, "y")?);
            raw::sort(operation, order(is_descending, bits), x, y.address, None)
        })
    }
}

/// The same, and moves a value of `value_bytes` with each key. `sorted_values` may be `values`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_sort_pairs(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    y: *mut c_void,
    x: *const c_void,
    len: usize,
    value_bytes: usize,
    sorted_values: *mut c_void,
    values: *const c_void,
    is_descending: bool,
    bits: u32,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` elements of all four arrays, which the caller keeps valid.
    unsafe {
        run(device, "sort_pairs", stream, |operation| {
            let (x, y) = (elements(element, x, len, "x")?, elements(element, y, len, "y")?);
            let from = items(value_bytes, values, len, "the array of values")?;
            let to = items(value_bytes, sorted_values, len, "the array of sorted values")?;
            raw::sort(operation, order(is_descending, bits), x, y.address, Some([from, to]))
        })
    }
}

/// Writes the indices of `x`, from 0, in the order that anydevice_sort gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_argsort(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    index_type: anydevice_type,
    indices: *mut c_void,
    x: *const c_void,
    len: usize,
    is_descending: bool,
    bits: u32,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` elements of `x` and `indices`, which the caller keeps valid.
    unsafe {
        run(device, "argsort", stream, |operation| {
            let indices = elements(index_type, indices, len, "the array of indices")?;
            let x = elements(element, x, len, "x")?;
            raw::argsort(operation, order(is_descending, bits), x, indices)
        })
    }
}

/// Writes the first `y_len` keys and indices of that order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_top_k(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    y: *mut c_void,
    index_type: anydevice_type,
    indices: *mut c_void,
    y_len: usize,
    x: *const c_void,
    len: usize,
    is_descending: bool,
    bits: u32,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` of `x`, and `y_len` of `y` and `indices`, which the caller keeps
    // valid.
    unsafe {
        run(device, "top_k", stream, |operation| {
            let (x, y) = (elements(element, x, len, "x")?, elements(element, y, y_len, "y")?);
            let indices = elements(index_type, indices, y_len, "the array of indices")?;
            raw::top_k(operation, order(is_descending, bits), x, y.address, indices)
        })
    }
}

/// Sets `y[i]` to `x[indices[i]]`, for elements of any size. An index outside `x` gives zero bytes.
/// `errors`, which the device can reach, gets the number of those, or if `combines` has it added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_take(
    device: Option<&'static anydevice_device>,
    element_bytes: usize,
    y: *mut c_void,
    y_len: usize,
    x: *const c_void,
    len: usize,
    index_type: anydevice_type,
    indices: *const c_void,
    errors: *mut u64,
    combines: bool,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` of `x`, `y_len` of `y` and `indices`, and the errors, which the
    // caller keeps valid.
    unsafe {
        run(device, "take", stream, |operation| {
            let (x, y) = (items(element_bytes, x, len, "x")?, items(element_bytes, y, y_len, "y")?);
            let indices = elements(index_type, indices, y_len, "the array of indices")?;
            raw::take(operation, x, indices, y.address, error_count(errors, combines)?)
        })
    }
}

/// Writes elements of any size in the opposite order. `y` may be `x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_reverse(
    device: Option<&'static anydevice_device>,
    element_bytes: usize,
    y: *mut c_void,
    x: *const c_void,
    len: usize,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` elements of `x` and `y`, which the caller keeps valid.
    unsafe {
        run(device, "reverse", stream, |operation| {
            let (x, y) = (items(element_bytes, x, len, "x")?, items(element_bytes, y, len, "y")?);
            raw::reverse(operation, x, y.address)
        })
    }
}

/// Sets `y[i]` to `first + i * step`, which are both on the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_sequence(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    y: *mut c_void,
    len: usize,
    first: *const c_void,
    step: *const c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: `first` and `step` each point to one element. The plan writes `len` elements of `y`,
    // which the caller keeps valid.
    unsafe {
        run(device, "sequence", stream, |operation| {
            let y = elements(element, y, len, "y")?;
            raw::sequence(operation, y, scalar(element, first)?, scalar(element, step)?)
        })
    }
}

/// The same, with scalars that the device reads when this runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_sequence_with(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    y: *mut c_void,
    len: usize,
    first_scalar: *const c_void,
    step_scalar: *const c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` elements of `y` and both scalars, which the caller keeps valid.
    unsafe {
        run(device, "sequence_with", stream, |operation| {
            let (y, first) =
                (elements(element, y, len, "y")?, device_scalar(element, first_scalar)?);
            raw::sequence(operation, y, first, device_scalar(element, step_scalar)?)
        })
    }
}
