//! The cost of ten times as many handles and operations, which should be about ten times as much.
//!
//! Each measurement has a process of its own, so that its peak of memory can be read.

use crate::timing::median;
use anydevice::prelude::*;
use anyhow::{Context, Result, ensure};
use std::process::Command;
use std::sync::mpsc;
use std::time::Instant;
use std::{env, fs};

/// In a child, this variable has the index of the case and the count.
pub const CHILD: &str = "ANYDEVICE_SCALING_CASE";
/// Ten times the count may cost at most this many times the time and the memory.
const AIM: f64 = 20.0;
/// Less memory than this many KiB is within the noise of the allocator.
const MEMORY_FLOOR: f64 = 1024.0;

type Body = fn(&Stream, usize) -> anydevice::Result<()>;

/// Makes `count` things, and keeps them all.
fn many<T>(
    count: usize,
    make: impl FnMut(usize) -> anydevice::Result<T>,
) -> anydevice::Result<Vec<T>> {
    (0..count).map(make).collect()
}

/// Each case's name, its smaller count, and what it does.
const CASES: &[(&str, usize, Body)] = &[
    ("launches", 20_000, |stream, count| {
        let mut x = stream.alloc::<u32>(1)?;
        (0..count).try_for_each(|_| stream.fill(&mut x, 1))
    }),
    ("live buffers", 4000, |stream, count| {
        many(count, |_| stream.device().alloc::<u8>(1)).map(drop)
    }),
    ("parts of a buffer", 40_000, |stream, count| {
        let mut x = stream.alloc::<u8>(count)?;
        many(count, |_| x.split_off(x.len() - 1)).map(drop)
    }),
    ("live events", 4000, |stream, count| many(count, |_| stream.event()).map(drop)),
    ("live streams that read one buffer", 200, |stream, count| {
        let x = stream.upload(&[1u32])?;
        let use_stream = |_| {
            let other = stream.device().stream()?;
            other.copy(&x, &mut other.alloc(1)?).map(|()| other)
        };
        many(count, use_stream).map(drop)
    }),
    ("forks and joins", 4000, |stream, count| {
        (0..count).try_for_each(|_| stream.join(&stream.fork()?))
    }),
    ("host functions", 4000, |stream, count| {
        (0..count).try_for_each(|_| stream.host_fn((), |()| ()))
    }),
    ("signal waits", 4000, |stream, count| {
        let signal = stream.device().signal()?;
        (1..=count as u32)
            .try_for_each(|value| signal.set(value).and(stream.wait_signal(&signal, value)))
    }),
    ("live signals", 2000, |stream, count| {
        let wait = |_| {
            let signal = stream.device().signal()?;
            signal.set(1).and(stream.wait_signal(&signal, 1)).map(|()| signal)
        };
        many(count, wait).map(drop)
    }),
    ("pending drops", 4000, |stream, count| {
        let buffers = many(count, |_| stream.device().alloc::<u8>(1))?;
        let (release, released) = mpsc::channel::<()>();
        stream.host_fn((), move |()| _ = released.recv())?;
        // SAFETY: the pointers are not used.
        buffers.into_iter().try_for_each(|buffer| unsafe { stream.lend(&buffer, |_, _| ()) })?;
        many(count, |_| stream.device().alloc_pinned::<u8>(0)).map(|_| drop(release))
    }),
    ("pairs of tables", 4000, |stream, count| {
        let (x, mut y) = (stream.upload(&[1u32])?, stream.upload(&[0])?);
        let mut to = stream.table_mut([&mut y], [(0, 0..1)])?;
        let copy = |_| {
            let from = stream.table([&x], [(0, 0..1)])?;
            stream.batch_copy(&from, &mut to).map(|()| from)
        };
        many(count, copy).map(drop)
    }),
    ("live graphs", 200, |stream, count| {
        let mut x = stream.alloc::<u32>(1)?;
        many(count, |_| stream.device().record(|stream| stream.fill(&mut x, 1))).map(drop)
    }),
    ("recorded launches", 2000, |stream, count| {
        let mut x = stream.alloc::<u32>(1)?;
        stream.replay(&stream.device().record(|s| (0..count).try_for_each(|_| s.fill(&mut x, 1)))?)
    }),
    ("recorded and scheduled launches", 1000, |stream, count| {
        // Each patch is written, then all are read again and again, and then each is written again.
        let (mut x, mut y) = (stream.alloc::<u32>(count / 3 + 1)?, stream.alloc(count / 3 + 1)?);
        let launch = |stream: &Stream, index: usize, x: &mut Buffer<u32>, y: &mut Buffer<u32>| {
            let patch = index % x.len();
            match index / x.len() {
                1 => stream.sum(&*x, y.slice_mut(patch..=patch)?),
                _ => stream.fill(x.slice_mut(patch..=patch)?, 1),
            }
        };
        let all = |stream: &Stream| (0..count).try_for_each(|i| launch(stream, i, &mut x, &mut y));
        stream.device().schedule(all).map(drop)
    }),
    ("recorded forks and joins", 2000, |stream, count| {
        let mut x = stream.alloc::<u32>(1)?;
        let mut branch = |stream: &Stream| {
            let fork = stream.fork()?;
            fork.fill(&mut x, 1).and(stream.join(&fork))
        };
        stream.device().record(|stream| (0..count).try_for_each(|_| branch(stream))).map(drop)
    }),
    ("live recorded forks", 2000, |stream, count| {
        stream.device().record(|stream| many(count, |_| stream.fork()).map(drop)).map(drop)
    }),
];

