//! Packs the tests, examples and benchmarks for a GPU node that has no Rust.

use crate::toolchains::{CUDA, HIP_SDK};
use anyhow::Result;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

/// The test programs that are about a device. The others need this machine's toolchains.
const TESTS: &[&str] = &[
    "cg",
    "checker",
    "elements",
    "conformance",
    "jacobi",
    "trace",
    "soak",
    "nvidia",
    "overlap",
    "particles",
    "ranks",
    "wave",
];

fn strip_into(shell: &Shell, program: &Path, copy: &str) -> Result<()> {
    Ok(cmd!(shell, "strip {program} -o bundle/{copy}").quiet().run()?)
}

/// Builds the benchmarks' peers, unless that has been done since their source changed.
fn peers(shell: &Shell) -> Result<PathBuf> {
    let library = crate::target_folder(shell)?.join("libpeers.so");
    let files = ["peers.cu", "peer_cg.cu", "peer_sorts.cu", "src/steps.hip"]
        .map(|name| shell.current_dir().join("benches").join(name));
    let changed = |path: &PathBuf| path.metadata().and_then(|file| file.modified()).ok();
    if files.iter().any(|file| changed(file) > changed(&library)) {
        let (nvcc, sources) = (CUDA.path()?.join("bin/nvcc"), &files[..3]);
        let flags = ["-O3", "-arch=sm_90", "-shared", "-Xcompiler=-fPIC", "-cudart=shared"];
        cmd!(shell, "{nvcc} {flags...} {sources...} -lcublas -lcusparse -o {library}").run()?;
    }
    Ok(library)
}

pub fn pack(shell: &Shell) -> Result<()> {
    // Embedding an NVIDIA target needs nvcc.
    let _toolkit = shell
        .var("CUDA_PATH")
        .is_err()
        .then_some(CUDA.path()?)
        .map(|path| shell.push_env("CUDA_PATH", path));
    shell.remove_path("bundle")?;
    shell.create_dir("bundle/tests").and(shell.create_dir("bundle/examples"))?;
    for (name, program) in
        crate::build(shell, &["test", "--workspace", "--all-features", "--no-run"])?
    {
        if TESTS.contains(&&*name)
            && program.parent().is_some_and(|folder| folder.ends_with("deps"))
        {
            strip_into(shell, &program, &format!("tests/{name}"))?;
        }
    }
    let release = [
        "build",
        "--release",
        "--workspace",
        "--exclude=xtask",
        "--exclude=hsa-stand-in",
        "--all-features",
        "--lib",
        "--bins",
        "--examples",
    ];
    for (name, program) in crate::build(shell, &release)? {
        let is_example = program.parent().is_some_and(|folder| folder.ends_with("examples"));
        strip_into(shell, &program, &if is_example { format!("examples/{name}") } else { name })?;
    }
    cmd!(shell, "ln -s wave bundle/examples/wave-with-mpi").run()?;
    strip_into(
        shell,
        &crate::target_folder(shell)?.join("release/libanydevice_c.so"),
        "libanydevice.so.0",
    )?;
    let sources = [
        "simulation.cu",
        "interface.cpp",
        "abi.c",
        "waits.c",
        "soak.c",
        "schedule.c",
        "sorts.c",
        "products.c",
        "results.h",
        "expect.h",
    ];
    let sources = sources.map(|name| format!("device-c/tests/{name}"));
    cmd!(shell, "cp -r device-c/include {sources...} bundle").run()?;
    // hipcc is a script, and nodes with NVIDIA's GPUs rarely have it.
    let hipcc = HIP_SDK.path()?.join("bin");
    shell.create_dir("bundle/hip")?;
    cmd!(shell, "cp -r {hipcc} bundle/hip").run()?;
    shell.copy_file(peers(shell)?, "bundle")?;
    shell.copy_file("xtask/run-bundle.sh", "bundle/run")?;
    println!(
        "Copy {} to the node, and run bundle/run there.",
        shell.current_dir().join("bundle").display()
    );
    Ok(())
}
