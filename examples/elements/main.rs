//! Discontinuous Galerkin advection with batched products, which has the same bits on any device.

mod basis;
#[path = "../common/mod.rs"]
mod common;
mod solver;

use anyhow::{Context, Result};
use basis::Basis;
use clap::{Parser, value_parser};
use common::{Replacement, Report};
use indicatif::ProgressBar;
use solver::{Solver, VELOCITY};
use std::f64::consts::TAU;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

const DURATION: f64 = 0.25;

/// Carries a smooth profile across a periodic square, and compares it with the exact solution
#[derive(Parser)]
#[command(name = "elements")]
struct Options {
    /// The degree of the polynomials
    #[arg(long, value_name = "P", default_value_t = 3, value_parser = value_parser!(u32).range(..=15))]
    order: u32,
    /// The elements along each side
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = value_parser!(u32).range(1..=1024))]
    grid: u32,
    /// Where to write field.csv
    #[arg(long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
}

fn exact([x, y]: [f64; 2], time: f64) -> f64 {
    libm::sin(TAU * (x - VELOCITY[0] * time)) * libm::cos(TAU * (y - VELOCITY[1] * time))
}

/// The position of each value of a field, and its share of the square's area.
fn points(basis: &Basis, grid: usize) -> impl Iterator<Item = ([f64; 2], f64)> {
    let (len, side) = (basis.nodes.len(), grid as f64);
    (0..grid * grid * len * len).map(move |index| {
        let (element, i, j) = (index / (len * len), index % len, index / len % len);
        let place = |cell: usize, node: usize| (cell as f64 + basis.nodes[node]) / side;
        let area = basis.weights[i] * basis.weights[j] / (side * side);
        ([place(element % grid, i), place(element / grid, j)], area)
    })
}

fn simulate(options: &Options) -> Result<()> {
    let (mut report, folder) = (Report::new(), &options.output);
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    let (nodes, grid) = (options.order as usize + 1, options.grid as usize);
    let (device, basis) = (anydevice::open()?, Basis::new(nodes));
    let stream = device.stream()?;
    let initial = Vec::from_iter(points(&basis, grid).map(|(point, _)| exact(point, 0.0)));
    let mut solver = Solver::new(&stream, &basis, grid, &initial)?;
    report.line("device", device.info());

    // A step is stable if the flow crosses at most 1 / nodes^2 of an element.
    let time = DURATION * grid as f64;
    let steps = (time * (VELOCITY[0] + VELOCITY[1]) * (nodes * nodes) as f64).ceil();
    let step = device.schedule(|stream| solver.step(stream, time / steps))?;
    let (progress, start) = (ProgressBar::new(steps as u64), Instant::now());
    progress.wrap_iter(0..steps as u64).try_for_each(|_| stream.replay(&step))?;
    let values = stream.download(&solver.fields[0].values)?;
    progress.finish_and_clear();
    report.line("steps", format_args!("{steps} in {:.2?}", start.elapsed()));

    let errors = points(&basis, grid).zip(&values).map(|((point, area), value)| {
        let error = value - exact(point, DURATION);
        area * error * error
    });
    report.print(format_args!("error {:.6e}", errors.sum::<f64>().sqrt()));
    let field = Replacement::write(&folder.join("field.csv"), |file| {
        writeln!(file, "x,y,u")?;
        for (([x, y], _), u) in points(&basis, grid).zip(&values) {
            writeln!(file, "{x:.16e},{y:.16e},{u:.16e}")?;
        }
        Ok(())
    })?;
    field.commit().and(report.finish())
}

fn main() -> ExitCode {
    match simulate(&common::parse_options()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            common::complain(&format!("elements: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
