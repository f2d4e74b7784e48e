//! Checks of the matrix products and the tensors' operations.

use super::{Check, same};
use anydevice::{
    Contraction, Engine, ErrorKind, Multiply, Operator, Product, Stream, Strided, Tensor,
    TensorMut, Tensors,
};
use anyhow::Result;

pub const CHECKS: &[Check] = &[
    ("matrix products for any shape", |stream| products(stream, Engine::General)),
    ("matrix products that are specialised", |stream| products(stream, Engine::Specialised)),
    ("a large product, on the vendor's library if there is one", large),
    ("permutations, reductions along axes and contractions", tensors),
];

/// Fractions whose products are rounded, so that only the right order gives the right bits.
fn fractions(len: usize) -> Vec<f64> {
    (0..len).map(|i| (i * i % 101) as f64 / 7.0 - 7.0).collect()
}

/// The product of `a`, which has `m` rows, and `b`, which has `k`. All are stored column by column.
fn product(a: &[f64], b: &[f64], [m, k]: [usize; 2]) -> Vec<f64> {
    let element =
        |i: usize, column: &[f64]| (0..k).fold(0.0, |sum, l| a[i + l * m].mul_add(column[l], sum));
    b.chunks(k).flat_map(|column| (0..m).map(move |i| element(i, column))).collect()
}

fn products(stream: &Stream, engine: Engine) -> Result<()> {
    let [m, n, k, count] = [21, 9, 6, 11];
    let (a, b) = (fractions(m * k), fractions(k * n * count));
    let (left, right, mut c) =
        (stream.upload(&a)?, stream.upload(&b)?, stream.alloc(m * n * count)?);
    let (right, to) = (Strided::new(&right, count, k * n), Strided::new(&mut c, count, m * n));
    stream.multiply(Product::new(m, n, k).engine(engine), 1.0, &left, right, 0.0, to)?;
    same("multiply", &stream.download(&c)?, &product(&a, &b, [m, k]))
}

fn large(stream: &Stream) -> Result<()> {
    // Whole numbers give the same result in any order.
    let ([m, n, k], whole) =
        ([7, 5, 300], |len| Vec::from_iter(fractions(len).into_iter().map(f64::round)));
    let (a, b, mut c) = (whole(m * k), whole(k * n), stream.alloc(m * n)?);
    let (left, right) = (stream.upload(&a)?, stream.upload(&b)?);
    let mut on = |engine| {
        stream.multiply(Product::new(m, n, k).engine(engine), 1.0, &left, &right, 0.0, &mut c)
    };
    match on(Engine::Vendor) {
        Err(error) if error.kind() == ErrorKind::Unavailable => on(Engine::General),
        other => other,
    }?;
    same("multiply", &stream.download(&c)?, &product(&a, &b, [m, k]))
}

fn tensors(stream: &Stream) -> Result<()> {
    let ([rows, columns], xs) = ([70, 300], fractions(70 * 300));
    let (x, mut y) = (stream.upload(&xs)?, stream.alloc(xs.len())?);
    let x = Tensor::column_major(&x, &[rows, columns])?;
    let turned = Vec::from_iter((0..xs.len()).map(|i| xs[i % columns * rows + i / columns]));
    stream.permute("ij->ji", &x, &mut TensorMut::column_major(&mut y, &[columns, rows])?)?;
    same("permute", &stream.download(&y)?, &turned)?;

    let greatest = &mut TensorMut::column_major(y.slice_mut(..columns)?, &[columns])?;
    stream.reduce_axes(Operator::Max, "ij->j", &x, greatest)?;
    let wanted = Vec::from_iter(
        xs.chunks(rows).map(|column| column.iter().copied().fold(f64::MIN, f64::max)),
    );
    same("reduce_axes", &stream.download(y.slice(..columns)?)?, &wanted)?;

    let gram = &mut TensorMut::column_major(y.slice_mut(..rows * rows)?, &[rows, rows])?;
    stream.contract(
        Contraction::new("ik,jk->ij").engine(Engine::General),
        1.0,
        &x,
        &x,
        0.0,
        gram,
    )?;
    same(
        "contract",
        &stream.download(y.slice(..rows * rows)?)?,
        &product(&xs, &turned, [rows, columns]),
    )
}
