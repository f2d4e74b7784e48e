//! Array operations, reductions and checks. Lengths count elements.

use crate::arguments::*;
use crate::control::anydevice_device;
use crate::status::*;
use crate::streams::with_capture_check;
use anydevice::{ExactSum, Result, Tolerance};
use device_algorithms::raw::{
    self, Elements, Form, Inspection, Outlet, Plan, Reduce, Scalar, Type,
};
use device_api::contract::StreamHandle;
use device_api::raw::{Operation, Reach};
use std::ffi::c_void;

/// The type of an array's elements.
pub type anydevice_type = i32;
pub const ANYDEVICE_F32: anydevice_type = 0;
pub const ANYDEVICE_F64: anydevice_type = 1;
pub const ANYDEVICE_I8: anydevice_type = 2;
pub const ANYDEVICE_U8: anydevice_type = 3;
pub const ANYDEVICE_I32: anydevice_type = 4;
pub const ANYDEVICE_U32: anydevice_type = 5;
pub const ANYDEVICE_I64: anydevice_type = 6;
pub const ANYDEVICE_U64: anydevice_type = 7;
/// An anydevice_accumulator, which only anydevice_exact_sum writes.
pub const ANYDEVICE_ACCUMULATOR: anydevice_type = 8;

pub type anydevice_reduction = i32;
pub const ANYDEVICE_REDUCE_SUM: anydevice_reduction = 0;
pub const ANYDEVICE_REDUCE_MIN: anydevice_reduction = 1;
pub const ANYDEVICE_REDUCE_MAX: anydevice_reduction = 2;
pub const ANYDEVICE_REDUCE_MAX_ABS: anydevice_reduction = 3;
pub const ANYDEVICE_REDUCE_ARGMIN: anydevice_reduction = 4;
pub const ANYDEVICE_REDUCE_ARGMAX: anydevice_reduction = 5;

pub type anydevice_tolerance = i32;
pub const ANYDEVICE_TOLERANCE_ABSOLUTE: anydevice_tolerance = 0;
pub const ANYDEVICE_TOLERANCE_RELATIVE: anydevice_tolerance = 1;
pub const ANYDEVICE_TOLERANCE_ULPS: anydevice_tolerance = 2;

/// An exact sum, in the layout of Rust's ExactSum. Zero bytes are the sum of nothing.
#[repr(C)]
pub struct anydevice_accumulator {
    words: [u32; 70],
}

/// What anydevice_compare found. The other fields mean nothing if `count` is 0.
#[repr(C)]
pub struct anydevice_mismatches {
    count: u64,
    first: u64,
    worst_error: f64,
    worst: u64,
}

/// What anydevice_find_non_finite found. `first` is UINT64_MAX if that is nothing.
#[repr(C)]
pub struct anydevice_non_finite {
    nans: u64,
    infinities: u64,
    first: u64,
}

const _: () = assert!(size_of::<anydevice_accumulator>() == size_of::<ExactSum>());

pub(crate) fn element_type(element: anydevice_type) -> Result<Type> {
    choice(&Type::ALL, element, "a type of elements")
}

/// The type of several operands, which has to be the same.
pub(crate) fn common_type(all: &[anydevice_type]) -> Result<Type> {
    let types = all.iter().copied().map(element_type).collect::<Result<Vec<_>>>()?;
    match types.iter().all(|&own| own == types[0]) {
        true => Ok(types[0]),
        false => Err(invalid(format!("the operands have different types: {types:?}"))),
    }
}

pub(crate) fn elements(
    element: anydevice_type,
    pointer: *const c_void,
    len: usize,
    what: &str,
) -> Result<Elements> {
    let (element, address) = (element_type(element)?, address(pointer, len, what)?);
    if !address.is_multiple_of(element.bytes()) {
        return Err(invalid(format!("{what} is not aligned for {element:?}")));
    }
    byte_size(len, element.bytes()).map(|_| Elements { element, address, len })
}

