//! Solves a sparse linear system by Jacobi's method, with the same bits on every platform.

#[path = "../common/mod.rs"]
mod common;
#[path = "../sparse/market.rs"]
mod market;
#[path = "../sparse/matrix.rs"]
mod matrix;
#[path = "../sparse/problem.rs"]
mod problem;
mod solver;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use common::Report;
use problem::Problem;
use solver::{BATCH, Solver};
use std::process::ExitCode;
use std::time::Instant;

/// The growth of the residual that counts as divergence.
const DIVERGED: f64 = 1e10;

/// Solves Ax = b by Jacobi's method, with b = A times ones, from x = 0
#[derive(Parser)]
#[command(name = "jacobi")]
struct Options {
    #[command(flatten)]
    problem: Problem,
    /// Give up after this many sweeps
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    max_sweeps: usize,
}

fn solve(&Options { ref problem, max_sweeps }: &Options) -> Result<()> {
    let (matrix, max_b, limit) = problem.read()?;
    let device = anydevice::open()?;
    let mut report = Report::new();
    report.line("device", device.info());
    report.line("unknowns", matrix.diagonal.len());
    let stream = device.stream()?;
    let solver = Solver::new(&stream, &matrix, limit)?;
    stream.synchronize()?;

    let progress = problem::progress_bar()?;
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
        progress.set_position((1000.0 * relative.log(problem.tolerance)) as u64);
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
        format!("{:.1} GB/s", (computed * solver::bytes_per_sweep(&matrix)) as f64 / seconds / 1e9),
    );
    if !has_converged && relative < DIVERGED {
        bail!("not converged after {sweeps} sweeps: raise --max-sweeps or --tolerance");
    }
    ensure!(
        has_converged,
        "diverged: the residual has grown {DIVERGED:e}-fold after {sweeps} sweeps"
    );

    problem.finish(report, &stream.download(&solver.x[sweeps % 2])?)
}

fn main() -> ExitCode {
    let outcome = solve(&common::parse_options());
    outcome
        .inspect_err(|error| common::complain(&format!("jacobi: {error:#}")))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
