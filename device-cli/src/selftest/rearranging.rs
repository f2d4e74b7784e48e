//! Checks of the scans, selections, sorts and their kin. Each size of element has kernels of its own.

use super::algorithms::Whole;
use super::{Check, same};
use anydevice::{Arrange, Histogram, Operator, Order, Scan, Segments, Select, Sort, Stream};
use anyhow::Result;

pub const CHECKS: &[Check] = &[
    ("scans, sorts and their kin, of u8", check::<u8>),
    ("scans, sorts and their kin, of i32", check::<i32>),
    ("scans, sorts and their kin, of f64", check::<f64>),
];

/// Several tiles, so that blocks have to pass results to each other.
const LEN: usize = 20_011;

fn check<T: Whole>(stream: &Stream) -> Result<()> {
    let cast = |numbers: &mut dyn Iterator<Item = i64>| numbers.map(T::of).collect::<Vec<_>>();
    let xs: Vec<_> = (0..LEN as i64).map(|i| i * i % 101).collect();
    let x = stream.upload(&cast(&mut xs.iter().copied()))?;
    let (mut y, mut indices) = (stream.alloc(LEN)?, stream.alloc::<u32>(LEN)?);
    let mut count = stream.alloc(1)?;

    stream.inclusive_scan(Operator::Sum, (&x, &mut y))?;
    let mut sums = xs.iter().scan(0, |sum, x| Some(std::mem::replace(sum, *sum + x) + x));
    same("inclusive_scan", &stream.download(&y)?, &cast(&mut sums))?;
    stream.exclusive_scan(Operator::Max, (&x, &mut y))?;
    same("exclusive_scan", &stream.download(y.slice(9..12)?)?, &[64, 81, 100].map(T::of))?;
    stream.reduce_segments(
        Operator::Max,
        &x,
        &stream.upload(&[0, 5, LEN as u32])?,
        y.slice_mut(..2)?,
        &mut count,
    )?;
    same("reduce_segments", &stream.download(y.slice(..2)?)?, &[16, 100].map(T::of))?;

    stream.nonzero(&x, &mut indices, &mut count)?;
    let nonzero: Vec<_> = (0..LEN as u32).filter(|&i| xs[i as usize] != 0).collect();
    same("nonzero", &stream.download(indices.slice(..nonzero.len())?)?, &nonzero)?;
    same("the count of nonzero", &stream.download(&count)?, &[nonzero.len() as u64])?;

    let flags = stream.upload(&Vec::from_iter(xs.iter().map(|&x| u8::from(x > 50))))?;
    let large = cast(&mut xs.iter().copied().filter(|&x| x > 50));
    stream.select(&x, &flags, &mut y, &mut count)?;
    same("select", &stream.download(y.slice(..large.len())?)?, &large)?;

    let mut order: Vec<_> = (0..LEN as u32).collect();
    order.sort_by_key(|&i| -xs[i as usize]);
    stream.top_k(Order::DESCENDING, &x, y.slice_mut(..500)?, indices.slice_mut(..500)?)?;
    same("top_k", &stream.download(indices.slice(..500)?)?, &order[..500])?;
    stream.argsort(Order::DESCENDING, &x, &mut indices)?;
    same("argsort", &stream.download(&indices)?, &order)?;
    stream.take(&x, &indices, &mut y, &mut count)?;
    stream.reverse(&mut y)?;
    let rising = cast(&mut order.iter().rev().map(|&i| xs[i as usize]));
    same("take and reverse", &stream.download(&y)?, &rising)?;
    stream.sort(Order::ASCENDING, (&x, &mut y))?;
    same("sort", &stream.download(&y)?, &rising)?;
    stream.sequence(&mut indices, 0, 1)?;
    stream.sort_pairs(Order::DESCENDING, (&x, &mut y), &mut indices)?;
    same("sort_pairs", &stream.download(&indices)?, &order)?;

    let mut counts = stream.alloc::<u32>(100)?;
    stream.sequence(&mut indices, 97, 1)?;
    stream.histogram(&indices, &mut counts, &mut count)?;
    same("sequence and histogram", &stream.download(counts.slice(96..)?)?, &[0, 1, 1, 1])?;
    same("the histogram's errors", &stream.download(&count)?, &[LEN as u64 - 3])
}
