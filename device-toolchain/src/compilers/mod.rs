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

mod hiprtc;
mod host;
mod nvrtc;
mod strings;

use crate::float_environment::Untrapped;
use crate::unit::Unit;
use crate::{Error, Image, Program, Result, Target};
use enum_dispatch::enum_dispatch;
use hiprtc::Hiprtc;
use host::HostCompiler;
use nvrtc::Nvrtc;
use std::path::PathBuf;

/// The driver that will load an image, so that a compiler can be found to match it.
#[derive(Clone, Debug, Default)]
pub struct Driver {
    /// The major and minor version of its interface.
    pub version: Option<(u32, u32)>,
    /// The file that was loaded.
    pub library: Option<PathBuf>,
}

#[enum_dispatch]
trait Compile {
    /// The compiler's name and version.
    fn name(&self) -> String;

    fn compile(&self, unit: &Unit) -> Result<Image>;
}

#[enum_dispatch(Compile)]
enum Compiler {
    Hiprtc,
    Nvrtc,
    HostCompiler,
}

/// Compiles `program` for `target`.
pub fn compile(program: &Program, target: &Target, driver: &Driver) -> Result<Image> {
    let _untrapped = Untrapped::enter();
    let unit = Unit::new(program)?;
    crate::sources::save(&unit);
    let compiler: Compiler = match *target {
        Target::Amd { .. } => Hiprtc::find(target, driver)?.into(),
        Target::Nvidia { sm, suffix } => Nvrtc::find(sm, suffix, driver)?.into(),
        Target::Host { warp_size } => HostCompiler::find(warp_size).into(),
    };
    log::debug!("compiling {} for {target} with {}", program.source.name, compiler.name());
    let image = compiler.compile(&unit)?;
    check_kernels(
        program,
        &image.kernels.iter().map(|kernel| kernel.name.clone()).collect::<Vec<_>>(),
    )?;
    Ok(image)
}

/// The options of hiprtc and of clang.
fn amd_flags(target: &Target, unit: &Unit) -> Vec<String> {
    let mut flags = vec![format!("--offload-arch={target}"), "-std=c++17".into(), "-O3".into()];
    flags.push(format!("-DANYDEVICE_WARP_SIZE={}", target.warp_size()));
    if unit.program.reproducible {
        let exact = [
            "-ffp-contract=off",
            "-fno-gpu-flush-denormals-to-zero",
            "-fhip-fp32-correctly-rounded-divide-sqrt",
        ];
        flags.extend(exact.map(String::from));
    }
    flags
}

/// Fails if `program` names a kernel that is not among those `found` in its code.
fn check_kernels(program: &Program, found: &[String]) -> Result<()> {
    let Some(missing) = program.kernels.iter().find(|name| !found.iter().any(|f| f == *name))
    else {
        return Ok(());
    };
    let unmangled: Vec<_> = found.iter().filter(|name| !name.starts_with("_Z")).collect();
    Err(Error::Program(format!(
        "{} has no extern \"C\" kernel {missing:?}; it has {unmangled:?}",
        program.source.name
    )))
}
