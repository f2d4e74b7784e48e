//! Jacobi sweeps on a device.

use super::matrix::Matrix;
use anydevice::Result;
use anydevice::prelude::*;

/// The sweeps of one replay. It is even, so each replay starts from the same buffer.
pub const BATCH: usize = 32;

type Sweep = Kernel<(
    u32,
    In<u64>,
    In<u32>,
    In<f64>,
    In<f64>,
    In<f64>,
    In<f64>,
    Out<f64>,
    Out<f64>,
    In<f64>,
    f64,
)>;

pub struct Solver {
    /// x after an even and an odd number of sweeps.
    pub x: [Buffer<f64>; 2],
    /// max|b - Ax| before each sweep of the last replay.
    pub residuals: Buffer<f64>,
    pub batch: Graph,
}

impl Solver {
    /// Starts from x = 0. The sweeps stand still once the residual is at most `limit`.
    pub fn new(stream: &Stream, matrix: &Matrix, limit: f64) -> Result<Self> {
        let (device, rows) = (stream.device(), matrix.diagonal.len());
        // SAFETY: the source holds device code only.
        let module = unsafe { device.load(&anydevice::include_program!("sweep")) }?;
        let sweep: Sweep = module.kernel("sweep")?;

        let (starts, columns) =
            (stream.upload(&matrix.slice_starts)?, stream.upload(&matrix.columns)?);
        let (values, diagonal) = (stream.upload(&matrix.values)?, stream.upload(&matrix.diagonal)?);
        let b = stream.upload(&matrix.row_sums)?;
        let mut x = [device.alloc(rows)?, device.alloc(rows)?];
        let mut r = device.alloc(rows)?;
        let mut residuals = stream.upload(&[f64::INFINITY; BATCH])?;

        let batch = device.record(|stream| {
            for step in 0..BATCH {
                let (last, [from, to]) = ((step + BATCH - 1) % BATCH, &mut x);
                let last = residuals.slice(last..=last)?;
                let arguments = (
                    rows as u32,
                    &starts,
                    &columns,
                    &values,
                    &diagonal,
                    &b,
                    &*from,
                    to,
                    &mut r,
                    last,
                    limit,
                );
                // SAFETY: every vector has `rows` elements, and `Matrix` keeps its indices in range.
                unsafe { stream.launch(&sweep, Launch::linear(rows), arguments) }?;
                stream.max_abs(&r, residuals.slice_mut(step..=step)?)?;
                x.reverse();
            }
            Ok(())
        })?;
        Ok(Self { x, residuals, batch })
    }
}
