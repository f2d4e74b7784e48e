//! Packs the tests, examples and benchmarks for a GPU node that has no Rust.

use crate::toolchains::CUDA;
use anyhow::Result;
use serde_json::Value;
use std::path::PathBuf;
use xshell::{Shell, cmd};

/// The test programs that are about a device. The others need this machine's toolchains.
const TESTS: &[&str] = &["conformance", "jacobi", "soak", "nvidia"];

/// Runs Cargo, and puts a stripped copy of each program that it builds in `folder`.
fn collect(shell: &Shell, arguments: &[&str], folder: &str) -> Result<()> {
    shell.create_dir(folder)?;
    for line in
        cmd!(shell, "cargo {arguments...} --message-format=json-render-diagnostics").read()?.lines()
    {
        let message: Value = serde_json::from_str(line)?;
        if let Some((program, name)) =
            message["executable"].as_str().zip(message["target"]["name"].as_str())
        {
            cmd!(shell, "strip {program} -o {folder}/{name}").quiet().run()?;
        }
    }
    Ok(())
}

/// Builds the benchmarks' peers, unless that has been done since their source changed.
fn peers(shell: &Shell) -> Result<PathBuf> {
    let (source, library) = (
        shell.current_dir().join("benches/peers.cu"),
        crate::target_folder(shell)?.join("libpeers.so"),
    );
    let changed = |path: &PathBuf| path.metadata().and_then(|file| file.modified()).ok();
    if changed(&library) < changed(&source) {
        let nvcc = CUDA.path()?.join("bin/nvcc");
        let flags =
            ["-O3", "-arch=sm_90", "-shared", "-Xcompiler=-fPIC", "-cudart=shared", "-lcublas"];
        cmd!(shell, "{nvcc} {flags...} {source} -o {library}").run()?;
    }
    Ok(library)
}

pub fn pack(shell: &Shell) -> Result<()> {
    shell.remove_path("bundle")?;
    let tests = TESTS.iter().flat_map(|name| ["--test", name]);
    let build_tests: Vec<_> =
        ["test", "--workspace", "--no-run"].into_iter().chain(tests).collect();
    collect(shell, &build_tests, "bundle/tests")?;
    collect(
        shell,
        &["build", "--release", "--workspace", "--exclude=xtask", "--examples"],
        "bundle/examples",
    )?;
    collect(shell, &["build", "--release", "--workspace", "--exclude=xtask", "--bins"], "bundle")?;
    shell.copy_file(peers(shell)?, "bundle")?;
    shell.copy_file("xtask/run-bundle.sh", "bundle/run")?;
    println!(
        "Copy {} to the node, and run bundle/run there.",
        shell.current_dir().join("bundle").display()
    );
    Ok(())
}
