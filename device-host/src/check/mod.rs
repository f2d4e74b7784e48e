//! The checker, which sees every access of a kernel that was compiled for it.
//!
//! A checked launch runs on one core, block after block. `bounds` tells whether an address may be
//! touched. `shadow` remembers the last accesses to each address, and `order` tells whether those are
//! ordered before a new one by barriers, atomics and fences. So a race is found although its two
//! accesses never ran at the same time. The first finding stops the launch, and `report` words it.

mod bounds;
mod order;
mod report;
mod shadow;
mod sites;
mod variables;

pub use variables::Variables;

use crate::simt::Launch;
use crate::simt::abi::{Event, Reason, Run, Wait};
use bounds::{Bounds, Space};
use device_api::contract::Grant;
use device_toolchain::image::Slot;
use order::{Access, Order, Scope};
use report::{Finding, Problem};
use shadow::{Kind, Shadow};
use sites::Sites;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ptr;
use std::sync::Arc;

/// The most reads that may come between a guess and its compare-and-swap, the guess included.
const MAX_GUESSES: usize = 4;

thread_local! {
    static CHECKER: Cell<*const RefCell<Checker>> = const { Cell::new(ptr::null()) };
}

/// Runs `body`, which does not unwind, with the accesses of this thread's kernels going to `checker`.
pub fn with(checker: Checker, body: impl FnOnce(&RefCell<Checker>)) {
    let checker = RefCell::new(checker);
    CHECKER.set(&checker);
    body(&checker);
    CHECKER.set(ptr::null());
}

/// What the hooks of a checked image call.
///
/// # Safety
/// The arguments are what `events.h` says, and `frame` is the caller's frame.
pub unsafe extern "C" fn observe(event: Event, address: usize, size: usize, frame: usize) {
    // SAFETY: `with` keeps the checker alive for as long as it is set.
    let Some(checker) = (unsafe { CHECKER.get().as_ref() }) else { return };
    let mut state = checker.borrow_mut();
    let (running, thread) = (state.running, state.thread.into());
    // SAFETY: the caller guarantees the event and the frame.
    let Err(Stop(reason)) = (unsafe { state.observe(event, address, size, frame) }) else { return };
    state.running = ptr::null();
    drop(state);
    let wait = Wait { reason, thread, value: c"".as_ptr() as u64, ..Wait::default() };
    // SAFETY: only a running thread is stopped, and its order holds its coroutine. After a finding
    // the scheduler resumes no thread that waits at a barrier or a fault, so the access never happens.
    unsafe { ((*running).suspend)((*running).coroutine, &wait) };
}

/// The running thread has to wait for this reason, and is never resumed.
struct Stop(Reason);

/// An access to memory that other threads can write.
#[derive(Clone, Copy)]
struct Touch {
    address: usize,
    bytes: usize,
    kind: Kind,
    is_shared: bool,
    access: Access,
}

/// The state of one checked launch.
pub struct Checker {
    launch: Launch,
    bounds: Bounds,
    order: Order,
    /// The shadows of global and of shared memory.
    shadows: [Shadow; 2],
    sites: Sites,
    /// The order of the running thread, which is at the top of its stack. Between threads it is null.
    running: *const Run,
    thread: u16,
    /// The running thread's last plain reads. They are examined a little later, because a read that
    /// only gives a compare-and-swap its first guess is no race.
    guesses: VecDeque<Touch>,
    /// The guard of the shared object whose constructor is running. A GPU does not run that
    /// constructor, so its accesses do not count.
    constructing: Option<usize>,
    /// How many more accesses may follow a read of unwritten memory.
    patience: u32,
    finding: Option<Finding>,
}

impl Checker {
    /// # Safety
    /// The pointers and totals of each table among `grants` can be read.
    pub unsafe fn new(
        launch: &Launch,
        grants: &[Grant],
        slots: &[Slot],
        variables: &Arc<Variables>,
        warp_size: usize,
    ) -> Self {
        Self {
            launch: launch.clone(),
            // SAFETY: the caller guarantees the tables.
            bounds: unsafe { Bounds::new(launch, grants, slots, variables) },
            order: Order::new(launch.block.iter().product::<u32>() as usize, warp_size),
            shadows: Default::default(),
            sites: Sites::new(variables.lines.clone()),
            running: ptr::null(),
            thread: 0,
            guesses: VecDeque::new(),
            constructing: None,
            patience: 1 << 24,
            finding: None,
        }
    }

    pub fn begin_block(&mut self, rank: u64) {
        self.order.begin_block(rank);
        self.shadows[1].clear();
    }

    /// Notes that all threads of the block are at a barrier. It fails if one has been stopped.
    pub fn pass_barrier(&mut self) -> Result<(), String> {
        self.order.pass_barrier();
        self.finding.as_ref().map_or(Ok(()), |_| Err(String::new()))
    }

    /// Notes that these lanes of a warp are at a `__syncwarp`.
    pub fn pass_warp_barrier(&mut self, warp: usize, lanes: u64) {
        self.order.pass_warp_barrier(warp, lanes);
    }

