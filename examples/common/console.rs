//! Printing. `println!` panics if the output is full or closed, so the examples do not use it.

use anyhow::{Context, Result};
use std::io::{self, Write};
use std::process;

/// The standard output. A run goes on if a line cannot be printed, so that it still writes its
/// files, and [`finish`](Self::finish) then gives the error.
pub struct Report(io::Result<()>);

impl Report {
    pub fn new() -> Self {
        Self(Ok(()))
    }

    pub fn line(&mut self, name: &str, value: impl std::fmt::Display) {
        self.print(format_args!("{name:<10} {value}"));
    }

    pub fn print(&mut self, line: std::fmt::Arguments) {
        if self.0.is_ok() {
            self.0 = writeln!(io::stdout(), "{line}");
        }
    }

    pub fn finish(self) -> Result<()> {
        self.0.context("cannot print the report")
    }
}

/// Prints an error in one write, since a launcher puts other ranks' output between the pieces of a
/// line. If that fails too, only the exit status is left to tell.
pub fn complain(message: &str) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// Reads the command line. Unlike `Parser::parse`, this fails if the help cannot be printed.
pub fn parse_options<Options: clap::Parser>() -> Options {
    Options::try_parse().unwrap_or_else(|message| {
        if let Err(error) = message.print() {
            complain(&format!("cannot print the help: {error}"));
            process::exit(message.exit_code().max(1));
        }
        process::exit(message.exit_code())
    })
}
