//! The built-in kernels and two of a user's on the host, beside plain parallel Rust loops.

use crate::timing::{Comparison, median};
use anydevice::prelude::*;
use anydevice::{Platform, Result, Selector};
use rayon::prelude::*;
use std::hint::black_box;
use std::time::Instant;

const LEN: usize = 1 << 24;
const ENTRY: usize = 288;
const SIDE: usize = 1 << 12;

/// The median microseconds of 15 calls of each, in turns, after one to warm up.
fn time<const N: usize>(mut calls: [&mut dyn FnMut() -> Result<()>; N]) -> Result<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for round in 0..16 {
        for (call, times) in calls.iter_mut().zip(&mut times) {
            let start = Instant::now();
            call()?;
            times.extend((round > 0).then(|| start.elapsed().as_secs_f64() * 1e6));
        }
    }
    Ok(times.map(median))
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
    anyhow::ensure!(total.read()?[0] == xs.iter().sum::<f64>(), "the sum is wrong");

    let program = Program::new("stencil.hip", include_str!("stencil.hip"));
    // SAFETY: the source holds device code only.
    let module =
        unsafe { stream.device().load(&program.kernel("stencil").kernel("partial_sums")) }?;
    let stencil = module.kernel::<(In<f64>, Out<f64>, i32, i32)>("stencil")?;
    let partial_sums = module.kernel::<(In<f64>, i32, Out<f64>)>("partial_sums")?;
    let (side, mut sums) = (SIDE as i32, stream.alloc(LEN / 8192)?);

    // At most 1.5 and 3 times the loop's time.
    let bars =
        [("never wait", 0.667), ("reduce, or copy a batch", 0.334), ("have barriers", 0.334)];
    let mut groups = bars.map(|(what, bar)| {
        let title = format!(
            "2^24 f64 on {} cores, kernels that {what} / rayon",
            rayon::current_num_threads()
        );
        Comparison::new(title, Some((bar, bar)))
    });
    let mut add = |group: usize,
                   name: &str,
                   passes: usize,
                   ours: &mut dyn FnMut() -> Result<()>,
                   plain: &mut dyn FnMut()| {
        let [ours, plain] =
            time([&mut || ours().and_then(|()| stream.synchronize()), &mut || {
                plain();
                Ok(())
            }])?;
        groups[group].add(name.into(), ours, plain, passes * 8 * LEN);
        anyhow::Ok(())
    };
    add(0, "fill", 1, &mut || stream.fill(&mut y, 0.3), &mut || {
        ys.par_chunks_mut(4096).for_each(|ys| ys.fill(0.3))
    })?;
    add(0, "scale", 2, &mut || stream.scale(&mut y, 1.01), &mut || {
        ys.par_iter_mut().for_each(|y| *y *= 1.01)
    })?;
    add(0, "axpy", 3, &mut || stream.axpy(0.5, &x, &mut y), &mut || {
        ys.par_iter_mut().zip(&xs).for_each(|(y, x)| *y += 0.5 * x)
    })?;
    add(0, "copy", 2, &mut || stream.copy(&x, &mut y), &mut || {
        ys.par_chunks_mut(4096).zip(xs.par_chunks(4096)).for_each(|(y, x)| y.copy_from_slice(x));
    })?;
    let shape = Launch::covering([SIDE, SIDE], [64, 4]);
    // SAFETY: both buffers hold the square, and each thread writes its own point.
    let mut ours = || unsafe { stream.launch(&stencil, shape, (&x, &mut y, side, side)) };
    add(0, "a user's stencil", 2, &mut ours, &mut || {
        let rows = ys[SIDE..LEN - SIDE].par_chunks_mut(SIDE).enumerate();
        rows.for_each(|(j, row)| {
            let [above, own, below] = [j, j + 1, j + 2].map(|j| &xs[j * SIDE..][..SIDE]);
            for i in 1..SIDE - 1 {
                row[i] = 0.25 * (own[i - 1] + own[i + 1] + above[i] + below[i]) - own[i];
            }
        });
    })?;
    anyhow::ensure!(stream.download(&y)? == ys, "the stencil is wrong");

    let mut plain_sum = || _ = black_box(xs.par_iter().sum::<f64>());
    add(1, "sum", 1, &mut || stream.sum(&x, &mut total), &mut plain_sum)?;
    add(1, "max", 1, &mut || stream.max(&x, &mut total), &mut || {
        _ = black_box(xs.par_iter().copied().reduce(|| f64::MIN, f64::max))
    })?;
    let shape = Launch::new([sums.len()], [256]);
    let mut ours = || {
        // SAFETY: each block reads its 8,192 elements, and writes its own sum.
        unsafe { stream.launch(&partial_sums, shape, (&x, LEN as i32, &mut sums)) }?;
        stream.sum(&sums, &mut total)
    };
    add(2, "a user's sum", 1, &mut ours, &mut plain_sum)?;
    anyhow::ensure!(total.read()?[0] == xs.iter().sum::<f64>(), "the user's sum is wrong");
    add(1, "batch copy", 2, &mut || stream.batch_copy(&from, &mut to), &mut || {
        ys.par_chunks_mut(ENTRY).zip(xs.par_chunks(ENTRY)).for_each(|(y, x)| y.copy_from_slice(x));
    })?;
    groups.iter().for_each(Comparison::print);
    Ok(())
}