/// The bits of a number of `bytes`.
///
/// # Safety
/// `value` is null or points to that number on the host.
pub(crate) unsafe fn scalar_bits(bytes: usize, value: *const c_void) -> Result<u64> {
    let mut bits = [0; 8];
    // SAFETY: the caller guarantees the bytes.
    bits.iter_mut()
        .zip(unsafe { list(value.cast(), bytes, "the value") }?)
        .for_each(|(to, from)| *to = *from);
    Ok(u64::from_le_bytes(bits))
}

/// The element at `value`, on the host.
///
/// # Safety
/// `value` is null or points to one element.
pub(crate) unsafe fn scalar(element: anydevice_type, value: *const c_void) -> Result<Scalar> {
    // SAFETY: this function has the same requirement.
    unsafe { scalar_bits(element_type(element)?.bytes(), value) }.map(Scalar::given)
}

/// The element at `value`, which the device reads.
pub(crate) fn device_scalar(element: anydevice_type, value: *const c_void) -> Result<Scalar> {
    elements(element, value, 1, "the scalar").map(|one| Scalar::at(one.address))
}

/// Plans the algorithm `name`, and enqueues it with the scratch that it needs.
///
/// # Safety
/// `stream` is null or valid. The memory that the plan uses stays valid, and free of conflicting
/// use, until it has run.
pub(crate) unsafe fn run<'k>(
    device: Handle,
    name: &'static str,
    stream: *mut c_void,
    plan: impl FnOnce(Operation) -> Result<Plan<'k>>,
) -> anydevice_status {
    let stream = StreamHandle::new(stream);
    // SAFETY: only this plan uses the scratch. The caller guarantees the stream and all other memory.
    on_device(device, name, |_, operation| unsafe {
        let plan = with_capture_check(operation, stream, |_| plan(operation))?;
        let (launches, bytes) = (plan.launches(), plan.scratch_bytes());
        let enqueue = |scratch| {
            let all = || plan.enqueue(operation, stream, scratch, Reach::Allocations);
            operation.enqueue_commands(stream, launches, all)
        };
        match bytes {
            0 => enqueue(0),
            _ => operation.with_stream(stream, |own| operation.with_scratch(own, bytes, enqueue)),
        }
    })
}

/// Sets each element of `y` to the one at `value`, on the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_fill(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    y: *mut c_void,
    len: usize,
    value: *const c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: `value` points to one element. The plan writes `len` elements of `y`, which the
    // caller keeps valid until it has run.
    unsafe {
        run(device, "fill", stream, |operation| {
            raw::fill(operation, elements(element, y, len, "y")?, scalar(element, value)?)
        })
    }
}

/// The same, with a scalar that the device reads when this runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_fill_with(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    y: *mut c_void,
    len: usize,
    scalar: *const c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses only what the arguments describe, which the caller keeps valid.
    unsafe {
        run(device, "fill_with", stream, |operation| {
            raw::fill(operation, elements(element, y, len, "y")?, device_scalar(element, scalar)?)
        })
    }
}

/// Multiplies each element of `y` by the one at `factor`, on the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_scale(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    y: *mut c_void,
    len: usize,
    factor: *const c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: `factor` points to one element. The plan updates `len` elements of `y`, which the
    // caller keeps valid until it has run.
    unsafe {
        run(device, "scale", stream, |operation| {
            raw::scale(operation, elements(element, y, len, "y")?, scalar(element, factor)?)
        })
    }
}

/// The same, with a scalar that the device reads when this runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_scale_with(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    y: *mut c_void,
    len: usize,
    scalar: *const c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses only what the arguments describe, which the caller keeps valid.
    unsafe {
        run(device, "scale_with", stream, |operation| {
            raw::scale(operation, elements(element, y, len, "y")?, device_scalar(element, scalar)?)
        })
    }
}

/// Adds `x` times the element at `factor`, on the host, to `y`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_axpy(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    y: *mut c_void,
    x: *const c_void,
    len: usize,
    factor: *const c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: `factor` points to one element. The plan uses `len` elements of `x` and `y`, which
    // the caller keeps valid until it has run.
    unsafe {
        run(device, "axpy", stream, |operation| {
            raw::axpy(
                operation,
                scalar(element, factor)?,
                elements(element, x, len, "x")?.address,
                elements(element, y, len, "y")?,
            )
        })
    }
}

