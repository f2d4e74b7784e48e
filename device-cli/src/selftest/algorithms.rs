//! Checks of the built-in algorithms.

use super::{Check, same};
use anydevice::prelude::*;
use anydevice::{Accumulator, Float, Tolerance};
use anyhow::Result;
use std::fmt::Debug;

pub const CHECKS: &[Check] = &[
    ("algorithms of f32", |stream| numbers::<f32>(stream).and(floats::<f32>(stream))),
    ("algorithms of f64", |stream| numbers::<f64>(stream).and(floats::<f64>(stream))),
    ("algorithms of i8", numbers::<i8>),
    ("algorithms of u8", numbers::<u8>),
    ("algorithms of i32", numbers::<i32>),
    ("algorithms of u32", numbers::<u32>),
    ("algorithms of i64", numbers::<i64>),
    ("algorithms of u64", numbers::<u64>),
    ("the bits that every platform gives", known_bits),
];

const LEN: usize = 70_001;

/// A type whose arithmetic on small whole numbers is that of `i64`, cast.
pub trait Whole: Accumulator<Self> + PartialEq + Debug {
    fn of(number: i64) -> Self;
}

macro_rules! whole {
    ($($type:ty)*) => {$(
        impl Whole for $type {
            fn of(number: i64) -> Self {
                number as Self
            }
        }
    )*};
}

whole!(f32 f64 i8 u8 i32 u32 i64 u64);

fn numbers<T: Whole>(stream: &Stream) -> Result<()> {
    let cast = |numbers: &[i64]| numbers.iter().map(|&number| T::of(number)).collect::<Vec<_>>();
    let mut xs: Vec<_> = (0..LEN as i64).map(|i| 2 + i % 7).collect();
    (xs[40_000], xs[69_000]) = (1, 11);
    let (device, x) = (stream.device(), stream.upload(&cast(&xs))?);
    let (mut y, mut out, mut indices) =
        (device.alloc(LEN)?, device.alloc::<T>(4)?, device.alloc(2)?);
    stream.fill(&mut y, T::of(2))?;
    stream.scale(&mut y, T::of(3))?;
    stream.axpy(T::of(2), &x, &mut y)?;
    stream.touch(&mut y)?;
    let ys: Vec<_> = xs.iter().map(|x| 6 + 2 * x).collect();
    same("fill, scale, axpy and touch", &stream.download(&y)?, &cast(&ys))?;

    stream.sum(&x, out.slice_mut(0..1)?)?;
    stream.dot(&x, &y, out.slice_mut(1..2)?)?;
    stream.min(&x, out.slice_mut(2..3)?)?;
    stream.max(&x, out.slice_mut(3..4)?)?;
    stream.argmin(&x, indices.slice_mut(..1)?)?;
    stream.argmax(&x, indices.slice_mut(1..)?)?;
    let wanted = [xs.iter().sum(), xs.iter().zip(&ys).map(|(x, y)| x * y).sum(), 1, 11];
    same("sum, dot, min and max", &stream.download(&out)?, &cast(&wanted))?;
    same("argmin and argmax", &stream.download(&indices)?, &[40_000, 69_000])?;
    let found = stream.compare_with_slice(&y, &cast(&xs), Tolerance::Absolute(16.0))?;
    same("compare", &[(found.count(), found.worst())], &[(1, Some((69_000, 17.0)))])?;

    let (from, mut packed) = (stream.strided_table(&x, 100, 37, 50)?, device.alloc(3700)?);
    let mut to =
        stream.table_mut([&mut y], (0..100).map(|i| (0, 41 * (99 - i)..41 * (99 - i) + 37)))?;
    stream.batch_copy(&from, &mut to)?;
    stream.batch_touch(&mut to)?;
    stream.gather(&to, &mut packed, 37)?;
    stream.batch_zero(&mut to)?;
    stream.scatter(&packed, 37, &mut to)?;
    stream.batch_accumulate(&from, &mut to)?;
    stream.pack(&to, &mut packed)?;
    stream.batch_fill(&mut to, T::of(9))?;
    let doubled: Vec<_> = (0..3700).map(|i| 2 * xs[i / 37 * 50 + i % 37]).collect();
    same("the batches", &stream.download(&packed)?, &cast(&doubled))?;
    same("batch_fill", &stream.download(y.slice(35..39)?)?, &cast(&[9, 9, ys[37], ys[38]]))
}

fn floats<T: Whole + Float + From<f32>>(stream: &Stream) -> Result<()>
where
    f64: Accumulator<T>,
{
    let mut values = vec![T::of(1); LEN];
    (values[0], values[LEN - 2], values[LEN - 1]) = (3e38.into(), (-3e38).into(), f32::NAN.into());
    let (device, x) = (stream.device(), stream.upload(&values)?);
    let (mut largest, mut sums, mut census) =
        (device.alloc_pinned(1)?, device.alloc_pinned::<f64>(2)?, device.alloc_pinned(1)?);
    stream.max_abs(x.slice(1..LEN - 1)?, &mut largest)?;
    stream.exact_sum(x.slice(..LEN - 1)?, sums.slice_mut(..1)?)?;
    stream.sum(x.slice(1..LEN - 2)?, sums.slice_mut(1..)?)?;
    stream.find_non_finite(&x, &mut census)?;
    same("max_abs", &largest.read()?, &[3e38.into()])?;
    same("the exact and the wide sum", &sums.read()?, &[(LEN - 3) as f64; 2])?;
    same("find_non_finite", &[census.read()?[0].first()], &[Some(LEN - 1)])
}

/// These follow from the order and the hash that docs/algorithms.md describes.
fn known_bits(stream: &Stream) -> Result<()> {
    let values: Vec<_> = (1..=300_007).map(|i| f64::from(i % 1009 - 504) / f64::from(i)).collect();
    let (x, mut sums, mut checksum) = (
        stream.upload(&values)?,
        stream.device().alloc_pinned::<f64>(2)?,
        stream.device().alloc_pinned(1)?,
    );
    stream.sum(&x, sums.slice_mut(..1)?)?;
    stream.dot(&x, &x, sums.slice_mut(1..)?)?;
    stream.checksum(&x, &mut checksum)?;
    let found = [sums.read()?[0].to_bits(), sums.read()?[1].to_bits(), checksum.read()?[0]];
    same(
        "sum, dot and checksum",
        &found,
        &[0xc0a6_453a_81eb_89a5, 0x4119_17ea_fd47_97b2, 0x4a42_703c_7e4c_a147],
    )
}
