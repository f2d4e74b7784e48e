//! Random programs, each of which has to give what a sequential model gives.

use crate::common::*;
use crate::numbers::{check, runner};
use anyhow::ensure;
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
    /// Keeps a stream busy, so that others overtake it.
    Stall,
}

#[derive(Clone, Debug)]
enum Step {
    Enqueue(usize, Work),
    /// Each piece of work is on the recording's stream or, if true, on its fork.
    Record(Vec<(bool, Work)>),
    Replay(usize),
    /// Drops a buffer and uploads a new one in its place.
    Replace(usize, usize, u32),
    WriteGuard(u32),
    ReadGuard,
}

fn work() -> impl Strategy<Value = Work> {
    let pair = || (0..BUFFERS, 1..BUFFERS).prop_map(|(from, step)| (from, (from + step) % BUFFERS));
    prop_oneof![
        4 => pair().prop_map(|(from, to)| Work::Mix(from, to)),
        1 => pair().prop_map(|(from, to)| Work::Copy(from, to)),
        1 => (0..BUFFERS, any::<u32>()).prop_map(|(to, value)| Work::Fill(to, value)),
        1 => Just(Work::IncrementOnHost),
        2 => Just(Work::Stall),
    ]
}

/// One list of steps for each of three threads.
fn programs() -> impl Strategy<Value = Vec<Vec<Step>>> {
    let step = prop_oneof![
        12 => (0..STREAMS, work()).prop_map(|(stream, work)| Step::Enqueue(stream, work)),
        1 => prop::collection::vec((any::<bool>(), work()), 0..6).prop_map(Step::Record),
        2 => (0..STREAMS).prop_map(Step::Replay),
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
            Work::Stall => {}
        }
    }
}

fn run_thread(streams: &[Stream], mix: &Mix, steps: &[Step]) -> Test {
    let device = streams[0].device();
    let buffers =
        [device.alloc(LEN)?, device.alloc(LEN)?, device.alloc(LEN)?, device.alloc_pinned(LEN)?];
    let mut run = Run { mix, buffers, identities: [0, 1, 2, 3], values: vec![0; BUFFERS] };
    let mut recorded = None;
    for step in steps {
        match *step {
            Step::Enqueue(stream, work) => {
                run.enqueue(&streams[stream], work)?;
                run.model(run.identities, work);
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
                run.identities[to] = run.values.len();
                run.values.push(value);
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

/// Runs each list of steps on its own thread and buffers, and all on the same streams.
fn run_program(device: &Device, mix: &Mix, threads: &[Vec<Step>]) -> Test {
    let streams = (0..STREAMS).map(|_| device.stream()).collect::<Result<Vec<_>>>()?;
    thread::scope(|scope| {
        let running: Vec<_> =
            threads.iter().map(|steps| scope.spawn(|| run_thread(&streams, mix, steps))).collect();
        running.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
#[serial]
fn random_programs_give_the_result_of_a_sequential_model() {
    check(60, programs(), |threads| run_program(&device(), &MIX, &threads));
}

/// Shows that the test above would notice a missing wait, and a block that is reused too early.
#[test]
#[serial]
fn the_model_catches_a_missing_wait_and_an_early_release() -> Test {
    for broken in ["wait_event", "query_event"] {
        let (device, observer) = observed(&host(32));
        let (mix, mut runner) = (Mix::load(&device)?, runner(0));
        observer
            .set_rule(move |call| if call == broken { Verdict::Pretend } else { Verdict::Pass });
        // Programs without recordings, since freeing a graph too early would crash the test.
        let mut programs = (0..200).map(|_| {
            let mut threads = programs().new_tree(&mut runner).unwrap().current();
            threads
                .iter_mut()
                .for_each(|steps| steps.retain(|step| !matches!(step, Step::Record(_))));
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
