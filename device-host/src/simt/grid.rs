//! Shares the blocks of a launch among the cores.

use super::abi::{Entry, FAST_BLOCKS, Run, RunThreads};
use super::block::{Context, Scheduler, suspend};
use super::lines::Lines;
use super::places::Places;
use crate::check::{self, Checker, Variables};
use crate::{cores, processor};
use device_api::ErrorKind;
use device_api::contract::{Failure, Grants, Outcome};
use device_toolchain::image::Slot;
use parking_lot::Mutex;
use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;
use std::{ptr, slice};

/// The work that a core takes at once.
const BATCH_NANOS: u64 = 100_000;

static SPARE_SCHEDULERS: Mutex<Vec<Scheduler>> = Mutex::new(Vec::new());

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// A kernel of a loaded [`Module`](super::Module).
#[derive(Debug)]
pub struct Kernel {
    name: String,
    run_threads: RunThreads,
    run_fast: RunThreads,
    slots: Vec<Slot>,
    warp_size: usize,
    places: Places,
    /// Those of its module, if it was compiled to be checked.
    variables: Option<Arc<Variables>>,
    /// What a block took in the last launch.
    block_nanos: AtomicU64,
}

/// What a kernel is run with.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// Blocks along each axis.
    pub grid: [u32; 3],
    /// Threads of a block along each axis.
    pub block: [u32; 3],
    /// The size of the dynamic shared memory.
    pub shared_bytes: u32,
    /// The arguments, laid out as [`Kernel::slots`] says.
    pub arguments: Vec<u8>,
    /// What the kernel may touch, if its accesses are to be checked.
    pub grants: Option<Grants>,
}

impl Launch {
    fn blocks(&self) -> u64 {
        self.grid.iter().map(|&size| u64::from(size)).product()
    }
}

/// The index of the element with this rank, where x counts fastest.
pub(crate) fn index_of(rank: u64, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let (width, height) = (u64::from(width), u64::from(height));
    [rank % width, rank / width % height, rank / width / height].map(|index| index as u32)
}

/// A launch in progress. Blocks are handed out in order, as a GPU starts them.
struct Progress<'a> {
    launch: &'a Launch,
    batch: u64,
    next: AtomicU64,
    fault: OnceLock<String>,
}

impl Kernel {
    /// # Safety
    /// `entry` is an image's description of a kernel.
    pub(super) unsafe fn new(
        name: &str,
        entry: &Entry,
        warp_size: u32,
        lines: Arc<Lines>,
        variables: Option<Arc<Variables>>,
    ) -> Self {
        // SAFETY: the caller vouches for the entry.
        let parameters = unsafe { slice::from_raw_parts(entry.parameters, entry.parameter_count) };
        // SAFETY: the parameters belong to the same image as the entry.
        let layouts = parameters.iter().map(|p| (unsafe { p.slot() }, p.alignment as usize));
        Self {
            name: name.into(),
            run_threads: entry.run_threads,
            run_fast: if processor::runs_fast_code() { entry.run_fast } else { entry.run_threads },
            slots: Slot::lay_out(layouts),
            warp_size: warp_size as usize,
            places: Places::new(lines),
            variables,
            block_nanos: cores::HELPER_NANOS.into(),
        }
    }

    /// Where it expects its arguments.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// How long `launch` would take one core, and how many cores could share it.
    pub(crate) fn estimate(&self, launch: &Launch) -> (u64, u64) {
        let (blocks, nanos) = (launch.blocks(), self.block_nanos.load(Ordering::Relaxed).max(1));
        (blocks.saturating_mul(nanos), if launch.grants.is_some() { 1 } else { blocks })
    }

    /// Runs a grid to its end, for which it may wake up to `helpers` other cores.
    ///
    /// # Safety
    /// The launch is sound.
    pub unsafe fn run(&self, launch: &Launch, helpers: usize) -> Outcome<()> {
        let (nanos, parts) = self.estimate(launch);
        let helpers = helpers.min(cores::worth_waking(nanos)).min(parts.saturating_sub(1) as usize);
        // Each core should get several batches, so that all end at about the same time.
        let largest = (launch.blocks() / (8 * (helpers as u64 + 1))).clamp(1, 256);
        let batch = (BATCH_NANOS / (nanos / launch.blocks().max(1)).max(1)).clamp(1, largest);
        let progress = Progress { launch, batch, next: 0.into(), fault: OnceLock::new() };
        // SAFETY: the caller vouches for the launch, and so for the tables among its grants.
        unsafe {
            match self.variables.as_ref().zip(launch.grants.as_ref()) {
                Some((variables, grants)) => {
                    let checker = Checker::new(
                        launch,
                        &grants.list(),
                        &self.slots,
                        variables,
                        self.warp_size,
                    );
                    check::with(checker, |checker| self.work(&progress, Some(checker)));
                }
                None => cores::share(helpers, || self.work(&progress, None)),
            }
        }
        // SAFETY: this is the C library's stream, which the kernel's `printf` wrote to.
        unsafe { libc::fflush(stdout) };
        progress.fault.into_inner().map_or(Ok(()), |text| Err(Failure::new(ErrorKind::Fault, text)))
    }

    unsafe fn work(&self, progress: &Progress, checker: Option<&RefCell<Checker>>) {
        let Progress { launch: launch @ &Launch { grid, block, .. }, batch, .. } = *progress;
        let pointer = |slot: &Slot| launch.arguments[slot.offset..][..slot.bytes].as_ptr().cast();
        let pointers: Vec<*const c_void> = self.slots.iter().map(pointer).collect();
        let (arguments, coroutine, blocks) = (pointers.as_ptr(), ptr::null(), launch.blocks());
        let context = Context { warp_size: self.warp_size, places: &self.places, checker };
        let mut scheduler = SPARE_SCHEDULERS.lock().pop().unwrap_or_default();
        let (start, mut done) = (Instant::now(), 0);
        'launch: while progress.fault.get().is_none()
            && let first = progress.next.fetch_add(batch, Ordering::Relaxed)
            && first < blocks
        {
            let (mut rank, end) = (first, blocks.min(first + batch));
            while rank < end {
                let index @ [x, ..] = index_of(rank, grid);
                let mut order =
                    Run { grid, block, index, first: [0; 3], arguments, coroutine, suspend };
                let (run, row_end) = match x < FAST_BLOCKS {
                    true => (self.run_fast, grid[0].min(FAST_BLOCKS)),
                    false => (self.run_threads, grid[0]),
                };
                let count = if checker.is_some() { 1 } else { (end - rank) as u32 };
                let last = row_end.min(x + count) - 1;
                checker.inspect(|checker| checker.borrow_mut().begin_block(rank));
                // SAFETY: `run`'s caller vouches for the launch.
                if let Err(cause) = unsafe { scheduler.run(run, &mut order, last, context) } {
                    let cause =
                        checker.and_then(|checker| checker.borrow().report()).unwrap_or(cause);
                    let text = format!("kernel {}, block {:?}: {cause}", self.name, order.index);
                    let _ = progress.fault.set(text);
                    break 'launch;
                }
                let count = u64::from(order.index[0] - x + 1);
                (rank, done) = (rank + count, done + count);
            }
        }
        if let Some(nanos) = (start.elapsed().as_nanos() as u64).checked_div(done) {
            self.block_nanos.store(nanos, Ordering::Relaxed);
        }
        SPARE_SCHEDULERS.lock().push(scheduler);
    }
}
