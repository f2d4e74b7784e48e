//! The integer intrinsics, against Rust's integers.

use super::{Mismatches, evaluate};
use crate::common::*;

/// The position of the `offset`th set bit from `base` on, upwards or downwards.
fn nth_set_bit(mask: u64, base: u32, offset: i32) -> i128 {
    let mut set = (0..64u32).filter(|bit| mask >> bit & 1 == 1);
    let found = match offset {
        0 => set.find(|&bit| bit == base),
        1.. => set.filter(|&bit| bit >= base).nth(offset as usize - 1),
        _ => set.filter(|&bit| bit <= base).nth_back(-offset as usize - 1),
    };
    found.map_or(-1, i128::from)
}

fn answer(name: &str, [p, q, r]: [u64; 3]) -> i128 {
    let (a, b, c) = (p as u32, q as u32, r as u32);
    let (i, j, u, v) = (i128::from(a as i32), i128::from(b as i32), i128::from(a), i128::from(b));
    let (pair, shift, offset, word) = (v << 32 | u, c % 70, (c % 9) as i32 - 4, 0xffff_ffff);
    let low_24 = |x: u32| (x << 8) as i32 >> 8;
    match name.trim_start_matches('_') {
        "brev" => a.reverse_bits().into(),
        "brevll" => p.reverse_bits().into(),
        "clz" => a.leading_zeros().into(),
        "clzll" => p.leading_zeros().into(),
        "ffs" => ((a.trailing_zeros() + 1) % 33).into(),
        "ffsll" => ((p.trailing_zeros() + 1) % 65).into(),
        "popc" => a.count_ones().into(),
        "popcll" => p.count_ones().into(),
        "byte_perm" => {
            u32::from_le_bytes([0, 4, 8, 12].map(|at| pair.to_le_bytes()[c as usize >> at & 7]))
                .into()
        }
        "funnelshift_l" => pair << (shift % 32) >> 32 & word,
        "funnelshift_lc" => pair << shift.min(32) >> 32 & word,
        "funnelshift_r" => pair >> (shift % 32) & word,
        "funnelshift_rc" => pair >> shift.min(32) & word,
        "hadd" => (i + j).div_euclid(2),
        "rhadd" => (i + j + 1).div_euclid(2),
        "uhadd" => (u + v) / 2,
        "urhadd" => (u + v + 1) / 2,
        "mul24" => low_24(a).wrapping_mul(low_24(b)).into(),
        "umul24" => ((u % (1 << 24)) * (v % (1 << 24))) & word,
        "mulhi" => (i * j) >> 32,
        "umulhi" => (u * v) >> 32,
        "mul64hi" => (i128::from(p as i64) * i128::from(q as i64)) >> 64,
        "umul64hi" => ((u128::from(p) * u128::from(q)) >> 64) as i128,
        "sad" => ((i - j).abs() + i128::from(c)) & word,
        "usad" => ((u - v).abs() + i128::from(c)) & word,
        "fns" => nth_set_bit(a.into(), b % 32, offset) & word,
        "fns32" => nth_set_bit(a.into(), b % 32, offset),
        "fns64" => nth_set_bit(p, b % 64, offset),
        "double2hiint" => (p as i64 >> 32).into(),
        "double2loint" => i,
        "hiloint2double" => u << 32 | v,
        _ => panic!("there is no answer for {name}"),
    }
}

#[test]
#[serial]
fn integer_intrinsics_match_rusts_integers() -> Test {
    let (mut rng, mut mismatches) = (fastrand::Rng::with_seed(13), Mismatches::default());
    let edges = [0, 1, 1 << 31, (1 << 31) - 1, 1 << 63, u64::MAX];
    let mut number =
        |()| if rng.u8(..4) == 0 { edges[rng.usize(..edges.len())] } else { rng.u64(..) };
    let cases = Vec::from_iter((0..500).map(|_| [(); 4].map(&mut number).map(f64::from_bits)));
    let results = evaluate("integers", &cases)?;
    assert_eq!(results.len(), 31);
    for (name, results) in &results {
        for (case, &got) in cases.iter().zip(results) {
            let [p, q, r, _] = case.map(f64::to_bits);
            let wanted = answer(name, [p, q, r]) as u64;
            if got != wanted {
                mismatches
                    .add(name, format!("{p:#x}, {q:#x}, {r:#x} gives {got:#x}, not {wanted:#x}"));
            }
        }
    }
    mismatches.assert_none();
    Ok(())
}
