//! Runs one block: starts its threads, and answers their barriers, shuffles and votes.
//!
//! As on a GPU, a thread that has returned counts as arrived everywhere.

use super::abi::{Reason, Run, RunThreads, Wait};
use super::places::{Places, return_addresses};
use super::stack::ThreadStack;
use super::warp::{Next, Passed, lanes, next_group, regroup, stuck};
use crate::check::Checker;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_void};
use std::rc::Rc;

type Thread = Coroutine<Resume, Wait, (), ThreadStack>;

/// Why the scheduler resumes a thread.
enum Resume {
    /// Its wait is over, with this result.
    Answer(u64),
    /// It is to store its return addresses here, and go on waiting.
    Trace(*mut Vec<usize>),
}

/// What a kernel calls to wait.
///
/// # Safety
/// `coroutine` is the running coroutine's yielder, and `wait` is valid.
pub unsafe extern "C" fn suspend(coroutine: *const c_void, wait: *const Wait) -> u64 {
    // SAFETY: the caller vouches for both.
    let (yielder, wait) = unsafe { (&*coroutine.cast::<Yielder<Resume, Wait>>(), &*wait) };
    loop {
        match yielder.suspend(*wait) {
            Resume::Answer(answer) => return answer,
            // SAFETY: the scheduler lends the vector until this thread suspends again.
            Resume::Trace(addresses) => unsafe { *addresses = return_addresses() },
        }
    }
}

/// What all blocks of a launch have in common.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub warp_size: usize,
    pub places: &'a Places,
    pub checker: Option<&'a RefCell<Checker>>,
}

/// One core's means to run blocks.
#[derive(Default)]
pub struct Scheduler {
    spare_stacks: Vec<ThreadStack>,
    /// The threads that wait, by their rank. Between blocks there are none.
    threads: Vec<Option<Thread>>,
    waits: Vec<Wait>,
    waiting: usize,
    /// One for each warp.
    passed: Vec<Passed>,
    /// The x index of the running block, and that of the last one which its coroutine may go on to.
    row: Rc<Cell<(u32, u32)>>,
}

// SAFETY: only coroutines are tied to a thread, and `run` leaves none behind. The `Rc` is never cloned.
unsafe impl Send for Scheduler {}

impl Scheduler {
    /// Runs the block that `order` names, and those after it in its row up to `last`, until one has
    /// a thread that waits. It leaves the index of the last block that has run in `order`, and says
    /// why if that block has failed.
    ///
    /// # Safety
    /// It is sound to run the kernel with `order` for each of those blocks.
    pub unsafe fn run(
        &mut self,
        kernel: RunThreads,
        order: &mut Run,
        last: u32,
        context: Context,
    ) -> Result<(), String> {
        let count = order.block.iter().product::<u32>() as usize;
        if self.threads.len() < count {
            self.threads.resize_with(count, || None);
            self.waits.resize(count, Wait::default());
        }
        // SAFETY: the caller vouches for the launch.
        let outcome =
            unsafe { self.start(kernel, order, last) }.and_then(|()| self.finish(count, context));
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
    unsafe fn start(
        &mut self,
        kernel: RunThreads,
        order: &mut Run,
        last: u32,
    ) -> Result<(), String> {
        // Blocks that never wait share one coroutine. Once a thread has waited, none goes on to
        // another block.
        self.row.set((order.index[0], last));
        let row = Rc::as_ptr(&self.row);
        let (mut first, [width, height, depth]) = ([0; 3], order.block);
        while first[2] < depth {
            let stack = self.spare_stacks.pop().map_or_else(ThreadStack::new, Ok);
            let stack = stack.map_err(|error| format!("cannot map a thread's stack: {error}"))?;
            let mut own = Run { first, ..*order };
            let mut thread = Thread::with_stack(stack, move |yielder, _| {
                own.coroutine = std::ptr::from_ref(yielder).cast();
                // SAFETY: `run`'s caller vouches for the launch. The scheduler owns the cell, and
                // outlives its coroutines.
                unsafe {
                    kernel(&own);
                    while let (current, last) = (*row).get()
                        && current < last
                    {
                        own.index[0] = current + 1;
                        (*row).set((current + 1, last));
                        kernel(&own);
                    }
                }
            });
            let outcome = thread.resume(Resume::Answer(0));
            order.index[0] = self.row.get().0;
            self.row.set((order.index[0], 0));
            let CoroutineResult::Yield(wait) = outcome else {
                self.spare_stacks.push(thread.into_stack());
                break;
            };
            self.threads[wait.thread as usize] = Some(thread);
            self.waiting += 1;
            self.note(wait)?;
            // Mostly the first thread has waited, and then no division is needed to find the next.
            let row_start = width * (first[1] + height * first[2]);
            first = match wait.thread + 1 {
                next if next - row_start < width => [next - row_start, first[1], first[2]],
                next => [next % width, next / width % height, next / width / height],
            };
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
        match self.threads[rank].as_mut().map(|thread| thread.resume(Resume::Answer(answer))) {
            Some(CoroutineResult::Yield(wait)) => return self.note(wait),
            Some(CoroutineResult::Return(())) => {
                self.spare_stacks.extend(self.threads[rank].take().map(Thread::into_stack));
                self.waiting -= 1;
            }
            None => {}
        }
        Ok(())
    }

    fn finish(&mut self, count: usize, context: Context) -> Result<(), String> {
        let warp_size = context.warp_size;
        if self.waiting == 0 {
            return Ok(());
        }
        self.passed.resize_with(count.div_ceil(warp_size), Passed::default);
        self.passed.iter_mut().for_each(Passed::clear);
        let mut barrier_answer = None;
        while self.waiting > 0 {
            for (warp, first) in (0..count).step_by(warp_size).enumerate() {
                let width = warp_size.min(count - first);
                if let Some(answer) = barrier_answer {
                    (first..first + width).try_for_each(|rank| self.resume(rank, answer))?;
                }
                while self.exchange(warp, first, width, context)? {}
            }
            barrier_answer = Some(self.count_at_barrier(count)?);
            context.checker.map_or(Ok(()), |checker| checker.borrow_mut().pass_barrier())?;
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
    fn exchange(
        &mut self,
        warp: usize,
        first: usize,
        width: usize,
        Context { places, checker, .. }: Context,
    ) -> Result<bool, String> {
        let waits = &self.waits[first..first + width];
        let live = (0..width)
            .fold(0, |mask, lane| mask | u64::from(self.threads[first + lane].is_some()) << lane);
        let group = match next_group(waits, live)? {
            Next::Nothing => return Ok(false),
            Next::Group(group) => group,
            Next::Diverged(among) => regroup(waits, among, &self.passed[warp], places, |lane| {
                let mut addresses = Vec::new();
                if let Some(thread) = &mut self.threads[first + lane] {
                    thread.resume(Resume::Trace(&raw mut addresses));
                }
                addresses
            }),
        };
        if group == live {
            self.passed[warp].note(&waits[group.trailing_zeros() as usize]);
        }
        let leader = &waits[group.trailing_zeros() as usize];
        if let Some(checker) = checker.filter(|_| leader.reason == Reason::SyncWarp) {
            let returned = !live & if leader.mask == 0 { !0 } else { leader.mask };
            checker.borrow_mut().pass_warp_barrier(warp, group | returned);
        }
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
