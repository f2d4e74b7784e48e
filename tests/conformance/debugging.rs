use crate::common::*;
use crate::numbers::{Sample, check, for_each_type, lengths};
use anydevice::Tolerance::{Absolute, Relative, Ulps};
use proptest::prelude::any;

#[test]
#[serial]
fn a_comparison_gives_the_count_the_first_and_the_worst() {
    fn compare<T: Sample + Into<f64>>() {
        let [stream] = streams();
        check(10, (lengths(), 0.0..1.5f64, any::<u64>()), |(len, share, seed)| {
            let (xs, mut ys) = (T::many(seed, len + 1), T::many(seed, len + 1));
            ys.iter_mut()
                .zip(T::many(!seed, len))
                .step_by(97)
                .skip(1)
                .for_each(|(y, other)| *y = other);
            let (x, y) = (stream.upload(&xs)?, stream.upload(&ys[1..])?);
            for (mode, tolerance, limit) in [
                (Mode::Direct, Absolute(9.0 * share), 9.0 * share),
                (Mode::Recorded, Relative(share), share),
            ] {
                let scale = |y: f64| if tolerance == Relative(share) { y.abs() } else { 1.0 };
                let errors = xs[1..]
                    .iter()
                    .zip(&ys[1..])
                    .map(|(&x, &y)| (x.into() - y.into()).abs() / scale(y.into()));
                let beyond: Vec<_> =
                    errors.enumerate().filter(|&(_, error)| error > limit).collect();
                let worst = beyond.iter().copied().reduce(|a, b| if b.1 > a.1 { b } else { a });
                let mut result = device().alloc_pinned(1)?;
                mode.run(&stream, |stream| {
                    stream.compare(x.slice(1..)?, &y, tolerance, &mut result)
                })?;
                let found = result.read()?[0];
                assert_eq!(
                    (found.count(), found.first(), found.worst()),
                    (beyond.len(), beyond.first().map(|first| first.0), worst)
                );
            }
            Ok(())
        });
    }
    for_each_type!(compare: f32, f64, i8, u8, i32, u32);
}

#[test]
#[serial]
fn nan_never_matches_a_number_and_ulps_count_across_zero() -> Test {
    let [stream] = streams();
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    let x = stream.upload(&[nan, inf, -0.0, 2.0, nan])?;
    for tolerance in [Absolute(inf), Relative(inf), Ulps(u64::MAX)] {
        let found = stream.compare_with_slice(&x, &[-nan, inf, 0.0, nan, 1.0], tolerance)?;
        assert_eq!(
            found.to_string(),
            "2 beyond the tolerance: the first at 3, the worst at 3 by NaN"
        );
    }
    let x = stream.upload(&[1.0f32, -1e-45, f32::MAX])?;
    let found =
        stream.compare_with_slice(&x, &[1.0f32.next_up(), 3e-45, f32::INFINITY], Ulps(1))?;
    assert_eq!((found.count(), found.worst()), (1, Some((1, 3.0))));
    let found = stream.compare_with_slice(
        &stream.upload(&[i64::MAX, i64::MIN])?,
        &[i64::MAX - 1, i64::MIN],
        Absolute(0.0),
    )?;
    assert_eq!((found.count(), found.worst()), (1, Some((0, 1.0))));
    assert_eq!(stream.compare_with_slice(&stream.upload(&[u64::MAX])?, &[7], Ulps(9))?.count(), 1);
    assert_fails(
        stream.compare_with_slice(&x, &[0.0; 3], Absolute(nan)),
        InvalidInput,
        &["tolerance"],
    );
    assert_fails(stream.compare_with_slice(&x, &[0.0; 2], Ulps(0)), InvalidInput, &["2", "3"]);
    Ok(())
}

