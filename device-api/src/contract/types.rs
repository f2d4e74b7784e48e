//! The values that cross the contract.

pub use crate::Side;
use crate::{ErrorKind, Feature, MemoryKind};
use device_toolchain::discovery::{NotLoaded, Unfit};
use device_toolchain::image::Slot;
use device_toolchain::{Driver, Target};
use std::ffi::{c_char, c_int, c_void};

/// The alignment of every allocation.
pub const ALIGNMENT: usize = 256;

/// The result of a back end's call.
pub type Outcome<T> = Result<T, Failure>;

/// A failure that does not yet know its operation or device.
#[derive(Clone, Debug)]
pub struct Failure {
    /// What kind it is.
    pub kind: ErrorKind,
    /// The vendor's status code.
    pub code: Option<i32>,
    /// What happened, and what to do about it.
    pub text: String,
}

impl Failure {
    /// A failure with no vendor's code.
    pub fn new(kind: ErrorKind, text: impl Into<String>) -> Self {
        Self { kind, code: None, text: text.into() }
    }

    /// A status code that `call` returned, with the vendor's words for it.
    pub fn from_driver(kind: ErrorKind, call: &str, code: i32, meaning: &str) -> Self {
        let advice = match kind {
            ErrorKind::Fault => {
                "; a kernel failed and the device is unusable in this process: run with \
                 ANYDEVICE_PLATFORM=host under a debugger, or under the vendor's sanitizer"
            }
            _ => "",
        };
        Self { kind, code: Some(code), text: format!("{call} returned {code} ({meaning}){advice}") }
    }
}

impl From<device_toolchain::Error> for Failure {
    fn from(error: device_toolchain::Error) -> Self {
        use device_toolchain::Error::*;
        let kind = match error {
            Setting { .. } | Program(_) => ErrorKind::InvalidInput,
            Unavailable(_) | Files(_) => ErrorKind::Unavailable,
            Rejected { .. } | Image(_) => ErrorKind::Compile,
        };
        Self::new(kind, error.to_string())
    }
}

/// Why a platform offers no device.
#[derive(Clone, Debug)]
pub enum NoRuntime {
    /// Its driver is not installed.
    Absent(String),
    /// Its driver works and shows no device.
    Empty(String),
    /// Its driver is installed and does not work.
    Broken(String),
}

impl std::fmt::Display for NoRuntime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Absent(detail) => write!(f, "no driver is installed ({detail})"),
            Self::Empty(detail) => write!(f, "the driver shows no device ({detail})"),
            Self::Broken(detail) => write!(f, "the driver does not work ({detail})"),
        }
    }
}

impl From<NotLoaded> for NoRuntime {
    fn from(attempts: NotLoaded) -> Self {
        match attempts.is_broken() {
            true => Self::Broken(attempts.to_string()),
            false => Self::Absent(attempts.to_string()),
        }
    }
}

impl From<Unfit> for NoRuntime {
    fn from(Unfit(reason): Unfit) -> Self {
        Self::Broken(reason)
    }
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(usize);

        impl $name {
            /// Wraps the back end's own pointer.
            pub fn new<T>(pointer: *const T) -> Self {
                Self(pointer as usize)
            }

            /// The back end's own pointer.
            pub fn get<T>(self) -> *mut T {
                self.0 as *mut T
            }
        }
    )*};
}

handles! {
    /// The vendor's stream. Null is its null stream.
    StreamHandle,
    /// The vendor's event.
    EventHandle,
    /// A graph that is ready to launch.
    GraphHandle,
    /// A loaded image.
    ModuleHandle,
    /// A kernel of a loaded image.
    FunctionHandle,
}

/// A function that a stream calls.
pub type HostFunction = unsafe extern "C" fn(*mut c_void);

/// The functions of NVTX or ROCTx. Each takes any C string, and ranges nest on each thread.
#[derive(Clone, Copy, Debug)]
pub struct Profiler {
    /// Opens a range.
    pub push: unsafe extern "C" fn(*const c_char) -> c_int,
    /// Closes the innermost range.
    pub pop: unsafe extern "C" fn() -> c_int,
    /// Marks an instant.
    pub mark: unsafe extern "C" fn(*const c_char),
}

impl StreamHandle {
    /// Whether this is both vendors' handle that names another stream on each thread.
    pub fn is_per_thread(self) -> bool {
        self.get::<()>() as usize == 2
    }
}

/// Whether a query of a stream or an event found its work finished.
pub fn is_ready(query: Outcome<()>) -> Outcome<bool> {
    /// `hipErrorNotReady` and `CUDA_ERROR_NOT_READY`.
    const NOT_READY: i32 = 600;
    query
        .map(|()| true)
        .or_else(|failure| if failure.code == Some(NOT_READY) { Ok(false) } else { Err(failure) })
}

/// The text in a C array, which a NUL ends unless the array is full.
pub fn text_of(array: &[c_char]) -> String {
    let bytes: &[u8] = bytemuck::cast_slice(array);
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}

/// A vendor's number for a priority from 0 up to 1. Its default is 0.
pub fn priority_level(priority: Option<f64>, least: i32, greatest: i32) -> i32 {
    priority.map_or(0, |share| least + (f64::from(greatest - least) * share).round() as i32)
}

