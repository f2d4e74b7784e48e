//! Further attempts on AMD, for a program that NVIDIA's compilers take and clang does not.
//!
//! None is made at first, since each forbids something that is valid HIP.

use super::{Compile, Compiler};
use crate::device_code::{
    has_own_template, with_own_functions, with_qualified_friends, with_shared_respelled,
};
use crate::messages::{Complaint, complaints};
use crate::preamble::PLAIN_VECTORS;
use crate::unit::Unit;
use crate::{Error, Image, Result};

/// Changes a program so that the errors of a log may go away, if it knows any of them.
type Remedy = for<'a> fn(&Unit<'a>, &str) -> Option<Unit<'a>>;

/// Lets kernels call functions that lack `__device__`, as NVRTC does by itself.
fn with_everything_for_the_device<'a>(unit: &Unit<'a>, log: &str) -> Option<Unit<'a>> {
    let signs = [
        "__host__ function",
        "target attributes do not match",
        "is a private member",
        "is a protected member",
        // hiprtc's vectors have constructors for the device only.
        "does not have a default constructor",
    ];
    let pragma = "#pragma clang force_cuda_host_device";
    // Inside the pragma, the C library's `memcpy` would clash with HIP's.
    let begin = format!("#ifndef __HIPCC_RTC__\n#include <string.h>\n#endif\n{pragma} begin");
    let fits = signs.iter().any(|sign| log.contains(sign));
    fits.then(|| with_qualified_friends(unit).between(&begin, &format!("{pragma} end")))
}

/// Makes the vectors plain structs, for code such as `float3 sum = {0}` or `struct float3`.
fn with_plain_vectors<'a>(unit: &Unit<'a>, log: &str) -> Option<Unit<'a>> {
    let names_a_vector =
        |text: &str| text.contains("HIP_vector_type") || text.contains("anydevice_index");
    let is_about_a_vector = |line: &str| {
        let signs = ["no matching constructor for", "cannot decompose", "designated initializer"];
        (names_a_vector(line) && signs.iter().any(|sign| line.contains(sign)))
            // These errors do not show the type behind the alias.
            || ["chosen constructor is explicit", "type alias"].iter().any(|sign| line.contains(sign))
    };
    let mut errors = log.lines().filter(|line| line.contains("error: "));
    (names_a_vector(log) && errors.any(is_about_a_vector)).then(|| {
        let mut plain = unit.clone();
        plain.include_first(PLAIN_VECTORS);
        plain
    })
}

/// Makes `threadIdx` and `blockIdx` vectors, for code such as `uint3 own = threadIdx`.
fn with_whole_indices<'a>(unit: &Unit<'a>, log: &str) -> Option<Unit<'a>> {
    let types = ["'const __hip_builtin_threadIdx_t'", "'const __hip_builtin_blockIdx_t'"];
    types.iter().any(|name| log.contains(name)).then(|| {
        let mut whole = unit.clone();
        // This has to follow the header that may make the vectors plain.
        whole.headers[0].1 += "#include <anydevice/whole_indices.h>\n";
        whole
    })
}

/// Makes an integer of `min(an_int, an_unsigned)`, for code that uses it as an index or with `%`.
fn with_integer_extremes<'a>(unit: &Unit<'a>, log: &str) -> Option<Unit<'a>> {
    let is_about_a_double = |one: &Complaint| {
        let signs = ["invalid operands", "invalid argument type", "expression of integer type"];
        one.text.contains("array subscript is not an integer")
            || (one.text.contains("'double'") && signs.iter().any(|sign| one.text.contains(sign)))
    };
    // These overloads would be preferred to the program's own.
    let fits =
        complaints(log).iter().any(is_about_a_double) && !has_own_template(unit, &["min", "max"]);
    fits.then(|| {
        let mut whole = unit.clone();
        whole.include_first("anydevice/integer_extremes.h");
        whole
    })
}

/// Compiles a program, with each remedy that its errors call for.
pub(super) fn compile(compiler: &Compiler, unit: &Unit, flags: &[String]) -> Result<Image> {
    let mut remedies: Vec<Remedy> = vec![
        with_own_functions,
        with_everything_for_the_device,
        with_plain_vectors,
        with_shared_respelled,
        with_whole_indices,
        with_integer_extremes,
    ];
    let (mut unit, mut outcome) = (unit.clone(), compiler.compile(unit, flags));
    while let Err(Error::Rejected { log, .. }) = &outcome {
        let mut fitting = remedies.iter().enumerate();
        let Some((index, edited)) = fitting.find_map(|(at, one)| Some((at, one(&unit, log)?)))
        else {
            break;
        };
        remedies.remove(index);
        match compiler.compile(&edited, flags) {
            // Making every function a device function can cause this error, so that edit is dropped.
            Err(error) if error.to_string().contains("cannot overload") => {}
            next => (unit, outcome) = (edited, next),
        }
    }
    outcome
}
