//! The math functions against `math.txt`, which holds their true values.

use super::{Mismatches, evaluate};
use crate::common::*;

/// A true value, and the errors that are allowed for a float and for a double, in ulps.
struct Case {
    function: &'static str,
    ulps: [u64; 2],
    arguments: [f64; 4],
    value: f64,
}

fn cases() -> Vec<Case> {
    let (mut cases, mut function, mut ulps) = (Vec::new(), "", [0; 2]);
    for line in include_str!("math.txt").lines().filter(|line| !line.starts_with('#')) {
        let (head, points) = line.split_once(':').unwrap_or(("", line));
        if let [name, single, double] = Vec::from_iter(head.split(',').map(str::trim))[..] {
            (function, ulps) = (name, [single, double].map(|text| text.parse().unwrap()));
        }
        for (given, value) in points.split(';').filter_map(|point| point.split_once('=')) {
            let mut given = given.split_whitespace().map(|text| text.parse().unwrap());
            let arguments = [(); 4].map(|()| given.next().unwrap_or(0.0));
            cases.push(Case { function, ulps, arguments, value: value.trim().parse().unwrap() });
        }
    }
    cases
}

/// How many floats, or doubles, apart two numbers are.
fn distance(a: f64, b: f64, is_single: bool) -> u64 {
    let rank = |x: f64| {
        let size = if is_single { (x.abs() as f32).to_bits().into() } else { x.abs().to_bits() };
        if x < 0.0 { -(size as i64) } else { size as i64 }
    };
    match (a.is_nan(), b.is_nan()) {
        (false, false) => rank(a).abs_diff(rank(b)),
        (true, true) => 0,
        _ => u64::MAX,
    }
}

#[test]
#[serial]
fn math_functions_are_within_their_documented_errors() -> Test {
    let cases = cases();
    let results = evaluate("math", &Vec::from_iter(cases.iter().map(|case| case.arguments)))?;
    let (mut mismatches, mut untested) = (Mismatches::default(), Vec::from_iter(results.keys()));
    for (index, Case { function, ulps, arguments, value }) in cases.iter().enumerate() {
        // A function with no twin that ends in `f` exists for floats only.
        let twin = format!("{function}f");
        let forms = match results.contains_key(&twin) {
            true => vec![(twin.as_str(), true), (*function, false)],
            false => vec![(*function, true)],
        };
        let fits_a_float = arguments.iter().all(|&x| x.is_nan() || f64::from(x as f32) == x);
        for (name, is_single) in forms.into_iter().filter(|form| fits_a_float || !form.1) {
            untested.retain(|other| *other != name);
            let bits = results[name][index];
            let is_integer = ["ilogb", "lrint", "llrint", "lround", "llround"].contains(function);
            let got = if is_integer { bits as i64 as f64 } else { f64::from_bits(bits) };
            let error = distance(got, *value, is_single);
            if error > ulps[usize::from(!is_single)] {
                mismatches
                    .add(name, format!("{arguments:?} gives {got:e}, {error} ulps from {value:e}"));
            }
        }
    }
    mismatches.assert_none();
    assert!(untested.is_empty(), "math.txt lacks {untested:?}");
    Ok(())
}
