//! Random programs give the bytes that plain Rust gives, in order and scheduled.

use crate::common::*;
use anydevice::Graph;
use fastrand::Rng;
use std::ops::Range;
use std::sync::{Arc, Mutex};

const LEN: usize = 300;
/// The last arena is pinned, so that host functions reach it.
const ARENAS: usize = 3;

type Part = (usize, Range<usize>);

enum Step {
    Fill(Part, u32),
    /// The sides of the next five are in different arenas, and equally long.
    Blend(Part, Part),
    Lend(Part, Part),
    Axpy(Part, Part),
    Copy(Part, Part),
    /// Through tables of every other element.
    Accumulate(Part, Part),
    /// It is added to the first element of the second part.
    Sum(Part, Part),
    /// It mixes a total, which no buffer holds, with a part of the pinned arena.
    Host(Range<usize>),
    /// A graph that is scheduled or not, and is replayed twice.
    Inner(bool, Vec<Step>),
}

fn random_steps(rng: &mut Rng, count: usize, depth: u32) -> Vec<Step> {
    let step = |_| {
        let (len, from) =
            (if rng.u8(..10) == 0 { LEN / 2 } else { rng.usize(1..40) }, rng.usize(..ARENAS));
        let [x, y] = [from, (from + rng.usize(1..ARENAS)) % ARENAS].map(|arena| {
            let start = rng.usize(..=LEN - len);
            (arena, start..start + len)
        });
        match rng.u8(..40) {
            0..3 => Step::Fill(y, rng.u32(..)),
            3..6 => Step::Lend(x, y),
            6..11 => Step::Axpy(x, y),
            11..14 => Step::Copy(x, y),
            14..19 => Step::Accumulate(x, y),
            19..24 => Step::Sum(x, y),
            24 => Step::Host(y.1),
            25..28 if depth < 2 => Step::Inner(rng.bool(), random_steps(rng, 4, depth + 1)),
            _ => Step::Blend(x, y),
        }
    };
    (0..count).map(step).collect()
}

fn mix_total(total: &mut u32, values: &mut [u32]) {
    for value in values {
        *total = total.wrapping_mul(5).wrapping_add(*value);
        *value ^= *total;
    }
}

fn run_plainly(steps: &[Step], arenas: &mut [Vec<u32>; ARENAS], total: &mut u32) {
    for step in steps {
        let mut update = |x: &Part, y: &Part, every: usize, change: fn(u32, u32) -> u32| {
            for (i, j) in x.1.clone().zip(y.1.clone()).step_by(every) {
                arenas[y.0][j] = change(arenas[x.0][i], arenas[y.0][j]);
            }
        };
        match step {
            Step::Blend(x, y) | Step::Lend(x, y) => {
                update(x, y, 1, |x, y| y.wrapping_mul(3).wrapping_add(x))
            }
            Step::Axpy(x, y) => update(x, y, 1, |x, y| x.wrapping_mul(7).wrapping_add(y)),
            Step::Copy(x, y) => update(x, y, 1, |x, _| x),
            Step::Accumulate(x, y) => update(x, y, 2, u32::wrapping_add),
            Step::Sum(x, y) => x.1.clone().for_each(|i| {
                update(&(x.0, i..i + 1), y, 1, u32::wrapping_add);
            }),
            Step::Fill(y, value) => arenas[y.0][y.1.clone()].fill(*value),
            Step::Host(range) => mix_total(total, &mut arenas[ARENAS - 1][range.clone()]),
            Step::Inner(_, steps) => (0..2).for_each(|_| run_plainly(steps, arenas, total)),
        }
    }
}

/// What a step needs that cannot be made inside a recording.
enum Prepared {
    Nothing,
    Tables(Table<u32>, TableMut<u32>),
    Graph(Graph),
}

struct Machine {
    stream: Stream,
    blend: Kernel<(In<u32>, Out<u32>, u32)>,
    blend_at: Kernel<(usize, usize)>,
    arenas: [Buffer<u32>; ARENAS],
    total: Arc<Mutex<u32>>,
}

impl Machine {
    fn prepare(&mut self, steps: &[Step]) -> Result<Vec<Prepared>> {
        let prepare = |step: &Step| match step {
            Step::Accumulate(x, y) => {
                let entries = |part: &Part| part.1.clone().step_by(2).map(|i| (0, i..i + 1));
                let from = self.stream.table([&self.arenas[x.0]], entries(x))?;
                let to = self.stream.table_mut([&mut self.arenas[y.0]], entries(y))?;
                Ok(Prepared::Tables(from, to))
            }
            Step::Inner(is_scheduled, steps) => {
                self.record(steps, *is_scheduled).map(Prepared::Graph)
            }
            _ => Ok(Prepared::Nothing),
        };
        steps.iter().map(prepare).collect()
    }

