//! Matrix Market files.

use crate::common::Replacement;
use crate::matrix::Matrix;
use anyhow::{Result, anyhow, ensure};
use nalgebra_sparse::CsrMatrix;
use nalgebra_sparse::io::load_coo_from_matrix_market_str;
use std::fs::File;
use std::io::Read;
use std::panic;
use std::path::Path;

/// The size of the largest file that is read, which `--help` states too.
const MAX_GIB: u64 = 1;

/// `text` without what the reader has no rule for, and with every line still in its place.
fn tidy(text: &str) -> String {
    let mut is_past_size = false;
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).scan(
        false,
        |has_begun, line| {
            *has_begun |= !line.is_empty();
            let is_remark = line.is_empty() || line.starts_with('%');
            is_past_size |= !is_remark;
            Some(match line {
                _ if is_remark && is_past_size => "",
                "" if *has_begun => "%",
                _ => line,
            })
        },
    );
    // The reader will not take a matrix of integers as one of reals.
    lines.collect::<Vec<_>>().join("\n").to_ascii_lowercase().replacen("integer", "real", 1)
}

pub fn read(path: &Path) -> Result<Matrix> {
    let (mut bytes, limit) = (Vec::new(), MAX_GIB << 30);
    let len = File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(len as u64 <= limit, "the file is larger than {MAX_GIB} GiB, the most that is read");
    let text = tidy(&String::from_utf8_lossy(&bytes));
    // The reader panics on a number that overflows.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let read = panic::catch_unwind(|| load_coo_from_matrix_market_str::<f64>(&text));
    panic::set_hook(hook);
    let entries = read
        .map_err(|_| anyhow!("a size, an index or a value is out of range"))?
        .map_err(|error| {
            let words: Vec<_> = error
                .message()
                .split_whitespace()
                .filter(|word| !["|", "^---"].contains(word))
                .collect();
            anyhow!("not a valid Matrix Market file: {}", words.join(" "))
        })?;
    let (rows, columns) = (entries.nrows(), entries.ncols());
    ensure!(rows == columns, "the matrix is not square: it has {rows} rows and {columns} columns");
    // This keeps a huge size in a small file from taking memory.
    ensure!(
        entries.nnz() >= rows,
        "the diagonal has a zero: {rows} rows have only {} entries",
        entries.nnz()
    );
    let matrix = CsrMatrix::from(&entries);
    let (starts, columns, values) = matrix.csr_data();
    Matrix::new(rows, |row| {
        (starts[row]..starts[row + 1]).map(|entry| (columns[entry], values[entry]))
    })
}

/// Writes `x` with the 17 digits that give each value back exactly.
pub fn write(path: &Path, x: &[f64]) -> Result<()> {
    let file = Replacement::write(path, |file| {
        writeln!(file, "%%MatrixMarket matrix array real general\n{} 1", x.len())?;
        Ok(x.iter().try_for_each(|value| writeln!(file, "{value:.16e}"))?)
    })?;
    file.commit()
}
