//! Operations over raw pointer tables. Sizes and strides count bytes, and null entries are skipped.

use crate::algorithms::{anydevice_type, device_scalar, element_type, run, scalar};
use crate::arguments::*;
use crate::control::anydevice_device;
use crate::status::*;
use anydevice::{Buffer, Result};
use device_algorithms::raw::{self, Change, Plan, Scalar, Side, Type};
use device_api::internals::Span;
use device_api::raw::{Extents, Operation};
use std::ffi::c_void;

/// The sizes of a table's entries, where they differ.
pub struct anydevice_sizes {
    device: &'static anydevice_device,
    extents: Extents,
    _totals: Buffer<usize>,
}

fn table<T>(table: *const T, count: usize) -> Result<Side> {
    address(table, count, "a table").map(Side::Table)
}

/// `element`, if entries of `entry_bytes` are whole elements of it.
fn whole(element: anydevice_type, entry_bytes: usize) -> Result<Type> {
    let element = element_type(element)?;
    let partial =
        || invalid(format!("entries of {entry_bytes} bytes are not whole elements of {element:?}"));
    entry_bytes.is_multiple_of(element.bytes()).then_some(element).ok_or_else(partial)
}

/// Plans a batch. It is faster if all its tables come from anydevice_table_create.
fn plan(
    device: Handle,
    operation: Operation,
    change: Change,
    to: Side,
    extents: Extents,
) -> Result<Plan<'static>> {
    let from = match change {
        Change::Copy(from) | Change::Accumulate(_, from) => Some(from),
        Change::Fill(..) | Change::Touch => None,
    };
    let device = given(device, "the device")?.raw;
    let known = from.into_iter().chain([to]).map(|side| match side {
        Side::Table(address) => device.is_table_aligned(address),
        Side::Strided(..) | Side::Packed(_) => Some(true),
    });
    let aligned = known.reduce(|a, b| Some(a? & b?)).flatten();
    let (is_constant, is_aligned) = (aligned.is_some(), aligned == Some(true));
    raw::batch(operation, change, to, &Extents { is_constant, is_aligned, ..extents })
}

unsafe fn batch(
    device: Handle,
    name: &'static str,
    stream: *mut c_void,
    [count, entry_bytes]: [usize; 2],
    sides: impl FnOnce() -> Result<(Change, Side)>,
) -> anydevice_status {
    let extents = Extents { count, entry_bytes, ..Extents::default() };
    // SAFETY: the caller guarantees the stream, and the tables and entries that `sides` names.
    unsafe {
        run(device, name, stream, |operation| {
            sides().and_then(|(change, to)| plan(device, operation, change, to, extents))
        })
    }
}

/// Sets each element of each entry to the one at `value`, on the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_batch_fill(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    to: *const *mut c_void,
    count: usize,
    entry_bytes: usize,
    value: *const c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: `value` points to one element. The plan uses `count` entries of the table, which the
    // caller keeps valid until it has run.
    unsafe {
        let sides = || {
            Ok((
                Change::Fill(whole(element, entry_bytes)?, scalar(element, value)?),
                table(to, count)?,
            ))
        };
        batch(device, "batch_fill", stream, [count, entry_bytes], sides)
    }
}

/// The same, with a scalar that the device reads when this runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_batch_fill_with(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    to: *const *mut c_void,
    count: usize,
    entry_bytes: usize,
    scalar: *const c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses only what the arguments describe, which the caller keeps valid.
    unsafe {
        let sides = || {
            Ok((
                Change::Fill(whole(element, entry_bytes)?, device_scalar(element, scalar)?),
                table(to, count)?,
            ))
        };
        batch(device, "batch_fill_with", stream, [count, entry_bytes], sides)
    }
}

/// Zeroes each entry, or reads it and writes it back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_batch_touch(
    device: Option<&'static anydevice_device>,
    to: *const *mut c_void,
    count: usize,
    entry_bytes: usize,
    zeroes: bool,
    stream: *mut c_void,
) -> anydevice_status {
    let change = if zeroes { Change::Fill(Type::U8, Scalar::given(0)) } else { Change::Touch };
    // SAFETY: the plan uses `count` entries of the table, which the caller keeps valid until it has
    // run.
    unsafe {
        batch(device, "batch_touch", stream, [count, entry_bytes], || {
            Ok((change, table(to, count)?))
        })
    }
}

/// Copies each entry of `from` to that of `to`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_batch_copy(
    device: Option<&'static anydevice_device>,
    to: *const *mut c_void,
    from: *const *const c_void,
    count: usize,
    entry_bytes: usize,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `count` entries of both tables, which the caller keeps valid until it
    // has run.
    unsafe {
        batch(device, "batch_copy", stream, [count, entry_bytes], || {
            Ok((Change::Copy(table(from, count)?), table(to, count)?))
        })
    }
}

