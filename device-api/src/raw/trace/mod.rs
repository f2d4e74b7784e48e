//! The timeline that `ANYDEVICE_TRACE` asks for.
//!
//! A one-thread kernel goes before and after each piece of work, and writes the device's clock to a
//! `ring` in pinned memory. That works the same on every platform, and in a graph it is replayed
//! with the work. A thread reads the rings, `pairing` makes spans of the stamps, and `output` writes
//! those to the file.

mod file;
mod output;
mod pairing;
mod ring;

pub(crate) use output::HostSpan;

use super::{Device, Kernel, Operation};
use crate::auxiliary::OwnKernel;
use crate::contract::{GraphHandle, Placement, StreamHandle};
use crate::{Launch, Result};
use output::Output;
use pairing::{Clock, Pairing};
use parking_lot::Mutex;
use ring::{Ring, Stamp};
use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

/// A piece of work takes this many places in a stream's queue, with its two stamps.
pub(super) const COMMANDS_PER_SPAN: u64 = 3;

/// What kind of work a span is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    /// A kernel of the user's.
    Kernel,
    /// All the kernels of one call of an algorithm.
    Algorithm,
    /// A copy, or a fill with zeros.
    Copy,
    /// One operation between ranks, with its wait for them.
    Collective,
    /// A host function.
    HostFunction,
    /// One replay of a graph, which holds the spans of its work.
    Graph,
}

/// One device's means to stamp its streams.
pub(super) struct Tracer {
    output: &'static Output,
    kernel: &'static Kernel,
    /// The device's addresses of the count of stamps and of the ring.
    addresses: [usize; 2],
    /// The capture that each graph came from. The stamps inside a graph name that capture.
    captures: Mutex<HashMap<GraphHandle, u64>>,
    spans: AtomicU32,
}

impl Tracer {
    /// Starts to trace a device that has just been opened.
    pub fn start(operation: Operation, path: &Path) -> Result<Self> {
        let output = Output::open(path).map_err(|text| operation.invalid(text))?;
        // These come straight from the back end, so that they do not count as the user's memory.
        let count = operation.call(|backend| backend.allocate(Placement::Device, 8))?;
        let block = operation.call(|backend| backend.allocate(Placement::Pinned, Ring::BYTES))?;
        // SAFETY: the block is pinned, has the ring's size, and is never freed.
        let mut ring = unsafe { Ring::new(block.host.unwrap_or(block.address)) };
        let (kernel, addresses) =
            (OwnKernel::Stamp.load(operation)?, [count.address, block.address]);
        let (captures, spans) = Default::default();
        let tracer = Self { output, kernel, addresses, captures, spans };

        // The quickest of a few round trips tells which moment a reading of the clock stands for.
        let (stream, mut trips) = (operation.device.utility().stream, Vec::new());
        // SAFETY: the utility stream is valid, and nothing else uses it or the count yet.
        unsafe {
            operation.call(|backend| backend.zero(stream, count.address, count.bytes))?;
            for _ in 0..8 {
                let start = Instant::now();
                tracer.stamp(operation, stream, Stamp::default())?;
                operation.call(|backend| backend.synchronize_stream(stream))?;
                let trip = start.elapsed();
                trips.extend(ring.next().flatten().map(|s| (trip, start + trip / 2, s.ticks)));
            }
        }
        let silent = || operation.refused("the device has written no time for the trace");
        let (_, moment, ticks) = trips.into_iter().min().ok_or_else(silent)?;
        let description = operation.description();
        let clock = Clock { moment, ticks, hertz: description.clock_hertz };
        let name = format!("{} {}", description.target.platform(), description.index);
        output.watch(Pairing::new(ring, clock, name));
        Ok(tracer)
    }

