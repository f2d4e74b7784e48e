//! Shares the blocks of a launch among the cores.

use super::abi::{Entry, Run, RunThreads};
use super::block::{Scheduler, suspend};
use super::places::Places;
use device_api::ErrorKind;
use device_api::contract::{Failure, Outcome};
use device_toolchain::float_environment;
use device_toolchain::image::Slot;
use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::time::Instant;
use std::{ptr, slice, thread};

/// The work that pays for waking another core.
const HELPER_NANOS: u64 = 40_000;
/// The work that a core takes at once.
const BATCH_NANOS: u64 = 20_000;

/// The cores beside the one that runs the stream.
static HELPERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder =
        ThreadPoolBuilder::new().num_threads(Some(cores() - 1).filter(|&count| count > 0)?);
    let builder = builder.thread_name(|index| format!("anydevice-core-{index}"));
    builder.start_handler(|_| float_environment::reset()).build().ok()
});

static SPARE_SCHEDULERS: Mutex<Vec<Scheduler>> = Mutex::new(Vec::new());

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// The cores that this process may use.
pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// A kernel of a loaded [`Module`](super::Module).
#[derive(Debug)]
pub struct Kernel {
    name: String,
    run_threads: RunThreads,
    slots: Vec<Slot>,
    warp_size: usize,
    places: Places,
    /// What a block took in the last launch.
    block_nanos: AtomicU64,
}

/// A launch in progress. Blocks are handed out in order, as a GPU starts them.
struct Progress<'a> {
    grid: [u32; 3],
    block: [u32; 3],
    arguments: &'a [u8],
    blocks: u64,
    batch: u64,
    next: AtomicU64,
    fault: OnceLock<String>,
}

impl Kernel {
    /// # Safety
    /// `entry` is an image's description of a kernel.
    pub(super) unsafe fn new(name: &str, entry: &Entry, warp_size: u32) -> Self {
        // SAFETY: the caller vouches for the entry.
        let parameters = unsafe { slice::from_raw_parts(entry.parameters, entry.parameter_count) };
        // SAFETY: the parameters belong to the same image as the entry.
        let layouts = parameters.iter().map(|p| (unsafe { p.slot() }, p.alignment as usize));
        Self {
            name: name.into(),
            run_threads: entry.run_threads,
            slots: Slot::lay_out(layouts),
            warp_size: warp_size as usize,
            places: Places::new(entry.run_threads as usize),
            block_nanos: HELPER_NANOS.into(),
        }
    }

    /// Where it expects its arguments.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// Runs a grid to its end.
    ///
    /// # Safety
    /// The launch is sound, with `arguments` laid out as [`slots`](Self::slots) says.
    pub unsafe fn run(&self, grid: [u32; 3], block: [u32; 3], arguments: &[u8]) -> Outcome<()> {
        let blocks = grid.iter().map(|&size| u64::from(size)).product::<u64>();
        let nanos = self.block_nanos.load(Ordering::Relaxed).max(1);
        let batch = (BATCH_NANOS / nanos).clamp(1, 64);
        let (next, fault) = Default::default();
        let progress = Progress { grid, block, arguments, blocks, batch, next, fault };
        let wanted = (blocks.saturating_mul(nanos) / HELPER_NANOS).min(blocks.saturating_sub(1));
        // SAFETY: the caller vouches for the launch.
        let work = || unsafe { self.work(&progress) };
        match (wanted > 0).then(|| HELPERS.as_ref()).flatten() {
            None => work(),
            Some(pool) => pool.in_place_scope(|scope| {
                (0..pool.current_num_threads().min(wanted as usize))
                    .for_each(|_| scope.spawn(|_| work()));
                work();
            }),
        }
        // SAFETY: this is the C library's stream, which the kernel's `printf` wrote to.
        unsafe { libc::fflush(stdout) };
        progress.fault.into_inner().map_or(Ok(()), |text| Err(Failure::new(ErrorKind::Fault, text)))
    }

    unsafe fn work(&self, progress: &Progress) {
        let Progress { grid, block, blocks, batch, .. } = *progress;
        let pointer = |slot: &Slot| progress.arguments[slot.offset..][..slot.bytes].as_ptr().cast();
        let pointers: Vec<*const c_void> = self.slots.iter().map(pointer).collect();
        let (arguments, coroutine) = (pointers.as_ptr(), ptr::null());
        let mut scheduler = SPARE_SCHEDULERS.lock().pop().unwrap_or_default();
        let (start, mut done) = (Instant::now(), 0);
        'launch: while progress.fault.get().is_none()
            && let first = progress.next.fetch_add(batch, Ordering::Relaxed)
            && first < blocks
        {
            for rank in first..blocks.min(first + batch) {
                let (width, height) = (u64::from(grid[0]), u64::from(grid[1]));
                let index =
                    [rank % width, rank / width % height, rank / width / height].map(|i| i as u32);
                let order = Run { grid, block, index, first: 0, arguments, coroutine, suspend };
                // SAFETY: `run`'s caller vouches for the launch.
                let outcome =
                    unsafe { scheduler.run(self.run_threads, order, self.warp_size, &self.places) };
                if let Err(cause) = outcome {
                    let _ = progress
                        .fault
                        .set(format!("kernel {}, block {index:?}: {cause}", self.name));
                    break 'launch;
                }
                done += 1;
            }
        }
        if let Some(nanos) = (start.elapsed().as_nanos() as u64).checked_div(done) {
            self.block_nanos.store(nanos, Ordering::Relaxed);
        }
        SPARE_SCHEDULERS.lock().push(scheduler);
    }
}
