//! Runs one block: starts its threads, and answers their barriers, shuffles and votes.
//!
//! As on a GPU, a thread that has returned counts as arrived everywhere.

use super::abi::{Reason, Run, RunThreads, Wait};
use super::stack::ThreadStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use std::ffi::{CStr, c_void};
use std::iter;

type Thread = Coroutine<u64, Wait, (), ThreadStack>;

/// What a kernel calls to wait.
///
/// # Safety
/// `coroutine` is the running coroutine's yielder, and `wait` is valid.
pub unsafe extern "C" fn suspend(coroutine: *const c_void, wait: *const Wait) -> u64 {
    // SAFETY: the caller vouches for both.
    unsafe { (*coroutine.cast::<Yielder<u64, Wait>>()).suspend(*wait) }
}

/// The positions of the bits that are set.
fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// One core's means to run blocks.
#[derive(Default)]
pub struct Scheduler {
    spare_stacks: Vec<ThreadStack>,
    /// The threads that wait, by their rank. Between blocks there are none.
    threads: Vec<Option<Thread>>,
    waits: Vec<Wait>,
    waiting: usize,
}

// SAFETY: only coroutines are tied to a thread, and `run` leaves none behind.
unsafe impl Send for Scheduler {}

impl Scheduler {
    /// Runs the block that `order` names, or says why it failed.
    ///
    /// # Safety
    /// It is sound to run the kernel with `order`.
    pub unsafe fn run(
        &mut self,
        kernel: RunThreads,
        order: Run,
        warp_size: usize,
    ) -> Result<(), String> {
        let count = order.block.iter().product::<u32>() as usize;
        if self.threads.len() < count {
            self.threads.resize_with(count, || None);
            self.waits.resize(count, Wait::default());
        }
        // SAFETY: the caller vouches for the launch.
        let outcome = unsafe { self.start(kernel, order, count) }
            .and_then(|()| self.finish(count, warp_size));
        if outcome.is_err() {
            for mut thread in self.threads.iter_mut().filter_map(Option::take) {
                // SAFETY: the stack holds only a kernel's frames, which own nothing.
                unsafe { thread.force_reset() };
                self.spare_stacks.push(thread.into_stack());
            }
            self.waiting = 0;
        }
        outcome
    }

    /// Runs each thread until it waits or returns.
    unsafe fn start(&mut self, kernel: RunThreads, order: Run, count: usize) -> Result<(), String> {
        let mut first = 0;
        while first < count as u32 {
            let stack = self.spare_stacks.pop().map_or_else(ThreadStack::new, Ok);
            let stack = stack.map_err(|error| format!("cannot map a thread's stack: {error}"))?;
            let mut thread = Thread::with_stack(stack, move |yielder, _| {
                let coroutine = std::ptr::from_ref(yielder).cast();
                // SAFETY: `run`'s caller vouches for the launch.
                unsafe { kernel(&Run { first, coroutine, ..order }) }
            });
            let CoroutineResult::Yield(wait) = thread.resume(0) else {
                self.spare_stacks.push(thread.into_stack());
                break;
            };
            self.threads[wait.thread as usize] = Some(thread);
            self.waiting += 1;
            self.note(wait)?;
            first = wait.thread + 1;
        }
        Ok(())
    }

    #[inline]
    fn note(&mut self, wait: Wait) -> Result<(), String> {
        self.waits[wait.thread as usize] = wait;
        if wait.reason != Reason::Fault {
            return Ok(());
        }
        // SAFETY: a fault's value is a C string, which lives while its thread waits.
        let message = unsafe { CStr::from_ptr(wait.value as _) }.to_string_lossy();
        Err(format!("thread {} failed at line {}: {message}", wait.thread, wait.line))
    }

    #[inline]
    fn resume(&mut self, rank: usize, answer: u64) -> Result<(), String> {
        match self.threads[rank].as_mut().map(|thread| thread.resume(answer)) {
            Some(CoroutineResult::Yield(wait)) => return self.note(wait),
            Some(CoroutineResult::Return(())) => {
                self.spare_stacks.extend(self.threads[rank].take().map(Thread::into_stack));
                self.waiting -= 1;
            }
            None => {}
        }
        Ok(())
    }