    /// # Safety
    /// `stream` is null or valid.
    unsafe fn stamp(&self, operation: Operation, stream: StreamHandle, stamp: Stamp) -> Result<()> {
        let ([count, ring], [what, lane, capture]) = (&self.addresses, &stamp.arguments());
        let (records, one) = (&(Ring::RECORDS as u64), Launch::new([1], [1]));
        let words = [count, ring].map(|address| std::ptr::from_ref(address).cast());
        let values = [records, what, lane, capture].map(|value| std::ptr::from_ref(value).cast());
        let arguments = [words[0], words[1], values[0], values[1], values[2], values[3]];
        // SAFETY: the kernel takes these arguments, and touches only the count and the ring, which
        // are never freed. Stamps on several streams take different records, through an atomic.
        unsafe { operation.launch(stream, self.kernel, &one, &arguments, super::Reach::Trusted) }
    }

    /// # Safety
    /// `stream` is null or valid.
    #[cold]
    unsafe fn span<T>(
        &self,
        operation: Operation,
        stream: StreamHandle,
        (label, capture): (u32, Option<u64>),
        enqueue: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let serial = self.spans.fetch_add(1, Ordering::Relaxed) % (1 << Stamp::SERIAL_BITS);
        let handle = stream.get::<()>() as u64;
        let begin = Stamp { label, serial, stream: handle, capture, ..Stamp::default() };
        // SAFETY: the caller guarantees the stream.
        unsafe { self.stamp(operation, stream, begin) }?;
        let outcome = enqueue();
        // The caller has to learn whether its own work was enqueued, so only that result counts.
        // SAFETY: the caller guarantees the stream.
        let _ = unsafe { self.stamp(operation, stream, Stamp { is_end: true, ..begin }) };
        outcome
    }
}

impl Device {
    #[inline]
    fn active_tracer(&self) -> Option<&Tracer> {
        self.tracer.get().filter(|tracer| tracer.output.is_open())
    }

    /// Begins a span on this thread's row, if a trace is being written.
    pub(crate) fn host_span(&self, name: impl FnOnce() -> String) -> Option<HostSpan> {
        self.active_tracer().map(|tracer| tracer.output.host_span(name()))
    }

    /// Forgets a graph that is about to be destroyed.
    pub(super) fn forget_traced_graph(&self, graph: GraphHandle) {
        self.tracer.get().map(|tracer| tracer.captures.lock().remove(&graph));
    }
}

impl Operation {
    /// Calls `enqueue`. If a trace is being written, what it puts on `stream` becomes one span.
    ///
    /// # Safety
    /// `stream` is null or valid.
    #[inline]
    pub unsafe fn traced<T>(
        self,
        stream: StreamHandle,
        category: Category,
        name: Option<&str>,
        enqueue: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(tracer) = self.device.active_tracer() else { return enqueue() };
        let label = tracer.output.label(category, name.unwrap_or(self.name));
        // SAFETY: the caller guarantees the stream.
        unsafe { tracer.span(self, stream, (label, self.capture_id(stream)?), enqueue) }
    }

    /// Ends the capture that began on `stream`, and gives its graph.
    ///
    /// # Safety
    /// `stream` is valid.
    pub(crate) unsafe fn finish_capture(self, stream: StreamHandle) -> Result<GraphHandle> {
        let tracer = self.device.tracer.get();
        // SAFETY: the caller guarantees the stream.
        let capture = tracer.and_then(|_| unsafe { self.capture_id(stream) }.ok()?);
        // SAFETY: the caller guarantees the stream.
        let graph = self.call(|backend| unsafe { backend.end_capture(stream) })?;
        tracer.zip(capture).map(|(tracer, capture)| tracer.captures.lock().insert(graph, capture));
        Ok(graph)
    }

    /// Enqueues a graph.
    ///
    /// # Safety
    /// `stream` is null or valid. The graph, and all that it uses, stays valid and free of
    /// conflicting use until it has finished.
    #[inline]
    pub(crate) unsafe fn launch_graph(
        self,
        graph: GraphHandle,
        stream: StreamHandle,
    ) -> Result<()> {
        // SAFETY: the caller guarantees the graph and the stream.
        let launch = || self.call(|backend| unsafe { backend.launch_graph(graph, stream) });
        let Some(tracer) = self.device.active_tracer() else { return launch() };
        let capture = tracer.captures.lock().get(&graph).copied();
        let label = tracer.output.label(Category::Graph, "replay");
        // SAFETY: the caller guarantees the stream.
        unsafe { tracer.span(self, stream, (label, capture), launch) }
    }
}
