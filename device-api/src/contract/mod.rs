//! What a back end implements: one trait for each area, and [`Backend`] for all of them.
//!
//! A back end validates nothing and tracks nothing. Any thread may call it without selecting a
//! device first, and it is never given a size of zero.
//!
//! # Safety
//! Every `unsafe` method has the same rules. Handles and addresses come from this back end, or from
//! the vendor's API on the same device. They, and whatever enqueued work reads or writes, stay valid
//! until that work has finished.
#![allow(clippy::missing_safety_doc, reason = "the rules stand once, above")]

mod backoff;
mod device;
mod failures;
mod handles;
mod work;

pub use backoff::Backoff;
pub use device::*;
pub use failures::*;
pub use handles::*;
pub use work::*;

use device_toolchain::{Driver, Image};
use std::ffi::{CStr, c_void};
use std::time::Duration;

/// A platform whose driver has been loaded.
pub trait Runtime: Send + Sync {
    /// Its version and library.
    fn driver(&self) -> Driver;
    /// How many devices are visible.
    fn device_count(&self) -> usize;
    /// Describes a device without opening it.
    fn describe(&self, index: usize) -> Outcome<Description>;
    /// Opens a device.
    fn open(&self, index: usize) -> Outcome<Box<dyn Backend>>;
}

/// One open device.
pub trait Backend:
    Auxiliary + Control + Copies + Events + Graphs + Kernels + Memory + Streams + Send + Sync
{
}

impl<T> Backend for T where
    T: Auxiliary + Control + Copies + Events + Graphs + Kernels + Memory + Streams + Send + Sync
{
}

/// Profiler marks.
pub trait Auxiliary {
    /// The profiler that watches this process, if one does.
    fn profiler(&self) -> Option<Profiler>;
}

/// The device as a whole.
pub trait Control {
    /// What never changes about the device.
    fn description(&self) -> &Description;
    /// Makes it this thread's current device for the vendor's own API.
    fn make_current(&self) -> Outcome<()>;
    /// Calls `body` while it is current. A back end puts the application's own choice back afterwards.
    fn while_current(&self, body: &mut dyn FnMut() -> Outcome<()>) -> Outcome<()> {
        self.make_current().and_then(|()| body())
    }
    /// Waits for all of its work, whoever enqueued it. This may break a capture on any thread.
    fn synchronize(&self) -> Outcome<()>;
    /// Bytes that can still be allocated.
    fn free_memory(&self) -> Outcome<usize>;
    /// Lets this device reach the memory of another directly, and says whether it now can.
    fn enable_peer(&self, index: usize) -> Outcome<bool>;
}

/// Allocation.
pub trait Memory {
    /// Allocates, aligned to [`ALIGNMENT`]. The placement is neither `Pooled` nor `Registered`.
    fn allocate(&self, placement: Placement, bytes: usize) -> Outcome<Block>;
    /// Pins and maps memory of the caller's.
    unsafe fn register(&self, host: usize, bytes: usize) -> Outcome<Block>;
    /// Frees or unregisters. This may wait for the whole device.
    unsafe fn free(&self, block: Block) -> Outcome<()>;
    /// Allocates from the pool, for work that is ordered after this point of the stream.
    unsafe fn allocate_pooled(&self, stream: StreamHandle, bytes: usize) -> Outcome<Block>;
    /// Returns a block to the pool at this point of the stream. Its uses have finished, unless
    /// [`Description::pool_orders_frees`] is set.
    unsafe fn free_pooled(&self, stream: StreamHandle, block: Block) -> Outcome<()>;
    /// Gives the pool's unused memory back to the device.
    fn trim_pool(&self) -> Outcome<()>;
    /// Enqueues a fill with zero bytes.
    unsafe fn zero(&self, stream: StreamHandle, address: usize, bytes: usize) -> Outcome<()>;
    /// The device's virtual memory, if it has [`Feature::VirtualMemory`](crate::Feature).
    fn virtual_memory(&self) -> Option<&dyn VirtualMemory> {
        None
    }
    /// Says where unified memory should live.
    unsafe fn prefer(&self, address: usize, bytes: usize, side: Side) -> Outcome<()>;
    /// Enqueues a move of unified memory.
    unsafe fn prefetch(
        &self,
        stream: StreamHandle,
        address: usize,
        bytes: usize,
        side: Side,
    ) -> Outcome<()>;
}

/// Addresses that get their memory later. Every address and size is a multiple of the page size.
pub trait VirtualMemory {
    /// The size of a page.
    fn page_bytes(&self) -> Outcome<usize>;
    /// Reserves addresses, and gives the first.
    fn reserve(&self, bytes: usize) -> Outcome<usize>;
    /// Puts new memory behind reserved addresses. If it fails, they still have none.
    unsafe fn map(&self, address: usize, bytes: usize) -> Outcome<()>;
    /// Frees the memory of one call of `map`, which no work uses any more.
    unsafe fn unmap(&self, address: usize, bytes: usize) -> Outcome<()>;
    /// Gives back a whole reservation, which has no memory any more.
    unsafe fn unreserve(&self, address: usize, bytes: usize) -> Outcome<()>;
}

/// Copies between any two addresses that the platform knows, on any of its devices.
pub trait Copies {
    /// Enqueues a copy.
    unsafe fn copy(&self, stream: StreamHandle, transfer: &Transfer) -> Outcome<()>;
    /// Enqueues a copy of memory that peer access does not cover. `devices` has the indices of the
    /// devices that own the source and the destination.
    unsafe fn copy_peer(
        &self,
        stream: StreamHandle,
        transfer: &Transfer,
        devices: [usize; 2],
    ) -> Outcome<()>;
}

