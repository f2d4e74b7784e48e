//! Jacobi sweeps on a device.

use super::matrix::Matrix;
use anydevice::prelude::*;
use anydevice::{Result, View};

/// The sweeps of one replay. It is even, so each replay starts from the same buffer.
pub const BATCH: usize = 32;

anydevice::kernel_struct! {
    /// The struct of the same name in sweep.hip.
    struct Sweep<'a> {
        rows: u32,
        slice_starts: &'a Buffer<u64>,
        columns: &'a Buffer<u32>,
        values: &'a Buffer<f64>,
        diagonal: &'a Buffer<f64>,
        b: &'a Buffer<f64>,
        x: &'a Buffer<f64>,
        next: &'a mut Buffer<f64>,
        r: &'a mut Buffer<f64>,
        last_residual: View<'a, f64>,
        limit: f64,
    }
}

/// The bytes that a sweep and its reduction move: each stored entry and its column once, and six
/// values for each row (diagonal, b, x, the next x, and r written and read).
pub fn bytes_per_sweep(matrix: &Matrix) -> usize {
    12 * matrix.values.len() + 6 * 8 * matrix.diagonal.len()
}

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
        let sweep = module.kernel::<(Sweep,)>("sweep")?;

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
                let fields = Sweep {
                    rows: rows as u32,
                    slice_starts: &starts,
                    columns: &columns,
                    values: &values,
                    diagonal: &diagonal,
                    b: &b,
                    x: from,
                    next: to,
                    r: &mut r,
                    last_residual: residuals.slice(last..=last)?,
                    limit,
                };
                // SAFETY: every vector has `rows` elements, and `Matrix` keeps its indices in range.
                unsafe { stream.launch(&sweep, Launch::linear(rows), (fields,)) }?;
                stream.max_abs(&r, residuals.slice_mut(step..=step)?)?;
                x.reverse();
            }
            Ok(())
        })?;
        Ok(Self { x, residuals, batch })
    }
}
