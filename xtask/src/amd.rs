//! Runs commands on AMD's real HIP runtime, over the HSA stand-in.

use crate::toolchains;
use anyhow::Result;
use std::ffi::OsString;
use xshell::Shell;

/// The variables under which a program finds `gpus` AMD GPUs of `target`, once the stand-in is built.
pub fn environment(
    shell: &Shell,
    target: &str,
    gpus: u32,
) -> Result<Vec<(&'static str, OsString)>> {
    let (mut variables, built) = (toolchains::environment()?, crate::target_folder(shell)?);
    // The runtime's run path would win over LD_LIBRARY_PATH.
    for (_, preload) in variables.iter_mut().filter(|(name, _)| *name == "LD_PRELOAD") {
        *preload =
            std::env::join_paths([preload.clone().into(), built.join("debug/libhsa_stand_in.so")])?;
    }
    variables.extend([
        ("ANYDEVICE_SAVE_SOURCES", built.join("stand-in-sources").into()),
        ("STAND_IN_TARGET", target.into()),
        ("STAND_IN_GPUS", gpus.to_string().into()),
    ]);
    Ok(variables)
}
