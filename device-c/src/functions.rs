//! The caller's own operations on each element, and its reductions.

use crate::algorithms::{run, scalar_bits};
use crate::arguments::*;
use crate::kernels::anydevice_module;
use crate::status::*;
use device_algorithms::raw::{Applied, Scalar};
use device_toolchain::image::{Operand, Role};
use std::ffi::{c_char, c_void};

/// Calls a function that anydevice_program_function names for each of `len` elements.
///
/// `arguments` has `count` pointers, one for each parameter except an index: to an array or a result
/// that the device can reach, or to a scalar on the host. `sizes` has the size of each one's element,
/// which is checked. If bit i of `on_device` is set, scalar i is read on the device when the function
/// runs. If bit i of `combines` is set, result i takes in what it holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_apply(
    module: Option<&anydevice_module>,
    name: *const c_char,
    len: usize,
    count: usize,
    arguments: *const *const c_void,
    sizes: *const usize,
    on_device: u32,
    combines: u32,
    stream: *mut c_void,
) -> anydevice_status {
    let Some(anydevice_module { device, loaded }) = module else {
        return guarded("apply", || given(None, "the module"));
    };
    // SAFETY: `name` is null or a C string, and both lists have `count` values. A scalar on the host
    // has the size that is checked. The caller keeps the stream and all other memory valid.
    unsafe {
        run(Some(device), "apply", stream, |operation| {
            let function = Applied::find(operation, loaded, &text(name, "the function's name")?)?;
            let (arguments, sizes) =
                (list(arguments, count, "arguments")?, list(sizes, count, "sizes")?);
            let expected: Vec<_> = function.parameters().map(|operand| operand.bytes).collect();
            if expected != sizes {
                let name = function.name;
                return Err(invalid(format!(
                    "{name} takes elements of {expected:?} bytes, not {sizes:?}"
                )));
            }
            let bind = |((&Operand { role, bytes, .. }, &pointer), position): ((_, _), u32)| {
                let is_set =
                    |mask: u32| mask.checked_shr(position).is_some_and(|bits| bits & 1 == 1);
                let what = &format!("argument {position}");
                match (role, is_set(on_device), is_set(combines)) {
                    (Role::Scalar, false, false) => scalar_bits(bytes, pointer).map(Scalar::given),
                    (Role::Scalar, true, false) => address(pointer, 1, what).map(Scalar::at),
                    (Role::Reduced, false, combines) => {
                        Ok(Scalar { address: address(pointer, 1, what)?, bits: combines.into() })
                    }
                    (_, false, false) => {
                        address(pointer, byte_size(len, bytes)?, what).map(Scalar::at)
                    }
                    _ => {
                        Err(invalid(format!("{what} has a bit in a mask that is not for its kind")))
                    }
                }
            };
            let bound = function.parameters().zip(arguments).zip(0..).map(bind);
            function.plan(operation, len, &bound.collect::<anydevice::Result<Vec<_>>>()?)
        })
    }
}
