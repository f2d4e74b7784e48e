//! The compilers, and the choice among them.

mod host;
mod nvrtc;
mod strings;

use crate::float_environment::Untrapped;
use crate::unit::Unit;
use crate::{Error, Image, Program, Result, Target};
use enum_dispatch::enum_dispatch;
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
    Nvrtc,
    HostCompiler,
}

/// Compiles `program` for `target`.
pub fn compile(program: &Program, target: &Target, driver: &Driver) -> Result<Image> {
    let _untrapped = Untrapped::enter();
    let unit = Unit::new(program)?;
    let compiler: Compiler = match *target {
        Target::Nvidia { sm } => Nvrtc::find(sm, driver)?.into(),
        Target::Host { warp_size } => HostCompiler::find(warp_size).into(),
    };
    log::debug!("compiling {} for {target} with {}", program.source.name, compiler.name());
    let image = compiler.compile(&unit)?;
    check_kernels(program, &image.kernels)?;
    Ok(image)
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
