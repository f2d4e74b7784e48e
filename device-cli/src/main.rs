//! The `anydevice` command.

mod bench;
mod cache;
mod compile;
mod info;
mod selftest;
mod trace;

use anyhow::Result;
use clap::{Parser, Subcommand};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

/// Inspects, tests and times this node's devices, and compiles kernels.
///
/// ANYDEVICE_PLATFORM and ANYDEVICE_DEVICE choose the device, as they do for any program.
#[derive(Parser)]
#[command(name = "anydevice", version)]
struct Options {
    /// Report in JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Shows the platforms, libraries, compilers and devices, and which device would be chosen
    Info {
        /// Also say why each absent driver or compiler was not found, with every path that was tried
        #[arg(short, long)]
        verbose: bool,
    },
    /// Checks that the chosen device gives the right answers
    Selftest,
    /// Times the built-in algorithms against the chosen device's copy bandwidth
    Bench,
    /// Compiles a program with no GPU, and reports what each kernel needs
    Compile(compile::Options),
    /// Adds up where the time went, in files that ANYDEVICE_TRACE has written
    Trace {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Shows or clears the cache of compiled kernels
    Cache {
        #[arg(default_value = "show")]
        action: cache::Action,
    },
}

/// What a command has found, in both forms.
struct Report {
    lines: Vec<String>,
    json: Value,
    has_failed: bool,
}

fn run(command: &Command) -> Result<Report> {
    match command {
        Command::Info { verbose } => Ok(info::run(*verbose)),
        Command::Selftest => selftest::run(),
        Command::Bench => bench::run(),
        Command::Compile(options) => compile::run(options),
        Command::Trace { files } => trace::run(files),
        Command::Cache { action } => cache::run(*action),
    }
}

/// Prints in one write, since a launcher puts other nodes' output between the pieces of a line.
/// If that fails, only the exit status is left to tell.
fn complain(cause: &str) {
    let _ = io::stderr().write_all(format!("anydevice: {cause}\n").as_bytes());
}

/// The exit status, once the output has been `printed`. A reader such as `head` may stop early.
fn status_after(printed: io::Result<()>, status: u8) -> ExitCode {
    match printed {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            complain(&format!("cannot write the report: {error}"));
            status.max(1).into()
        }
        _ => status.into(),
    }
}

/// Whether a kernel could not be compiled for want of a compiler. A build that names no target has
/// no images of the scans and sorts, and is sound without them.
fn lacks_compiler(error: &anyhow::Error) -> bool {
    let kind = error.downcast_ref().map(anydevice::Error::kind);
    kind == Some(anydevice::ErrorKind::Unavailable)
}

fn main() -> ExitCode {
    let options = match Options::try_parse() {
        Ok(options) => options,
        Err(message) => return status_after(message.print(), message.exit_code() as u8),
    };
    let report = run(&options.command).unwrap_or_else(|error| {
        complain(&format!("{error:#}"));
        Report {
            lines: Vec::new(),
            json: json!({ "error": format!("{error:#}") }),
            has_failed: true,
        }
    });
    let lines = if options.json { vec![format!("{:#}", report.json)] } else { report.lines };
    let printed = lines.iter().try_for_each(|line| writeln!(io::stdout(), "{line}"));
    status_after(printed, report.has_failed.into())
}
