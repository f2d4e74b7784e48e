//! Solves a sparse linear system by Jacobi's method, with the same bits on every platform.

#[path = "../common/mod.rs"]
mod common;
mod market;
mod matrix;
mod solver;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use common::Report;
use indicatif::{ProgressBar, ProgressStyle};
use matrix::Matrix;
use solver::{BATCH, Solver};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

/// The growth of the residual that counts as divergence.
const DIVERGED: f64 = 1e10;

/// Solves Ax = b by Jacobi's method, with b = A times ones, from x = 0
#[derive(Parser)]
#[command(name = "jacobi")]
struct Options {
    /// A in Matrix Market format, of at most 1 GiB [default: a 2-D Poisson problem]
    #[arg(value_name = "MATRIX.mtx")]
    matrix: Option<PathBuf>,
    /// The points along each side of the Poisson problem
    #[arg(long, value_name = "N", default_value_t = 48, conflicts_with = "matrix", value_parser = clap::value_parser!(u16).range(1..=16384))]
    grid: u16,
    /// Stop when max|b - Ax| <= T max|b|
    #[arg(long, value_name = "T", default_value = "1e-10", allow_negative_numbers = true)]
    tolerance: f64,
    /// Give up after this many sweeps
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    max_sweeps: usize,
    /// Write x here, as a Matrix Market array
    #[arg(long, value_name = "X.mtx")]
    output: Option<PathBuf>,
}

fn solve(options: &Options) -> Result<()> {
    let Options { tolerance, max_sweeps, .. } = *options;
    ensure!(
        tolerance >= 0.0 && tolerance.is_finite(),
        "--tolerance is {tolerance}: expected a finite number from 0"
    );
    let matrix = match &options.matrix {
        Some(path) => market::read(path).with_context(|| path.display().to_string())?,
        None => Matrix::poisson(options.grid.into())?,
    };
    let max_b = matrix.row_sums.iter().fold(0.0, |max, b| b.abs().max(max));
    ensure!(max_b > 0.0, "the matrix is singular: every row adds up to zero");
    let limit = (tolerance * max_b).min(f64::MAX);

    let device = anydevice::open()?;
    let mut report = Report::new();
    report.line("device", device.info());
    report.line("unknowns", matrix.diagonal.len());
    let stream = device.stream()?;
    let solver = Solver::new(&stream, &matrix, limit)?;
    stream.synchronize()?;

    // The bar counts thousandths of the digits that the residual has to lose.
    let progress =
        ProgressBar::new(1000).with_style(ProgressStyle::with_template("{bar:40} {msg}")?);
    let (start, mut done) = (Instant::now(), 0);
    let (sweeps, residual) = loop {
        stream.replay(&solver.batch)?;
        let residuals = stream.download(&solver.residuals)?;
        let relative = residuals[BATCH - 1] / max_b;
        let goes_on = |sweeps, residual| {
            residual > limit && residual / max_b < DIVERGED && sweeps < max_sweeps
        };
        let end = (done..).zip(residuals).find(|&(sweeps, residual)| !goes_on(sweeps, residual));
        done += BATCH;
        if let Some(end) = end {
            break end;
        }
        progress.set_position((1000.0 * relative.log(tolerance)) as u64);
        progress.set_message(format!("sweep {done}, residual {relative:.1e}"));
    };
    let seconds = start.elapsed().as_secs_f64();
    progress.finish_and_clear();

    let (has_converged, relative) = (residual <= limit, residual / max_b);
    let computed = if has_converged { sweeps + 1 } else { done };
    report.line("sweeps", sweeps);
    report.line("residual", format!("{relative:.3e} of max|b|"));
    report.line("time", format!("{seconds:.3} s"));
    report.line(
        "bandwidth",
        format!("{:.1} GB/s", (computed * matrix.bytes_per_sweep()) as f64 / seconds / 1e9),
    );
    if !has_converged && relative < DIVERGED {
        bail!("not converged after {sweeps} sweeps: raise --max-sweeps or --tolerance");
    }
    ensure!(
        has_converged,
        "diverged: the residual has grown {DIVERGED:e}-fold after {sweeps} sweeps"
    );

    let x = stream.download(&solver.x[sweeps % 2])?;
    report.line(
        "max|x - 1|",
        format!("{:.1e}", x.iter().fold(0.0, |max, x| (x - 1.0).abs().max(max))),
    );
    if let Some(path) = &options.output {
        market::write(path, &x)?;
    }
    report.finish()
}

fn main() -> ExitCode {
    let outcome = solve(&common::parse_options());
    outcome
        .inspect_err(|error| common::complain(&format!("jacobi: {error:#}")))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
