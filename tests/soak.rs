//! A million operations that create and drop every kind of handle, first without synchronising and
//! then with. Neither memory nor threads may grow after the first phases.

mod support;

use anydevice::prelude::*;
use anydevice::{Event, Feature, MemoryKind, Platform, Priority, Result};
use std::thread;
use support::{MIX, Mix, Test, device, process_status};

const THREADS: usize = 8;
const STREAMS: usize = 130;
const EVENTS: usize = 2600;
const OPERATIONS: usize = 1_000_000;
const PHASES: usize = 5;
/// The phases after those, in which the workers also synchronise and trim.
const WAITING_PHASES: usize = 2;

struct Worker {
    rng: fastrand::Rng,
    events: Vec<Event>,
    x: Buffer<u32>,
    /// Counts the launches and replays.
    count: Buffer<u32>,
    expected: u32,
    pinned: Buffer<u32>,
    graph: Graph,
}

impl Worker {
    fn new(seed: usize, stream: &Stream) -> Result<Self> {
        let (x, mut count) = (stream.upload(&[1])?, device().alloc(1)?);
        let graph = device().record(|stream| MIX.run(stream, &x, &mut count))?;
        let events = (0..EVENTS / THREADS).map(|_| stream.event()).collect::<Result<_>>()?;
        let (rng, pinned) = (fastrand::Rng::with_seed(seed as u64), device().alloc_pinned(1)?);
        Ok(Self { rng, events, x, count, expected: 0, pinned, graph })
    }

    /// Creates one of the rarer kinds of handle, gives it work, and drops it.
    fn churn(&mut self, stream: &Stream) -> Result<()> {
        let (device, len) = (device(), self.rng.usize(1..2000));
        let touch = |mut buffer: Buffer<u32>| stream.touch(&mut buffer);
        match self.rng.u8(..100) {
            0..10 => touch(device.alloc(len)?),
            10..20 => touch(device.alloc_pinned(len)?),
            20..25 => touch(device.register(&mut vec![0; len])?),
            25..30 if device.info().supports(Feature::UnifiedMemory) => {
                touch(device.alloc_unified(len)?)
            }
            30..33 => touch(device.alloc_compressible(len)?),
            33..35 => {
                let mut growing = device.alloc_growable(1, 2000)?;
                stream.grow(&mut growing, len).and_then(|()| touch(growing))
            }
            35..45 => touch(stream.alloc(len)?.split_off(len / 2)?),
            45..55 => stream.pack(&stream.table([&self.x], [(0, 0..1)])?, &mut self.pinned),
            55..60 => stream.batch_touch(&mut stream.strided_table_mut(&mut self.x, 1, 1, 1)?),
            60..70 => {
                let fork = stream.fork()?;
                fork.sum(&self.x, &mut self.pinned).and(stream.join(&fork))
            }
            70..75 => device.stream_with_priority(Priority::High)?.touch(&mut self.x),
            75..85 => stream.wait_signal(&device.signal()?, 1),
            85..92 => {
                let owned = device.alloc::<u32>(len)?;
                stream.replay(&device.record(|stream| {
                    stream.fork()?.sum(&self.x, &mut self.pinned)?;
                    stream.host_fn((), move |()| _ = &owned)
                })?)
            }
            92..95 => Mix::load(&device)?.run(stream, &self.x, &mut self.pinned),
            // SAFETY: the lent element is only used by work on the lent stream.
            _ => unsafe {
                stream.lend(&mut self.x, |native, x| {
                    device.adopt_stream(native)?.touch(&mut device.adopt_buffer(x, 1)?)
                })?
            },
        }
    }

    fn work(&mut self, streams: &[Stream], waits: bool) -> Result<()> {
        let mut stream = &streams[0];
        for _ in 0..OPERATIONS / THREADS / (PHASES + WAITING_PHASES) {
            let (choice, event) = (self.rng.u32(..1000), self.rng.usize(..self.events.len()));
            if self.rng.u8(..16) == 0 {
                stream = &streams[self.rng.usize(..STREAMS)];
            }
            match choice {
                0..400 => MIX.run(stream, &self.x, &mut self.count)?,
                400..500 => stream.replay(&self.graph)?,
                500..700 => self.events[event] = stream.event()?,
                700..850 => stream.wait(&self.events[event])?,
                850..900 => stream.copy(&self.count, &mut self.pinned)?,
                900..925 => self.churn(stream)?,
                925 if waits => device().synchronize()?,
                926 if waits => device().trim()?,
                927..930 if waits => stream.synchronize()?,
                925..940 => drop(stream.alloc::<u32>(self.rng.usize(1..2000))?),
                940..970 => self.x = stream.upload(&[1])?,
                970..980 => stream.host_fn(&mut self.pinned, |values| values[0] = 0)?,
                980..990 => self.events[event] = stream.timed_event()?,
                990..999 => drop(self.pinned.read()?),
                _ => {
                    self.graph =
                        device().record(|stream| MIX.run(stream, &self.x, &mut self.count))?
                }
            }
            if choice < 500 {
                self.expected = self.expected.wrapping_mul(3).wrapping_add(1);
            }
        }
        assert_eq!(stream.download(&self.count)?, [self.expected]);
        Ok(())
    }
}

/// The resident bytes of the process, the bytes that the library holds, and the number of threads.
fn footprint() -> Result<[usize; 3]> {
    let kinds =
        [MemoryKind::Device, MemoryKind::Pinned, MemoryKind::Registered, MemoryKind::Unified];
    let held = kinds.map(|kind| device().memory_usage(kind).map(|usage| usage.live + usage.cached));
    Ok([
        process_status("VmRSS") << 10,
        held.into_iter().sum::<Result<_>>()?,
        process_status("Threads"),
    ])
}

#[test]
#[ignore = "takes a minute: cargo xtask ci"]
fn memory_stays_flat() -> Test {
    // AMD's runtime gives each stream and graph a ring for arguments. At its usual 1 MiB, they would
    // still be becoming resident in the last phase.
    // SAFETY: this is the only test here, and it has started no thread yet.
    unsafe { std::env::set_var("HSA_KERNARG_POOL_SIZE", "65536") };
    let streams = (0..STREAMS).map(|_| device().stream()).collect::<Result<Vec<_>>>()?;
    let mut workers =
        (0..THREADS).map(|seed| Worker::new(seed, &streams[seed])).collect::<Result<Vec<_>>>()?;
    let mut footprints = Vec::new();
    for phase in 0..PHASES + WAITING_PHASES {
        thread::scope(|scope| {
            for worker in &mut workers {
                let streams = &streams;
                scope.spawn(move || worker.work(streams, phase >= PHASES).unwrap());
            }
        });
        footprints.push(footprint()?);
    }
    // The first two phases fill the caches. A leak of 60 bytes in each later operation would show.
    let warm = footprints[1];
    // On NVIDIA a dropped growable buffer keeps a page of 2 MiB until the device has caught up.
    let lagging = if device().info().platform() == Platform::Nvidia { 256 << 20 } else { 0 };
    for (last, pages) in [(PHASES - 1, lagging), (PHASES + WAITING_PHASES - 1, 0)] {
        let allowed = [24 << 20, (8 << 20) + pages, 100];
        assert!((0..3).all(|i| footprints[last][i] < warm[i] + allowed[i]), "{footprints:?}");
    }
    Ok(())
}
