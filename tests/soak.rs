//! A million operations, after which the process holds no more memory than after the first part.

mod support;

use anydevice::prelude::*;
use anydevice::{Event, MemoryKind, Result};
use std::thread;
use support::{MIX, Test, device};

const THREADS: usize = 8;
const STREAMS: usize = 130;
const EVENTS: usize = 2600;
const OPERATIONS: usize = 1_000_000;
const PHASES: usize = 5;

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

    fn work(&mut self, streams: &[Stream]) -> Result<()> {
        let mut stream = &streams[0];
        for _ in 0..OPERATIONS / THREADS / PHASES {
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
                900..940 => drop(stream.alloc::<u32>(self.rng.usize(1..2000))?),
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

/// The bytes that the process has resident, and that the library holds on the device.
fn footprint() -> anyhow::Result<[usize; 2]> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let resident =
        status.split("VmRSS:").nth(1).and_then(|rest| rest.split_whitespace().next()).unwrap();
    let usage = device().memory_usage(MemoryKind::Device)?;
    Ok([resident.parse::<usize>()? << 10, usage.live + usage.cached])
}

#[test]
fn memory_stays_flat() -> Test {
    // AMD's runtime gives each stream and graph a ring for arguments. At its usual 1 MiB, they would
    // still be becoming resident in the last phase.
    // SAFETY: this is the only test here, and it has started no thread yet.
    unsafe { std::env::set_var("HSA_KERNARG_POOL_SIZE", "65536") };
    let streams = (0..STREAMS).map(|_| device().stream()).collect::<Result<Vec<_>>>()?;
    let mut workers =
        (0..THREADS).map(|seed| Worker::new(seed, &streams[seed])).collect::<Result<Vec<_>>>()?;
    let mut footprints = Vec::new();
    // Nothing here synchronises the device or trims it.
    for _ in 0..PHASES {
        thread::scope(|scope| {
            workers.iter_mut().for_each(|worker| _ = scope.spawn(|| worker.work(&streams).unwrap()))
        });
        footprints.push(footprint()?);
    }
    // The first two phases fill the caches. A leak of 32 bytes in each later operation would show.
    let (warm, last) = (footprints[1], footprints[PHASES - 1]);
    assert!(last[0] < warm[0] + (16 << 20) && last[1] < warm[1] + (4 << 20), "{footprints:?}");
    Ok(())
}
