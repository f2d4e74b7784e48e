//! The device library. The answers here follow the orders in docs/warps.md, which never change.

use super::{MAX_ROWS, Row, assert_refused, assert_rows, group_of};
use crate::common::*;
use anydevice::Module;
use std::sync::LazyLock;

static MODULE: LazyLock<Module> =
    LazyLock::new(|| try_load(&program("library.hip", include_str!("library.hip"))).unwrap());

fn by_halves(values: &[f32]) -> f32 {
    match values.split_at(values.len() / 2) {
        ([], [value]) => *value,
        (first, rest) => by_halves(first) + by_halves(rest),
    }
}

fn by_lanes(values: &[f32]) -> f32 {
    match values.split_at(values.len() / 2) {
        ([], [value]) => *value,
        (low, high) => by_lanes(&low.iter().zip(high).map(|(a, b)| a + b).collect::<Vec<_>>()),
    }
}

fn warp_scan(values: &[f32]) -> Vec<f32> {
    let mut values = values.to_vec();
    for distance in [1, 2, 4, 8, 16] {
        (distance..values.len()).rev().for_each(|i| values[i] += values[i - distance]);
    }
    values
}

fn block_scan(values: &[f32]) -> Vec<f32> {
    let groups: Vec<_> = values.chunks(32).flat_map(warp_scan).collect();
    let totals = warp_scan(&groups.chunks(32).map(|group| group[31]).collect::<Vec<_>>());
    let with_earlier =
        |(i, own): (usize, &f32)| if i < 32 { *own } else { totals[i / 32 - 1] + own };
    groups.iter().enumerate().map(with_earlier).collect()
}

#[test]
#[serial]
fn reductions_and_scans_have_the_bits_of_their_documented_order() -> Test {
    let [stream] = streams();
    for threads in [32, 224, 1024] {
        // Their magnitudes differ widely, so another order gives other bits.
        let value =
            |i: u32| (philox([i, 0, 0, 0], [0, 0])[0] as i32) as f32 / (1 << (i % 11)) as f32;
        let values: Vec<_> = (0..threads as u32).map(value).collect();
        let kernel = MODULE.kernel::<(In<f32>, Out<f64>)>(&format!("collect_{threads}"))?;
        let (input, mut out) = (stream.upload(&values)?, device().alloc(MAX_ROWS * threads)?);
        // SAFETY: each thread reads within its group of 8, and writes its own element of each row.
        unsafe {
            stream.launch(&kernel, Launch::new([1, 1], [16, threads / 16]), (&input, &mut out))
        }?;
        let bits = |value: f64| if value.is_nan() { !0 } else { value.to_bits() };
        let found: Vec<_> = stream.download(&out)?.into_iter().map(bits).collect();

        let of = |value: f32| bits(value.into());
        let group = |own, width| &values[group_of(own, width).start as usize..][..width as usize];
        let column = |i| by_halves(&values[i..].iter().step_by(32).copied().collect::<Vec<_>>());
        let (total, scanned) =
            (by_lanes(&(0..32).map(column).collect::<Vec<_>>()), block_scan(&values));
        let after_three =
            |scan: &[f32], i: u64| of(if i == 0 { 3.0 } else { 3.0 + scan[i as usize - 1] });
        let compose = |shift: u32, t: u32| shift.wrapping_mul(2 * t + 3).wrapping_add(t);
        let rows: &[Row<u64>] = &[
            ("thread_reduce", &|own| of(by_halves(&group(own, 8)[..7]))),
            ("warp_reduce", &|own| of(by_lanes(group(own, 32)))),
            ("warp_reduce<8>, in every other group", &|own| {
                if own / 8 % 2 == 1 { of(by_lanes(group(own, 8))) } else { 0 }
            }),
            ("warp_reduce_to_first<16>", &|own| {
                if own % 16 == 0 { of(by_lanes(group(own, 16))) } else { 0 }
            }),
            ("block_reduce", &|_| of(total)),
            ("block_reduce, called again", &|_| of(-total)),
            ("block_reduce, Max", &|_| of(values.iter().copied().fold(f32::MIN, f32::max))),
            ("warp_reduce, Min of NaN and zeros", &|own| {
                of(if own / 32 == 1 { f32::NAN } else { -0.0 })
            }),
            ("block_reduce, wrapping bytes", &|_| of(((0..threads).sum::<usize>() as i8).into())),
            ("warp_inclusive_scan", &|own| of(warp_scan(group(own, 32))[own as usize % 32])),
            ("warp_exclusive_scan<4>", &|own| after_three(&warp_scan(group(own, 4)), own % 4)),
            ("block_inclusive_scan", &|own| of(scanned[own as usize])),
            ("block_exclusive_scan", &|own| after_three(&scanned, own)),
            ("block_exclusive_scan, not commutative", &|own| {
                bits((0..own as u32).fold(9, compose).into())
            }),
        ];
        assert_rows(&found, threads, rows);
    }
    Ok(())
}

