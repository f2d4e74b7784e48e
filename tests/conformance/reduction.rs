use crate::common::*;
use crate::numbers::{Sample, check, for_each_type, lengths};
use anydevice::{Accumulator, View, ViewMut};
use proptest::prelude::any;
use std::thread;

fn least<T: Sample>(a: T, b: T) -> T {
    if b < a { b } else { a }
}

fn greatest<T: Sample>(a: T, b: T) -> T {
    if b > a { b } else { a }
}

/// Checks the reductions of `T` into `A`, replacing and combining, among live neighbours.
fn check_into<T: Sample, A: Sample + Accumulator<T> + From<T>>() {
    let [stream] = streams();
    check(10, (lengths(), 0..5usize, 0..2usize, any::<u64>()), |(len, offset, y_offset, seed)| {
        let (xs, ys, before) =
            (T::many(seed, len + offset), T::many(!seed, len + y_offset), A::many(seed ^ 1, 17));
        let wide = || xs[offset..].iter().map(|&x| A::from(x));
        let products = wide().zip(&ys[y_offset..]).map(|(x, &y)| x.times(y.into()));
        let (sum, dot) = (wide().fold(A::zeroed(), A::plus), products.fold(A::zeroed(), A::plus));
        let (min, max) = (wide().fold(A::TOP, least), wide().fold(A::BOTTOM, greatest));
        let mut wanted = before.clone();
        let combined = [
            before[9].plus(sum),
            before[11].plus(dot),
            least(before[13], min),
            greatest(before[15], max),
        ];
        for (index, value) in [sum, dot, min, max].into_iter().chain(combined).enumerate() {
            wanted[2 * index + 1] = value;
        }
        let (x, y) = (stream.upload(&xs)?, stream.upload(&ys)?);
        let (x, y) = (x.slice(offset..)?, y.slice(y_offset..)?);
        for mode in MODES {
            let mut out = stream.upload(&before)?;
            mode.run(&stream, |s| {
                s.sum(x, out.slice_mut(1..2)?)?;
                s.dot(x, y, out.slice_mut(3..4)?)?;
                s.min(x, out.slice_mut(5..6)?)?;
                s.max(x, out.slice_mut(7..8)?)?;
                s.sum(x, Combine(out.slice_mut(9..10)?))?;
                s.dot(x, y, Combine(out.slice_mut(11..12)?))?;
                s.min(x, Combine(out.slice_mut(13..14)?))?;
                s.max(x, Combine(out.slice_mut(15..16)?))
            })?;
            assert_eq!(stream.download(&out)?, wanted, "{mode:?}");
        }
        Ok(())
    });
}

#[test]
#[serial]
fn reductions_match_plain_rust_and_write_only_their_result() {
    fn same<T: Sample + Accumulator<T>>() {
        check_into::<T, T>();
    }
    for_each_type!(same);
}

#[test]
#[serial]
fn a_wider_accumulator_widens_before_it_computes() -> Test {
    check_into::<f32, f64>();
    check_into::<i8, i64>();
    check_into::<u8, u64>();
    check_into::<i32, i64>();
    check_into::<u32, u64>();
    let ([stream], mut total) = (streams(), device().alloc_pinned::<f64>(1)?);
    stream.sum(&stream.upload(&[f32::MAX; 3])?, &mut total)?;
    assert_eq!(total.read()?[0], 3.0 * f64::from(f32::MAX));
    Ok(())
}

#[test]
#[serial]
fn argmin_and_argmax_give_the_first_index() {
    fn positions<T: Sample>() {
        let [stream] = streams();
        check(10, (lengths(), 0..5usize, any::<u64>()), |(len, offset, seed)| {
            let all = T::many(seed, len + offset);
            let (xs, x) = (&all[offset..], stream.upload(&all)?);
            let extremes = [xs.iter().copied().reduce(least), xs.iter().copied().reduce(greatest)];
            let wanted = extremes.map(|value| {
                xs.iter().position(|&x| Some(x) == value).map_or(u64::MAX, |i| i as u64)
            });
            for mode in MODES {
                let mut out = device().alloc_pinned::<u64>(2)?;
                mode.run(&stream, |s| {
                    s.argmin(x.slice(offset..)?, out.slice_mut(..1)?)?;
                    s.argmax(x.slice(offset..)?, out.slice_mut(1..)?)
                })?;
                assert_eq!(*out.read()?, wanted);
            }
            Ok(())
        });
    }
    for_each_type!(positions);
}

