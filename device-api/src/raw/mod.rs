//! A device without automatic ordering. The C interface uses it directly, and the safe handles are
//! built on it.
//!
//! This layer turns a back end's failures into errors, remembers a fault, skips work of size zero,
//! validates launches and counts memory. It also owns everything that has to wait for the device:
//!
//! - `progress` tells how far each stream has come.
//! - `host_waits` knows, for the whole process, which work may be waiting for the host.
//! - `reclaim` holds freed memory and destroyed handles until their last use has finished.
//! - `capture` holds what captured work uses, and `stream_memory` gives out scratch.
//! - `foreign` does the same for streams that the caller owns.
//! - `collectives` tells those who wait that work between ranks has failed.
//! - `schedule` orders a capture's work by what it reads and writes.
//!
//! All work passes through here, so this is also where it is timed for a `trace`, and where a device
//! that checks accesses learns the `reach` of each launch.
//!
//! # Lock order
//! A thread takes locks in this order, and skips those that it does not need:
//!
//! 1. The state of one recording.
//! 2. The turn of one stream. The turn of a second live stream is only ever tried, never waited for.
//! 3. The trackers of devices, in the order of their addresses.
//! 4. Any other lock, one at a time.
//!
//! Only the first two are held during a driver call, and then only to enqueue on their own streams
//! or to record a marker that one of them has to wait for. So a call that blocks in the driver holds
//! up only the users of its stream, and of streams that depend on it. No user code runs under any
//! lock, and a `Drop` takes only locks of the last two levels.
//!
//! Two more things act as locks, and are taken before a turn. Callers who need a built-in program
//! wait while it loads. A new host wait or capture waits for any `host_waits::Permit` to be returned.

mod capture;
mod collectives;
mod copies;
mod foreign;
mod growth;
mod host_tasks;
pub(crate) mod host_waits;
mod kernels;
mod ledger;
mod memory;
mod monitor;
pub(crate) mod progress;
mod reach;
pub(crate) mod reclaim;
pub(crate) mod schedule;
mod stream_memory;
mod trace;
mod word_waits;

pub use crate::tables::Extents;
pub use capture::Capture;
pub(crate) use capture::Captured;
pub use collectives::{Collective, Health, HostCall, OwnedBlock};
pub use foreign::ForeignGraph;
pub(crate) use host_tasks::HostTask;
pub use host_tasks::skip_host_functions;
pub use kernels::{Builtin, Kernel, Module};
pub use monitor::is_exiting;
pub use progress::StreamLease;
pub use reach::Reach;
pub use schedule::{Footprint, Order};
pub use stream_memory::StreamRef;
pub use trace::Category;
pub(crate) use trace::HostSpan;
pub use word_waits::WordWait;

use crate::contract::{Backend, Description, Failure, Outcome};
use crate::sync::{Mutex, process_wide};
use crate::{Error, ErrorKind, Feature, Result, process};
use device_toolchain::Cache;
use std::fmt;
use std::path::PathBuf;
use std::sync::OnceLock;

/// How a device is set up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether stream-ordered allocations may use the vendor's pool.
    pub pools: bool,
    /// Whether buffers that grow may use virtual memory.
    pub virtual_memory: bool,
    /// Where compiled kernels are kept.
    pub cache: Cache,
    /// Whether kernels are compiled and run with every access checked. Only the host can do that.
    pub checks_accesses: bool,
    /// Whether host images and their sources are written to files, for perf and gdb.
    pub publishes_symbols: bool,
    /// The file that a timeline of the work is written to.
    pub trace: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            pools: true,
            virtual_memory: true,
            cache: Cache::from_environment(),
            checks_accesses: false,
            publishes_symbols: false,
            trace: None,
        }
    }
}

/// An open device. It is never dropped, so no destructor runs while a driver shuts down.
pub struct Device {
    backend: Box<dyn Backend>,
    description: Description,
    options: Options,
    fault: OnceLock<Error>,
    ledger: ledger::Ledger,
    builtins: kernels::Builtins,
    events: progress::EventPool,
    /// Every timeline that the device has had. They are reused, and never freed.
    timelines: Mutex<Vec<&'static progress::Timeline>>,
    /// A stream for work that belongs to no stream of the user's, such as zeroing a new buffer.
    utility: OnceLock<StreamLease>,
    reclaimer: Mutex<reclaim::Reclaimer>,
    foreign: Mutex<foreign::Foreign>,
    /// The indices of the devices that peer access has been asked for.
    peers: Mutex<Vec<usize>>,
    tracer: OnceLock<trace::Tracer>,
    communicators: collectives::Watched,
}

