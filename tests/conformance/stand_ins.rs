//! Stand-ins for those of AMD's libraries that cannot be installed.

use crate::common::*;
use std::process::Command;

/// Builds a C file as a library with the name `soname`, and loads it for good.
pub fn load_stand_in(soname: &str, source: &str) -> Test {
    let folder = tempfile::tempdir()?;
    let (file, library) = (folder.path().join("stand_in.c"), folder.path().join(soname));
    std::fs::write(&file, source)?;
    let flags = ["-O1", "-shared", "-fPIC", &format!("-Wl,-soname,{soname}"), "-o"];
    finish(Command::new("cc").args(flags).args([&library, &file])).success();
    // SAFETY: a stand-in has no initialiser, and is never unloaded.
    std::mem::forget(unsafe { libloading::Library::new(&library) }?);
    Ok(())
}

/// Whether AMD's runtime is running over the stand-in for its hardware.
pub fn has_stand_in_gpu() -> bool {
    std::env::var_os("STAND_IN_TARGET").is_some()
}
