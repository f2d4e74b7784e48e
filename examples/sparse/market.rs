//! Matrix Market files. Messages count lines, rows and columns from 1, as the files do.

use crate::common::Replacement;
use crate::matrix::Matrix;
use anyhow::{Context, Result, bail, ensure};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The size of the largest file that is read, which `--help` states too.
const MAX_GIB: u64 = 1;

/// How the first line says that the entries are stored.
struct Layout {
    /// Whether every value is listed, column by column, with no row or column before it.
    is_array: bool,
    /// Whether only the lower triangle is listed.
    is_symmetric: bool,
}

/// The start of `text` in quotes, so that a message stays one short line whatever the file holds.
fn quoted(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    format!("{start:?}{}", if start.len() < text.len() { "..." } else { "" })
}

/// The `N` words of a line, which are `expected`.
fn words<'a, const N: usize>(line: &'a str, expected: &str) -> Result<[&'a str; N]> {
    let words: Vec<_> = line.split_whitespace().take(N + 1).collect();
    words.try_into().ok().with_context(|| format!("expected {expected}, not {}", quoted(line)))
}

fn layout(banner: &str) -> Result<Layout> {
    let banner = banner.to_ascii_lowercase();
    ensure!(
        banner.starts_with("%%matrixmarket"),
        "expected %%MatrixMarket: the file has to be plain UTF-8 text, not packed by gzip or tar"
    );
    let [_, object, format, field, symmetry] =
        words(&banner, "a banner such as %%MatrixMarket matrix coordinate real general")?;
    ensure!(object == "matrix", "expected matrix, not {}", quoted(object));
    match field {
        "real" | "integer" => {}
        "pattern" => bail!("a pattern file has no values, so there is no system to solve"),
        _ => bail!("only real and integer matrices are solved, not {}", quoted(field)),
    }
    let is_array = match format {
        "coordinate" => false,
        "array" => true,
        _ => bail!("expected coordinate or array, not {}", quoted(format)),
    };
    let is_symmetric = match symmetry {
        "general" => false,
        "symmetric" => true,
        "skew-symmetric" => {
            bail!("a skew-symmetric diagonal is zero, and the solver divides by it")
        }
        _ => bail!("expected general or symmetric, not {}", quoted(symmetry)),
    };
    Ok(Layout { is_array, is_symmetric })
}

fn whole_number(word: &str) -> Result<usize> {
    let is_digits = word.bytes().all(|byte| byte.is_ascii_digit());
    let fault = if is_digits { "out of range" } else { "not a whole number from 0" };
    word.parse().ok().with_context(|| format!("{} is {fault}", quoted(word)))
}

/// Reads a value, also as Fortran writes it: `0.4D+01`, or `0.4-101` if the exponent has 3 digits.
fn value(word: &str) -> Result<f64> {
    let mut text = word.replace(['d', 'D'], "e");
    if let [.., b'0'..=b'9' | b'.', b'+' | b'-', _, _, _] = text.as_bytes()
        && text.contains('.')
    {
        text.insert(text.len() - 4, 'e');
    }
    let value: f64 = text.parse().ok().with_context(|| {
        format!("{} is not a number such as -1.5, 2e-3 or 0.4D+01", quoted(word))
    })?;
    ensure!(value.is_finite(), "{} is not finite as a double", quoted(word));
    Ok(value)
}

/// The rows of the matrix, and the entries that the file lists.
fn size(line: &str, layout: &Layout) -> Result<(usize, usize)> {
    let (rows, columns, entries) = if layout.is_array {
        let [rows, columns] = words(line, "the numbers of rows and columns")?;
        (rows, columns, None)
    } else {
        let [rows, columns, entries] = words(line, "the numbers of rows, columns and entries")?;
        (rows, columns, Some(whole_number(entries)?))
    };
    let (rows, columns) = (whole_number(rows)?, whole_number(columns)?);
    ensure!(rows == columns, "the matrix is not square: it has {rows} rows and {columns} columns");
    let square = rows.saturating_mul(rows);
    let all = if layout.is_symmetric { square.saturating_add(rows) / 2 } else { square };
    let entries = entries.unwrap_or(all);
    // This keeps a huge size in a small file from taking memory.
    ensure!(entries >= rows, "the diagonal has a zero: {rows} rows have only {entries} entries");
    Ok((rows, entries))
}