/// The bits of the sum, min, max and largest magnitude, and then argmin and argmax.
fn summary(values: &[f64]) -> Result<([u64; 4], [u64; 2])> {
    let [stream] = streams();
    let x = stream.upload(values)?;
    let [direct, recorded] = MODES.map(|mode| -> Result<_> {
        let (mut out, mut at) =
            (device().alloc_pinned::<f64>(4)?, device().alloc_pinned::<u64>(2)?);
        mode.run(&stream, |s| {
            s.sum(&x, out.slice_mut(0..1)?)?;
            s.min(&x, out.slice_mut(1..2)?)?;
            s.max(&x, out.slice_mut(2..3)?)?;
            s.max_abs(&x, out.slice_mut(3..4)?)?;
            s.argmin(&x, at.slice_mut(..1)?)?;
            s.argmax(&x, at.slice_mut(1..)?)
        })?;
        let (out, at) = (out.read()?, at.read()?);
        Ok((std::array::from_fn(|i| out[i].to_bits()), [at[0], at[1]]))
    });
    assert_eq!(direct.as_ref().ok(), recorded.as_ref().ok());
    direct
}

#[test]
#[serial]
fn signs_zeros_and_infinities_have_one_answer() -> Test {
    let (inf, tiny, none) = (f64::INFINITY, 5e-324, u64::MAX);
    let cases: [(&[f64], [f64; 4], [u64; 2]); 7] = [
        (&[], [0.0, inf, -inf, 0.0], [none, none]),
        (&[-3.0, -1.0, -2.0], [-6.0, -3.0, -1.0, 3.0], [0, 1]),
        (&[inf, inf], [inf; 4], [0, 0]),
        (&[0.0, -0.0], [0.0, -0.0, 0.0, 0.0], [1, 0]),
        (&[-0.0, 0.0], [0.0, -0.0, 0.0, 0.0], [0, 1]),
        (&[inf, -inf], [f64::NAN, -inf, inf, inf], [1, 0]),
        (&[tiny, 2.0 * tiny], [3.0 * tiny, tiny, 2.0 * tiny, 2.0 * tiny], [0, 1]),
    ];
    for (values, wanted, indices) in cases {
        assert_eq!(summary(values)?, (wanted.map(f64::to_bits), indices), "{values:?}");
    }
    Ok(())
}

#[test]
#[serial]
fn any_nan_at_any_edge_comes_out_as_the_canonical_one() -> Test {
    for index in [0, 1, 31, 32, 63, 64, 127, 128, 511, 512, 1023, 1024, 4095, 4096, 9000] {
        let mut values = f64::many(1, 9001);
        values[index] = f64::from_bits(if index % 2 == 0 {
            0xfff0_0000_0000_0123
        } else {
            0x7ffc_0000_0000_0000
        });
        assert_eq!(summary(&values)?, ([0x7ff8 << 48; 4], [index as u64; 2]), "at {index}");
    }
    let ([stream], mut out) = (streams(), device().alloc_pinned::<f32>(1)?);
    stream.max_abs(&stream.upload(&[1.0, f32::from_bits(0xff80_0001)])?, &mut out)?;
    assert_eq!(out.read()?[0].to_bits(), 0x7fc0_0000);
    Ok(())
}

#[test]
#[serial]
fn a_single_one_is_found_at_every_position() -> Test {
    let [stream] = streams();
    // Every window of this holds the 1 at another position.
    let mut values = vec![0.0f64; 2 * 1025];
    values[1024] = 1.0;
    let x = stream.upload(&values)?;
    for len in [31, 32, 33, 63, 64, 65, 511, 512, 513, 1025] {
        let mut sums = device().alloc::<f64>(len)?;
        for position in 0..len {
            stream.sum(
                x.slice(1024 - position..)?.slice(..len)?,
                sums.slice_mut(position..=position)?,
            )?;
        }
        assert_eq!(stream.download(&sums)?, vec![1.0; len]);
    }
    Ok(())
}

