//! Checks the protocol between streams under a deterministic scheduler.
//!
//! Each scenario runs the real code of this crate on a [simulated driver](simulator). Shuttle
//! chooses which thread runs at every lock, atomic and driver call, from a fixed seed. A deadlock
//! shows as a schedule that does not end. Shuttle treats all atomics as sequentially consistent, so
//! weaker memory orders are not checked.

pub(crate) mod primitives;
mod simulator;

use super::{Access, Resource, Slots, Use, Work};
use crate::raw::{HostTask, Options};
use crate::{Buffer, Device, Result, Stream, internals};
use primitives::thread;
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};
use simulator::Simulator;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

/// Runs `scenario` under many schedules. Half of them switch threads at random. The others switch
/// only at a few points, which finds the faults that need one thread to fall far behind.
fn explore(scenario: fn(&Device, &Simulator) -> Result<()>) {
    const SCHEDULES: usize = 250;
    for has_quirks in [false, true] {
        let run = move || {
            let simulator = Simulator::new(has_quirks);
            let running = simulator.clone();
            let hardware = thread::spawn(move || running.run());
            let options = Options {
                pools: false,
                cache: device_toolchain::Cache(None),
                ..Options::default()
            };
            let device = internals::open(Box::new(simulator.clone()), options, |_| Ok(())).unwrap();
            scenario(&device, &simulator).and_then(|()| device.synchronize()).unwrap();
            simulator.stop();
            hardware.join().unwrap();
        };
        let mut config = Config::new();
        config.max_steps = MaxSteps::FailAfter(200_000);
        config.failure_persistence = FailurePersistence::None;
        (config.stack_size, config.silence_warnings) = (1 << 20, true);
        Runner::new(RandomScheduler::new_from_seed(1, SCHEDULES), config.clone()).run(run);
        Runner::new(PctScheduler::new_from_seed(2, 4, SCHEDULES), config).run(run);
    }
}

/// Runs `other` on a second thread, and `own` on this one.
fn at_once(
    other: impl FnOnce() -> Result<()> + Send + 'static,
    own: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let other = thread::spawn(other);
    own().and(other.join().unwrap())
}

/// A buffer that several threads use, as they can through graphs and tables, and a count of its
/// running users: the number of readers, or -1 for a writer.
#[derive(Clone)]
struct Shared(Arc<Resource>, Arc<AtomicI32>);

impl Shared {
    fn new(buffer: &Buffer<u32>) -> Self {
        Self(buffer.resource.clone(), Arc::default())
    }

    /// Enqueues one operation of two commands, which fails if a conflicting one runs between them.
    fn enqueue(&self, stream: &Stream, access: Access, graph: Option<&Slots>) -> Result<()> {
        let (operation, raw) = (stream.begin("use")?, &stream.0.raw);
        let (entering, leaving) = (self.1.clone(), self.1.clone());
        let step = if access == Access::Write { -1 } else { 1 };
        let enter = move || {
            let others = entering.fetch_add(step, SeqCst);
            assert!(others == 0 || (others > 0 && step > 0), "conflicting uses overlap");
        };
        let leave = move || _ = leaving.fetch_sub(step, SeqCst);
        let mut tasks =
            [HostTask::new(operation, raw, enter)?, HostTask::new(operation, raw, leave)?];
        let uses = [Use::of(&self.0, access)];
        // SAFETY: each task is enqueued once, on the live stream that it was made for.
        stream.submit(operation, Work { graph, ..Work::command(&uses) }, |turn| unsafe {
            tasks.iter_mut().try_for_each(|task| task.enqueue(operation, turn.stream()))
        })
    }
}

#[test]
fn a_full_stream_holds_up_only_its_own_caller() {
    explore(|device, _| {
        let (held, free, signal) = (device.stream()?, device.stream()?, device.signal()?);
        let (earlier, x, mut y) = (held.upload(&[7])?, held.upload(&[1])?, device.alloc(1)?);
        let (dropped, waited) = (held.upload(&[2])?, signal.clone());
        let fill_the_stream = move || {
            held.wait_signal(&waited, 1)?;
            held.copy(&dropped, &mut y).map(|()| drop(dropped))?;
            (0..5).try_for_each(|_| held.copy(&x, &mut y))
        };
        at_once(fill_the_stream, || {
            assert_eq!(free.download(&earlier)?, [7]);
            drop((device.alloc::<u8>(999)?, device.stream()?));
            device.trim()?;
            signal.set(1)
        })
    });
}

