//! Random programs on three threads, each of which has to give what a sequential model gives.
//!
//! The threads share their streams and one buffer. They only add to that buffer, so its final value
//! does not depend on their order, while a missing wait loses an addition.

use crate::common::*;
use crate::numbers::{check, runner};
use anyhow::ensure;
use device_api::contract::StreamHandle;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use std::thread;
use std::time::Duration;

const STREAMS: usize = 3;
/// The last one is pinned.
const BUFFERS: usize = 4;
const PINNED: usize = BUFFERS - 1;
const LEN: usize = 64;

/// Work on buffers, which are given by their indices.
#[derive(Clone, Copy, Debug)]
enum Work {
    Mix(usize, usize),
    Copy(usize, usize),
    Fill(usize, u32),
    IncrementOnHost,
    /// Lends a device buffer to foreign code, which zeroes it.
    ZeroLent(usize),
    /// Keeps a stream busy, so that others overtake it.
    Stall,
}

#[derive(Clone, Debug)]
enum Step {
    Enqueue(usize, Work),
    /// Enqueues on a new fork, which is joined if the flag is set.
    Forked(usize, Work, bool),
    /// Enqueues behind a signal, and then sets it.
    Signalled(usize, Work),
    /// Adds one buffer to another through tables.
    Accumulate(usize, (usize, usize)),
    /// Replaces a device buffer by the back half of a new one, whose front is still being written.
    Split(usize, usize, u32),
    /// Adds 1 to the shared buffer, through this thread's table or else through the shared graph.
    AddShared(usize, bool),
    ReadShared(usize),
    /// Each piece of work is on the recording's stream or, if true, on its fork.
    Record(Vec<(bool, Work)>),
    Replay(usize),
    /// Drops a buffer and uploads a new one in its place.
    Replace(usize, usize, u32),
    WriteGuard(u32),
    ReadGuard,
}

/// Two different buffers.
fn pair() -> impl Strategy<Value = (usize, usize)> {
    (0..BUFFERS, 1..BUFFERS).prop_map(|(from, step)| (from, (from + step) % BUFFERS))
}

fn work() -> impl Strategy<Value = Work> {
    prop_oneof![
        4 => pair().prop_map(|(from, to)| Work::Mix(from, to)),
        1 => pair().prop_map(|(from, to)| Work::Copy(from, to)),
        1 => (0..BUFFERS, any::<u32>()).prop_map(|(to, value)| Work::Fill(to, value)),
        1 => Just(Work::IncrementOnHost),
        1 => (0..PINNED).prop_map(Work::ZeroLent),
        2 => Just(Work::Stall),
    ]
}

/// One list of steps for each of three threads.
fn programs() -> impl Strategy<Value = Vec<Vec<Step>>> {
    let step = prop_oneof![
        12 => (0..STREAMS, work()).prop_map(|(stream, work)| Step::Enqueue(stream, work)),
        1 => prop::collection::vec((any::<bool>(), work()), 0..6).prop_map(Step::Record),
        2 => (0..STREAMS).prop_map(Step::Replay),
        2 => (0..STREAMS, work(), any::<bool>()).prop_map(|(stream, work, joins)| Step::Forked(stream, work, joins)),
        1 => (0..STREAMS, work()).prop_map(|(stream, work)| Step::Signalled(stream, work)),
        1 => (0..STREAMS, pair()).prop_map(|(stream, pair)| Step::Accumulate(stream, pair)),
        1 => (0..STREAMS, 0..PINNED, any::<u32>()).prop_map(|(stream, to, value)| Step::Split(stream, to, value)),
        4 => (0..STREAMS, any::<bool>()).prop_map(|(stream, by_table)| Step::AddShared(stream, by_table)),
        1 => (0..STREAMS).prop_map(Step::ReadShared),
        4 => (0..STREAMS, 0..BUFFERS, any::<u32>()).prop_map(|(stream, to, value)| Step::Replace(stream, to, value)),
        1 => prop_oneof![any::<u32>().prop_map(Step::WriteGuard), Just(Step::ReadGuard)],
    ];
    prop::collection::vec(prop::collection::vec(step, 0..50), 3)
}

/// One thread's buffers, and the model of them: one value for each buffer that there has ever been.
struct Run<'a> {
    mix: &'a Mix,
    buffers: [Buffer<u32>; BUFFERS],
    identities: [usize; BUFFERS],
    values: Vec<u32>,
}

