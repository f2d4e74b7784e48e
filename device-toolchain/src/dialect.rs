//! Second attempts for a program that is not HIP C++17, and whose text shows what it is instead.

use crate::tokens::{is_identifier, tokens};
use crate::unit::Unit;
use crate::{Error, Platform, Result};

/// The macros that nvcc has and a platform's compiler may lack, by which a header picks its code.
fn nvcc_macros(platform: Platform) -> &'static [(&'static str, &'static str)] {
    const PROCESSOR: &str =
        if cfg!(target_arch = "aarch64") { "__aarch64__" } else { "__x86_64__" };
    match platform {
        Platform::Nvidia => &[
            ("__GNUC__", "11"),
            ("__GNUC_MINOR__", "1"),
            ("__GNUC_PATCHLEVEL__", "0"),
            (PROCESSOR, "1"),
        ],
        _ => &[("__CUDACC__", "1"), ("CUDART_VERSION", "12000")],
    }
}

/// Runs `compile`, and again with nvcc's macros if a program for CUDA alone hides its code.
///
/// Those macros are not defined at first, since they may also guard what only NVIDIA has.
pub(crate) fn with_cuda_macros<T>(
    unit: &Unit,
    platform: Platform,
    lacks_kernels: impl Fn(&T) -> bool,
    compile: impl Fn(&Unit) -> Result<T>,
) -> Result<T> {
    let first = compile(unit);
    let has_failed = match &first {
        Ok(product) => lacks_kernels(product),
        Err(error) => matches!(error, Error::Rejected { .. } | Error::Image(_) | Error::Program(_)),
    };
    if !has_failed || !expects_nvcc(unit, platform) {
        return first;
    }
    let mut disguised = unit.clone();
    for (name, value) in nvcc_macros(platform) {
        disguised.define_if_absent(name, "", value);
    }
    match (first, compile(&disguised)) {
        (Err(first), Err(second)) => Err(with_both_causes(first, &second)),
        (Ok(product), Err(_)) => Ok(product),
        (Ok(product), Ok(second)) if lacks_kernels(&second) => Ok(product),
        (_, second) => second,
    }
}

/// Only the program's author knows which of the two attempts was meant to work.
fn with_both_causes(mut first: Error, second: &Error) -> Error {
    if first.to_string() != second.to_string()
        && let Error::Rejected { log: text, .. } | Error::Image(text) | Error::Program(text) =
            &mut first
    {
        *text += &format!("\nWith nvcc's macros defined: {second}");
    }
    first
}

/// Whether the program tests one of nvcc's macros. One that knows HIP has code for the others.
fn expects_nvcc(unit: &Unit, platform: Platform) -> bool {
    let files = unit.recipe.sources.iter().chain(&unit.recipe.headers);
    let words: Vec<_> = files.flat_map(|file| tokens(&file.text)).map(|token| token.text).collect();
    let knows_hip = |word: &&str| word.starts_with("__HIP") || word.starts_with("ANYDEVICE_");
    nvcc_macros(platform).iter().any(|(name, _)| words.contains(name))
        && (platform == Platform::Nvidia || !words.iter().any(knows_hip))
}

/// Whether `flag` chooses the standard of C++, as `-std=c++20` does.
pub(crate) fn is_a_standard(flag: &str) -> bool {
    flag.trim_start_matches('-').split(['=', ' ']).next() == Some("std")
}

/// Runs `compile` with `flags`, and if that fails for a program in C++20, with that standard too.
pub(crate) fn with_standard<T>(
    unit: &Unit,
    platform: Platform,
    flags: &[String],
    compile: impl Fn(&[String]) -> Result<T>,
) -> Result<T> {
    let is_chosen = flags.iter().any(|flag| is_a_standard(flag));
    match compile(flags) {
        Err(Error::Rejected { .. }) if !is_chosen && needs_cpp20(unit, platform) => {
            compile(&[flags, &["-std=c++20".into()]].concat())
        }
        other => other,
    }
}

fn needs_cpp20(unit: &Unit, platform: Platform) -> bool {
    let is_sign = |words: &[&str]| match *words {
        ["consteval" | "constinit", ..] | ["std", "::", "numbers", _] | ["<", "=", ">", _] => true,
        ["include", "<", "concepts", ">"] => true,
        // Older code may use these two words as names.
        [">", "concept", _, "="] => true,
        [">" | ")", "requires", next, _] => next == "(" || is_identifier(next),
        // The other compilers take C's initialisers, such as `{.x = 1}`, in C++17.
        ["{", ".", _, "="] => platform == Platform::Nvidia,
        _ => false,
    };
    unit.sources.iter().chain(&unit.headers).any(|(_, text)| {
        let words: Vec<_> = tokens(text).iter().map(|token| token.text).collect();
        words.windows(4).any(is_sign)
    })
}
