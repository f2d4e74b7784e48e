//! Reductions, scale and fill of contiguous arrays.

use crate::peers::Peers;
use crate::timing::{AFTER_A_KERNEL, BothWays, Repeat, random};
use anydevice::prelude::*;
use anydevice::{Accumulator, Float, View, ViewMut};
use anyhow::{Result, ensure};

fn reduce<T: Float + Accumulator<T>>(
    stream: &Stream,
    kind: i32,
    x: View<T>,
    result: ViewMut<T>,
) -> anydevice::Result<()> {
    match kind {
        0 => stream.sum(x, result),
        1 => stream.min(x, result),
        _ => stream.max(x, result),
    }
}

fn run_type<T: Float + Accumulator<T> + Into<f64>>(
    stream: &Stream,
    peers: &Peers,
    exact: &mut BothWays,
    from: fn(f64) -> T,
) -> Result<()> {
    let (name, size) = (std::any::type_name::<T>(), size_of::<T>());
    let compare = |what: &str, bars: [_; 2]| {
        BothWays::new(
            &format!("{name} {what}"),
            bars.map(|bar: Option<_>| bar.filter(|_| size == 8)),
        )
    };
    let mut reductions = [("sum", AFTER_A_KERNEL), ("min", None), ("max", None)]
        .map(|(what, after)| compare(&format!("{what} / CUB"), [Some((1.15, 1.0)), after]));
    let mut scale = compare("scale / cuBLAS", [Some((1.1, 1.03)), AFTER_A_KERNEL]);
    let mut fill = compare("fill / cudaMemset", [Some((1.1, 1.0)), AFTER_A_KERNEL]);
    let mut spread = compare("exact sum over 200 binades / CUB's sum", [None; 2]);
    let bench = (stream, peers);
    for bits in [10, 16, 20, 24, 27] {
        let (len, bytes) = (1usize << bits, size << bits);
        let repeat = Repeat::new(bytes);
        let (case, part) = (repeat.label(format!("2^{bits}")), |set| set * len..(set + 1) * len);
        let (mut x, values) = random(stream, repeat.sets * len, from)?;
        let mut results = stream.device().alloc::<T>(64)?;

        let plain = || values.iter().cycle().take(len).map(|&value| value.into());
        let expected = [plain().sum(), plain().fold(1.0, f64::min), plain().fold(-1.0, f64::max)];
        for ((kind, comparison), expected) in (0..).zip(&mut reductions).zip(expected) {
            reduce(stream, kind, x.slice(..len)?, results.slice_mut(..1)?)?;
            peers.reduce(stream, kind, x.slice(..len)?, results.slice_mut(1..2)?)?;
            let tolerance =
                if kind > 0 { 0.0 } else { len as f64 * if size == 8 { 1e-14 } else { 1e-7 } };
            for found in stream.download(results.slice(..2)?)? {
                ensure!(
                    (found.into() - expected).abs() <= tolerance,
                    "reduction {kind} of {case} is wrong"
                );
            }
            let ours = repeat.time_both(bench, true, |s, set| {
                reduce(s, kind, x.slice(part(set))?, results.slice_mut(set..=set)?)
            })?;
            let peer = repeat.time_both(bench, false, |s, set| {
                peers.reduce(s, kind, x.slice(part(set))?, results.slice_mut(set..=set)?)
            })?;
            comparison.add(&case, ours, peer, bytes);
            if kind == 0 {
                let mut sums = stream.device().alloc::<f64>(64)?;
                let mut time = |x: &Buffer<T>| {
                    repeat.time_both(bench, true, |s, set| {
                        s.exact_sum(x.slice(part(set))?, sums.slice_mut(set..=set)?)
                    })
                };
                if bits == 24 {
                    let (wide, _) = random(stream, x.len(), |value| {
                        from(value * (value * 1e6 % 100.0).exp2())
                    })?;
                    spread.add(&case, time(&wide)?, peer, bytes);
                }
                exact.add(&format!("{name} {case}"), time(&x)?, peer, bytes);
                ensure!(
                    (stream.download(&sums)?[0] - expected).abs() <= len as f64 * 1e-14,
                    "the exact sum of {case} is wrong"
                );
            }
        }

        let last = |x: &Buffer<T>| anyhow::Ok(stream.download(x.slice(len - 1..len)?)?[0].into());
        let before = last(&x)?;
        stream.scale(x.slice_mut(..len)?, from(-2.0))?;
        peers.scale(stream, x.slice_mut(..len)?, 0.25)?;
        ensure!(last(&x)? == -0.5 * before, "scale of {case} is wrong");
        let ours = repeat
            .time_both(bench, true, |s, set| s.scale(x.slice_mut(part(set))?, from(1.001)))?;
        let peer = repeat
            .time_both(bench, false, |s, set| peers.scale(s, x.slice_mut(part(set))?, 0.999))?;
        scale.add(&case, ours, peer, 2 * bytes);

        stream.fill(x.slice_mut(..len)?, from(0.375))?;
        ensure!(last(&x)? == 0.375, "fill of {case} is wrong");
        let ours =
            repeat.time_both(bench, true, |s, set| s.fill(x.slice_mut(part(set))?, from(0.3)))?;
        let peer =
            repeat.time_both(bench, false, |s, set| peers.memset(s, x.slice_mut(part(set))?))?;
        fill.add(&case, ours, peer, bytes);
    }
    reductions.iter().chain([&spread, &scale, &fill]).for_each(BothWays::print);
    Ok(())
}

pub fn run(stream: &Stream) -> Result<()> {
    let peers = Peers::load(stream)?;
    let mut exact = BothWays::new("exact sum / CUB's inexact sum", [Some((0.75, 0.5)), None]);
    run_type::<f64>(stream, &peers, &mut exact, |value| value)?;
    run_type::<f32>(stream, &peers, &mut exact, |value| value as f32)?;
    exact.print();
    Ok(())
}
