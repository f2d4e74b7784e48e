//! `anydevice bench`

use crate::Report;
use anydevice::prelude::*;
use anydevice::{
    Arrange, Histogram, Operator, Order, Platform, Result, Scan, Segments, Select, Sort,
};
use serde_json::json;

/// The doubles of a batch's entry.
const ENTRY: usize = 288;

/// The seconds of one call: the median of 7 replays of a graph that makes `calls` of them.
fn time(stream: &Stream, calls: u32, call: &mut dyn FnMut(&Stream) -> Result<()>) -> Result<f64> {
    let graph = stream.device().record(|stream| (0..calls).try_for_each(|_| call(stream)))?;
    stream.replay(&graph)?;
    let replay = |_| {
        let start = stream.timed_event()?;
        stream.replay(&graph)?;
        stream.timed_event()?.since(&start)
    };
    let mut times = (0..7).map(replay).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[3].as_secs_f64() / f64::from(calls))
}

pub fn run() -> anyhow::Result<Report> {
    let device = anydevice::open()?;
    let stream = device.stream()?;
    // Arrays that no cache holds: up to 1 GiB each on a GPU, and 128 MiB on the host.
    let (most, calls) =
        if device.info().platform() == Platform::Host { (1 << 24, 1) } else { (1 << 27, 8) };
    let count = most.min(device.info().total_memory() / 256) / ENTRY;
    let values: Vec<_> =
        (0..count * ENTRY).map(|i| (i as f64 * 0.618_033_988_749_895).fract() - 0.5).collect();
    let (x, mut y, mut total) =
        (stream.upload(&values)?, stream.upload(&values)?, device.alloc::<f64>(1)?);
    let from = stream.strided_table(&x, count, ENTRY, ENTRY)?;
    let mut to = stream.strided_table_mut(&mut y, count, ENTRY, ENTRY)?;

    let mut rates = Vec::new();
    // `passes` counts each array once for each read and each write.
    let mut measure = |name, passes: usize, call: &mut dyn FnMut(&Stream) -> Result<()>| {
        time(&stream, calls, call).map(|seconds| {
            rates.push((name, (passes * size_of_val(&values[..])) as f64 / seconds / 1e9))
        })
    };
    measure("copy", 2, &mut |stream| stream.copy(&x, &mut y))?;
    measure("scale", 2, &mut |stream| stream.scale(&mut y, 1.01))?;
    measure("axpy", 3, &mut |stream| stream.axpy(0.3, &x, &mut y))?;
    measure("sum", 1, &mut |stream| stream.sum(&x, &mut total))?;
    measure("max", 1, &mut |stream| stream.max(&x, &mut total))?;
    measure("dot", 2, &mut |stream| stream.dot(&x, &y, &mut total))?;
    measure("exact_sum", 1, &mut |stream| stream.exact_sum(&x, &mut total))?;
    measure("batch_copy", 2, &mut |stream| stream.batch_copy(&from, &mut to))?;
    measure("batch_accumulate", 3, &mut |stream| stream.batch_accumulate(&from, &mut to))?;
    measure("batch_fill", 1, &mut |stream| stream.batch_fill(&mut to, 0.3))?;
    measure("fill", 1, &mut |stream| stream.fill(&mut y, 0.3))?;

    let mut skipped = Vec::new();
    // These wait at many barriers, which are slow on the host. So there they take a part.
    let len = if calls == 1 { values.len() / 256 } else { values.len() };
    let mut measure = |name, bytes_each: usize, call: &mut dyn FnMut(&Stream) -> Result<()>| {
        match time(&stream, calls, call).map_err(anyhow::Error::from) {
            Ok(seconds) => rates.push((name, (bytes_each * len) as f64 / seconds / 1e9)),
            Err(error) if crate::lacks_compiler(&error) => {
                skipped.push(format!("skipped {name}: {error}"))
            }
            Err(error) => return Err(error),
        }
        Ok(())
    };
    let (x, mut y, mut count) = (x.slice(..len)?, y.slice_mut(..len)?, device.alloc(1)?);
    let flags = stream.upload(&Vec::from_iter(values[..len].iter().map(|&x| u8::from(x > 0.0))))?;
    let offsets = stream.upload(&Vec::from_iter((0..=len as u32).step_by(8)))?;
    let mut indices = device.alloc::<u32>(len)?;
    measure("inclusive_scan", 16, &mut |s| s.inclusive_scan(Operator::Sum, (x, y.slice_mut(..)?)))?;
    measure("exclusive_scan", 16, &mut |s| s.exclusive_scan(Operator::Max, (x, y.slice_mut(..)?)))?;
    measure("nonzero", 3, &mut |s| s.nonzero(&flags, &mut indices, &mut count))?;
    measure("sequence", 4, &mut |s| s.sequence(&mut indices, 0, 1))?;
    measure("select", 13, &mut |s| s.select(x, &flags, y.slice_mut(..)?, &mut count))?;
    measure("histogram", 1, &mut |s| s.histogram(&flags, indices.slice_mut(..2)?, &mut count))?;
    measure("reduce_segments", 9, &mut |s| {
        s.reduce_segments(Operator::Sum, x, &offsets, y.slice_mut(..len / 8)?, &mut count)
    })?;
    measure("top_k", 8, &mut |s| {
        s.top_k(Order::DESCENDING, x, y.slice_mut(..1)?, indices.slice_mut(..1)?)
    })?;
    measure("sort", 16, &mut |s| s.sort(Order::ASCENDING, (x, y.slice_mut(..)?)))?;
    measure("sort_pairs", 24, &mut |s| {
        s.sort_pairs(Order::ASCENDING, (x, y.slice_mut(..)?), &mut indices)
    })?;
    measure("argsort", 12, &mut |s| s.argsort(Order::ASCENDING, x, &mut indices))?;
    measure("take", 20, &mut |s| s.take(x, &indices, y.slice_mut(..)?, &mut count))?;
    measure("reverse", 16, &mut |s| s.reverse(y.slice_mut(..)?))?;

    let mut lines =
        vec![device.info().to_string(), format!("{} doubles in each array", values.len())];
    let shares = rates.iter().map(|&(name, rate)| (name, rate, rate / rates[0].1));
    lines.extend(shares.clone().map(|(name, rate, share)| {
        format!("{name:<17} {rate:8.1} GB/s  {:4.0}% of a copy", 100.0 * share)
    }));
    lines.extend(skipped);
    let results: Vec<_> = shares.map(|(name, rate, share)| json!({ "name": name, "gigabytes_per_second": rate, "share_of_copy": share })).collect();
    let json = json!({ "device": device.info().to_string(), "elements": values.len(), "results": results });
    Ok(Report { lines, json, has_failed: false })
}
