//! Conjugate gradients on a device. Every scalar stays there, so a graph holds many iterations.

use super::matrix::Matrix;
use anydevice::prelude::*;
use anydevice::{Apply, Functions, Reduced, Result};

/// The iterations of one replay. It is even, so each replay starts from the same scalars.
pub const BATCH: usize = 32;

anydevice::kernel_struct! {
    /// The struct of the same name in cg.hip.
    struct Sparse<'a> {
        rows: u32,
        slice_starts: &'a Buffer<u64>,
        columns: &'a Buffer<u32>,
        values: &'a Buffer<f64>,
        diagonal: &'a Buffer<f64>,
    }
}

type Read = In<f64>;
type Written = Out<f64>;
type Total = Reduced<f64>;
type Advance = (Written, Written, Read, Read, Read, f64, f64, f64, f64, Total, Total, Reduced<u64>);

/// How far the method has come.
pub struct State {
    pub iterations: usize,
    /// max|r|. After [`Solver::restart`], r is b - Ax. The iterations only update it, so it drifts.
    pub residual: f64,
    /// r times the preconditioned r.
    pub rz: f64,
    /// p times Ap, in the last iteration.
    pub pq: f64,
}

pub struct Solver {
    pub x: Buffer<f64>,
    /// Computes the residual of x, and starts along it.
    pub restart: Graph,
    pub batch: Graph,
    iterations: Buffer<u64>,
    residual: Buffer<f64>,
    rz: Buffer<f64>,
    pq: Buffer<f64>,
}

impl Solver {
    /// Starts from x = 0. The iterations stand still once the residual is at most `limit`.
    pub fn new(stream: &Stream, matrix: &Matrix, limit: f64) -> Result<Self> {
        let (device, rows) = (stream.device(), matrix.diagonal.len());
        // SAFETY: the source holds device code only, and its functions touch only their arguments.
        let module = unsafe { device.load(&anydevice::include_program!("cg")) }?;
        let multiply = module.kernel::<(Sparse, Read, Written)>("multiply")?;
        let begin =
            module.function::<(Written, Written, Read, Read, Read, Total, Total)>("begin")?;
        let curvature = module.function::<(Read, Read, Total)>("curvature")?;
        let advance = module.function::<Advance>("advance")?;
        let turn = module.function::<(Written, Read, Read, f64, f64, f64, f64, f64)>("turn")?;

        let (starts, columns) =
            (stream.upload(&matrix.slice_starts)?, stream.upload(&matrix.columns)?);
        let (values, d) = (stream.upload(&matrix.values)?, stream.upload(&matrix.diagonal)?);
        let b = stream.upload(&matrix.row_sums)?;
        let product = |stream: &Stream, p: &Buffer<f64>, q: &mut Buffer<f64>| {
            let (slice_starts, columns, values, diagonal) = (&starts, &columns, &values, &d);
            let a = Sparse { rows: rows as u32, slice_starts, columns, values, diagonal };
            // SAFETY: every vector has `rows` elements, and `Matrix` keeps its indices in range.
            unsafe { stream.launch(&multiply, Launch::linear(rows), (a, p, q)) }
        };
        let (vector, scalar) = (|| device.alloc(rows), || device.alloc(1));
        let [mut x, mut r, mut p, mut q] = [vector()?, vector()?, vector()?, vector()?];
        let [mut rz, mut next_rz, mut pq] = [scalar()?, scalar()?, scalar()?];
        let (mut residual, mut next_residual, mut iterations) =
            (scalar()?, scalar()?, device.alloc(1)?);

        let restart = device.schedule(|stream| {
            product(stream, &x, &mut q)?;
            stream.apply(&begin, (&mut r, &mut p, &b, &q, &d, &mut rz, &mut residual))
        })?;
        let batch = device.schedule(|stream| {
            for _ in 0..BATCH {
                product(stream, &p, &mut q)?;
                stream.apply(&curvature, (&p, &q, &mut pq))?;
                let (to_rz, to_residual, count) =
                    (&mut next_rz, &mut next_residual, Combine(&mut iterations));
                stream.apply(
                    &advance,
                    (
                        &mut x,
                        &mut r,
                        &p,
                        &q,
                        &d,
                        &rz,
                        &pq,
                        &residual,
                        limit,
                        to_rz,
                        to_residual,
                        count,
                    ),
                )?;
                stream.apply(&turn, (&mut p, &r, &d, &rz, &next_rz, &pq, &residual, limit))?;
                std::mem::swap(&mut rz, &mut next_rz);
                std::mem::swap(&mut residual, &mut next_residual);
            }
            Ok(())
        })?;
        Ok(Self { x, restart, batch, iterations, residual, rz, pq })
    }

    /// Waits for the work on `stream`, and reads the scalars.
    pub fn state(&self, stream: &Stream) -> Result<State> {
        let read = |scalar| stream.download(scalar).map(|values: Vec<f64>| values[0]);
        let iterations = stream.download(&self.iterations)?[0] as usize;
        Ok(State {
            iterations,
            residual: read(&self.residual)?,
            rz: read(&self.rz)?,
            pq: read(&self.pq)?,
        })
    }
}
