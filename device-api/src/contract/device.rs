//! The description of a device.

use crate::Feature;
use device_toolchain::{Driver, Target};
use std::ffi::c_char;

/// The text in a C array, which a NUL ends unless the array is full.
pub fn text_of(array: &[c_char]) -> String {
    let bytes: &[u8] = bytemuck::cast_slice(array);
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}

/// A vendor's number for a priority from 0 up to 1. Its default is 0.
pub fn priority_level(priority: Option<f64>, least: i32, greatest: i32) -> i32 {
    priority.map_or(0, |share| least + (f64::from(greatest - least) * share).round() as i32)
}

/// The greatest value of [`Description::graph_branches`].
pub const MOST_BRANCHES: usize = 17;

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
    /// The rate of the clock that the kernel `stamp` reads.
    pub clock_hertz: u64,
    /// What it can do.
    pub features: Vec<Feature>,
    /// Where [`Streams::wait_word`](super::Streams::wait_word) works.
    pub word_waits: WordWaits,
    /// Whether loading an image, and sometimes creating a stream, waits until the device is idle.
    pub load_waits: bool,
    /// How many commands a stream can hold, if an enqueue beyond that also blocks other threads.
    pub queue_depth: Option<u64>,
    /// Whether using an event reads the stream that it was recorded on.
    pub events_read_streams: bool,
    /// Whether a capture breaks if two of its forks wait for each other, even at different times.
    pub forks_wait_one_way: bool,
    /// How many branches a scheduled graph may have. With one, it runs in program order.
    pub graph_branches: usize,
    /// Whether the pool can safely be given a block that earlier work of the stream still uses.
    pub pool_orders_frees: bool,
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