/// Queues of work.
pub trait Streams {
    /// Creates a stream that the null stream does not block. Priorities run from 0 up to 1.
    fn create_stream(&self, priority: Option<f64>) -> Outcome<StreamHandle>;
    /// Destroys a stream. This may wait for the whole device.
    unsafe fn destroy_stream(&self, stream: StreamHandle) -> Outcome<()>;
    /// Whether all of its work has finished.
    unsafe fn query_stream(&self, stream: StreamHandle) -> Outcome<bool>;
    /// Waits for all of its work.
    unsafe fn synchronize_stream(&self, stream: StreamHandle) -> Outcome<()>;
    /// Holds later work until the event's latest recording has been reached.
    unsafe fn wait_event(&self, stream: StreamHandle, event: EventHandle) -> Outcome<()>;
    /// Holds later work until a word of pinned memory is at least `value`, which is below 2^31.
    unsafe fn wait_word(&self, stream: StreamHandle, address: usize, value: u32) -> Outcome<()>;
    /// Enqueues a call of `function(data)` on a thread of the back end's.
    unsafe fn call_host(
        &self,
        stream: StreamHandle,
        function: HostFunction,
        data: *mut c_void,
    ) -> Outcome<()>;
}

/// Points in a stream.
pub trait Events {
    /// Creates an event.
    fn create_event(&self, timed: bool) -> Outcome<EventHandle>;
    /// Destroys an event, without disturbing streams that wait for it.
    unsafe fn destroy_event(&self, event: EventHandle) -> Outcome<()>;
    /// Moves the event to the end of the stream.
    unsafe fn record_event(&self, event: EventHandle, stream: StreamHandle) -> Outcome<()>;
    /// Whether the event has been reached.
    unsafe fn query_event(&self, event: EventHandle) -> Outcome<bool>;
    /// Waits until the event has been reached. Other threads may use the event meanwhile.
    unsafe fn synchronize_event(&self, event: EventHandle) -> Outcome<()>;
    /// The time between two timed events that have been reached; zero if `end` came first.
    unsafe fn elapsed(&self, start: EventHandle, end: EventHandle) -> Outcome<Duration>;
}

/// Captured work.
pub trait Graphs {
    /// Starts a capture in relaxed mode. A stream that waits for one of its events joins it.
    unsafe fn begin_capture(&self, stream: StreamHandle) -> Outcome<()>;
    /// Ends the capture that began on this stream, and makes its work ready to launch.
    unsafe fn end_capture(&self, stream: StreamHandle) -> Outcome<GraphHandle>;
    /// A number for the capture that the stream is in, which no other capture has.
    unsafe fn capture_id(&self, stream: StreamHandle) -> Outcome<Option<u64>>;
    /// Sets the vendor's capture mode of this thread, and gives the one that it had.
    fn swap_capture_mode(&self, mode: u32) -> Outcome<u32>;
    /// The nodes that the next work on a captured stream would follow.
    unsafe fn capture_ends(&self, stream: StreamHandle) -> Outcome<Vec<NodeHandle>>;
    /// Lets the next work on a captured stream follow no node.
    unsafe fn detach_capture(&self, stream: StreamHandle) -> Outcome<()>;
    /// The nodes that a node of the stream's capture directly follows.
    unsafe fn predecessors(
        &self,
        stream: StreamHandle,
        node: NodeHandle,
    ) -> Outcome<Vec<NodeHandle>>;
    /// Adds edges to the stream's capture. The second node of each comes to follow the first.
    unsafe fn connect(&self, stream: StreamHandle, edges: &[[NodeHandle; 2]]) -> Outcome<()>;
    /// Adds the work of a graph to a captured stream.
    unsafe fn nest_graph(&self, graph: GraphHandle, stream: StreamHandle) -> Outcome<()>;
    /// Enqueues a graph on a stream that is not being captured.
    unsafe fn launch_graph(&self, graph: GraphHandle, stream: StreamHandle) -> Outcome<()>;
    /// Destroys a graph. This may wait for the whole device.
    unsafe fn destroy_graph(&self, graph: GraphHandle) -> Outcome<()>;
}

/// Device code.
pub trait Kernels {
    /// Loads an image that was compiled for this device.
    unsafe fn load(&self, image: &Image) -> Outcome<ModuleHandle>;
    /// Unloads a module. This may wait for the whole device.
    unsafe fn unload(&self, module: ModuleHandle) -> Outcome<()>;
    /// Looks up one of the kernels of the image that `module` was loaded from.
    unsafe fn function(
        &self,
        module: ModuleHandle,
        image: &Image,
        name: &CStr,
    ) -> Outcome<Function>;
    /// The address of one of the image's variables.
    unsafe fn global(&self, module: ModuleHandle, name: &CStr) -> Outcome<usize>;
    /// How many blocks of this shape one multiprocessor holds at once.
    unsafe fn occupancy(
        &self,
        function: FunctionHandle,
        threads: u32,
        shared_bytes: usize,
    ) -> Outcome<u32>;
    /// Enqueues a kernel. The arguments' bytes are copied before this returns.
    unsafe fn launch(&self, stream: StreamHandle, dispatch: &Dispatch) -> Outcome<()>;
}