/// What never changes about a device.
#[derive(Clone, Debug)]
pub struct Description {
    /// Its index among the platform's visible devices.
    pub index: usize,
    /// Its product name.
    pub name: String,
    /// What to compile for.
    pub target: Target,
    /// The driver that loads the images.
    pub driver: Driver,
    /// Its PCI domain, bus and device number.
    pub pci: Option<[u32; 3]>,
    /// Its unique identifier, as the vendor's tools print it.
    pub uuid: Option<String>,
    /// The bytes of its memory.
    pub total_memory: usize,
    /// Its multiprocessors, compute units or cores.
    pub multiprocessors: u32,
    /// The threads that one of those holds at once.
    pub threads_per_multiprocessor: u32,
    /// The static and dynamic shared memory that a block may have.
    pub shared_bytes_per_block: usize,
    /// What it can do.
    pub features: Vec<Feature>,
    /// Where [`Streams::wait_word`](super::Streams::wait_word) works.
    pub word_waits: WordWaits,
    /// Whether loading an image waits until the whole device is idle.
    pub load_waits: bool,
}

/// Where a stream can wait for a word of memory without a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordWaits {
    /// Nowhere.
    Never,
    /// Outside captures.
    Uncaptured,
    /// Everywhere.
    Always,
}

/// How a block of memory is obtained, which decides how it is given back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    /// A plain allocation on the device.
    Device,
    /// Device memory that the hardware may compress.
    Compressible,
    /// Device memory from the stream-ordered pool.
    Pooled,
    /// Host memory that is pinned and mapped.
    Pinned,
    /// The caller's memory, pinned and mapped.
    Registered,
    /// Memory that migrates.
    Unified,
}

/// An allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// How it was obtained.
    pub placement: Placement,
    /// Where kernels and copies find it.
    pub address: usize,
    /// Where the host finds it, if it can.
    pub host: Option<usize>,
    /// The size that was asked for.
    pub bytes: usize,
}

impl Block {
    /// A block that the host, if it can reach it, finds at the device's address.
    pub fn new(placement: Placement, address: usize, bytes: usize) -> Self {
        let is_host_visible = MemoryKind::of(placement) != MemoryKind::Device;
        Self { placement, address, host: is_host_visible.then_some(address), bytes }
    }
}

/// A copy of `height` rows of `width` bytes. The pitches mean nothing when there is one row.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// The first byte to read.
    pub source: usize,
    /// The bytes from one of its rows to the next.
    pub source_pitch: usize,
    /// The first byte to write.
    pub destination: usize,
    /// The bytes from one of its rows to the next.
    pub destination_pitch: usize,
    /// The bytes of a row.
    pub width: usize,
    /// The rows.
    pub height: usize,
}

impl Transfer {
    /// A copy of one row.
    pub fn linear(source: usize, destination: usize, bytes: usize) -> Self {
        let pitch = bytes;
        Self {
            source,
            source_pitch: pitch,
            destination,
            destination_pitch: pitch,
            width: bytes,
            height: 1,
        }
    }

    /// Whether it is more than one row, at pitches that the vendors' 2-D copies take.
    pub fn is_rectangle(&self) -> bool {
        self.height > 1 && self.source_pitch.max(self.destination_pitch) <= i32::MAX as usize
    }

    /// The source and destination of each row.
    pub fn rows(&self) -> impl Iterator<Item = (usize, usize)> {
        let Self { source, source_pitch, destination, destination_pitch, .. } = *self;
        (0..self.height)
            .map(move |row| (source + row * source_pitch, destination + row * destination_pitch))
    }

    /// Copies with the CPU.
    ///
    /// # Safety
    /// Both sides are host addresses, valid for every row, and nothing else uses them meanwhile.
    pub unsafe fn run_on_host(&self) {
        for (source, destination) in self.rows() {
            // SAFETY: the caller vouches for both rows.
            unsafe { (destination as *mut u8).copy_from(source as *const u8, self.width) };
        }
    }
}

/// A kernel, as the driver describes it.
#[derive(Clone, Debug)]
pub struct Function {
    /// What to launch.
    pub handle: FunctionHandle,
    /// Where it expects its arguments.
    pub slots: Vec<Slot>,
    /// The largest block that it can run in.
    pub max_threads: u32,
    /// The bytes of its `__shared__` variables.
    pub static_shared_bytes: usize,
    /// The registers of each thread.
    pub registers: u32,
    /// The bytes of each thread's stack and spills.
    pub local_bytes: usize,
}

/// One launch.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch<'a> {
    /// The kernel.
    pub function: FunctionHandle,
    /// Blocks along each axis.
    pub grid: [u32; 3],
    /// Threads of a block along each axis.
    pub block: [u32; 3],
    /// Dynamic shared memory.
    pub shared_bytes: u32,
    /// A pointer to each argument.
    pub arguments: &'a [*const c_void],
    /// The kernel opens with `await_predecessor()`, so it may start before its predecessor ends.
    pub overlaps: bool,
}