#[test]
#[serial]
fn a_relative_error_is_right_where_the_difference_overflows() -> Test {
    let ([stream], max) = (streams(), f64::MAX);
    for (found, expected, error) in
        [(1e308, -1e308, 2.0), (-max, max, 2.0), (max, -max / 4.0, 5.0), (-max / 4.0, max, 1.25)]
    {
        let x = stream.upload(&[found])?;
        let worst = |tolerance| stream.compare_with_slice(&x, &[expected], tolerance);
        assert_eq!(worst(Relative(1.0))?.worst(), Some((0, error)), "{found:e}, {expected:e}");
        assert_eq!(worst(Relative(error))?.count(), 0);
        assert_eq!(worst(Absolute(max))?.worst(), Some((0, f64::INFINITY)));
    }
    let x = stream.upload(&[f64::INFINITY, 1.0, f64::INFINITY])?;
    let expected = [max, f64::INFINITY, f64::NEG_INFINITY];
    assert_eq!(stream.compare_with_slice(&x, &expected, Relative(max))?.count(), 3);
    Ok(())
}

#[test]
#[serial]
fn the_ends_of_an_integer_type_are_a_number_of_steps_apart() {
    fn ends<T: Sample + Into<i128>>() {
        let ([stream], steps) = (streams(), (T::TOP.into() - T::BOTTOM.into()) as u64);
        let x = stream.upload(&[T::BOTTOM, T::TOP]).unwrap();
        let compare = |limit| stream.compare_with_slice(&x, &[T::TOP, T::BOTTOM], Ulps(limit));
        let found = compare(steps - 1).unwrap();
        assert_eq!((found.count(), found.worst()), (2, Some((0, steps as f64))));
        assert_eq!(compare(steps).unwrap().count(), 0);
    }
    for_each_type!(ends: i8, u8, i32, u32, i64, u64);
}

#[test]
#[serial]
fn values_that_are_not_finite_are_counted_and_located() -> Test {
    let ([stream], mut values) = (streams(), vec![f32::MAX; 20_000]);
    (values[9001], values[9002], values[19_999]) = (f32::NEG_INFINITY, f32::NAN, f32::INFINITY);
    let (x, doubles) = (stream.upload(&values)?, stream.upload(&[1.0, f64::NAN])?);
    for mode in MODES {
        let mut found = device().alloc_pinned(3)?;
        mode.run(&stream, |stream| {
            stream.find_non_finite(&x, found.slice_mut(..1)?)?;
            stream.find_non_finite(x.slice(..9001)?, found.slice_mut(1..2)?)?;
            stream.find_non_finite(&doubles, found.slice_mut(2..)?)
        })?;
        let found: Vec<_> =
            found.read()?.iter().map(|one| (one.nans(), one.infinities(), one.first())).collect();
        assert_eq!(found, [(1, 2, Some(9001)), (0, 0, None), (1, 0, Some(1))]);
    }
    Ok(())
}

#[test]
#[serial]
fn the_checksum_is_the_documented_one() -> Test {
    fn checksum<T: Sample>(mode: Mode, values: &[T]) -> Result<u64> {
        let ([stream], mut result) = (streams(), device().alloc_pinned(1)?);
        let x = stream.upload(values)?;
        mode.run(&stream, |stream| stream.checksum(&x, &mut result))?;
        Ok(result.read()?[0])
    }
    fn matches_plain_rust<T: Sample>() {
        check(4, (lengths(), any::<u64>()), |(len, seed)| {
            let values = T::many(seed, len);
            let hashes = (1u64..).zip(&values).map(|(position, value)| {
                let bits = bytemuck::bytes_of(value)
                    .iter()
                    .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                let z = bits.wrapping_add(position.wrapping_mul(0x9e37_79b9_7f4a_7c15));
                let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
                let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
                z ^ z >> 31
            });
            assert_eq!(checksum(MODES[len % 2], &values)?, hashes.fold(0, u64::wrapping_add));
            Ok(())
        });
    }
    for_each_type!(matches_plain_rust);
    // The first output of SplitMix64 from the seed 0.
    assert_eq!(checksum(Mode::Direct, &[0u64])?, 0xe220_a839_7b1d_cdaf);
    assert_eq!(checksum(Mode::Direct, &[f64::NAN])?, checksum(Mode::Direct, &[-f64::NAN])?);
    Ok(())
}