    fn finish(&mut self, count: usize, warp_size: usize) -> Result<(), String> {
        let mut barrier_answer = None;
        while self.waiting > 0 {
            for first in (0..count).step_by(warp_size) {
                let width = warp_size.min(count - first);
                if let Some(answer) = barrier_answer {
                    (first..first + width).try_for_each(|rank| self.resume(rank, answer))?;
                }
                while self.exchange(first, width)? {}
            }
            barrier_answer = Some(self.count_at_barrier(count)?);
        }
        Ok(())
    }

    /// Checks that all threads wait at one barrier, and counts their true predicates.
    fn count_at_barrier(&self, count: usize) -> Result<u64, String> {
        let mut waits =
            (0..count).filter(|&rank| self.threads[rank].is_some()).map(|rank| &self.waits[rank]);
        let Some(first) = waits.next() else { return Ok(0) };
        waits.try_fold(first.value, |sum, wait| match wait.line == first.line {
            true => Ok(sum + wait.value),
            false => Err(stuck(first, wait)),
        })
    }

    /// Answers one shuffle or vote of the warp that starts at rank `first`, if it has any.
    fn exchange(&mut self, first: usize, width: usize) -> Result<bool, String> {
        let waits = &self.waits[first..first + width];
        let live = (0..width)
            .fold(0, |mask, lane| mask | u64::from(self.threads[first + lane].is_some()) << lane);
        let Some(group) = next_group(waits, live)? else { return Ok(false) };
        let votes = lanes(group).fold(0, |votes, lane| votes | (waits[lane].value & 1) << lane);
        let mut answers = [votes; 64];
        for lane in lanes(group).filter(|&lane| waits[lane].reason == Reason::Shuffle) {
            let source = waits[lane].source as usize;
            let takes_part = source < width && group >> source & 1 != 0;
            answers[lane] = waits[if takes_part { source } else { lane }].value;
        }
        lanes(group).try_for_each(|lane| self.resume(first + lane, answers[lane]))?;
        Ok(true)
    }
}

/// The lanes to answer next: those of a mask that is complete, or else those without a mask on the
/// earliest line, since lanes on later lines have gone ahead and wait for them.
fn next_group(waits: &[Wait], live: u64) -> Result<Option<u64>, String> {
    let select = |among, wanted: &dyn Fn(&Wait) -> bool| {
        lanes(among).fold(0u64, |mask, lane| mask | u64::from(wanted(&waits[lane])) << lane)
    };
    let mut pending = select(live, &|wait| wait.reason != Reason::Barrier);
    let (mut earliest, mut incomplete) = (None::<(u32, u64)>, None);
    while let Some(lane) = lanes(pending).next() {
        let own = &waits[lane];
        let group = select(pending, &|wait| {
            (wait.reason, wait.mask) == (own.reason, own.mask)
                && (own.mask != 0 || wait.line == own.line)
        });
        pending &= !group;
        if own.mask == 0 {
            earliest = earliest.filter(|&(line, _)| line <= own.line).or(Some((own.line, group)));
        } else if let Some(outside) = lanes(group & !own.mask).next() {
            let Wait { thread, line, mask, .. } = waits[outside];
            return Err(format!("thread {thread} is not in its own mask {mask:#x} at line {line}"));
        } else if let Some(absent) = lanes(own.mask & live & !group).next() {
            incomplete = Some((own, &waits[absent]));
        } else {
            return Ok(Some(group));
        }
    }
    match (earliest, incomplete) {
        (None, Some((one, other))) => Err(stuck(one, other)),
        _ => Ok(earliest.map(|(_, group)| group)),
    }
}

#[cold]
fn stuck(one: &Wait, other: &Wait) -> String {
    let place = |wait: &Wait| {
        let what = if wait.reason == Reason::Barrier { "barrier" } else { "shuffle or vote" };
        format!("thread {} waits at the {what} on line {}", wait.thread, wait.line)
    };
    format!("it can never finish: {}, and {}", place(one), place(other))
}
