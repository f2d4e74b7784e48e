//! Permutations, reductions along axes and contractions.

use crate::algorithms::*;
use crate::arguments::*;
use crate::control::anydevice_device;
use crate::products::{anydevice_engine, run_on_engine};
use crate::scans::operator;
use crate::status::*;
use anydevice::Result;
use device_algorithms::raw::{self, Geometry, MAX_RANK, Type};
use std::ffi::{c_char, c_void};

/// Elements on the device with a shape. An output may not overlap itself, and the memory from its
/// first element to its last may not hold an input.
#[repr(C)]
pub struct anydevice_tensor {
    /// The element whose indices are all 0.
    data: *mut c_void,
    element: anydevice_type,
    /// The number of axes, up to 8.
    rank: u32,
    shape: [usize; 8],
    /// The elements from one index to the next, on each axis.
    strides: [usize; 8],
}

/// The type and the geometries of some tensors, of which the last is written.
fn checked<const N: usize>(all: [Option<&anydevice_tensor>; N]) -> Result<(Type, Vec<Geometry>)> {
    let all = all.into_iter().map(|one| given(one, "a tensor")).collect::<Result<Vec<_>>>()?;
    let element = common_type(&Vec::from_iter(all.iter().map(|tensor| tensor.element)))?;
    let geometry = |(position, tensor): (usize, &anydevice_tensor)| {
        let rank @ ..=MAX_RANK = tensor.rank as usize else {
            return Err(invalid(format!(
                "a tensor has at most {MAX_RANK} axes, not {}",
                tensor.rank
            )));
        };
        let (shape, strides) = (&tensor.shape[..rank], &tensor.strides[..rank]);
        let first =
            elements(tensor.element, tensor.data, (!shape.contains(&0)).into(), "a tensor's data")?;
        Geometry::new(first.address, element.bytes(), shape, strides, position == N - 1)
            .map_err(invalid)
    };
    Ok((element, all.into_iter().enumerate().map(geometry).collect::<Result<_>>()?))
}

/// Copies `x` to `y`. The expression gives each of their axes a letter, as in "ijk->kij".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_permute(
    device: Option<&'static anydevice_device>,
    expression: *const c_char,
    y: Option<&anydevice_tensor>,
    x: Option<&anydevice_tensor>,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the expression is a C string. The plan uses the two tensors, which the caller keeps valid.
    unsafe {
        run(device, "permute", stream, |operation| {
            let (_, all) = checked([x, y])?;
            raw::permute(operation, &text(expression, "the expression")?, &all[0], &all[1])
        })
    }
}

/// Sets `y` to the sum, min or max of `x` along each axis whose letter `y` lacks, as in "ijk->ik".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_reduce_axes(
    device: Option<&'static anydevice_device>,
    reduction: anydevice_reduction,
    expression: *const c_char,
    y: Option<&anydevice_tensor>,
    x: Option<&anydevice_tensor>,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the expression is a C string. The plan uses the two tensors, which the caller keeps valid.
    unsafe {
        run(device, "reduce_axes", stream, |operation| {
            let ((element, all), expression) =
                (checked([x, y])?, text(expression, "the expression")?);
            raw::reduce_axes(
                operation,
                (element, operator(reduction)?),
                &expression,
                [&all[0], &all[1]],
            )
        })
    }
}

/// Sets `c` to alpha times a contraction such as "eij,jk->eik" of `a` and `b`, plus beta times `c`.
/// The rules of anydevice_multiply hold.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_contract(
    device: Option<&'static anydevice_device>,
    engine: anydevice_engine,
    expression: *const c_char,
    alpha: f64,
    a: Option<&anydevice_tensor>,
    b: Option<&anydevice_tensor>,
    beta: f64,
    c: Option<&anydevice_tensor>,
    out_engine: *mut anydevice_engine,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the expression is a C string. The plan uses the three tensors, which the caller keeps
    // valid.
    unsafe {
        run_on_engine((device, "contract", stream), (engine, out_engine), |operation, engine| {
            let ((element, all), expression) =
                (checked([a, b, c])?, text(expression, "the expression")?);
            raw::contract(
                operation,
                (element, engine),
                &expression,
                [alpha, beta],
                [&all[0], &all[1], &all[2]],
            )
        })
    }
}
