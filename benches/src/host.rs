//! The built-in kernels on the host, beside plain parallel Rust loops.

use crate::timing::{Comparison, median};
use anydevice::prelude::*;
use anydevice::{Platform, Result, Selector};
use rayon::prelude::*;
use std::hint::black_box;
use std::time::Instant;

const LEN: usize = 1 << 24;
const ENTRY: usize = 288;

/// The median microseconds of 7 calls, after one to warm up.
fn time(mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    call()?;
    let mut once = || {
        let start = Instant::now();
        call().map(|()| start.elapsed().as_secs_f64() * 1e6)
    };
    (0..7).map(|_| once()).collect::<Result<_>>().map(median)
}

pub fn run() -> anyhow::Result<()> {
    let stream = Selector::new().platform(Platform::Host).open()?.stream()?;
    let (xs, mut ys): (Vec<f64>, _) = ((0..LEN).map(|i| (i % 7) as f64).collect(), vec![1.0; LEN]);
    let (x, mut y, mut total) =
        (stream.upload(&xs)?, stream.upload(&ys)?, stream.device().alloc_pinned::<f64>(1)?);
    let (from, mut to) = (
        stream.strided_table(&x, LEN / ENTRY, ENTRY, ENTRY)?,
        stream.strided_table_mut(&mut y, LEN / ENTRY, ENTRY, ENTRY)?,
    );
    stream.sum(&x, &mut total)?;
    anyhow::ensure!(total.read()?[0] == xs.iter().sum(), "the sum is wrong");

    let mut comparison =
        Comparison::new(format!("2^24 f64 on {} / rayon", stream.device().info()), None);
    let mut add = |name: &str,
                   passes: usize,
                   ours: &mut dyn FnMut() -> Result<()>,
                   plain: &mut dyn FnMut()| {
        let ours = time(|| ours().and_then(|()| stream.synchronize()))?;
        let plain = time(|| {
            plain();
            Ok(())
        })?;
        comparison.add(name.into(), ours, plain, passes * 8 * LEN);
        anyhow::Ok(())
    };
    add("fill", 1, &mut || stream.fill(&mut y, 0.3), &mut || {
        ys.par_chunks_mut(4096).for_each(|ys| ys.fill(0.3))
    })?;
    add("scale", 2, &mut || stream.scale(&mut y, 1.01), &mut || {
        ys.par_iter_mut().for_each(|y| *y *= 1.01)
    })?;
    add("axpy", 3, &mut || stream.axpy(0.5, &x, &mut y), &mut || {
        ys.par_iter_mut().zip(&xs).for_each(|(y, x)| *y += 0.5 * x)
    })?;
    add("sum", 1, &mut || stream.sum(&x, &mut total), &mut || {
        _ = black_box(xs.par_iter().sum::<f64>())
    })?;
    add("max", 1, &mut || stream.max(&x, &mut total), &mut || {
        _ = black_box(xs.par_iter().copied().reduce(|| f64::MIN, f64::max))
    })?;
    add("batch copy", 2, &mut || stream.batch_copy(&from, &mut to), &mut || {
        ys.par_chunks_mut(ENTRY).zip(xs.par_chunks(ENTRY)).for_each(|(y, x)| y.copy_from_slice(x));
    })?;
    comparison.print();
    Ok(())
}