    /// # Safety
    /// The same as for [`observe`].
    #[inline]
    unsafe fn observe(
        &mut self,
        event: Event,
        address: usize,
        size: usize,
        frame: usize,
    ) -> Result<(), Stop> {
        if event == Event::Enter {
            // SAFETY: this event comes with the address of the machine's `run`.
            (self.running, self.thread) = (unsafe { *(address as *const *const Run) }, size as u16);
            self.bounds.locate_shared_memory(address);
            return Ok(());
        }
        if self.running.is_null() {
            return Ok(());
        }
        let stack = frame..self.running.addr() + size_of::<Run>();
        let access = |own: &mut Self| {
            // SAFETY: the caller guarantees the frame, and this is the running thread's stack.
            own.order.access(own.thread, unsafe { own.sites.identify(stack.clone()) })
        };
        let kind = match event {
            Event::Read | Event::VolatileRead => Kind::Read,
            Event::Write | Event::VolatileWrite => Kind::Write,
            Event::AtomicRead => Kind::AtomicRead,
            Event::AtomicWrite | Event::AtomicExchange | Event::AtomicUpdate => Kind::AtomicWrite,
            Event::CompareAndSwap => {
                self.guesses.retain(|guess| (guess.address, guess.bytes) != (address, size));
                return Ok(());
            }
            Event::BlockFence | Event::DeviceFence => {
                self.examine_guesses()?;
                let scope = if event == Event::BlockFence { Scope::Block } else { Scope::Device };
                self.order.fence(self.thread, scope);
                return Ok(());
            }
            Event::Misaligned | Event::NarrowMask => {
                let problem = match event {
                    Event::Misaligned => Problem::Misaligned { address, alignment: size },
                    _ => Problem::NarrowMask(size as u32),
                };
                let access = access(self);
                return self.stop(access, problem);
            }
            Event::Enter | Event::Leave => {
                self.examine_guesses()?;
                // No constructor waits, and a stray read of a guard must not outlast this thread's turn.
                (self.running, self.constructing) = (ptr::null(), None);
                return Ok(());
            }
        };
        if size == 0 || (stack.contains(&address) && size <= stack.end - address) {
            return Ok(());
        }
        let space = self.bounds.space(address, size);
        if space == Space::Guard {
            // SAFETY: the address is in one of this thread's own thread-local variables.
            let is_unset = unsafe { *(address as *const u8) } == 0;
            match kind.writes() {
                true => self.constructing = self.constructing.filter(|&guard| guard != address),
                false => self.constructing = self.constructing.or(is_unset.then_some(address)),
            }
            return Ok(());
        }
        if space == Space::Machine
            || (space == Space::ReadOnly && !kind.writes())
            || (space == Space::Shared && self.constructing.is_some())
        {
            return Ok(());
        }
        if self.finding.is_some() {
            // This thread may be spinning on the one that has been stopped.
            self.patience = self.patience.checked_sub(1).ok_or(Stop(Reason::Fault))?;
        }
        let is_shared = space == Space::Shared;
        // Blocks signal each other through volatile words, which a GPU treats as relaxed atomics.
        let kind = match event {
            Event::VolatileRead if !is_shared => Kind::AtomicRead,
            Event::VolatileWrite if !is_shared => Kind::AtomicWrite,
            _ => kind,
        };
        let touch = Touch { address, bytes: size, kind, is_shared, access: access(self) };
        match space {
            Space::Outside => self.stop(touch.access, Problem::Outside(touch)),
            Space::ReadOnly => self.stop(touch.access, Problem::ReadOnly(touch)),
            _ => self.touch(touch, event),
        }
    }

    #[inline]
    fn touch(&mut self, touch: Touch, event: Event) -> Result<(), Stop> {
        let Touch { address, bytes, kind, is_shared, access } = touch;
        let reads = !kind.writes() || event == Event::AtomicUpdate;
        if kind != Kind::Read {
            self.examine_guesses()?;
        }
        if is_shared && reads && !self.shadows[1].is_any_written(address, bytes) {
            // The write may be still to come from another thread, and then this is a race. So the
            // others run on up to the next barrier, while this one waits there.
            self.examine_guesses()?;
            self.examine(Touch { kind: Kind::Read, ..touch })?;
            self.finding.get_or_insert(Finding { access, problem: Problem::Unwritten(touch) });
            return Err(Stop(Reason::Barrier));
        }
        match kind {
            Kind::Read => {
                let oldest = (self.guesses.len() == MAX_GUESSES).then(|| self.guesses.pop_front());
                self.guesses.push_back(touch);
                oldest.flatten().map_or(Ok(()), |oldest| self.examine(oldest))?;
            }
            Kind::Write => self.examine(touch)?,
            Kind::AtomicRead | Kind::AtomicWrite => {
                let word = self.order.word(address, is_shared);
                if reads || event == Event::AtomicExchange {
                    self.order.acquire(self.thread, word);
                }
                self.examine(touch)?;
                if kind.writes() {
                    self.order.release(self.thread, word);
                }
                if self.order.is_full() {
                    return self.stop(access, Problem::TooManyAtomics);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn examine_guesses(&mut self) -> Result<(), Stop> {
        while let Some(guess) = self.guesses.pop_front() {
            self.examine(guess)?;
        }
        Ok(())
    }

    /// Looks for a race, and remembers the access.
    #[inline]
    fn examine(&mut self, touch: Touch) -> Result<(), Stop> {
        match self.shadows[usize::from(touch.is_shared)].enter(&touch, &mut self.order) {
            Ok(()) => Ok(()),
            Err(earlier) => self.stop(touch.access, Problem::Race { earlier, later: touch }),
        }
    }

    #[cold]
    fn stop(&mut self, access: Access, problem: Problem) -> Result<(), Stop> {
        self.finding = Some(Finding { access, problem });
        Err(Stop(Reason::Fault))
    }
}