/// The row and the column, both from 0, and the value on a line of a coordinate file.
fn entry(line: &str, rows: usize, layout: &Layout) -> Result<((usize, usize), f64)> {
    let [row, column, word] = words(line, "a row, a column and a value")?;
    let (row, column) = (whole_number(row)?, whole_number(column)?);
    for (name, index) in [("row", row), ("column", column)] {
        ensure!((1..=rows).contains(&index), "{name} {index} is not within 1 to {rows}");
    }
    ensure!(
        row >= column || !layout.is_symmetric,
        "row {row}, column {column} is above the diagonal, but a symmetric file lists only the \
         lower triangle: swap the two, or call the matrix general if both triangles are listed"
    );
    Ok(((row - 1, column - 1), value(word)?))
}

fn parse(text: &str) -> Result<Matrix> {
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    let mut lines = (1usize..).zip(lines.map(str::trim)).filter(|(_, line)| !line.is_empty());
    let at = |number| move || format!("line {number}");
    let (number, banner) = lines.next().context("the file is empty")?;
    let layout = layout(banner).with_context(at(number))?;
    let mut lines = lines.filter(|(_, line)| !line.starts_with('%'));
    let (number, line) = lines.next().context("the file ends before its size line")?;
    let (rows, announced) = size(line, &layout).with_context(at(number))?;

    let first_row = |column| if layout.is_symmetric { column } else { 0 };
    let mut array_places =
        (0..rows).flat_map(|column| (first_row(column)..rows).map(move |row| (row, column)));
    let (mut entries, mut listed) = (Vec::new(), 0);
    for (number, line) in lines {
        ensure!(
            listed < announced,
            "line {number}: the size line announces only {announced} entries"
        );
        let read = match array_places.next().filter(|_| layout.is_array) {
            Some(place) => words(line, "one value").and_then(|[word]| Ok((place, value(word)?))),
            None => entry(line, rows, &layout),
        };
        let ((row, column), value) = read.with_context(at(number))?;
        entries.push(((row, column), value));
        if layout.is_symmetric && row != column {
            entries.push(((column, row), value));
        }
        listed += 1;
    }
    ensure!(listed == announced, "the file ends after {listed} of its {announced} entries");

    // Entries that are listed more than once add up, as they do when a matrix is assembled.
    entries.sort_by_key(|&(place, _)| place);
    Matrix::new(rows, |row| {
        let start = |row| entries.partition_point(|&((own, _), _)| own < row);
        let repeats = entries[start(row)..start(row + 1)].chunk_by(|a, b| a.0 == b.0);
        repeats.map(|same| (same[0].0.1, same.iter().map(|(_, value)| value).sum()))
    })
}

pub fn read(path: &Path) -> Result<Matrix> {
    let (mut bytes, limit) = (Vec::new(), MAX_GIB << 30);
    let len = File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(len as u64 <= limit, "the file is larger than {MAX_GIB} GiB, the most that is read");
    parse(&String::from_utf8_lossy(&bytes))
}

/// Writes `x` with the 17 digits that give each value back exactly.
pub fn write(path: &Path, x: &[f64]) -> Result<()> {
    let file = Replacement::write(path, |file| {
        writeln!(file, "%%MatrixMarket matrix array real general\n{} 1", x.len())?;
        Ok(x.iter().try_for_each(|value| writeln!(file, "{value:.16e}"))?)
    })?;
    file.commit()
}
