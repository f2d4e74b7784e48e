//! The compilers, and the choice among them.

/// Calls a function of a run-time compiler's table. Both vendors' success is zero.
macro_rules! call {
    ($compiler:expr, $name:ident($($argument:expr),* $(,)?)) => {
        match $compiler.functions.$name.map(|function| function($($argument),*)) {
            Some(0) => Ok(()),
            status => Err(Error::Unavailable(format!("{} gave {status:?}", stringify!($name)))),
        }
    };
}

mod checked;
mod hiprtc;
mod host;
pub(crate) mod kernels;
mod lenient;
mod nvjitlink;
mod nvrtc;
mod offline;
mod overlap;
mod ptx;
mod strings;
mod tool;

use crate::discovery::{CUDA, ROCM};
use crate::program::Recipe;
use crate::unit::Unit;
use crate::{Error, Image, Request, Result, Target};
use enum_dispatch::enum_dispatch;
use hiprtc::Hiprtc;
use host::HostCompiler;
use nvrtc::Nvrtc;
use offline::Offline;
use std::path::PathBuf;

#[enum_dispatch]
pub(crate) trait Compile {
    /// What messages call it.
    fn name(&self) -> String;

    /// The files that change when it does.
    fn files(&self) -> Vec<PathBuf>;

    /// The version that a program's flags are conditional on.
    fn version(&self) -> Result<(u32, u32)>;

    /// Compiles and links every source, with the program's `flags` after its own.
    fn compile(&self, unit: &Unit, flags: &[String]) -> Result<Image>;
}

#[enum_dispatch(Compile)]
pub(crate) enum Compiler {
    Hiprtc,
    Nvrtc,
    Offline,
    HostCompiler,
}

impl Compiler {
    /// The kind of compiler that `request` prefers, or else the other kind.
    pub fn find(request: &Request) -> Result<Self> {
        let at_run_time = || match request.target {
            Target::Amd { .. } => Hiprtc::find(&request.target, &request.driver).map(Self::from),
            Target::Nvidia { sm, suffix } => {
                Nvrtc::find(sm, suffix, &request.driver).map(Self::from)
            }
            Target::Host { .. } => HostCompiler::find(request).map(Self::from),
        };
        let offline = || Offline::find(request).map(Self::from);
        let [first, second]: [&dyn Fn() -> Result<Self>; 2] = match request.target {
            Target::Host { .. } => return at_run_time(),
            _ if request.is_ahead_of_time => [&offline, &at_run_time],
            _ => [&at_run_time, &offline],
        };
        first()
            .or_else(|one| second().map_err(|other| Error::Unavailable(format!("{one}; {other}"))))
    }

    /// The offline compiler for the same target, if this is a run-time one and that is installed.
    pub fn offline_twin(&self, request: &Request) -> Option<Self> {
        let is_run_time = matches!(self, Self::Hiprtc(_) | Self::Nvrtc(_));
        is_run_time.then(|| Offline::find(request).ok().map(Self::from)).flatten()
    }

    /// What, beside the variables, decides which compiler is found. This loads and runs nothing.
    pub fn whereabouts(request: &Request) -> Vec<Option<PathBuf>> {
        let (sdk, names, programs) = match request.target {
            Target::Amd { .. } => (ROCM, hiprtc::NAMES, offline::CLANGS),
            Target::Nvidia { .. } => {
                (CUDA, &["libnvrtc.so.13", "libnvrtc.so.12"][..], &["nvcc"][..])
            }
            Target::Host { .. } => {
                return vec![
                    HostCompiler::find(request).ok().and_then(|found| found.files().pop()),
                ];
            }
        };
        vec![sdk.likely_library(names), sdk.program(programs), ROCM.program(&["hipcc"])]
    }
}

/// The first version in `text` that has a major and a minor number.
fn version_in(text: &str, of: &str) -> Result<(u32, u32)> {
    let parse = |word: &str| {
        let mut numbers =
            word.split('.').filter(|number| !number.is_empty()).map(|number| number.parse().ok());
        numbers.next()?.zip(numbers.next()?)
    };
    let found = text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(parse);
    found.ok_or_else(|| {
        Error::Unavailable(format!("cannot tell the version of {of}, which a flag depends on"))
    })
}

/// The options of every clang, for AMD and for the host.
const CLANG_FLAGS: &[&str] = &[
    // Host code is left out where the errors are, so the usual 20 at a time would take many attempts.
    "-ferror-limit=500",
    // NVIDIA's compilers only warn of `float x[] = {a_double}`, and of a `return` with no value.
    "-Wno-narrowing",
    // Clang 19 has moved the latter from the first of these names to the second.
    "-Wno-error=return-type",
    "-Wno-error=return-mismatch",
    "-Wno-unknown-warning-option",
    // Otherwise it drops all code that leads to the end of a function whose `return` is missing.
    "-fno-strict-return",
];

/// The options of hiprtc and of clang.
fn amd_flags(target: &Target, recipe: &Recipe) -> Vec<String> {
    let mut flags = vec![format!("--offload-arch={target}"), "-std=c++17".into(), "-O3".into()];
    flags.push(format!("-DANYDEVICE_WARP_SIZE={}", target.warp_size()));
    flags.extend(tool::words(CLANG_FLAGS));
    let exact = [
        "-ffp-contract=off",
        "-fno-gpu-flush-denormals-to-zero",
        "-fhip-fp32-correctly-rounded-divide-sqrt",
    ];
    flags.extend(exact.into_iter().filter(|_| recipe.reproducible).map(String::from));
    flags.extend(recipe.debug.then(|| "-gline-tables-only".into()));
    flags
}

/// The options of NVRTC and of nvcc.
fn nvidia_flags(target: &Target, recipe: &Recipe) -> Vec<String> {
    let mut flags = vec![format!("-arch={target}"), "-std=c++17".into()];
    let exact = ["--fmad=false", "--prec-div=true", "--prec-sqrt=true", "--ftz=false"];
    flags.extend(exact.into_iter().filter(|_| recipe.reproducible).map(String::from));
    flags.extend(recipe.debug.then(|| "-lineinfo".into()));
    flags
}