#[test]
#[serial]
fn a_wrong_width_or_count_of_threads_is_refused_with_the_cause() -> Test {
    assert_refused("anydevice/reduce.h", "anydevice::warp_reduce<64>(1)", "Width must be");
    assert_refused("anydevice/scan.h", "anydevice::block_inclusive_scan<48>(1)", "multiple of 32");
    let source = "#include <anydevice/reduce.h>
                  extern \"C\" __global__ void short_block() { anydevice::block_reduce<64>(1); }";
    let (device, _) = observed(&host(32));
    // SAFETY: the source is device code that touches only shared memory.
    unsafe {
        let kernel = device.load(&program("short.hip", source))?.kernel::<()>("short_block")?;
        device.stream()?.launch(&kernel, Launch::new([1], [32]), ())?;
    }
    assert_fails(device.synchronize(), Fault, &["exactly Threads threads"]);
    Ok(())
}

/// The known answers of Random123, the library of Philox's authors: a counter, a key and the words.
const PUBLISHED: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
    ([!0; 4], [!0; 2], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
    (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xa4093822, 0x299f31d0],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];

fn philox(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    (0..10u32).fold(counter, |[a, b, c, d], round| {
        let (p, q) = (u64::from(a) * 0xd2511f53, u64::from(c) * 0xcd9e8d57);
        let k = key[0].wrapping_add(round.wrapping_mul(0x9e3779b9));
        let l = key[1].wrapping_add(round.wrapping_mul(0xbb67ae85));
        [(q >> 32) as u32 ^ b ^ k, q as u32, (p >> 32) as u32 ^ d ^ l, p as u32]
    })
}

#[test]
#[serial]
fn philox_gives_its_published_vectors() -> Test {
    let ([stream], kernel) = (streams(), MODULE.kernel::<(In<u32>, Out<u32>)>("philox")?);
    let cases: Vec<_> =
        PUBLISHED.iter().flat_map(|(counter, key, _)| counter.iter().chain(key)).copied().collect();
    let (cases, mut out) = (stream.upload(&cases)?, device().alloc(12)?);
    // SAFETY: each thread reads six words and writes four.
    unsafe { stream.launch(&kernel, Launch::new([1], [3]), (&cases, &mut out)) }?;
    assert_eq!(stream.download(&out)?, PUBLISHED.map(|(.., words)| words).concat());
    PUBLISHED.iter().for_each(|&(counter, key, words)| assert_eq!(philox(counter, key), words));
    Ok(())
}

#[test]
#[serial]
fn variates_come_from_the_documented_words_and_have_their_distributions() -> Test {
    const COUNT: usize = 1 << 14;
    // The streams and the counters both cross a multiple of 2^32.
    let (seed, first_stream, offset) = (0x0123_4567_89ab_cdef_u64, (5 << 32) - 9, (3 << 34) - 6);
    let ([stream], mut out) = (streams(), device().alloc(6 * COUNT)?);
    let kernel = MODULE.kernel::<(u64, u64, u64, Out<f64>)>("variates")?;
    // SAFETY: each thread writes six values.
    unsafe {
        stream.launch(
            &kernel,
            Launch::new([COUNT / 256], [256]),
            (seed, first_stream, offset, &mut out),
        )
    }?;
    let found = stream.download(&out)?;
    for (own, found) in (0..).zip(found.chunks(6)) {
        let word = |i: u64| {
            let (at, stream) = (offset + own % 4 + i, first_stream + own);
            let counter = [at / 4, at >> 34, stream, stream >> 32].map(|part| part as u32);
            u64::from(philox(counter, [seed as u32, (seed >> 32) as u32])[at as usize % 4])
        };
        let single = |i| ((word(i) >> 9) as f64 + 0.5) / (1u64 << 23) as f64;
        let double = |i| ((word(i) << 20 | word(i + 1) >> 12) as f64 + 0.5) / (1u64 << 52) as f64;
        let normal = |u: f64, v: f64| (-2.0 * u.ln()).sqrt() * (std::f64::consts::TAU * v).cos();
        let wanted = [
            ("next", word(0) as f64, 0.0),
            ("uniform<float>", single(1), 0.0),
            ("uniform<double>", double(2), 0.0),
            ("normal<float>", normal(single(4), single(5)), 1e-5),
            ("normal<double>", normal(double(6), double(8)), 1e-13),
            ("offset", (own % 4 + 10) as f64, 0.0),
        ];
        let is_close = |((_, wanted, error), found): &(&(&str, f64, f64), &f64)| {
            (*found - wanted).abs() <= *error
        };
        let wrong: Vec<_> = wanted.iter().zip(found).filter(|pair| !is_close(pair)).collect();
        assert!(wrong.is_empty(), "thread {own}: {wrong:?}");
    }
    // Each bound is at least four standard errors.
    for (column, moments) in
        [(1, [0.5, 1.0 / 3.0]), (2, [0.5, 1.0 / 3.0]), (3, [0.0, 1.0]), (4, [0.0, 1.0])]
    {
        for (power, wanted) in (1..).zip(moments) {
            let mean =
                found.chunks(6).map(|row| row[column].powi(power)).sum::<f64>() / COUNT as f64;
            let bound = if column < 3 { 0.01 } else { 0.045 };
            assert!((mean - wanted).abs() < bound, "moment {power} of column {column} is {mean}");
        }
    }
    Ok(())
}
