//! Checks of the device API.

use super::{Check, same};
use anydevice::prelude::*;
use anydevice::{Feature, Rows};
use anyhow::{Result, ensure};

pub const CHECKS: &[Check] = &[
    ("a kernel runs", |stream| Ok(stream.device().check_offload()?)),
    ("barriers, shuffles, atomics and arithmetic", kernel),
    ("copies between all kinds of memory", copies),
    ("streams, signals and host functions", streams),
    ("stream-ordered allocation", pools),
    ("graphs with forks, host functions and signals", graphs),
];

fn kernel(stream: &Stream) -> Result<()> {
    let (device, x, y) = (stream.device(), 3.0, 1.0 / 3.0);
    let (mut counters, mut results) = (device.alloc(3)?, device.alloc(3)?);
    // SAFETY: the source holds device code only, and the kernel gets the shape that it asks for.
    unsafe {
        let kernel =
            device
                .load(&anydevice::include_program!("selftest"))?
                .kernel::<(Out<u32>, Out<f64>, f64, f64)>("exercise")?;
        stream.launch(
            &kernel,
            Launch::new([7], [128]).shared_bytes(512),
            (&mut counters, &mut results, x, y),
        )?;
    }
    let (warp, total) = (device.info().warp_size(), |term: &dyn Fn(u32) -> u32| {
        7 * (0..128).map(term).sum::<u32>()
    });
    let wanted =
        [total(&|i| (127 - i) * i), total(&|i| (i ^ (warp / 2)) * i), total(&|_| warp / 4)];
    same("the counters", &stream.download(&counters)?, &wanted)?;
    same(
        "the arithmetic",
        &stream.download(&results)?,
        &[x * y - 1.0, x.sqrt() / y, ((y * 1e-40) as f32 * 0.5).into()],
    )
}

fn copies(stream: &Stream) -> Result<()> {
    const LEN: usize = 300 * 300;
    let (device, values) = (stream.device(), (1..=LEN as u32).collect::<Vec<_>>());
    let every_kind = || -> Result<Vec<Buffer<u32>>> {
        let mut buffers = vec![
            device.alloc(LEN)?,
            device.alloc_compressible(LEN)?,
            stream.alloc(LEN)?,
            device.alloc_pinned(LEN)?,
        ];
        if device.info().supports(Feature::RegisteredMemory) {
            buffers.push(device.register(&mut vec![0; LEN])?);
        }
        if device.info().supports(Feature::UnifiedMemory) {
            buffers.push(device.alloc_unified(LEN)?);
        }
        Ok(buffers)
    };
    let rows = Rows { width: 101, height: 200, source_pitch: 300, destination_pitch: 150 };
    let wanted: Vec<_> =
        (0..LEN)
            .map(|i| {
                if i % 150 < 101 && i / 150 < 200 { 2 * values[i / 150 * 300 + i % 150] } else { 0 }
            })
            .collect();
    for mut from in every_kind()? {
        stream.copy_from_slice(&values, &mut from)?;
        for mut to in every_kind()? {
            stream.copy_2d(&from, &mut to, rows)?;
            stream.scale(&mut to, 2)?;
            same(
                &format!("a copy from {} to {} memory", from.kind(), to.kind()),
                &stream.download(&to)?,
                &wanted,
            )?;
        }
    }
    Ok(())
}

fn streams(stream: &Stream) -> Result<()> {
    let (other, signal) = (stream.fork()?, stream.device().signal()?);
    let (mut x, mut pinned) = (stream.upload(&[1u32; 1000])?, stream.device().alloc_pinned(1000)?);
    let start = stream.timed_event()?;
    stream.wait_signal(&signal, 1)?;
    stream.scale(&mut x, 3)?;
    other.copy(&x, &mut pinned)?;
    other.host_fn(&mut pinned, |values| values.iter_mut().for_each(|value| *value += 1))?;
    stream.axpy(10, &pinned, &mut x)?;
    std::thread::sleep(std::time::Duration::from_millis(20));
    ensure!(!other.is_done()?, "a stream ran before its signal");
    signal.set(1)?;
    ensure!(!stream.timed_event()?.since(&start)?.is_zero(), "no time passed between two events");
    same("two streams", &other.download(&x)?, &[43; 1000])
}

fn pools(stream: &Stream) -> Result<()> {
    let (streams, mut totals) =
        ([stream.clone(), stream.fork()?, stream.fork()?], stream.device().alloc::<u64>(200)?);
    for round in 0..totals.len() {
        let (mut scratch, reader) =
            (streams[round % 3].alloc::<u32>(10_000)?, &streams[round / 3 % 3]);
        streams[round % 3].fill(&mut scratch, round as u32)?;
        reader.sum(&scratch, totals.slice_mut(round..=round)?)?;
    }
    let wanted: Vec<_> = (0..200).map(|round| 10_000 * round).collect();
    same("the pool, which ANYDEVICE_POOLS=off avoids,", &stream.download(&totals)?, &wanted)
}

fn graphs(stream: &Stream) -> Result<()> {
    let (device, signal) = (stream.device(), stream.device().signal()?);
    let (mut left, mut right) = (stream.upload(&[1u64; 50_000])?, stream.upload(&[1u64; 50_000])?);
    let (mut product, mut history) =
        (device.alloc_pinned::<u64>(1)?, device.alloc_pinned::<u64>(1)?);
    let graph = device.record(|stream| {
        stream.wait_signal(&signal, 1)?;
        stream.fork()?.scale(&mut left, 2)?;
        stream.fork()?.scale(&mut right, 3)?;
        stream.dot(&left, &right, &mut product)?;
        stream
            .fork()?
            .host_fn((&product, &mut history), |(product, history)| history[0] += product[0])
    })?;
    signal.set(1)?;
    (0..3).try_for_each(|_| stream.replay(&graph))?;
    same("three replays", &history.read()?, &[50_000 * (6 + 36 + 216)])
}