/// Values whose sum depends on its order.
fn rough(len: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(3);
    (0..len).map(|_| f64::from(rng.i32(..)) / 7.0).collect()
}

/// The order that docs/algorithms.md describes, in plain Rust.
fn sum_in_order(values: &[f64]) -> f64 {
    fn halves(terms: &[f64]) -> f64 {
        let (left, right) = terms.split_at(terms.len() / 2);
        if left.is_empty() { right[0] } else { halves(left) + halves(right) }
    }
    let columns = |terms: &[f64], width| -> Vec<f64> {
        (0..width)
            .map(|i| halves(&terms[i..].iter().step_by(width).copied().collect::<Vec<_>>()))
            .collect()
    };
    let block = |threads: &[f64]| {
        [32, 16, 8, 4, 2, 1]
            .into_iter()
            .fold(threads.to_vec(), |terms, width| columns(&terms, width))[0]
    };
    let (blocks, tile) = match values.len().div_ceil(1024) {
        ..=4 => (1, 4096),
        rows @ ..=256 => (rows, 1024),
        rows => (rows.div_ceil(4).min(1056), 4096),
    };
    let mut threads = vec![0.0; blocks * 512];
    for (i, value) in values.iter().enumerate() {
        threads[i / tile % blocks * 512 + i / 2 % 512] += value;
    }
    let folders = if blocks <= 128 { 32 } else { 512 };
    let mut partials: Vec<_> = threads.chunks(512).map(block).collect();
    partials.resize(4 * folders, 0.0);
    block(&columns(&partials, folders))
}

#[test]
#[serial]
fn a_sum_has_the_same_bits_at_every_offset_in_every_run_on_every_platform() -> Test {
    let [stream] = streams();
    for (len, runs) in
        [(1000, 100), (3500, 4), (20_011, 100), (200_001, 4), (300_007, 4), (9_000_001, 2)]
    {
        let values = rough(len);
        let wanted = sum_in_order(&values);
        assert_ne!(wanted, values.iter().sum::<f64>(), "the order has to matter");
        let (x, mut moved, mut sums) =
            (stream.upload(&values)?, device().alloc(len + 3)?, device().alloc::<f64>(runs)?);
        for run in 0..runs {
            let range = run % 4..run % 4 + len;
            stream.copy(&x, moved.slice_mut(range.clone())?)?;
            stream.sum(moved.slice(range)?, sums.slice_mut(run..=run)?)?;
        }
        assert_eq!(stream.download(&sums)?, vec![wanted; runs], "{len}");
    }
    Ok(())
}

#[test]
#[serial]
fn reductions_at_once_share_no_scratch() -> Test {
    const LEN: usize = 50_000;
    let sum_often = |stream: &Stream, x: View<u64>, mut sums: ViewMut<u64>| {
        (0..sums.len()).try_for_each(|i| stream.sum(x, sums.slice_mut(i..=i)?))
    };
    let [first, second] = streams();
    let (ones, twos) = (first.upload(&vec![1; LEN])?, first.upload(&vec![2; LEN])?);
    let verify = |a: &mut Buffer<u64>, b: &mut Buffer<u64>| -> Result<()> {
        assert_eq!(
            (first.download(&*a)?, first.download(&*b)?),
            (vec![LEN as u64; 20], vec![2 * LEN as u64; 20])
        );
        first.zero(a).and(first.zero(b))
    };
    let (mut a, mut b) = (device().alloc(20)?, device().alloc(20)?);
    // From two threads, on two streams and then on one.
    for other in [&second, &first] {
        thread::scope(|scope| {
            scope.spawn(|| sum_often(other, (&twos).into(), (&mut b).into()).unwrap());
            sum_often(&first, (&ones).into(), (&mut a).into())
        })?;
        verify(&mut a, &mut b)?;
    }
    Mode::Recorded.run(&first, |stream| {
        sum_often(&stream.fork()?, (&twos).into(), (&mut b).into())?;
        sum_often(stream, (&ones).into(), (&mut a).into())
    })?;
    Ok(verify(&mut a, &mut b)?)
}
