//! Second attempts for a program that is not HIP C++17, and whose text shows what it is instead.

use crate::tokens::{Token, is_identifier, lines, tokens};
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
            ("__linux__", "1"),
            ("__linux", "1"),
            ("__unix__", "1"),
            ("__unix", "1"),
            ("__NVCC__", "1"),
            ("CUDA_VERSION", "12000"),
        ],
        _ => &[
            ("__CUDACC__", "1"),
            ("__CUDACC_VER_MAJOR__", "12"),
            ("__CUDACC_VER_MINOR__", "0"),
            ("__NVCC__", "1"),
            ("CUDA_VERSION", "12000"),
            ("CUDART_VERSION", "12000"),
        ],
    }
}

/// The macro of nvcc's pass for the device.
const ARCHITECTURE: (&str, &str) = ("__CUDA_ARCH__", "750");

/// Whether a program tests `__CUDA_ARCH__`, and takes the same branches on every GPU from sm_75 on.
fn is_for_any_gpu(all: &[Token]) -> bool {
    let mut tests =
        lines(all).filter(|line| line.iter().any(|one| one.text == ARCHITECTURE.0)).peekable();
    let may_differ = |one: &Token| {
        one.text == "define" || one.text.parse().is_ok_and(|number: u32| number > 700)
    };
    tests.peek().is_some() && !tests.flatten().any(may_differ)
}

/// The macro that says that the language is HIP. Eigen refuses it beside `__NVCC__`.
const HIP: &str = "__HIPCC__";

/// The program with `macros` defined, and without [`HIP`] if that is among them.
fn disguised<'a>(unit: &Unit<'a>, macros: &[(&str, &str)]) -> Unit<'a> {
    let mut disguised = unit.clone();
    for &(name, value) in macros {
        if !["__NVCC__", ARCHITECTURE.0, HIP].contains(&name) {
            disguised.define_if_absent(name, "", value);
            continue;
        }
        // Our headers and the system's choose their code by these, so only the program's files may
        // see a change. They get another name there.
        let alias = format!("ANYDEVICE{name}");
        disguised = disguised.edited(|_, text| {
            let uses = tokens(text).into_iter().filter(|token| token.text == name);
            uses.map(|token| (token.bytes(), alias.clone())).collect()
        });
        if name != HIP {
            disguised.define_if_absent(&alias, "", value);
        }
    }
    disguised
}

/// Runs `compile`, and again with nvcc's macros if a program for CUDA alone hides its code.
///
/// Those macros are not defined at first, since they may also guard what only NVIDIA has. The second
/// argument of `compile` lets it cut rejected functions. That would hide the lack of the macros, so
/// without them it comes last, unless the program has code for HIP.
pub(crate) fn with_cuda_macros<T>(
    unit: &Unit,
    platform: Platform,
    lacks_kernels: impl Fn(&T) -> bool,
    compile: impl Fn(&Unit, bool) -> Result<T>,
) -> Result<T> {
    let mut choices = expected_macros(unit, platform);
    let is_meant = choices.is_empty() || (platform == Platform::Host && knows_hip(unit));
    let first = compile(unit, is_meant);
    let has_failed = match &first {
        Ok(product) => lacks_kernels(product),
        Err(error) => matches!(error, Error::Rejected { .. } | Error::Image(_) | Error::Program(_)),
    };
    if !has_failed {
        return first;
    }
    if platform == Platform::Nvidia && refuses_hip_with_nvcc(unit, &first) {
        choices.push([nvcc_macros(platform), &[(HIP, "")]].concat());
    }
    let mut second_error = None;
    for macros in choices {
        match compile(&disguised(unit, &macros), true) {
            Ok(second) if first.is_ok() && lacks_kernels(&second) => {}
            Ok(second) => return Ok(second),
            // An attempt that has got as far as the linker shows best what is missing.
            Err(error) if is_the_linkers(&error) => second_error = Some(error),
            Err(error) => second_error = second_error.or(Some(error)),
        }
    }
    match (first, second_error) {
        (Err(first), Some(second)) if is_meant => Err(with_both_causes(first, &second)),
        (Err(_), Some(second)) => {
            compile(unit, true).map_err(|last| with_both_causes(last, &second))
        }
        (first, _) => first,
    }
}

fn knows_hip(unit: &Unit) -> bool {
    let mut files = unit.recipe.sources.iter().chain(&unit.recipe.headers);
    files.any(|file| tokens(&file.text).iter().any(|token| token.text.starts_with("__HIP")))
}

fn is_the_linkers(error: &Error) -> bool {
    let message = error.to_string();
    ["lld: error: undefined", "undefined reference"].iter().any(|phrase| message.contains(phrase))
}

/// Whether an `#error` has stopped a program that tests for HIP and for nvcc at once.
fn refuses_hip_with_nvcc<T>(unit: &Unit, outcome: &Result<T>) -> bool {
    let tests_both = |line: &str| line.contains(HIP) && line.contains("__NVCC__");
    matches!(outcome, Err(Error::Rejected { log, .. }) if log.contains("#error"))
        && unit.sources.iter().chain(&unit.headers).any(|(_, text)| text.lines().any(tests_both))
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

/// The sets of nvcc's macros that are worth a try, since the program tests one of them.
fn expected_macros(unit: &Unit, platform: Platform) -> Vec<Vec<(&'static str, &'static str)>> {
    let files = unit.recipe.sources.iter().chain(&unit.recipe.headers);
    let all: Vec<_> = files.flat_map(|file| tokens(&file.text)).collect();
    let words: Vec<_> = all.iter().map(|token| token.text).collect();
    let (macros, is_nvidia) = (nvcc_macros(platform), platform == Platform::Nvidia);
    // A program that knows HIP has code of its own for AMD, and its code for CUDA may be wrong there.
    let knows_anydevice = words.iter().any(|word| word.starts_with("ANYDEVICE_"));
    if !is_nvidia && (knows_anydevice || (platform == Platform::Amd && knows_hip(unit))) {
        return Vec::new();
    }
    let usual = macros.iter().any(|(name, _)| words.contains(name)).then(|| macros.to_vec());
    // This comes last, since the device's branch often holds assembly, and the other one plain C++.
    let for_the_device =
        (!is_nvidia && is_for_any_gpu(&all)).then(|| [macros, &[ARCHITECTURE]].concat());
    usual.into_iter().chain(for_the_device).collect()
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
        ["include", "<", "bit" | "concepts" | "numbers" | "ranges" | "span", ">"] => true,
        ["include", "<", "source_location", ">"] => true,
        // Older code may use these two words as names.
        [">", "concept", _, "="] => true,
        [">" | ")", "requires", next, _] => next == "(" || is_identifier(next),
        // The other compilers take C's initialisers, such as `{.x = 1}`, in C++17.
        ["{", ".", _, "="] => platform == Platform::Nvidia,
        _ => false,
    };
    let has = |text: &str, is_sign: &dyn Fn(&[&str]) -> bool| {
        Vec::from_iter(tokens(text).iter().map(|token| token.text)).windows(4).any(is_sign)
    };
    // These includes may have been left out with the host code.
    let is_include = |words: &[&str]| words[0] == "include" && is_sign(words);
    unit.sources.iter().chain(&unit.headers).any(|(_, text)| has(text, &is_sign))
        || unit
            .recipe
            .sources
            .iter()
            .chain(&unit.recipe.headers)
            .any(|file| has(&file.text, &is_include))
}