impl Run<'_> {
    fn enqueue(&mut self, stream: &Stream, work: Work) -> Result<()> {
        match work {
            Work::Mix(from, to) | Work::Copy(from, to) => {
                let [x, y] = self.buffers.get_disjoint_mut([from, to]).unwrap();
                if matches!(work, Work::Mix(..)) {
                    self.mix.run(stream, x, y)
                } else {
                    stream.copy(&*x, y)
                }
            }
            Work::Fill(to, value) => stream.fill(&mut self.buffers[to], value),
            Work::IncrementOnHost => stream.host_fn(&mut self.buffers[PINNED], |values| {
                values.iter_mut().for_each(|value| *value = value.wrapping_add(1));
            }),
            Work::ZeroLent(to) => {
                let operation = device_api::internals::raw(stream.device()).begin("foreign")?;
                // SAFETY: the fill covers the lent buffer, and is enqueued on the lent stream.
                unsafe {
                    stream.lend(&mut self.buffers[to], |native, pointer| {
                        operation.zero(StreamHandle::new(native), pointer as usize, 4 * LEN)
                    })?
                }
            }
            Work::Stall => stream.host_fn((), |()| thread::sleep(Duration::from_micros(500))),
        }
    }

    fn model(&mut self, ids: [usize; BUFFERS], work: Work) {
        let values = &mut self.values;
        match work {
            Work::Mix(from, to) => {
                values[ids[to]] = values[ids[to]].wrapping_mul(3).wrapping_add(values[ids[from]])
            }
            Work::Copy(from, to) => values[ids[to]] = values[ids[from]],
            Work::Fill(to, value) => values[ids[to]] = value,
            Work::IncrementOnHost => values[ids[PINNED]] = values[ids[PINNED]].wrapping_add(1),
            Work::ZeroLent(to) => values[ids[to]] = 0,
            Work::Stall => {}
        }
    }

    fn perform(&mut self, stream: &Stream, work: Work) -> Result<()> {
        self.enqueue(stream, work).map(|()| self.model(self.identities, work))
    }

    /// Notes that `buffers[to]` is now a new buffer, which holds `value`.
    fn renew(&mut self, to: usize, value: u32) {
        self.identities[to] = self.values.len();
        self.values.push(value);
    }
}

/// What all threads use.
struct Shared {
    streams: Vec<Stream>,
    total: Buffer<u32>,
    ones: Table<u32>,
    /// It adds 1 to `total`, slowly enough that any other use would come in between.
    add: Graph,
}

fn run_thread(shared: &Shared, total: &mut TableMut<u32>, mix: &Mix, steps: &[Step]) -> Test {
    let (streams, mut added) = (&shared.streams, 0);
    let device = streams[0].device();
    let buffers =
        [device.alloc(LEN)?, device.alloc(LEN)?, device.alloc(LEN)?, device.alloc_pinned(LEN)?];
    let mut run = Run { mix, buffers, identities: [0, 1, 2, 3], values: vec![0; BUFFERS] };
    let mut recorded = None;
    for step in steps {
        match *step {
            Step::Enqueue(stream, work) => run.perform(&streams[stream], work)?,
            Step::Forked(stream, work, joins) => {
                let fork = streams[stream].fork()?;
                run.perform(&fork, work)?;
                joins.then(|| streams[stream].join(&fork)).transpose()?;
            }
            Step::Signalled(stream, work) => {
                // compute-sanitizer turns another thread's query into a wait that blocks all launches.
                let _gate = Some(gate(&streams[stream])?).filter(|_| !is_sanitized());
                run.perform(&streams[stream], work)?;
            }
            Step::Accumulate(stream, (from, to)) => {
                let (stream, halves) = (&streams[stream], [(0, 9..LEN), (0, 0..9)]);
                let source = stream.table([&run.buffers[from]], halves.clone())?;
                stream.batch_accumulate(
                    &source,
                    &mut stream.table_mut([&mut run.buffers[to]], halves)?,
                )?;
                let [from, to] = [from, to].map(|buffer| run.identities[buffer]);
                run.values[to] = run.values[to].wrapping_add(run.values[from]);
            }
            Step::Split(stream, to, value) => {
                let mut front = streams[stream].upload(&[value; 2 * LEN])?;
                run.buffers[to] = front.split_off(LEN)?;
                streams[(stream + 1) % STREAMS].fill(&mut front, !value)?;
                run.renew(to, value);
            }
            Step::AddShared(stream, by_table) => {
                match by_table {
                    true => streams[stream].batch_accumulate(&shared.ones, total)?,
                    false => streams[stream].replay(&shared.add)?,
                }
                added += 1;
            }
            Step::ReadShared(stream) => {
                let seen = streams[stream].download(&shared.total)?;
                ensure!(seen == [seen[0]; LEN] && seen[0] >= added, "the shared buffer differs");
            }
            Step::Record(ref works) => {
                let graph = device.record(|stream| {
                    let fork = stream.fork()?;
                    works.iter().try_for_each(|&(forks, work)| {
                        run.enqueue(if forks { &fork } else { stream }, work)
                    })
                })?;
                recorded = Some((graph, works, run.identities));
            }
            Step::Replay(stream) => {
                if let Some((graph, works, identities)) = &recorded {
                    streams[stream].replay(graph)?;
                    works.iter().for_each(|&(_, work)| run.model(*identities, work));
                }
            }
            Step::Replace(stream, to, value) => {
                let stream = &streams[stream];
                run.buffers[to] = device.alloc(0)?;
                run.buffers[to] = match to {
                    0 => stream.alloc(LEN)?,
                    PINNED => device.alloc_pinned(LEN)?,
                    _ => device.alloc(LEN)?,
                };
                stream.copy_from_slice(&[value; LEN], &mut run.buffers[to])?;
                run.renew(to, value);
            }
            Step::WriteGuard(value) => {
                run.buffers[PINNED].write()?.fill(value);
                run.model(run.identities, Work::Fill(PINNED, value));
            }
            Step::ReadGuard => ensure!(
                *run.buffers[PINNED].read()? == [run.values[run.identities[PINNED]]; LEN],
                "a guard differs"
            ),
        }
    }
    for (buffer, identity) in run.buffers.iter().zip(run.identities) {
        ensure!(
            streams[0].download(buffer)? == [run.values[identity]; LEN],
            "buffer {identity} differs"
        );
    }
    Ok(())
}

