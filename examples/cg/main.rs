//! Solves a symmetric, positive definite system by conjugate gradients, with the same bits on every
//! platform.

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
use matrix::{Matrix, SLICE};
use problem::Problem;
use solver::{Solver, State};
use std::collections::HashMap;
use std::process::ExitCode;
use std::time::Instant;

/// Two entries count as equal within this share of their size, as assembly leaves them.
const ASYMMETRY: f64 = 1e-12;
/// Below this, products of the residual lose their digits.
const UNDERFLOW: f64 = 1e-290;

/// Solves Ax = b by conjugate gradients, with b = A times ones, from x = 0. A is symmetric and
/// positive definite, and its diagonal is the preconditioner
#[derive(Parser)]
#[command(name = "cg")]
struct Options {
    #[command(flatten)]
    problem: Problem,
    /// Give up after this many iterations
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    max_iterations: usize,
}

/// Fails on what the entries show at once. Messages count rows and columns from 1.
fn check_entries(matrix: &Matrix) -> Result<()> {
    let entries = || {
        let slices = matrix.slice_starts.windows(2).enumerate();
        let places = slices.flat_map(|(slice, ends)| {
            (ends[0] as usize..ends[1] as usize).map(move |at| (slice, at))
        });
        let entry = |(slice, at): (usize, usize)| {
            ((slice * SLICE + at % SLICE + 1, matrix.columns[at] as usize + 1), matrix.values[at])
        };
        places.map(entry).filter(|&(_, value)| value != 0.0)
    };
    let all: HashMap<_, _> = entries().collect();
    for ((row, column), value) in entries() {
        let mirrored = all.get(&(column, row)).copied().unwrap_or(0.0);
        ensure!(
            (value - mirrored).abs() <= ASYMMETRY * value.abs(),
            "the matrix is not symmetric: row {row}, column {column} has {value:e}, but row \
             {column}, column {row} has {mirrored:e}"
        );
    }
    match matrix.diagonal.iter().position(|&value| value < 0.0) {
        Some(row) => bail!(
            "the matrix is not positive definite: its diagonal is negative in row {}",
            row + 1
        ),
        None => Ok(()),
    }
}

fn solve(&Options { ref problem, max_iterations }: &Options) -> Result<()> {
    let (matrix, max_b, limit) = problem.read()?;
    if problem.matrix.is_some() {
        check_entries(&matrix)?;
    }
    let device = anydevice::open()?;
    let mut report = Report::new();
    report.line("device", device.info());
    report.line("unknowns", matrix.diagonal.len());
    let stream = device.stream()?;
    let solver = Solver::new(&stream, &matrix, limit)?;
    stream.synchronize()?;

    let (progress, start) = (problem::progress_bar()?, Instant::now());
    let mut graph = &solver.restart;
    let outcome = loop {
        stream.replay(graph)?;
        let State { iterations, residual, rz, pq } = solver.state(&stream)?;
        let is_exact = std::ptr::eq(graph, &solver.restart);
        progress.set_position((1000.0 * (residual / max_b).log(problem.tolerance)) as u64);
        progress.set_message(format!("iteration {iterations}, residual {:.1e}", residual / max_b));
        graph = match () {
            _ if iterations > max_iterations
                || (iterations == max_iterations && residual > limit) =>
            {
                break Err(format!(
                    "not converged after {max_iterations} iterations: raise --max-iterations or --tolerance"
                ));
            }
            _ if is_exact && residual <= limit => break Ok((iterations, residual)),
            _ if !(residual.is_finite() && rz.is_finite() && pq.is_finite())
                || (is_exact && rz < UNDERFLOW) =>
            {
                break Err("the products leave the range of doubles: scale the matrix".to_owned());
            }
            // Only the true residual can end the run. If that is too large, the method starts again.
            _ if residual <= limit || rz < UNDERFLOW => &solver.restart,
            _ if !is_exact && pq <= 0.0 => {
                break Err(format!(
                    "the matrix is not positive definite: iteration {} has found a p with p'Ap = {pq:.3e}",
                    iterations + 1
                ));
            }
            _ => &solver.batch,
        };
    };
    let seconds = start.elapsed().as_secs_f64();
    progress.finish_and_clear();

    let (iterations, residual) = outcome.map_err(anyhow::Error::msg)?;
    report.line("iterations", iterations);
    report.line("residual", format!("{:.3e} of max|b|", residual / max_b));
    report.line("time", format!("{seconds:.3} s"));
    problem.finish(report, &stream.download(&solver.x)?)
}

fn main() -> ExitCode {
    let outcome = solve(&common::parse_options());
    outcome
        .inspect_err(|error| common::complain(&format!("cg: {error:#}")))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