    fn record(&mut self, steps: &[Step], is_scheduled: bool) -> Result<Graph> {
        let prepared = self.prepare(steps)?;
        let body = |stream: &Stream| {
            steps.iter().zip(prepared).try_for_each(|(step, own)| self.enqueue(stream, step, own))
        };
        if is_scheduled { device().schedule(body) } else { device().record(body) }
    }

    fn enqueue(&mut self, stream: &Stream, step: &Step, prepared: Prepared) -> Result<()> {
        let (x, y) = match (step, prepared) {
            (_, Prepared::Tables(from, mut to)) => return stream.batch_accumulate(&from, &mut to),
            (_, Prepared::Graph(graph)) => return (0..2).try_for_each(|_| stream.replay(&graph)),
            (Step::Fill(y, value), _) => {
                return stream.fill(self.arenas[y.0].slice_mut(y.1.clone())?, *value);
            }
            (Step::Host(range), _) => {
                let (part, total) =
                    (self.arenas[ARENAS - 1].slice_mut(range.clone())?, self.total.clone());
                return stream
                    .host_fn(part, move |part| mix_total(&mut total.lock().unwrap(), part));
            }
            (
                Step::Blend(x, y)
                | Step::Lend(x, y)
                | Step::Axpy(x, y)
                | Step::Copy(x, y)
                | Step::Sum(x, y),
                _,
            ) => (x, y),
            _ => unreachable!("the other steps have been prepared"),
        };
        let [from, to] = self.arenas.get_disjoint_mut([x.0, y.0]).unwrap();
        let (len, start) = (x.1.len(), y.1.start);
        if let Step::Sum(..) = step {
            return stream.sum(from.slice(x.1.clone())?, Combine(to.slice_mut(start..=start)?));
        }
        let (x, y) = (from.slice(x.1.clone())?, to.slice_mut(y.1.clone())?);
        // SAFETY: both kernels touch `len` elements of each side, which is their length.
        unsafe {
            match step {
                Step::Axpy(..) => stream.axpy(7, x, y),
                Step::Copy(..) => stream.copy(x, y),
                Step::Lend(..) => stream.lend((x, y), |_, (x, y)| {
                    stream.launch(&self.blend_at, Launch::new([1], [len]), (x as usize, y as usize))
                })?,
                _ => stream.launch(&self.blend, Launch::linear(len), (x, y, len as u32)),
            }
        }
    }
}

/// Ends the shuffling of the host's graphs, even if a test fails.
struct Shuffling;

impl Drop for Shuffling {
    fn drop(&mut self) {
        device_host::shuffle_graphs(0);
    }
}

#[test]
#[serial]
fn a_random_program_gives_the_same_bytes_scheduled_as_in_order() -> Test {
    let module = try_load(&program("blend.hip", include_str!("blend.hip")))?;
    let ([stream], _shuffling) = (streams(), Shuffling);
    let arenas = [device().alloc(LEN)?, device().alloc(LEN)?, device().alloc_pinned(LEN)?];
    let (blend, blend_at) = (module.kernel("blend")?, module.kernel("blend_at")?);
    let mut machine =
        Machine { stream: stream.clone(), blend, blend_at, arenas, total: Arc::default() };
    for seed in 0..crate::numbers::cases(24) {
        let mut rng = Rng::with_seed(seed.into());
        let steps = random_steps(&mut rng, 50, 0);
        let start = [(); ARENAS].map(|()| Vec::from_iter((0..LEN).map(|_| rng.u32(..))));
        let (mut expected, mut total) = (start.clone(), 0);
        run_plainly(&steps, &mut expected, &mut total);
        let (in_order, scheduled) = (machine.record(&steps, false)?, machine.record(&steps, true)?);
        // The host runs branches on its cores, then latest first, and then at random.
        for (graph, shuffle) in
            [(&in_order, 0), (&scheduled, 0), (&scheduled, 1), (&scheduled, rng.u64(2..))]
        {
            *machine.total.lock().unwrap() = 0;
            for (arena, values) in machine.arenas.iter_mut().zip(&start) {
                stream.copy_from_slice(values, arena)?;
            }
            device_host::shuffle_graphs(shuffle);
            stream.replay(graph).and(stream.synchronize())?;
            for (arena, expected) in machine.arenas.iter().zip(&expected) {
                assert!(stream.download(arena)? == *expected, "seed {seed}, shuffle {shuffle}");
            }
            assert_eq!(*machine.total.lock().unwrap(), total, "seed {seed}, shuffle {shuffle}");
        }
    }
    Ok(())
}
