use crate::common::*;
use crate::numbers::{check, lengths};
use anydevice::{ExactSum, Float};
use num_bigint::BigInt;
use proptest::prelude::any;

/// A finite value in units of 2^-1074.
fn units(value: f64) -> BigInt {
    let (exponent, fraction) = (value.to_bits() >> 52 & 0x7ff, value.to_bits() << 12 >> 12);
    let magnitude = if exponent == 0 {
        fraction.into()
    } else {
        BigInt::from(fraction | 1 << 52) << (exponent - 1)
    };
    if value < 0.0 { -magnitude } else { magnitude }
}

/// The sum's exact decimal form, which Rust's parser rounds correctly.
fn decimal(sum: &BigInt) -> String {
    format!("{}e-1074", sum * BigInt::from(5).pow(1074))
}

/// The accumulator, and the sum as the device rounds it to both widths.
fn sums<T: Float>(mode: Mode, values: &[T]) -> Result<(ExactSum, f64, f32)> {
    let [stream] = streams();
    let x = stream.upload(&[&[T::zeroed()], values].concat())?;
    let (mut whole, mut double, mut single) =
        (device().alloc_pinned(1)?, device().alloc_pinned(1)?, device().alloc_pinned(1)?);
    mode.run(&stream, |stream| {
        stream.exact_sum(&x, &mut whole)?;
        stream.exact_sum(x.slice(1..)?, &mut double)?;
        stream.exact_sum(&x, &mut single)
    })?;
    Ok((whole.read()?[0], double.read()?[0], single.read()?[0]))
}

fn check_against_big_integers<T: Float + Into<f64>>(mode: Mode, values: &[T]) -> Test {
    let wanted: BigInt = values.iter().map(|&value| units(value.into())).sum();
    let (whole, double, single) = sums(mode, values)?;
    let (header, digits) = bytemuck::bytes_of(&whole).split_at(8);
    assert_eq!(
        (header, digits.len(), BigInt::from_signed_bytes_le(digits)),
        (&[0; 8][..], 272, wanted.clone())
    );
    assert_eq!(
        [double, whole.to_f64()].map(f64::to_bits),
        [decimal(&wanted).parse::<f64>()?.to_bits(); 2]
    );
    assert_eq!(
        [single, whole.to_f32()].map(f32::to_bits),
        [decimal(&wanted).parse::<f32>()?.to_bits(); 2]
    );
    Ok(())
}

/// Values whose exponent fields lie from `low` on, within `spread`.
fn scattered(seed: u64, len: usize, low: u64, spread: u64) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len)
        .map(|_| {
            f64::from_bits(
                rng.u64(..) & !(0x7ff << 52) | (low + rng.u64(..=spread)).min(0x7fe) << 52,
            )
        })
        .collect()
}

#[test]
#[serial]
fn the_sum_is_exact_and_correctly_rounded_over_any_range() {
    let spreads = proptest::sample::select(vec![0, 40, 300, 2046]);
    check(24, (lengths(), 0..2047u64, spreads, any::<u64>()), |(len, low, spread, seed)| {
        let mode = MODES[seed as usize % 2];
        let mut values = scattered(seed, len, if spread > 300 { 0 } else { low }, spread);
        check_against_big_integers(mode, &values)?;
        // Now nearly everything cancels.
        values.extend(values.clone().iter().skip(2).rev().map(|value| -value));
        check_against_big_integers(mode, &values)?;
        let singles = scattered(seed, len, 870 + low % 200, spread.min(280))
            .into_iter()
            .map(|value| value as f32);
        check_against_big_integers(
            mode,
            &singles.filter(|value| value.is_finite()).collect::<Vec<_>>(),
        )
    });
}

#[test]
#[serial]
fn ties_subnormals_and_overflow_round_as_ieee_says() -> Test {
    let (half, tiny, max) = (f64::EPSILON / 2.0, 5e-324, f64::MAX);
    let cases: [&[f64]; 10] = [
        &[],
        &[1.0, half],
        &[1.0, half, tiny],
        &[-1.0 - f64::EPSILON, -half],
        &[1.0, 2f64.powi(-24), tiny],
        &[f64::MIN_POSITIVE, -tiny],
        &[-7e-46],
        &[max, max, -max],
        &[max, 2f64.powi(970)],
        &[-max, -2f64.powi(970), tiny],
    ];
    cases.into_iter().try_for_each(|values| check_against_big_integers(Mode::Direct, values))
}

#[test]
#[serial]
fn infinities_and_nan_survive_in_any_block() -> Test {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    for (first, last, wanted) in
        [(inf, -f64::MAX, inf), (1.0, -inf, -inf), (inf, -inf, nan), (inf, -nan, nan)]
    {
        let (whole, double, single) =
            sums(Mode::Direct, &[&[first][..], &[1.0; 9000], &[last]].concat())?;
        assert_eq!([double, whole.to_f64()].map(f64::to_bits), [wanted.to_bits(); 2]);
        assert_eq!([single, whole.to_f32()].map(f32::to_bits), [(wanted as f32).to_bits(); 2]);
    }
    Ok(())
}

#[test]
#[serial]
fn any_decomposition_merges_to_the_same_bytes() -> Test {
    let ([stream], values) = (streams(), scattered(5, 30_000, 0, 2046));
    let (whole, x) = (sums(Mode::Direct, &values)?.0, stream.upload(&values)?);
    for share in [4_321, 15_000] {
        let parts = values.chunks(share).map(|part| Ok(sums(Mode::Direct, part)?.0));
        assert_eq!(parts.sum::<Result<ExactSum>>()?, whole);
        let mut total = device().alloc_pinned::<ExactSum>(1)?;
        for start in (0..values.len()).step_by(share) {
            stream
                .exact_sum(x.slice(start..values.len().min(start + share))?, Combine(&mut total))?;
        }
        assert_eq!(total.read()?[0], whole);
    }
    let mut earlier = stream.upload(&[1e300])?;
    stream.exact_sum(&stream.upload(&[0.1, -1e300])?, Combine(&mut earlier))?;
    assert_eq!(stream.download(&earlier)?, [0.1]);
    let mut unknown = whole;
    bytemuck::bytes_of_mut(&mut unknown)[0] = 1;
    assert!(unknown.to_f64().is_nan() && (whole + unknown).to_f64().is_nan());
    Ok(())
}

#[test]
#[serial]
fn combining_into_any_bytes_gives_what_adding_on_the_host_gives() -> Test {
    let ([stream], mut rng) = (streams(), fastrand::Rng::with_seed(6));
    for values in [&[][..], &[0.1, -1e300], &[f64::INFINITY]] {
        let (part, x) = (sums(Mode::Direct, values)?.0, stream.upload(values)?);
        for (layout, flags) in [(0, 0), (0, 4), (0, 8), (0, 10), (0, 1 << 31), (1, 0), (7, 24)] {
            let words: Vec<u32> =
                [layout, flags].into_iter().chain((0..68).map(|_| rng.u32(..))).collect();
            let earlier: ExactSum = *bytemuck::from_bytes(bytes(&words));
            let mut total = stream.upload(&[earlier])?;
            stream.exact_sum(&x, Combine(&mut total))?;
            let found = stream.download(&total)?[0];
            assert_eq!(found, earlier + part, "layout {layout}, flags {flags}");
            assert!(found.to_f64().is_nan() || (layout == 0 && flags < 8));
        }
    }
    Ok(())
}
