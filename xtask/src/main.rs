//! Maintenance commands, run as `cargo xtask`.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod bindings;
mod bundle;
mod toolchains;

use anyhow::Result;
use clap::Parser;
use std::path::Path;
use xshell::Shell;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Installs the GPU toolchains that CI uses, outside the checkout
    Toolchains,
    /// Packs stripped tests, examples and benchmarks into bundle/, for a GPU node with no Rust
    Bundle,
    /// Regenerates the vendors' bindings from their headers
    Bindings {
        /// Fail if the committed files differ, and change nothing
        #[arg(long)]
        check: bool,
    },
}

fn main() -> Result<()> {
    let task = Task::parse();
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    match task {
        Task::Toolchains => toolchains::install(&shell),
        Task::Bundle => bundle::pack(&shell),
        Task::Bindings { check } => bindings::generate(&shell, check),
    }
}