/// Adds each entry of `from` to that of `to`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_batch_accumulate(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    to: *const *mut c_void,
    from: *const *const c_void,
    count: usize,
    entry_bytes: usize,
    stream: *mut c_void,
) -> anydevice_status {
    let sides = || {
        Ok((
            Change::Accumulate(whole(element, entry_bytes)?, table(from, count)?),
            table(to, count)?,
        ))
    };
    // SAFETY: the plan uses `count` entries of both tables, which the caller keeps valid until it
    // has run.
    unsafe { batch(device, "batch_accumulate", stream, [count, entry_bytes], sides) }
}

fn strided(array: *const c_void, stride: usize, count: usize, entry_bytes: usize) -> Result<Side> {
    byte_size(count.saturating_sub(1), stride)?;
    Ok(Side::Strided(address(array, count.min(entry_bytes), "the array")?, stride))
}

/// Copies entry i to `to` plus i times `stride`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_gather(
    device: Option<&'static anydevice_device>,
    to: *mut c_void,
    stride: usize,
    from: *const *const c_void,
    count: usize,
    entry_bytes: usize,
    stream: *mut c_void,
) -> anydevice_status {
    let sides =
        || Ok((Change::Copy(table(from, count)?), strided(to, stride, count, entry_bytes)?));
    // SAFETY: the plan uses `count` entries of the table and of the array, which the caller keeps
    // valid until it has run.
    unsafe { batch(device, "gather", stream, [count, entry_bytes], sides) }
}

/// Fills entry i from `from` plus i times `stride`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_scatter(
    device: Option<&'static anydevice_device>,
    to: *const *mut c_void,
    from: *const c_void,
    stride: usize,
    count: usize,
    entry_bytes: usize,
    stream: *mut c_void,
) -> anydevice_status {
    let sides =
        || Ok((Change::Copy(strided(from, stride, count, entry_bytes)?), table(to, count)?));
    // SAFETY: the plan uses `count` entries of the table and of the array, which the caller keeps
    // valid until it has run.
    unsafe { batch(device, "scatter", stream, [count, entry_bytes], sides) }
}

/// Puts the bytes of `count` entries, given on the host, on the device for anydevice_pack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_sizes_create(
    device: Option<&'static anydevice_device>,
    entry_bytes: *const usize,
    count: usize,
    out_sizes: *mut *mut anydevice_sizes,
) -> anydevice_status {
    // SAFETY: `entry_bytes` is checked for null and has `count` values. `out_sizes` is null or
    // writable.
    on_device(device, "sizes_create", |device, operation| unsafe {
        address(entry_bytes, count, "entry_bytes")?;
        let (extents, totals) =
            Extents::of(operation, (0..count).map(|entry| *entry_bytes.add(entry)))?;
        // An empty entry's pointer need not be null, so only the totals tell that it is empty.
        let (stream, ragged_pieces) = (device.safe.stream()?, totals.last().copied());
        let totals = stream.upload(&totals)?;
        stream.synchronize()?;
        let extents = Extents { totals: Span::read(&totals).address, ragged_pieces, ..extents };
        write_result(out_sizes, || {
            Ok(Box::into_raw(Box::new(anydevice_sizes { device, extents, _totals: totals })))
        })
    })
}

/// Waits for the device, and destroys sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_sizes_destroy(sizes: *mut anydevice_sizes) -> anydevice_status {
    // SAFETY: the caller gives the sizes up, and the work that reads them finishes first.
    guarded("sizes_destroy", || unsafe {
        let operation = given(sizes.as_ref(), "sizes")?.device.raw.begin("sizes_destroy")?;
        operation.call(|backend| backend.synchronize()).map(|()| drop(Box::from_raw(sizes)))
    })
}

unsafe fn ragged(
    sizes: Option<&anydevice_sizes>,
    name: &'static str,
    stream: *mut c_void,
    sides: impl FnOnce(usize) -> Result<[Side; 2]>,
) -> anydevice_status {
    let Some(anydevice_sizes { device, extents, .. }) = sizes else {
        return guarded(name, || given(None, "sizes"));
    };
    // SAFETY: `sizes` keeps its totals on the device. The caller guarantees the stream, and the
    // memory that `sides` names.
    unsafe {
        run(Some(device), name, stream, |operation| {
            let [from, to] = sides(extents.entry_bytes)?;
            plan(Some(device), operation, Change::Copy(from), to, *extents)
        })
    }
}

/// Copies entries of different sizes to `to`, back to back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_pack(
    sizes: Option<&anydevice_sizes>,
    to: *mut c_void,
    from: *const *const c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses the entries and the array that `sizes` describes, which the caller
    // keeps valid until it has run.
    unsafe {
        ragged(sizes, "pack", stream, |any| {
            Ok([table(from, any)?, Side::Packed(address(to, any, "the array")?)])
        })
    }
}

/// Undoes anydevice_pack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_unpack(
    sizes: Option<&anydevice_sizes>,
    to: *const *mut c_void,
    from: *const c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses the entries and the array that `sizes` describes, which the caller
    // keeps valid until it has run.
    unsafe {
        ragged(sizes, "unpack", stream, |any| {
            Ok([Side::Packed(address(from, any, "the array")?), table(to, any)?])
        })
    }
}
