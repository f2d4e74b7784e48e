//! Every check that CI runs. Each stage builds the whole workspace, so that they share their builds.

use crate::{amd, bindings, toolchains};
use anyhow::Result;
use clap::ValueEnum;
use std::time::Instant;
use xshell::{Shell, cmd};

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Stage {
    /// Formatters, linters, the docs and the generated files
    Lint,
    /// All tests on the host, and the conformance suite again with warps of 64
    Host,
    /// The tests that need the vendors' compilers and libraries
    Toolchains,
    /// The conformance suite, the examples and the self-test on AMD's real runtime
    Amd,
    /// The built-in kernels under NVRTC 12.4, and a part of the conformance suite on HIP 6.1
    Oldest,
    /// The C, C++ and Fortran interfaces, installed and as a subdirectory
    Interfaces,
    /// The released examples and tests, from git history, against this library
    Compatibility,
    /// A new user's crate and the command, from git and from packaged crates
    Release,
}

fn lint(shell: &Shell) -> Result<()> {
    let tracked = |patterns: &[&str]| {
        Ok::<_, xshell::Error>(
            cmd!(shell, "git ls-files {patterns...}")
                .read()?
                .lines()
                .map(String::from)
                .collect::<Vec<_>>(),
        )
    };
    let sources = tracked(&["*.hip", "*.h", "*.c", "*.cpp", "*.cu", ":!*/anydevice.h"])?;
    let scripts = tracked(&["*.sh", ".ci/run"])?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "clang-format-19 --dry-run -Werror {sources...}").quiet().run()?;
    cmd!(shell, "shellcheck {scripts...}").run()?;
    bindings::generate(shell, true)?;
    cmd!(shell, "cargo clippy --workspace --all-targets --all-features -- -D warnings").run()?;
    Ok(cmd!(shell, "cargo doc --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings").run()?)
}

fn host(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo test --workspace").run()?;
    test(shell, &[], "wave", &["--ignored"])?;
    ["conformance", "jacobi"]
        .into_iter()
        .try_for_each(|name| test(shell, &[("ANYDEVICE_HOST_WARP", "64".into())], name, &[]))
}

/// Runs a test program. Cargo is kept away from `variables`, which would make it build again.
fn test(
    shell: &Shell,
    variables: &[(&str, std::ffi::OsString)],
    name: &str,
    arguments: &[&str],
) -> Result<()> {
    let programs = crate::build(shell, &["test", "--workspace", "--all-features", "--no-run"])?;
    let mut own = programs.iter().filter(|(target, path)| {
        target == name && path.parent().is_some_and(|folder| folder.ends_with("deps"))
    });
    own.try_for_each(|(_, path)| {
        Ok(cmd!(shell, "{path} {arguments...}").envs(variables.iter().cloned()).run()?)
    })
}

fn with_toolchains(shell: &Shell) -> Result<()> {
    let variables = toolchains::environment()?;
    ["toolchains", "discovery", "command"]
        .into_iter()
        .try_for_each(|name| test(shell, &variables, name, &["--ignored"]))
}

fn on_amd(shell: &Shell) -> Result<()> {
    let variables = |target, gpus| {
        anyhow::Ok(
            [amd::environment(shell, target, gpus)?, vec![("ANYDEVICE_PLATFORM", "amd".into())]]
                .concat(),
        )
    };
    let (usual, narrow, two) =
        (variables("gfx942", 1)?, variables("gfx1100", 1)?, variables("gfx942", 2)?);
    for name in ["conformance", "jacobi", "soak"] {
        test(shell, &usual, name, &[])?;
    }
    test(shell, &usual, "command", &["the_selftest"])?;
    test(shell, &narrow, "conformance", &["simt::", "kernels::", "the_same_bits"])?;
    test(shell, &two, "conformance", &["--include-ignored", "two_devices", "control::"])?;
    test(shell, &two, "wave", &["--include-ignored"])
}

fn with_oldest(shell: &Shell) -> Result<()> {
    let mut variables = toolchains::with_oldest(amd::environment(shell, "gfx942", 1)?)?;
    variables.push(("ANYDEVICE_PLATFORM", "amd".into()));
    test(shell, &variables, "oldest", &["--ignored"])?;
    test(shell, &variables, "toolchains", &["--ignored", "nvrtc_compiles_the_builtins"])?;
    let subset = [
        "control::",
        "copies::",
        "graphs::",
        "host_functions::",
        "kernels::",
        "memory::",
        "ordering::",
    ];
    test(shell, &variables, "conformance", &subset)
}

fn interfaces(shell: &Shell) -> Result<()> {
    let variables = amd::environment(shell, "gfx942", 2)?;
    let words = variables
        .into_iter()
        .map(|(name, value)| [name.as_ref(), value.as_os_str()].join("=".as_ref()));
    Ok(cmd!(shell, "device-c/tests/run.sh env {words...} ANYDEVICE_PLATFORM=amd").quiet().run()?)
}

pub fn run(shell: &Shell, stages: &[Stage]) -> Result<()> {
    for stage in if stages.is_empty() { Stage::value_variants() } else { stages } {
        let start = Instant::now();
        match stage {
            Stage::Lint => lint(shell),
            Stage::Host => host(shell),
            Stage::Toolchains => with_toolchains(shell),
            Stage::Amd => on_amd(shell),
            Stage::Oldest => with_oldest(shell),
            Stage::Interfaces => interfaces(shell),
            Stage::Compatibility => Ok(cmd!(shell, "tests/released/run.sh").run()?),
            Stage::Release => Ok(cmd!(shell, "tests/new-user/run.sh").run()?),
        }?;
        println!("{stage:?} passed in {:.0?}", start.elapsed());
    }
    Ok(())
}
