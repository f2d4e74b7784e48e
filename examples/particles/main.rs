//! Molecular dynamics with a cell list, which has the same bits on any device.

#[path = "../common/mod.rs"]
mod common;
mod output;
mod system;

use anyhow::{Context, Result, ensure};
use clap::{Parser, value_parser};
use common::{Replacement, Report};
use indicatif::ProgressBar;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use system::System;

/// The steps of one replay.
const BATCH: usize = 20;

/// Simulates Lennard-Jones particles in a periodic cube
#[derive(Parser)]
#[command(name = "particles")]
struct Options {
    /// The number of particles
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(1..=1_000_000_000))]
    count: u32,
    /// The time steps
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = value_parser!(u32).range(..=10_000_000))]
    steps: u32,
    /// The seed of the velocities
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Where to write energy.csv, particles.csv and particles.png
    #[arg(long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
}

fn simulate(options: &Options) -> Result<()> {
    let (mut report, folder, steps) = (Report::new(), &options.output, options.steps as usize);
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    let device = anydevice::open()?;
    let stream = device.stream()?;
    let mut system = System::new(&stream, options.count as usize, options.seed)?;
    report.line("device", device.info());
    report.line("particles", options.count);
    report.line("side", system.state.side);

    let mut latest = device.alloc(2 * BATCH)?;
    system.start(&stream, latest.slice_mut(..2)?)?;
    let mut energies = stream.download(latest.slice(..2)?)?;
    let (progress, start) = (ProgressBar::new(steps as u64), Instant::now());
    for (len, replays) in [(BATCH, steps / BATCH), (steps % BATCH, 1)] {
        let batch = system.schedule(&device, latest.slice_mut(..2 * len)?)?;
        for _ in 0..replays {
            stream.replay(&batch)?;
            energies.extend(stream.download(latest.slice(..2 * len)?)?);
            progress.inc(len as u64);
        }
    }
    progress.finish_and_clear();
    ensure!(stream.download(&system.errors)? == [0], "a particle was in no cell");
    let total = |step: usize| energies[2 * step] + energies[2 * step + 1];
    report.line("steps", format_args!("{steps} in {:.2?}", start.elapsed()));
    report.line(
        "drift",
        format_args!(
            "{:.1e} of the kinetic energy",
            (total(steps) - total(0)) / energies[2 * steps]
        ),
    );

    let state = &system.state;
    let (positions, velocities) =
        (stream.download(&state.positions)?, stream.download(&state.velocities)?);
    let forces = stream.download(&state.forces)?;
    let files = [
        Replacement::write(&folder.join("energy.csv"), |file| {
            output::write_energies(file, &energies)
        })?,
        Replacement::write(&folder.join("particles.csv"), |file| {
            output::write_particles(file, &positions, &forces)
        })?,
        Replacement::write(&folder.join("particles.png"), |file| {
            output::write_picture(file, state.side, &positions, &velocities)
        })?,
    ];
    files.into_iter().try_for_each(Replacement::commit)?;
    report.finish()
}

fn main() -> ExitCode {
    match simulate(&common::parse_options()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            common::complain(&format!("particles: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
