//! Second attempts for a program that is not HIP C++17, and whose text shows what it is instead.

use crate::edits::insertion;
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

/// Some of nvcc's macros, and which files see them.
struct Disguise {
    macros: Vec<(&'static str, &'static str)>,
    /// Whether the files that have code for HIP, such as Eigen's, are left as they are.
    spares_hip_files: bool,
}

fn knows_hip(all: &[Token]) -> bool {
    all.iter().any(|token| token.text.starts_with("__HIP"))
}

/// The program with the macros defined, and without [`HIP`] if that is among them.
fn disguised<'a>(unit: &Unit<'a>, Disguise { macros, spares_hip_files }: &Disguise) -> Unit<'a> {
    // A spared file has to see the program's own definition, so that macro keeps its name.
    let is_own = |name: &str| {
        let defines = |two: &[Token]| [two[0].text, two[1].text] == ["define", name];
        let texts = unit.sources.iter().chain(&unit.headers).map(|(_, text)| text);
        texts.filter(|text| text.contains(name)).any(|text| tokens(text).windows(2).any(defines))
    };
    let mut macros = macros.clone();
    macros.retain(|(name, _)| !(*spares_hip_files && is_own(name)));
    // Our headers and the system's choose their code by these, so only the program's files may see a
    // change. They get another name there.
    let is_renamed = |name: &str| {
        macros.iter().any(|(one, _)| *one == name)
            && (*spares_hip_files || ["__NVCC__", ARCHITECTURE.0, HIP].contains(&name))
    };
    let mut disguised = unit.edited(|_, text| {
        let all = tokens(text);
        let is_spared = *spares_hip_files && knows_hip(&all);
        let uses = all.iter().filter(|token| !is_spared && is_renamed(token.text));
        uses.map(|token| insertion(token.start, "ANYDEVICE")).collect()
    });
    for &(name, value) in macros.iter().filter(|(name, _)| *name != HIP) {
        let prefix = if is_renamed(name) { "ANYDEVICE" } else { "" };
        disguised.define_if_absent(&format!("{prefix}{name}"), "", value);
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
    let (mut choices, has_hip_code) = disguises(unit, platform);
    let is_meant = choices.is_empty() || has_hip_code;
    let first = compile(unit, is_meant);
    let has_failed = match &first {
        Ok(product) => lacks_kernels(product),
        Err(error) => matches!(error, Error::Rejected { .. } | Error::Image(_) | Error::Program(_)),
    };
    if !has_failed {
        return first;
    }
    if platform == Platform::Nvidia && refuses_hip_with_nvcc(unit, &first) {
        let macros = [nvcc_macros(platform), &[(HIP, "")]].concat();
        choices.push(Disguise { macros, spares_hip_files: false });
    }
    let mut second_error = None;
    for disguise in choices {
        match compile(&disguised(unit, &disguise), true) {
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

/// The sets of nvcc's macros that are worth a try for code of these tokens, since it tests one.
fn expected_macros(all: &[Token], platform: Platform) -> Vec<Vec<(&'static str, &'static str)>> {
    let macros = nvcc_macros(platform);
    let is_tested = |(name, _): &(&str, &str)| all.iter().any(|token| token.text == *name);
    let usual = macros.iter().any(is_tested).then(|| macros.to_vec());
    // This comes last, since the device's branch often holds assembly, and the other one plain C++.
    let for_the_device = (platform != Platform::Nvidia && is_for_any_gpu(all))
        .then(|| [macros, &[ARCHITECTURE]].concat());
    usual.into_iter().chain(for_the_device).collect()
}

/// The disguises to try in turn, and whether the program has code of its own for HIP.
fn disguises(unit: &Unit, platform: Platform) -> (Vec<Disguise>, bool) {
    let files = unit.recipe.sources.iter().chain(&unit.recipe.headers);
    let (for_hip, others): (Vec<_>, Vec<_>) = files
        .map(|file| tokens(&file.text))
        .partition(|all| platform != Platform::Nvidia && knows_hip(all));
    let (others, has_hip_code) = (others.concat(), !for_hip.is_empty());
    let all = [&others[..], &for_hip.concat()].concat();
    if platform != Platform::Nvidia && all.iter().any(|one| one.text.starts_with("ANYDEVICE_")) {
        return (Vec::new(), has_hip_code);
    }
    let of = |tokens: &[Token], spares_hip_files| {
        let sets = expected_macros(tokens, platform).into_iter();
        sets.map(move |macros| Disguise { macros, spares_hip_files })
    };
    let mut found = Vec::from_iter(of(&others, has_hip_code));
    // A file with code for each vendor has none for the host. On AMD its code for CUDA may be wrong.
    if has_hip_code && platform == Platform::Host {
        found.extend(of(&all, false));
    }
    (found, has_hip_code)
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
