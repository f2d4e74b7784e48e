//! A seismic wave through layered ground, with the same bits on any number of ranks and any device.

#[path = "../common/mod.rs"]
mod common;
mod model;
mod output;
#[cfg_attr(not(feature = "mpi"), path = "alone.rs")]
mod ranks;
#[cfg_attr(not(feature = "mpi"), allow(dead_code, reason = "one rank exchanges no halos"))]
mod solver;

use anydevice::{Device, ExactSum};
use anyhow::{Context, Result, ensure};
use clap::Parser;
use common::{Replacement, Report};
use indicatif::ProgressBar;
use model::{Model, RECEIVERS};
use ranks::Ranks;
use solver::Solver;
use std::path::PathBuf;
use std::time::Instant;

/// The pixels along a side of the picture, at most.
const PICTURE: usize = 1024;

/// Simulates a 2-D acoustic wave through three layers, in a square of 4 km with absorbing edges
#[derive(Parser)]
#[command(name = "wave")]
struct Options {
    /// The points along each side
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = clap::value_parser!(u16).range(16..))]
    grid: u16,
    /// The time steps [default: those of 1.1 s]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    steps: Option<u32>,
    /// Where to write field.png and receivers.csv
    #[arg(long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    /// Fill the square with the fastest layer
    #[arg(long)]
    uniform: bool,
    /// Give MPI device pointers, which needs a GPU-aware MPI
    #[arg(long)]
    device_halos: bool,
    /// Exchange the halos and merge the energy inside the graphs, over NCCL, RCCL or MPI
    #[arg(long, conflicts_with = "device_halos")]
    communicator: bool,
}

/// Adds up what the ranks have gathered. Each value is zero on all ranks but one, so that is exact.
fn overlay(gathered: &[f64], len: usize) -> Vec<f64> {
    (0..len)
        .map(|i| gathered.iter().skip(i).step_by(len).fold(0.0, |sum, value| sum + value))
        .collect()
}

fn simulate(options: &Options, ranks: &Ranks, device: &Device) -> Result<()> {
    let (model, is_first) =
        (Model { grid: options.grid.into(), is_uniform: options.uniform }, ranks.own == 0);
    let steps = options.steps.map_or((1.1 / model.time_step()) as usize, |steps| steps as usize);
    ensure!(
        model.grid >= 2 * ranks.count,
        "{} columns are too few for {} ranks",
        model.grid,
        ranks.count
    );
    let columns = ranks.own * model.grid / ranks.count..(ranks.own + 1) * model.grid / ranks.count;
    let (mut report, folder) = (Report::new(), &options.output);
    let communicator = if options.communicator { ranks.communicator(device)? } else { None };
    if is_first {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        report.line("device", device.info());
        report.line("ranks", ranks.count);
        if let Some(communicator) = &communicator {
            report.line("transport", format_args!("{:?}", communicator.transport()));
        }
        report.line("steps", steps);
    }

    let mut solver =
        Solver::new(device, model, columns.clone(), steps, options.device_halos, communicator)?;
    device.synchronize()?;
    let (progress, start) = (
        if is_first { ProgressBar::new(steps as u64) } else { ProgressBar::hidden() },
        Instant::now(),
    );
    for step in 1..=steps {
        solver.step()?;
        ranks.exchange(&mut solver)?;
        if step % 64 == 0 || step == steps {
            solver.streams[1].synchronize()?;
            progress.set_position(step as u64);
        }
    }
    let seconds = start.elapsed().as_secs_f64();
    progress.finish_and_clear();

    let side = model.grid.min(PICTURE);
    let point = |pixel: usize| [pixel % side, pixel / side].map(|index| index * model.grid / side);
    let (own_pixels, mut picture) = (
        (0..side * side).filter(|&pixel| columns.contains(&point(pixel)[0])),
        vec![0.0; side * side],
    );
    let samples =
        solver.sample(own_pixels.clone().map(point).map(|[x, y]| [x - columns.start, y]))?;
    own_pixels.zip(samples).for_each(|(pixel, value)| picture[pixel] = value);
    let energy: ExactSum = match solver.energy()? {
        whole if solver.communicator.is_some() => whole,
        own => ranks.gather(&[own]).into_iter().sum(),
    };
    let (traces, picture) =
        (ranks.gather(&solver.streams[1].download(&solver.traces)?), ranks.gather(&picture));
    if !is_first {
        return Ok(());
    }
    let bandwidth = (steps * solver.bytes_per_step()) as f64 / seconds / 1e9;
    report.line("energy", format!("{:.16e}", energy.to_f64()));
    report.line("time", format!("{seconds:.3} s"));
    report.line("bandwidth", format!("{bandwidth:.1} GB/s on each device"));

    // Both files are complete before either replaces that of an earlier run.
    let receivers = Replacement::write(&folder.join("receivers.csv"), |file| {
        output::write_receivers(file, model, &overlay(&traces, steps * RECEIVERS.len()))
    })?;
    let field = Replacement::write(&folder.join("field.png"), |file| {
        output::write_picture(file, model, side, &overlay(&picture, side * side))
    })?;
    receivers.commit()?;
    field.commit()?;
    report.finish()
}

fn main() {
    let options: Options = common::parse_options();
    // The launcher's local rank chooses the device, which a GPU-aware MPI wants before it starts.
    let device = anydevice::open();
    let ranks = Ranks::start(options.communicator);
    let place = device.as_ref().map_or("no device".into(), |device| device.info().to_string());
    if let Err(error) = device.map_err(anyhow::Error::from).and_then(|device| {
        simulate(&options, &ranks, &device)?;
        // This also closes a communicator, which has to happen while MPI still runs.
        Ok(device.synchronize()?)
    }) {
        common::complain(&format!("wave: rank {} on {place}: {error:#}", ranks.own));
        ranks.abort();
    }
    ranks.finish();
}
