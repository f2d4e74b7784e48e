//! A graph, and how its branches share the cores.
//!
//! The commands are in the order of their calls, which every dependency agrees with. One that fills
//! the cores by itself, or that may wait for the host, runs alone, after all earlier ones. Between
//! those, each core takes whichever small command is ready.

use crate::internals::Command;
use crate::{copy, cores};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

/// Carries out a command, and may wake this many other cores for it.
type Run<'a> = &'a (dyn Fn(&Command, usize) + Sync);

#[derive(Default)]
pub(crate) struct Graph {
    commands: Vec<Command>,
    /// For each command, those that come directly after it.
    successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
}

static SHUFFLE: AtomicU64 = AtomicU64::new(0);

/// Makes graphs run one command at a time, in an order that only their edges restrain. Tests use
/// this to expose a missing edge. A seed of 1 prefers the latest command, and 0 ends the shuffling.
pub fn shuffle_graphs(seed: u64) {
    SHUFFLE.store(seed, Ordering::Relaxed);
}

/// The progress of the commands that the cores share.
struct Progress {
    /// For each, how many of its predecessors have not finished.
    blockers: Vec<usize>,
    ready: BinaryHeap<Reverse<usize>>,
    unfinished: usize,
}

/// The nanoseconds that `command` takes, if it runs on one core in any case.
///
/// # Safety
/// If it is a launch, the kernel is loaded.
unsafe fn time_if_small(command: &Command) -> Option<u64> {
    let moving = |bytes: usize| ((bytes / copy::BYTES_PER_NANO) as u64, u64::MAX);
    let (nanos, parts) = match command {
        // SAFETY: the caller guarantees that the kernel is loaded.
        Command::Launch(packet) => unsafe { packet.estimate() },
        Command::Copy(transfer) => moving(transfer.width * transfer.height),
        Command::Zero { bytes, .. } => moving(*bytes),
        _ => return None,
    };
    (parts == 1 || nanos < 2 * cores::HELPER_NANOS).then_some(nanos)
}

impl Graph {
    /// Adds a command that comes after the ones with these numbers, and gives its own number.
    pub fn add(&mut self, command: Command, after: &[usize]) -> usize {
        let number = self.commands.len();
        self.commands.push(command);
        self.successors.push(Vec::new());
        self.predecessors.push(Vec::new());
        after.iter().for_each(|&earlier| self.connect(earlier, number));
        number
    }

    /// Puts a command after an earlier one.
    pub fn connect(&mut self, earlier: usize, later: usize) {
        self.successors[earlier].push(later);
        self.predecessors[later].push(earlier);
    }

    fn run_shuffled(&self, seed: u64, run: Run) {
        let ranked = |number: usize| {
            let rank = BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, number));
            (if seed == 1 { 0 } else { rank }, number)
        };
        let mut blockers: Vec<_> = self.predecessors.iter().map(Vec::len).collect();
        let mut ready: BinaryHeap<_> =
            (0..blockers.len()).filter(|&number| blockers[number] == 0).map(ranked).collect();
        while let Some((_, number)) = ready.pop() {
            run(&self.commands[number], usize::MAX);
            for &next in &self.successors[number] {
                blockers[next] -= 1;
                ready.extend((blockers[next] == 0).then(|| ranked(next)));
            }
        }
    }

    /// Runs every command.
    ///
    /// # Safety
    /// Its kernels are loaded.
    pub unsafe fn run(&self, run: Run) {
        if let seed @ 1.. = SHUFFLE.load(Ordering::Relaxed) {
            return self.run_shuffled(seed, run);
        }
        let mut start = 0;
        while start < self.commands.len() {
            // SAFETY: the caller guarantees that the kernels are loaded.
            let times = self.commands[start..].iter().map_while(|c| unsafe { time_if_small(c) });
            let (count, nanos) =
                times.fold((0, 0u64), |(n, sum), t| (n + 1, sum.saturating_add(t)));
            let range = start..start + count.max(1);
            // Each command that does not follow the one before it may start another branch.
            let forks = (start + 1..range.end).filter(|&n| !self.successors[n - 1].contains(&n));
            start = range.end;
            match forks.count().min(cores::worth_waking(nanos)) {
                0 => self.commands[range].iter().for_each(|command| run(command, usize::MAX)),
                helpers => self.share(range, helpers, run),
            }
        }
    }

    /// Runs the commands of `range`, of which all earlier ones have finished.
    fn share(&self, range: Range<usize>, helpers: usize, run: Run) {
        let Range { start, end } = range;
        let successors = |number: usize| self.successors[number].iter().filter(|&&next| next < end);
        let mut blockers = vec![0; range.len()];
        range.clone().flat_map(successors).for_each(|next| blockers[next - start] += 1);
        let ready = range.filter(|number| blockers[number - start] == 0).map(Reverse).collect();
        let (progress, changed) =
            (Mutex::new(Progress { blockers, ready, unfinished: end - start }), Condvar::new());
        cores::share(helpers, || {
            let mut progress = progress.lock();
            while progress.unfinished > 0 {
                let Some(Reverse(number)) = progress.ready.pop() else {
                    changed.wait(&mut progress);
                    continue;
                };
                if !progress.ready.is_empty() {
                    changed.notify_one();
                }
                // The other cores are taken by this graph, so the command wakes none.
                MutexGuard::unlocked(&mut progress, || run(&self.commands[number], 0));
                progress.unfinished -= 1;
                for &next in successors(number) {
                    progress.blockers[next - start] -= 1;
                    if progress.blockers[next - start] == 0 {
                        progress.ready.push(Reverse(next));
                    }
                }
            }
            changed.notify_all();
        });
    }
}