fn is_sanitized() -> bool {
    std::env::var_os("ANYDEVICE_TEST_SANITIZED").is_some()
}

/// Runs each list of steps on its own thread.
fn run_program(device: &Device, mix: &Mix, threads: &[Vec<Step>]) -> Test {
    let streams = (0..STREAMS).map(|_| device.stream()).collect::<Result<Vec<_>>>()?;
    let (mut total, all) = (device.alloc_pinned::<u32>(LEN)?, || [(0, 0..LEN)]);
    let ones = streams[0].table([&streams[0].upload(&[1; LEN])?], all())?;
    let tables = threads.iter().map(|_| streams[0].table_mut([&mut total], all()));
    let mut tables = tables.collect::<Result<Vec<_>>>()?;
    let add = device.record(|stream| {
        stream.host_fn(&mut total, |values| {
            let next = values[0] + 1;
            values[..LEN / 2].fill(next);
            thread::sleep(Duration::from_micros(200));
            values.fill(next);
        })
    })?;
    // Nothing may reach the pointers before they are there, even where a test has broken the waits.
    streams[0].synchronize()?;
    let shared = Shared { streams, total, ones, add };
    let outcome = thread::scope(|scope| {
        let (shared, parts) = (&shared, threads.iter().zip(&mut tables));
        let running =
            parts.map(|(steps, table)| scope.spawn(move || run_thread(shared, table, mix, steps)));
        running.collect::<Vec<_>>().into_iter().try_for_each(|thread| thread.join().unwrap())
    });
    shared.streams.iter().try_for_each(Stream::synchronize)?;
    outcome?;
    let added = threads.iter().flatten().filter(|step| matches!(step, Step::AddShared(..))).count();
    ensure!(*shared.total.read()? == [added as u32; LEN], "the shared buffer differs");
    Ok(())
}

#[test]
#[serial]
fn random_programs_give_the_result_of_a_sequential_model() {
    // Under racecheck, a program takes seconds.
    check(if is_sanitized() { 3 } else { 60 }, programs(), |threads| {
        run_program(&device(), &MIX, &threads)
    });
}

/// Shows that the test above would notice a missing wait, and a block that is reused too early.
#[test]
#[serial]
fn the_model_catches_a_missing_wait_and_an_early_release() -> Test {
    for broken in ["wait_event", "query_"] {
        let (device, observer) = observed(&host(32));
        let (mix, mut runner) = (Mix::load(&device)?, runner(0));
        observer.set_rule(
            move |call| if call.starts_with(broken) { Verdict::Pretend } else { Verdict::Pass },
        );
        // Freeing a graph, a table or a signal too early would crash or hang the test.
        let mut programs = (0..200).map(|_| {
            let mut threads = programs().new_tree(&mut runner).unwrap().current();
            let is_safe = |step: &Step| {
                !matches!(step, Step::Record(_) | Step::Accumulate(..) | Step::Signalled(..))
            };
            threads.iter_mut().for_each(|steps| steps.retain(is_safe));
            threads
        });
        let error = programs.find_map(|threads| run_program(&device, &mix, &threads).err());
        assert!(
            error.is_some_and(|error| error.to_string().contains("differs")),
            "without {broken}"
        );
        std::mem::forget(mix);
    }
    Ok(())
}