process_wide! {
    static OPEN: Mutex<Vec<&'static Device>> = Mutex::new(Vec::new());
}

impl Device {
    /// Wraps a back end, for the rest of the process.
    pub fn open(backend: Box<dyn Backend>, options: Options) -> Result<&'static Self> {
        process::watch_forks();
        let mut description = backend.description().clone();
        if let (Some(depth), Some(_)) = (&mut description.queue_depth, &options.trace) {
            *depth /= trace::COMMANDS_PER_SPAN;
        }
        let pools = options.pools && description.features.contains(&Feature::MemoryPools);
        let device = &*Box::leak(Box::new(Self {
            backend,
            description,
            options: Options { pools, ..options },
            fault: OnceLock::new(),
            ledger: Default::default(),
            builtins: Default::default(),
            events: Default::default(),
            timelines: Default::default(),
            utility: OnceLock::new(),
            reclaimer: Default::default(),
            foreign: Default::default(),
            peers: Default::default(),
            tracer: OnceLock::new(),
            communicators: Default::default(),
        }));
        let origin = progress::StreamOrigin::Own(crate::Priority::Normal);
        let _ = device.utility.set(device.begin("open")?.lease_stream(origin, None)?);
        if let Some(path) = &device.options.trace {
            let _ = device.tracer.set(trace::Tracer::start(device.begin("open")?, path)?);
        }
        OPEN.lock().push(device);
        Ok(device)
    }

    /// Every device that this process has opened.
    pub fn all() -> Vec<&'static Self> {
        OPEN.lock().clone()
    }

    /// What never changes about the device.
    pub fn description(&self) -> &Description {
        &self.description
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    pub(crate) fn utility(&self) -> &StreamLease {
        self.utility.get().expect("`open` has created the utility stream")
    }

    /// Starts an operation, which errors will call `name`. This fails after a fault, in a host
    /// function and in a forked child.
    #[inline]
    pub fn begin(&'static self, name: &'static str) -> Result<Operation> {
        let operation = self.unchecked(name);
        operation.check_caller()?;
        self.fault.get().map_or(Ok(operation), |fault| Err(fault.clone()))
    }

    /// Starts an operation that never calls the driver, and so is allowed anywhere.
    #[inline]
    pub(crate) fn unchecked(&'static self, name: &'static str) -> Operation {
        Operation { device: self, name }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Description { index, name, target, .. } = &self.description;
        write!(f, "{} device {index} ({name}, {target})", target.platform())
    }
}

/// One call by the user, which may make several calls of the back end.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    device: &'static Device,
    name: &'static str,
}

impl Operation {
    /// What never changes about the device.
    pub fn description(self) -> &'static Description {
        &self.device.description
    }

    /// What errors call it.
    pub(crate) fn name(self) -> &'static str {
        self.name
    }

    /// The same operation, for calls that go to another device.
    fn on(self, device: &'static Device) -> Self {
        Self { device, ..self }
    }

    /// Fails in a host function and in a forked child.
    #[inline]
    pub(crate) fn check_caller(self) -> Result<()> {
        process::check_caller().map_err(|failure| self.error(failure))
    }

    /// Calls the back end.
    #[inline]
    pub fn call<T>(self, call: impl FnOnce(&dyn Backend) -> Outcome<T>) -> Result<T> {
        call(&*self.device.backend).map_err(|failure| self.error(failure))
    }

    /// Adds this operation's name and device to a failure. The first fault is remembered, and is
    /// returned in place of any later failure of the driver.
    #[cold]
    pub fn error(self, failure: Failure) -> Error {
        let Description { index, target, .. } = self.description();
        let error = Error::new(self.name, Some((target.platform(), *index)), failure);
        match error.kind() {
            ErrorKind::Fault => self.device.fault.get_or_init(|| error).clone(),
            ErrorKind::Driver => self.device.fault.get().cloned().unwrap_or(error),
            _ => error,
        }
    }

    /// An error for an argument that cannot be used.
    #[cold]
    pub fn invalid(self, text: impl Into<String>) -> Error {
        self.error(Failure::new(ErrorKind::InvalidInput, text))
    }

    /// An error for a call that is not allowed here.
    #[cold]
    pub fn refused(self, text: impl Into<String>) -> Error {
        self.error(Failure::new(ErrorKind::InvalidState, text))
    }

    /// Fails unless the device has `feature`.
    pub fn require(self, feature: Feature) -> Result<()> {
        if self.description().features.contains(&feature) {
            return Ok(());
        }
        let text =
            format!("this device lacks {feature:?}, as DeviceInfo::supports tells beforehand");
        Err(self.error(Failure::new(ErrorKind::Unsupported, text)))
    }
}
