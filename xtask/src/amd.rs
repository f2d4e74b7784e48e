//! Runs commands on AMD's real HIP runtime, over the HSA stand-in.

use crate::toolchains::ROCM;
use anyhow::Result;
use std::ffi::OsString;
use xshell::{Shell, cmd};

/// The variables under which a program finds `gpus` AMD GPUs of `target`.
pub fn environment(
    shell: &Shell,
    target: &str,
    gpus: u32,
) -> Result<Vec<(&'static str, OsString)>> {
    let (rocm, built) = (ROCM.path()?, crate::target_folder(shell)?);
    cmd!(shell, "cargo build --quiet --workspace --lib").quiet().run()?;
    // The runtime needs its own libstdc++, and its run path would win over LD_LIBRARY_PATH.
    let preload = std::env::join_paths([
        rocm.join("lib/libstdc++.so.6"),
        built.join("debug/libhsa_stand_in.so"),
    ])?;
    Ok(vec![
        ("LD_PRELOAD", preload),
        ("ROCM_PATH", rocm.into()),
        ("ANYDEVICE_SAVE_SOURCES", built.join("stand-in-sources").into()),
        ("STAND_IN_TARGET", target.into()),
        ("STAND_IN_GPUS", gpus.to_string().into()),
    ])
}
