//! The Jacobi example's own solver, against a copy of as many bytes.

#[path = "../../examples/jacobi/solver.rs"]
mod solver;

use crate::matrix;
use crate::peers::Peers;
use crate::timing::{Comparison, copy_time, time_replay};
use anydevice::Stream;
use anyhow::{Result, ensure};
use matrix::Matrix;
use solver::{BATCH, Solver};

pub fn run(stream: &Stream) -> Result<()> {
    let matrix = Matrix::poisson(4096)?;
    let solver = Solver::new(stream, &matrix, 0.0)?;
    stream.replay(&solver.batch)?;
    // A corner has b = 2, and its neighbours b = 1.
    ensure!(stream.download(&solver.residuals)?[..2] == [2.0, 0.75], "the residuals are wrong");
    ensure!(stream.download(solver.x[0].slice(..1)?)?[0] > 0.9, "x is wrong");
    let (bytes, sweep) =
        (solver::bytes_per_sweep(&matrix), time_replay(stream, &solver.batch)? / BATCH as f64);
    let mut comparison = Comparison::new("Jacobi sweep / cudaMemcpy", Some((0.85, 0.85)));
    comparison.add(
        "4096 x 4096".into(),
        sweep,
        copy_time(stream, &Peers::load(stream)?, bytes)?,
        bytes,
    );
    comparison.print();
    Ok(())
}