/// A figure of this process's memory, in KiB.
pub fn memory(name: &str) -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let figure = status.split(name).nth(1).and_then(|rest| rest.split_whitespace().next());
    Ok(figure.context("the status has no such figure")?.parse()?)
}

/// Runs one case, and prints its seconds and the KiB by which the peak of memory has risen.
pub fn child(case: &str) -> Result<()> {
    let (index, count) = case.split_once(' ').context("the case has no count")?;
    let ((_, _, body), count) = (CASES[index.parse::<usize>()?], count.parse()?);
    let stream = anydevice::open()?.stream()?;
    // This loads the kernels.
    body(&stream, 2).and(stream.synchronize())?;
    // This resets the peak, where the kernel allows it.
    let _ = fs::write("/proc/self/clear_refs", "5");
    let (before, start) = (memory("VmRSS:")?, Instant::now());
    body(&stream, count).and(stream.synchronize())?;
    let seconds = start.elapsed().as_secs_f64();
    println!("{seconds} {}", memory("VmHWM:").or_else(|_| memory("VmRSS:"))? - before);
    Ok(())
}

/// The median seconds and KiB of three processes.
fn measure(index: usize, count: usize) -> Result<[f64; 2]> {
    let mut figures = [Vec::new(), Vec::new()];
    for _ in 0..3 {
        let output =
            Command::new(env::current_exe()?).env(CHILD, format!("{index} {count}")).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        for (list, word) in
            figures.iter_mut().zip(str::from_utf8(&output.stdout)?.split_whitespace())
        {
            list.push(word.parse()?);
        }
    }
    Ok(figures.map(median))
}

pub fn run(only: &str) -> Result<()> {
    println!("\nten times as many, at most {AIM} times the cost");
    for (index, &(name, count, _)) in CASES.iter().enumerate().filter(|(_, c)| c.0.contains(only)) {
        let ([few_seconds, few_kib], [seconds, kib]) =
            (measure(index, count)?, measure(index, 10 * count)?);
        let (time, memory) =
            (seconds / few_seconds, kib.max(MEMORY_FLOOR) / few_kib.max(MEMORY_FLOOR));
        let verdict = if time.max(memory) <= AIM { "met" } else { "MISSED" };
        println!(
            "  {name:<34} {:>7} in {seconds:6.3} s, {kib:7.0} KiB: time x{time:4.1}, memory x{memory:4.1}  {verdict}",
            10 * count
        );
    }
    Ok(())
}
