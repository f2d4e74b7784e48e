//! The casts and the arithmetic that name a rounding mode, against exact arithmetic.

use super::{Mismatches, evaluate};
use crate::common::*;
use num_bigint::BigInt;
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// A finite number times 2^1074, which is whole.
fn exact(x: f64) -> BigInt {
    let (exponent, fraction) = (x.to_bits() >> 52 & 0x7ff, x.to_bits() & ((1 << 52) - 1));
    let size = BigInt::from(fraction | u64::from(exponent > 0) << 52) << exponent.saturating_sub(1);
    if x < 0.0 { -size } else { size }
}

/// The result in `mode`, from the nearest one and a comparison of the true result with a number.
fn rounded(mode: &str, is_single: bool, nearest: f64, compare: impl Fn(f64) -> Ordering) -> f64 {
    let side = if nearest.is_finite() { compare(nearest) } else { 0f64.total_cmp(&nearest) };
    let (up, down) = match is_single {
        true => ((nearest as f32).next_up().into(), (nearest as f32).next_down().into()),
        false => (nearest.next_up(), nearest.next_down()),
    };
    match (mode, side) {
        ("ru", Greater) => up,
        ("rd", Less) => down,
        ("rz", Greater) if nearest < 0.0 => up,
        ("rz", Less) if nearest > 0.0 => down,
        _ => nearest,
    }
}

fn arithmetic(operation: &str, mode: &str, is_single: bool, [a, b, c]: [f64; 3]) -> f64 {
    // A double has enough bits that rounding twice does no harm to these results of floats.
    let narrow = |x: f64| if is_single { f64::from(x as f32) } else { x };
    let [a, b, c] = [a, b, c].map(narrow);
    let [a, b, c] = match operation {
        "add" => [a, 1.0, b],
        "sub" => [a, 1.0, -b],
        "mul" => [a, b, -0.0],
        "div" => [a, b, 0.0],
        "rcp" => [1.0, a, 0.0],
        "sqrt" => [a, 1.0, 0.0],
        _ => [a, b, c],
    };
    let is_quotient = matches!(operation, "div" | "rcp");
    let nearest = match operation {
        "sqrt" => narrow(a.sqrt()),
        _ if is_quotient => narrow(a / b),
        _ if is_single => (a as f32).mul_add(b as f32, c as f32).into(),
        _ => a.mul_add(b, c),
    };
    if nearest.is_nan() || [a, b, c].iter().any(|x| !x.is_finite()) || (is_quotient && b == 0.0) {
        return nearest;
    }
    let compare = |x| match operation {
        "sqrt" => (exact(a) << 1074u32).cmp(&exact(x).pow(2)),
        _ if is_quotient => (exact(a * b.signum()) << 1074u32).cmp(&(exact(x) * exact(b.abs()))),
        _ => (exact(a) * exact(b)).cmp(&((exact(x) - exact(c)) << 1074u32)),
    };
    let is_sum = matches!(operation, "add" | "sub" | "fma");
    if is_sum && mode == "rd" && nearest == 0.0 && compare(0.0) == Equal {
        // Terms of opposite signs cancel to -0 in this mode alone.
        return if (a * b).is_sign_positive() && c.is_sign_positive() { 0.0 } else { -0.0 };
    }
    rounded(mode, is_single, nearest, compare)
}