/// The same, with a scalar that the device reads when this runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_axpy_with(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    y: *mut c_void,
    x: *const c_void,
    len: usize,
    scalar: *const c_void,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses only what the arguments describe, which the caller keeps valid.
    unsafe {
        run(device, "axpy_with", stream, |operation| {
            raw::axpy(
                operation,
                device_scalar(element, scalar)?,
                elements(element, x, len, "x")?.address,
                elements(element, y, len, "y")?,
            )
        })
    }
}

/// Zeroes memory, or reads it and writes it back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_touch(
    device: Option<&'static anydevice_device>,
    y: *mut c_void,
    bytes: usize,
    zeroes: bool,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan writes `bytes` of `y`, which the caller keeps valid until it has run.
    unsafe {
        run(device, "touch", stream, |operation| {
            raw::touch(operation, elements(ANYDEVICE_U8, y, bytes, "y")?.address, bytes, zeroes)
        })
    }
}

/// Writes `count` pointers to `table`, from `base` on and `stride` bytes apart.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_strided_table(
    device: Option<&'static anydevice_device>,
    table: *mut *mut c_void,
    count: usize,
    base: *const c_void,
    stride: usize,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan writes `count` pointers to `table`, which the caller keeps valid until it
    // has run.
    unsafe {
        run(device, "strided_table", stream, |operation| {
            raw::strided_pointers(
                operation,
                elements(ANYDEVICE_U64, table.cast(), count, "the table")?.address,
                count,
                base as usize,
                stride,
            )
        })
    }
}

fn outlet(element: anydevice_type, result: *mut c_void, combines: bool) -> Result<Outlet> {
    elements(element, result, 1, "the result").map(|Elements { element, address, .. }| Outlet {
        element,
        address,
        combines,
    })
}

/// Reduces `x` into `result`, which the device can reach. Its type is that of `x`, or the 64-bit type
/// of the same kind; for an index it is ANYDEVICE_U64. If `combines`, what it holds is taken in last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_reduce(
    device: Option<&'static anydevice_device>,
    reduction: anydevice_reduction,
    element: anydevice_type,
    x: *const c_void,
    len: usize,
    result_type: anydevice_type,
    result: *mut c_void,
    combines: bool,
    stream: *mut c_void,
) -> anydevice_status {
    let reductions =
        [Reduce::Sum, Reduce::Min, Reduce::Max, Reduce::MaxAbs, Reduce::ArgMin, Reduce::ArgMax];
    // SAFETY: the plan uses `len` elements of `x` and one result, which the caller keeps valid
    // until it has run.
    unsafe {
        run(device, "reduce", stream, |operation| {
            let reduction = choice(&reductions, reduction, "a reduction")?;
            raw::reduce(
                operation,
                reduction,
                elements(element, x, len, "x")?,
                outlet(result_type, result, combines)?,
            )
        })
    }
}

/// The same for the sum of the products of `x` and `y`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_dot(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    x: *const c_void,
    y: *const c_void,
    len: usize,
    result_type: anydevice_type,
    result: *mut c_void,
    combines: bool,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` elements of `x` and `y` and one result, which the caller keeps
    // valid until it has run.
    unsafe {
        run(device, "dot", stream, |operation| {
            let dot = Reduce::Dot(elements(element, y, len, "y")?.address);
            raw::reduce(
                operation,
                dot,
                elements(element, x, len, "x")?,
                outlet(result_type, result, combines)?,
            )
        })
    }
}

/// The same for the exact sum of floats: an ANYDEVICE_ACCUMULATOR, or rounded once to either float.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_exact_sum(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    x: *const c_void,
    len: usize,
    result_type: anydevice_type,
    result: *mut c_void,
    combines: bool,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` elements of `x` and one result, which the caller keeps valid
    // until it has run.
    unsafe {
        run(device, "exact_sum", stream, |operation| {
            let (form, aligned_as) = match result_type {
                ANYDEVICE_ACCUMULATOR => (Form::Whole, ANYDEVICE_U32),
                _ => (
                    choice(&[Form::Single, Form::Double], result_type, "a type for an exact sum")?,
                    result_type,
                ),
            };
            let result = outlet(aligned_as, result, combines)?.address;
            raw::exact_sum(operation, elements(element, x, len, "x")?, form, result, combines)
        })
    }
}

