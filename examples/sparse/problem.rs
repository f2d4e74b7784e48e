//! The options that both solvers have: which system to solve, how exactly, and where x goes.

use crate::common::Report;
use crate::market;
use crate::matrix::Matrix;
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Problem {
    /// A in Matrix Market format, of at most 1 GiB [default: a 2-D Poisson problem]
    #[arg(value_name = "MATRIX.mtx")]
    pub matrix: Option<PathBuf>,
    /// The points along each side of the Poisson problem
    #[arg(long, value_name = "N", default_value_t = 48, conflicts_with = "matrix", value_parser = clap::value_parser!(u16).range(1..=16384))]
    grid: u16,
    /// Stop when max|b - Ax| <= T max|b|
    #[arg(long, value_name = "T", default_value = "1e-10", allow_negative_numbers = true)]
    pub tolerance: f64,
    /// Write x here, as a Matrix Market array
    #[arg(long, value_name = "X.mtx")]
    output: Option<PathBuf>,
}

impl Problem {
    /// The matrix, max|b|, and the largest residual that counts as converged.
    pub fn read(&self) -> Result<(Matrix, f64, f64)> {
        let tolerance = self.tolerance;
        ensure!(
            tolerance >= 0.0 && tolerance.is_finite(),
            "--tolerance is {tolerance}: expected a finite number from 0"
        );
        let matrix = match &self.matrix {
            Some(path) => market::read(path).with_context(|| path.display().to_string())?,
            None => Matrix::poisson(self.grid.into())?,
        };
        let max_b = matrix.row_sums.iter().fold(0.0, |max, b| b.abs().max(max));
        ensure!(max_b > 0.0, "the matrix is singular: every row adds up to zero");
        Ok((matrix, max_b, (tolerance * max_b).min(f64::MAX)))
    }

    /// Reports the error of `x`, writes it if that is asked for, and ends the report.
    pub fn finish(&self, mut report: Report, x: &[f64]) -> Result<()> {
        let error = x.iter().fold(0.0, |max, x| (x - 1.0).abs().max(max));
        report.line("max|x - 1|", format!("{error:.1e}"));
        if let Some(path) = &self.output {
            market::write(path, x)?;
        }
        report.finish()
    }
}

/// A bar that counts thousandths of the digits that the residual has to lose.
pub fn progress_bar() -> Result<ProgressBar> {
    Ok(ProgressBar::new(1000).with_style(ProgressStyle::with_template("{bar:40} {msg}")?))
}
