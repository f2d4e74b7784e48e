//! The wave example's own step, against a copy of as many bytes.

#[allow(dead_code, reason = "the example uses the rest")]
#[path = "../../examples/wave/model.rs"]
mod model;
#[allow(dead_code, reason = "the example uses the rest")]
#[path = "../../examples/wave/solver.rs"]
mod solver;

use crate::peers::Peers;
use crate::timing::{Comparison, copy_time, median};
use anydevice::Stream;
use anyhow::{Result, ensure};

const GRID: usize = 8192;
const STEPS: usize = 32;

pub fn run(stream: &Stream) -> Result<()> {
    let model = model::Model { grid: GRID, is_uniform: false };
    let mut solver =
        solver::Solver::new(stream.device(), model, 0..GRID, 8 * STEPS + 1, false, None)?;
    solver.step()?;
    ensure!(
        solver.sample([model.point(model::SOURCE)].into_iter())? == [model.wavelet(0)],
        "the first step is wrong"
    );
    let mut time = |_| {
        let start = solver.streams[1].timed_event()?;
        (0..STEPS).try_for_each(|_| solver.step())?;
        Ok(solver.streams[1].timed_event()?.since(&start)?.as_secs_f64() * 1e6 / STEPS as f64)
    };
    let times = (0..8).map(&mut time).collect::<Result<Vec<_>>>()?;
    let (bytes, mut comparison) =
        (solver.bytes_per_step(), Comparison::new("wave step / cudaMemcpy", Some((0.85, 0.85))));
    comparison.add(
        format!("{GRID} x {GRID}"),
        median(times[1..].to_vec()),
        copy_time(stream, &Peers::load(stream)?, bytes)?,
        bytes,
    );
    comparison.print();
    Ok(())
}