#[test]
fn streams_that_need_each_others_markers_both_go_on() {
    explore(|device, _| {
        let (first, second) = (device.stream()?, device.stream()?);
        let (mut x, mut y) = (device.alloc(1)?, device.alloc(1)?);
        let (mut a, mut b) = (first.upload(&[1])?, second.upload(&[2])?);
        // These leave no marker behind, unlike the uploads.
        first.copy(&a, &mut x).and(second.copy(&b, &mut y))?;
        let other = move || {
            first.copy(&y, &mut a)?;
            first.download(&a).map(|values| assert_eq!(values, [2]))
        };
        at_once(other, || {
            second.copy(&x, &mut b)?;
            second.download(&b).map(|values| assert_eq!(values, [1]))
        })
    });
}

#[test]
fn conflicting_uses_from_several_threads_never_overlap() {
    explore(|device, _| {
        let shared = Shared::new(&device.alloc(1)?);
        let replay: Slots = [(shared.0.slot, Access::Write)].into();
        let mut threads = Vec::new();
        for uses in [
            [(Access::Write, false), (Access::Read, false), (Access::Read, false)],
            [(Access::Read, false), (Access::Write, false), (Access::Read, false)],
            [(Access::Write, true); 3],
        ] {
            let (stream, shared, replay) = (device.stream()?, shared.clone(), replay.clone());
            threads.push(thread::spawn(move || {
                uses.into_iter().try_for_each(|(access, is_replay)| {
                    shared.enqueue(&stream, access, is_replay.then_some(&replay))
                })
            }));
        }
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    });
}

#[test]
fn a_wait_that_fails_does_not_hide_earlier_uses() {
    explore(|device, simulator| {
        let (shared, streams) = (Shared::new(&device.alloc(1)?), [(); 3].map(|()| device.stream()));
        let [first, second, third] = streams.map(Result::unwrap);
        shared.enqueue(&first, Access::Write, None)?;
        simulator.fail_next_wait();
        let other = shared.clone();
        // Either thread may get the failure, and is then expected to try again.
        let write = |shared: &Shared, stream: &Stream| {
            let attempt = || shared.enqueue(stream, Access::Write, None);
            attempt().or_else(|_| attempt())
        };
        at_once(move || write(&other, &second), || write(&shared, &third))
    });
}

#[test]
fn a_guard_never_meets_a_writer() {
    explore(|device, _| {
        let (stream, pinned) = (device.stream()?, device.alloc_pinned(1)?);
        let shared = Shared::new(&pinned);
        let users = shared.1.clone();
        // A write is refused while the guard lives.
        let write = move || {
            (0..2).try_for_each(|_| shared.enqueue(&stream, Access::Write, None).or(Ok(())))
        };
        at_once(write, || {
            let _guard = pinned.read()?;
            for _ in 0..3 {
                assert_eq!(users.load(SeqCst), 0, "a writer runs under a guard");
                thread::yield_now();
            }
            Ok(())
        })
    });
}

#[test]
fn a_dropped_buffer_is_neither_reused_nor_freed_before_its_last_use() {
    explore(|device, _| {
        let (reader, writer) = (device.stream()?, device.stream()?);
        let (old, mut seen) = (writer.upload(&[7u32])?, device.alloc(1)?);
        let read = move || {
            reader.copy(&old, &mut seen).map(|()| drop(old))?;
            reader.download(&seen).map(|values| assert_eq!(values, [7]))
        };
        at_once(read, || {
            drop((writer.alloc::<u32>(1)?, device.alloc::<u32>(1)?));
            device.trim()
        })
    });
}

#[test]
fn a_release_never_waits_for_a_signal_that_its_own_thread_will_set() {
    explore(|device, _| {
        let (stream, signal) = (device.stream()?, device.signal()?);
        let waited = signal.clone();
        drop(device.alloc_pinned::<u8>(999)?);
        at_once(move || stream.wait_signal(&waited, 1), || device.trim().and(signal.set(1)))
    });
}

#[test]
fn an_event_is_never_used_after_its_stream_is_destroyed() {
    explore(|device, _| {
        let (stream, other) = (device.stream()?, device.stream()?);
        let event = stream.event()?;
        let device = device.clone();
        let destroy = move || {
            drop(stream);
            device.synchronize()
        };
        at_once(destroy, || other.wait(&event).and(event.synchronize()))
    });
}

#[test]
fn two_threads_on_one_stream_never_share_scratch() {
    explore(|device, _| {
        let (stream, in_use) = (device.stream()?, Arc::new(Mutex::new(Vec::new())));
        let work = move || {
            internals::with_scratch(&stream, stream.begin("scratch")?, 64, |address| {
                assert!(!in_use.lock().unwrap().contains(&address), "scratch is shared");
                in_use.lock().unwrap().push(address);
                stream.event()?;
                in_use.lock().unwrap().retain(|&other| other != address);
                Ok(())
            })
        };
        let twice = move || work().and(work());
        at_once(twice.clone(), twice)
    });
}
