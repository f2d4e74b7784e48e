//! Second attempts for a program that is not HIP C++17, and whose text shows what it is instead.

use crate::tokens::{is_identifier, tokens};
use crate::unit::Unit;
use crate::{Error, Platform, Result};

/// The macros by which a header that is shared with host code tells that nvcc is reading it.
const CUDA_MACROS: [(&str, &str); 2] = [("__CUDACC__", "1"), ("CUDART_VERSION", "12000")];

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
    if !has_failed || platform == Platform::Nvidia || !is_for_cuda_alone(unit) {
        return first;
    }
    let mut disguised = unit.clone();
    CUDA_MACROS.iter().for_each(|(name, value)| disguised.define_if_absent(name, "", value));
    match (first, compile(&disguised)) {
        (_, Ok(product)) if !lacks_kernels(&product) => Ok(product),
        // These errors only say that the code was hidden.
        (Err(Error::Program(_)), second) => second,
        (Err(error), second) if second.is_ok() || error.to_string().contains("#error") => second,
        (first, _) => first,
    }
}

fn is_for_cuda_alone(unit: &Unit) -> bool {
    let files = unit.recipe.sources.iter().chain(&unit.recipe.headers);
    let words: Vec<_> = files.flat_map(|file| tokens(&file.text)).map(|token| token.text).collect();
    CUDA_MACROS.iter().any(|(name, _)| words.contains(name))
        && !words.iter().any(|word| word.starts_with("__HIP") || word.starts_with("ANYDEVICE_"))
}

/// Runs `compile` with `flags`, and if that fails for a program in C++20, with that standard too.
pub(crate) fn with_standard<T>(
    unit: &Unit,
    platform: Platform,
    flags: &[String],
    compile: impl Fn(&[String]) -> Result<T>,
) -> Result<T> {
    let is_chosen = flags.iter().any(|flag| flag.trim_start_matches('-').starts_with("std"));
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
