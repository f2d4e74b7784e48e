//! A sparse matrix, laid out so that neighbouring threads read neighbouring entries.

use anyhow::{Result, ensure};

/// The rows of a slice, as in the solvers' kernels.
pub const SLICE: usize = 32;

/// The entries off the diagonal are stored slice by slice: first each row's first entry, then each
/// row's second, and so on. Short rows are padded with zeros.
#[derive(Default)]
pub struct Matrix {
    pub diagonal: Vec<f64>,
    pub slice_starts: Vec<u64>,
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
    /// A times a vector of ones.
    pub row_sums: Vec<f64>,
}

impl Matrix {
    /// Lays out `rows` rows, each given as columns and values.
    pub fn new<Row: Iterator<Item = (usize, f64)>>(
        rows: usize,
        row: impl Fn(usize) -> Row,
    ) -> Result<Self> {
        ensure!(
            (1..1 << 31).contains(&rows),
            "the matrix has {rows} rows; 1 to 2^31 - 1 can be solved"
        );
        let mut matrix = Self { slice_starts: vec![0], ..Self::default() };
        for first in (0..rows).step_by(SLICE) {
            let start = matrix.values.len();
            for index in first..rows.min(first + SLICE) {
                let (mut diagonal, mut sum, mut place) = (0.0, 0.0, start + index - first);
                for (column, value) in row(index) {
                    sum += value;
                    if column == index {
                        diagonal = value;
                        continue;
                    }
                    if place >= matrix.values.len() {
                        matrix.values.extend([0.0; SLICE]);
                        matrix.columns.extend([first as u32; SLICE]);
                    }
                    (matrix.columns[place], matrix.values[place]) = (column as u32, value);
                    place += SLICE;
                }
                ensure!(f64::is_finite(sum), "row {} holds a value that is not finite", index + 1);
                ensure!(
                    diagonal != 0.0,
                    "the diagonal is zero in row {}, and the solver divides by it",
                    index + 1
                );
                matrix.diagonal.push(diagonal);
                matrix.row_sums.push(sum);
            }
            matrix.slice_starts.push(matrix.values.len() as u64);
        }
        Ok(matrix)
    }

    /// The five-point Laplacian on a square of `side` by `side` points.
    pub fn poisson(side: usize) -> Result<Self> {
        Self::new(side.saturating_mul(side), |i| {
            let (x, y) = (i % side, i / side);
            let stencil = [
                (y > 0).then(|| (i - side, -1.0)),
                (x > 0).then(|| (i - 1, -1.0)),
                Some((i, 4.0)),
                (x + 1 < side).then_some((i + 1, -1.0)),
                (y + 1 < side).then_some((i + side, -1.0)),
            ];
            stencil.into_iter().flatten()
        })
    }
}