/// The bits of a cast's result, unless the platforms differ in it.
fn cast(from: &str, to: &str, mode: &str, a: f64, bits: u64, saturates: bool) -> Option<u64> {
    let (a, is_single) = (if from == "float" { (a as f32).into() } else { a }, to == "float");
    let whole: i128 = match (from, to) {
        ("int", _) => (bits as i32).into(),
        ("uint", _) => (bits as u32).into(),
        ("ll", _) => (bits as i64).into(),
        ("ull", _) => bits.into(),
        (_, "float") if !a.is_finite() => return Some(a.to_bits()),
        (_, "float") => {
            return Some(rounded(mode, true, (a as f32).into(), |x| a.total_cmp(&x)).to_bits());
        }
        _ => {
            let whole = match mode {
                "rn" => a.round_ties_even(),
                "ru" => a.ceil(),
                "rd" => a.floor(),
                _ => a,
            } as i128;
            let within = match to {
                "int" => whole.clamp(i32::MIN.into(), i32::MAX.into()),
                "uint" => whole.clamp(0, u32::MAX.into()),
                "ll" => whole.clamp(i64::MIN.into(), i64::MAX.into()),
                _ => whole.clamp(0, u64::MAX.into()),
            };
            return (!a.is_nan() && (saturates || within == whole)).then_some(within as u64);
        }
    };
    let nearest = if is_single { (whole as f32).into() } else { whole as f64 };
    Some(rounded(mode, is_single, nearest, |x| whole.cmp(&(x as i128))).to_bits())
}

/// Ordinary numbers, ties, the ends of both types' ranges, and sums that nearly or wholly cancel.
fn cases() -> Vec<[f64; 4]> {
    let mut rng = fastrand::Rng::with_seed(13);
    let floats = [f32::MAX, f32::MIN_POSITIVE, 1e-45, 2147483648.0, 4294967296.0].map(f64::from);
    let doubles = [0.0, 1.0, f64::MAX, f64::MIN_POSITIVE, 5e-324, f64::INFINITY, f64::NAN];
    let edges = [&floats[..], &doubles[..]].concat();
    let case = |index: usize| {
        let [a, b, c] = [(); 3].map(|()| {
            let size = match rng.u8(..6) {
                0 => edges[rng.usize(..edges.len())],
                1 => f64::from(rng.u8(..12)) / 2.0,
                2 => f64::from_bits(rng.u64(..0x7ff << 52)),
                3 => f32::from_bits(rng.u32(..0xff << 23)).into(),
                _ => rng.f64() * 2f64.powi(rng.i32(-8..66)),
            };
            if rng.bool() { size } else { -size }
        });
        let c = [c, c, -a * b, f64::from(-a as f32 * b as f32)][index % 4];
        [a, b, c, f64::from_bits((rng.i64(..) >> rng.u8(..48)) as u64)]
    };
    (0..2000).map(case).collect()
}

#[test]
#[serial]
fn casts_and_arithmetic_round_exactly_as_their_names_say() -> Test {
    let (cases, mut mismatches) = (cases(), Mismatches::default());
    let (results, saturates) =
        (evaluate("rounding", &cases)?, device().info().platform() != Platform::Amd);
    assert_eq!(results.len(), 29 * 4 + 4);
    for (name, results) in &results {
        let (stem, mode) = name.trim_start_matches('_').split_once('_').unwrap_or((name, ""));
        let gives_an_integer =
            stem.contains('2') && (stem.ends_with("int") || stem.ends_with("ll"));
        for (&[a, b, c, n], &got) in cases.iter().zip(results) {
            let wanted = match (stem, stem.split_once('2')) {
                (_, Some((from, to))) => cast(from, to, mode, a, n.to_bits(), saturates),
                ("unfused double", _) => Some((a * b + c).to_bits()),
                ("unfused float", _) => Some(f64::from(a as f32 * b as f32 + c as f32).to_bits()),
                ("fma" | "fmaf", _) => {
                    Some(arithmetic("fma", mode, stem == "fmaf", [a, b, c]).to_bits())
                }
                _ => Some(arithmetic(&stem[1..], mode, stem.starts_with('f'), [a, b, c]).to_bits()),
            };
            let is_nan = |bits| !gives_an_integer && f64::from_bits(bits).is_nan();
            if let Some(wanted) =
                wanted.filter(|&wanted| wanted != got && !(is_nan(wanted) && is_nan(got)))
            {
                let n = n.to_bits();
                mismatches.add(
                    name,
                    format!("{a:e}, {b:e}, {c:e}, {n:#x} gives {got:#x}, not {wanted:#x}"),
                );
            }
        }
    }
    mismatches.assert_none();
    Ok(())
}
