use crate::common::*;
use crate::numbers::{Sample, check, for_each_type, lengths};
use anydevice::ViewMut;
use proptest::prelude::any;

/// Checks an operation on a range at any offset, with live elements on both sides.
fn check_update<T: Sample>(
    operation: impl Fn(&Stream, T, anydevice::View<T>, ViewMut<T>) -> Result<()>,
    expected: impl Fn(T, T, T) -> T,
) {
    let [stream] = streams();
    check(12, (lengths(), 0..17usize, 0..17usize, any::<u64>()), |(len, from, to, seed)| {
        let (xs, ys, value) =
            (T::many(seed, len + 17), T::many(!seed, len + 34), T::many(seed ^ 1, 1)[0]);
        let mut wanted = ys.clone();
        (0..len).for_each(|i| wanted[to + i] = expected(value, xs[from + i], ys[to + i]));
        for mode in MODES {
            let (x, mut y) = (stream.upload(&xs)?, stream.upload(&ys)?);
            mode.run(&stream, |s| {
                operation(s, value, x.slice(from..from + len)?, y.slice_mut(to..to + len)?)
            })?;
            assert!(bytes(&stream.download(&y)?) == bytes(&wanted), "{mode:?} {:?}", y);
        }
        Ok(())
    });
}

#[test]
#[serial]
fn fill_scale_and_axpy_match_plain_rust_and_stay_in_their_range() {
    fn all<T: Sample>() {
        check_update::<T>(|s, value, _, y| s.fill(y, value), |value, _, _| value);
        check_update::<T>(|s, factor, _, y| s.scale(y, factor), |factor, _, y| factor.times(y));
        check_update::<T>(
            |s, factor, x, y| s.axpy(factor, x, y),
            |factor, x, y| factor.times(x).plus(y),
        );
    }
    for_each_type!(all);
}

#[test]
#[serial]
fn zero_clears_its_range_and_touch_changes_nothing() {
    fn both<T: Sample>() {
        check_update::<T>(|s, _, _, y| s.zero(y), |_, _, _| T::zeroed());
        check_update::<T>(|s, _, _, y| s.touch(y), |_, _, y| y);
    }
    for_each_type!(both: u8, f64);
}

#[test]
#[serial]
fn axpy_rounds_its_product_and_keeps_denormals() -> Test {
    let [stream] = streams();
    let factor = 1.0 + f32::EPSILON;
    let (x, mut y) =
        (stream.upload(&[factor, 1e-40])?, stream.upload(&[-(factor * factor), 1e-40])?);
    stream.axpy(factor, &x, &mut y)?;
    assert_eq!(stream.download(&y)?, [0.0, factor * 1e-40 + 1e-40]);
    Ok(())
}

#[test]
#[serial]
fn lengths_that_differ_are_refused() -> Test {
    let [stream] = streams();
    let (x, mut y) = (device().alloc::<f64>(3)?, device().alloc::<f64>(4)?);
    assert_fails(stream.axpy(1.0, &x, &mut y), InvalidInput, &["axpy", "3", "4"]);
    assert_fails(stream.sum(&x, &mut y), InvalidInput, &["sum", "result", "4"]);
    assert_fails(
        stream.dot(&x, &y, &mut device().alloc::<f64>(1)?),
        InvalidInput,
        &["dot", "3", "4"],
    );
    Ok(())
}

#[test]
#[serial]
#[ignore = "needs a GPU with 9 GiB of memory"]
fn lengths_beyond_32_bits_give_exact_results() -> Test {
    let [stream] = streams();
    for len in [(1 << 31) + 1, (1 << 32) + 257] {
        let (mut x, mut results) = (device().alloc::<u8>(len)?, device().alloc_pinned::<u64>(2)?);
        stream.fill(&mut x, 1)?;
        stream.fill(x.slice_mut(len - 1..)?, 5)?;
        stream.scale(&mut x, 3)?;
        let mut copy = device().alloc(len)?;
        stream.copy(&x, &mut copy)?;
        stream.sum(&copy, results.slice_mut(..1)?)?;
        stream.argmax(&copy, results.slice_mut(1..)?)?;
        assert_eq!(*results.read()?, [3 * len as u64 + 12, len as u64 - 1]);
    }
    Ok(device().synchronize()?)
}