unsafe fn exact(sum: *const anydevice_accumulator) -> Result<ExactSum> {
    // SAFETY: the pointer is null or points to an accumulator, which has the layout of `ExactSum`.
    given(unsafe { sum.cast::<ExactSum>().as_ref() }, "the accumulator").copied()
}

/// Adds `part` to `total` exactly, on the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_accumulator_merge(
    total: *mut anydevice_accumulator,
    part: *const anydevice_accumulator,
) -> anydevice_status {
    // SAFETY: both pointers are null or point to accumulators, which are copied before `total` is
    // written.
    guarded("accumulator_merge", || unsafe {
        let sum = exact(total)? + exact(part)?;
        write_result(total.cast(), || Ok(sum))
    })
}

/// Rounds an accumulator on the host to the nearest double and the nearest float.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_accumulator_round(
    total: *const anydevice_accumulator,
    out_double: *mut f64,
    out_float: *mut f32,
) -> anydevice_status {
    // SAFETY: `total` is null or points to an accumulator, and both places are null or writable.
    guarded("accumulator_round", || unsafe {
        let total = exact(total)?;
        write_result(out_double, || Ok(total.to_f64()))
            .and(write_result(out_float, || Ok(total.to_f32())))
    })
}

unsafe fn inspect(
    device: Handle,
    name: &'static str,
    stream: *mut c_void,
    result: *mut c_void,
    inspection: impl FnOnce() -> Result<(Inspection, Elements)>,
) -> anydevice_status {
    // SAFETY: the caller guarantees the stream, the arrays and the result, which are all that the
    // plan uses.
    unsafe {
        run(device, name, stream, |operation| {
            let (inspection, x) = inspection()?;
            raw::inspect(operation, inspection, x, outlet(ANYDEVICE_U64, result, false)?.address)
        })
    }
}

/// Compares `x` with `expected`. The device can reach both, and `result`. NaN matches only NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_compare(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    x: *const c_void,
    expected: *const c_void,
    len: usize,
    tolerance: anydevice_tolerance,
    limit: f64,
    result: *mut anydevice_mismatches,
    stream: *mut c_void,
) -> anydevice_status {
    let inspection = || {
        let ulps =
            if limit >= 0.0 { Tolerance::Ulps(limit as u64) } else { Tolerance::Absolute(limit) };
        let tolerance = choice(
            &[Tolerance::Absolute(limit), Tolerance::Relative(limit), ulps],
            tolerance,
            "a tolerance",
        )?;
        Ok((
            Inspection::Compare(elements(element, expected, len, "expected")?.address, tolerance),
            elements(element, x, len, "x")?,
        ))
    };
    // SAFETY: the plan uses `len` elements of both arrays and one result, which the caller keeps
    // valid until it has run.
    unsafe { inspect(device, "compare", stream, result.cast(), inspection) }
}

/// Looks for NaN and infinities among floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_find_non_finite(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    x: *const c_void,
    len: usize,
    result: *mut anydevice_non_finite,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` elements of `x` and one result, which the caller keeps valid
    // until it has run.
    unsafe {
        inspect(device, "find_non_finite", stream, result.cast(), || {
            Ok((Inspection::NonFinite, elements(element, x, len, "x")?))
        })
    }
}

/// A hash of the elements' bits and order, equal on every platform.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_checksum(
    device: Option<&'static anydevice_device>,
    element: anydevice_type,
    x: *const c_void,
    len: usize,
    result: *mut u64,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the plan uses `len` elements of `x` and one result, which the caller keeps valid
    // until it has run.
    unsafe {
        inspect(device, "checksum", stream, result.cast(), || {
            Ok((Inspection::Checksum, elements(element, x, len, "x")?))
        })
    }
}
