//! Maintenance commands, run as `cargo xtask`.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod amd;
mod bindings;
mod bundle;
mod chart;
mod ci;
mod interfaces;
mod toolchains;
mod typed;

use anyhow::{Context, Result};
use clap::Parser;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Runs every check that CI runs, or the stages that are named
    Ci {
        stages: Vec<ci::Stage>,
        /// Skip the builds that the stages share
        #[arg(long, hide = true)]
        is_built: bool,
    },
    /// Installs the GPU toolchains that CI uses, outside the checkout
    Toolchains,
    /// Packs stripped tests, examples and benchmarks into bundle/, for a GPU node with no Rust
    Bundle,
    /// Runs a command on AMD's real HIP runtime, over a stand-in for the GPU
    Amd {
        /// The GPUs' target
        #[arg(long, default_value = "gfx942")]
        target: String,
        /// How many there are
        #[arg(long, default_value_t = 1)]
        gpus: u32,
        #[arg(required = true, last = true)]
        command: Vec<OsString>,
    },
    /// Draws the README's picture from the output of `bundle/run bench steps`
    Chart {
        /// The file that has that output
        figures: PathBuf,
    },
    /// Regenerates the vendors' bindings, the C header and the Fortran interfaces
    Bindings {
        /// Fail if the committed files differ, and change nothing
        #[arg(long)]
        check: bool,
    },
}

/// Where Cargo puts what it builds.
fn target_folder(shell: &Shell) -> Result<PathBuf> {
    let metadata = cmd!(shell, "cargo metadata --format-version 1 --no-deps").read()?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    Ok(metadata["target_directory"].as_str().context("Cargo names no target folder")?.into())
}

/// Runs Cargo, and gives the name and path of each program that it has built.
fn build(shell: &Shell, arguments: &[&str]) -> Result<Vec<(String, PathBuf)>> {
    let messages =
        cmd!(shell, "cargo {arguments...} --quiet --message-format=json-render-diagnostics")
            .read()?;
    let program = |line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        Some((message["target"]["name"].as_str()?.into(), message["executable"].as_str()?.into()))
    };
    Ok(messages.lines().filter_map(program).collect())
}

fn main() -> Result<()> {
    let task = Task::parse();
    let shell = Shell::new()?;
    shell.change_dir(
        Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("xtask is not in a workspace")?,
    );
    match task {
        Task::Toolchains => toolchains::install(&shell),
        Task::Chart { figures } => chart::draw(&shell, &figures),
        Task::Bundle => bundle::pack(&shell),
        Task::Amd { target, gpus, command } => {
            cmd!(shell, "cargo build --quiet --workspace --lib").quiet().run()?;
            let variables = amd::environment(&shell, &target, gpus)?;
            let error = Command::new(&command[0]).args(&command[1..]).envs(variables).exec();
            Err(error).with_context(|| format!("cannot run {}", command[0].display()))
        }
        Task::Bindings { check } => bindings::generate(&shell, check),
        Task::Ci { stages, is_built: true } => ci::run(&shell, &stages),
        Task::Ci { stages, .. } => ci::build(&shell).and_then(|()| ci::run(&shell, &stages)),
    }
}
