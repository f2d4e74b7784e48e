use super::*;
use crate::numbers::for_each_type;
use anydevice::Scan;

#[test]
#[serial]
fn scans_match_plain_rust_in_place_or_not() {
    fn all<T: Key>() {
        cases(7, |stream, case| {
            let (xs, mut rng) = (case.values::<T>(), case.rng());
            let (operator, is_exclusive) = (OPERATORS[rng.usize(..3)], rng.bool());
            let mut wanted = vec![T::nothing(operator)];
            xs.iter().for_each(|&x| wanted.push(wanted[wanted.len() - 1].combine(operator, x)));
            let wanted = &wanted[usize::from(!is_exclusive)..][..case.len];
            let (mut x, mut y) = (case.place(stream, &xs)?, case.room(stream, case.len)?);
            case.mode.run(stream, |s| match is_exclusive {
                true => s
                    .exclusive_scan(operator, (x.view(), y.view_mut()))
                    .and(s.exclusive_scan(operator, x.view_mut())),
                false => s
                    .inclusive_scan(operator, (x.view(), y.view_mut()))
                    .and(s.inclusive_scan(operator, x.view_mut())),
            })?;
            y.expect(stream, wanted).and(x.expect(stream, wanted))
        });
    }
    for_each_type!(all);
}

/// Adds as a group of 32 lanes does.
fn scan_lanes(values: &mut [f32]) {
    for distance in [1, 2, 4, 8, 16] {
        (distance..values.len()).rev().for_each(|i| values[i] += values[i - distance]);
    }
}

/// The prefix sums in the order that the kernel's comments give.
fn scan_in_order(xs: &[f32]) -> Vec<f32> {
    let (mut sums, mut before_link) = (Vec::new(), 0.0);
    let sum = |values: &[f32]| values.iter().fold(0.0, |sum, x| sum + x);
    for link in xs.chunks(32 * 4096) {
        let mut runs: Vec<_> = link.chunks(16).map(sum).collect();
        runs.resize(32 * 256, 0.0);
        runs.chunks_mut(32).for_each(scan_lanes);
        let groups: Vec<_> = runs.chunks(32).map(|group| group[31]).collect();
        let mut tiles: Vec<_> = groups.chunks(8).map(sum).collect();
        scan_lanes(&mut tiles);
        for (run, values) in link.chunks(16).enumerate() {
            let before_tile = before_link + if run >= 256 { tiles[run / 256 - 1] } else { 0.0 };
            let before_group = sum(&groups[run / 256 * 8..run / 32]);
            let before =
                before_tile + (before_group + if run % 32 > 0 { runs[run - 1] } else { 0.0 });
            sums.extend((1..=values.len()).map(|len| before + sum(&values[..len])));
        }
        before_link += tiles[31];
    }
    sums
}

#[test]
#[serial]
fn a_sum_of_floats_has_the_same_bits_in_every_replay() -> Test {
    // Beyond 256 tiles, blocks wait for each other. Beyond 32 links, a block cannot start from the
    // total of nothing. The checker is too slow for that.
    let len = if is_checked() { 256 * 4096 + 5 } else { 34 * 32 * 4096 + 5 };
    let ([stream], mut rng) = (streams(), fastrand::Rng::with_seed(1));
    let xs: Vec<_> = (0..len).map(|_| rng.f32() - 0.4).collect();
    let (x, mut y, wanted) = (stream.upload(&xs)?, stream.alloc(len)?, scan_in_order(&xs));
    let graph =
        device().record(|s| s.zero(&mut y).and(s.inclusive_scan(Operator::Sum, (&x, &mut y))))?;
    for _ in 0..2 {
        stream.replay(&graph)?;
        assert!(stream.download(&y)? == wanted);
    }
    // A short array takes two launches, in which no block waits.
    let short = ..70 * 4096 + 5;
    stream.zero(&mut y)?;
    stream.inclusive_scan(Operator::Sum, (x.slice(short)?, y.slice_mut(short)?))?;
    assert!(stream.download(y.slice(short)?)? == wanted[short]);
    assert_fails(
        stream.inclusive_scan(Operator::Sum, (&x, y.slice_mut(..7)?)),
        InvalidInput,
        &["has 7"],
    );
    Ok(())
}

/// The second launch of a short scan reads its input without waiting for the first.
#[test]
#[serial]
fn a_scan_reads_what_the_kernel_just_before_it_wrote() -> Test {
    let ([stream], len, rounds) = (streams(), 5 * 4096, if is_checked() { 2 } else { 30 });
    let (mut x, mut y) = (stream.alloc::<u32>(len)?, stream.alloc(len * rounds)?);
    for mode in MODES {
        mode.run(&stream, |s| {
            (0..rounds).try_for_each(|round| {
                s.fill(&mut x, round as u32)?;
                s.exclusive_scan(Operator::Sum, (&x, y.slice_mut(round * len..(round + 1) * len)?))
            })
        })?;
        let wanted = (0..len * rounds).map(|i| (i / len * (i % len)) as u32);
        assert!(stream.download(&y)?.into_iter().eq(wanted));
    }
    Ok(())
}
