//! Work that is recorded once and replayed many times.

use crate::contract::GraphHandle;
use crate::process::Role;
use crate::raw::host_waits::Condition;
use crate::raw::progress::Effects;
use crate::raw::schedule::Outline;
use crate::raw::{Operation, Order};
use crate::tracking::panics::Calls;
use crate::tracking::{Access, Backing, Contents, Recording, Resource, Slots, Use, Work};
use crate::{Device, Error, MemoryKind, Result, Stream};
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

/// Recorded work, which [`Stream::replay`] enqueues for the price of one launch.
///
/// A graph owns the buffers, modules and closures that it uses. Their other handles may be used or
/// dropped freely. Clones are the same graph.
#[derive(Clone)]
pub struct Graph(Arc<Inner>);

struct Inner {
    handle: GraphHandle,
    reads: Vec<Arc<Resource>>,
    /// The first is the graph itself, so that its replays never overlap.
    writes: Vec<Arc<Resource>>,
    /// The slots of both.
    slots: Slots,
    conditions: Vec<Condition>,
    host_functions: Vec<Arc<Calls>>,
    outline: Outline,
}

fn uses<'a>(reads: &'a [Arc<Resource>], writes: &'a [Arc<Resource>]) -> [Use<'a>; 2] {
    [Use::of_all(reads, Access::Read), Use::of_all(writes, Access::Write)]
}

impl Device {
    /// Records what `body` enqueues on the stream that it is given, and on that stream's forks.
    ///
    /// Nothing runs until the graph is replayed. Scalar arguments are fixed now, so a value that
    /// changes between replays belongs in a buffer. Allocations and loads happen once, at once.
    ///
    /// `body` cannot wait for the device, copy to or from a slice, use a stream or an event from
    /// outside, or record again. If it fails or panics, the recording is discarded and the device
    /// still works. The work keeps the order of its streams; [`schedule`](Self::schedule) is faster
    /// where small kernels are independent.
    ///
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let device = anydevice::open()?;
    /// let stream = device.stream()?;
    /// let mut x = stream.upload(&[1, 2])?;
    /// let double = device.record(|stream| stream.scale(&mut x, 2))?;
    /// stream.replay(&double)?;
    /// stream.replay(&double)?;
    /// assert_eq!(stream.download(&x)?, [4, 8]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// The error of `body`, or `InvalidState` inside another recording.
    pub fn record(&self, body: impl FnOnce(&Stream) -> Result<()>) -> Result<Graph> {
        self.try_record(body)
    }

    /// Does the same as [`record`](Self::record), for a `body` with the caller's own error type.
    ///
    /// ```
    /// let device = anydevice::open()?;
    /// let failed = device.try_record(|_| -> Result<(), Box<dyn std::error::Error>> {
    ///     Err("the mesh has no cells")?
    /// });
    /// assert_eq!(failed.unwrap_err().to_string(), "the mesh has no cells");
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// The same as [`record`](Self::record).
    pub fn try_record<E: From<Error>>(
        &self,
        body: impl FnOnce(&Stream) -> std::result::Result<(), E>,
    ) -> std::result::Result<Graph, E> {
        self.capture(self.core.raw.begin("record")?, Order::Streams, body)
    }

    /// Records sequential code, and lets its independent work run side by side.
    ///
    /// The graph gives the same bits as `body` does when it is run in order. Two operations keep
    /// their order if one writes a byte that the other uses, so views of one buffer can be
    /// independent. Host functions, waits for signals and uses of an
    /// [adopted table](Self::adopt_table) keep their order with everything, and calls of
    /// [`Stream::lend`] keep theirs with each other. Work that goes to the
    /// [native stream](Stream::native) has to be inside such a call. The rules of
    /// [`record`](Self::record) hold too.
    ///
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let device = anydevice::open()?;
    /// let stream = device.stream()?;
    /// let mut x = stream.upload(&[1, 2, 3, 4])?;
    /// let step = device.schedule(|stream| {
    ///     stream.scale(x.slice_mut(..2)?, 10)?; // these two may run at the same time
    ///     stream.scale(x.slice_mut(2..)?, 100)?;
    ///     stream.scale(&mut x, -1) // this one follows both
    /// })?;
    /// stream.replay(&step)?;
    /// assert_eq!(stream.download(&x)?, [-10, -20, -300, -400]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// The same as [`record`](Self::record).
    pub fn schedule(&self, body: impl FnOnce(&Stream) -> Result<()>) -> Result<Graph> {
        self.try_schedule(body)
    }

    /// Does the same as [`schedule`](Self::schedule), for a `body` with the caller's own error type.
    ///
    /// # Errors
    /// The same as [`record`](Self::record).
    pub fn try_schedule<E: From<Error>>(
        &self,
        body: impl FnOnce(&Stream) -> std::result::Result<(), E>,
    ) -> std::result::Result<Graph, E> {
        self.capture(self.core.raw.begin("schedule")?, Order::Scheduled, body)
    }

    fn capture<E: From<Error>>(
        &self,
        operation: Operation,
        order: Order,
        body: impl FnOnce(&Stream) -> std::result::Result<(), E>,
    ) -> std::result::Result<Graph, E> {
        if Role::current() == Role::Recorder {
            return Err(operation.refused("recordings cannot be nested").into());
        }
        let (recording, first) = Recording::begin(self.core, operation, order)?;
        let stream = Stream::recorded(self.core, recording.clone(), first, false);
        let outcome =
            panic::catch_unwind(AssertUnwindSafe(|| Role::Recorder.run(|| body(&stream))));
        let graph = self.finish(operation, &recording);
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        Ok(graph?)
    }

    fn finish(&self, operation: Operation, recording: &Recording) -> Result<Graph> {
        operation.check_caller()?;
        let (handle, owned, contents, mut outline) = recording.finish(operation)?;
        let Contents { resources, conditions, host_functions } = contents;
        let itself = self.core.track(MemoryKind::Device, Backing::Owned(owned), None);
        outline.footprint.add_object(&*itself, true);
        let (mut reads, mut writes) = (Vec::new(), vec![itself]);
        for (resource, access) in resources {
            if access == Access::Read { &mut reads } else { &mut writes }.push(resource);
        }
        let slots = Use::slots(&uses(&reads, &writes)).collect();
        let conditions = conditions.into_values().collect();
        let inner = Inner { handle, reads, writes, slots, conditions, host_functions, outline };
        Ok(Graph(Arc::new(inner)))
    }
}

impl Graph {
    /// Its operations and their order, in the language of Graphviz. Each branch has a colour.
    ///
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let device = anydevice::open()?;
    /// let mut x = device.alloc::<f64>(10)?;
    /// let step = device.schedule(|stream| stream.fill(&mut x, 1.0).and(stream.scale(&mut x, 2.0)))?;
    /// assert!(step.to_dot().contains("0 -> 1"));
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    pub fn to_dot(&self) -> String {
        self.0.outline.to_dot()
    }
}

impl Stream {
    /// Enqueues a graph's work. It is ordered like one kernel that uses all of the graph's buffers.
    /// In a recording, it becomes a part of the new graph. [`Device::record`] has an example.
    ///
    /// # Errors
    /// `InvalidInput` if the graph belongs to another device. `InvalidState` if one of its buffers
    /// is guarded or lent.
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        let operation = self.begin("replay")?;
        let Inner { handle, reads, writes, slots, conditions, host_functions, outline } = &*graph.0;
        conditions.iter().filter_map(Condition::health).try_for_each(|one| one.check(operation))?;
        let effects =
            Effects { conditions, calls_host: !host_functions.is_empty(), ..Effects::COMMAND };
        let (uses, footprint) = (uses(reads, writes), Some(&outline.footprint));
        let work =
            Work { graph: Some(slots), footprint, host_functions, ..Work::new(&uses, effects) };
        // SAFETY: the graph and all that it uses are among the uses of this replay. A recording's
        // graph keeps those alive, and orders its own replays by them.
        self.submit(operation, work, |turn| unsafe {
            let stream = turn.stream();
            if self.0.recording.is_some() {
                return operation.call(|backend| backend.nest_graph(*handle, stream));
            }
            let launch = || operation.launch_graph(*handle, stream);
            Calls::expect(host_functions, turn.timeline.latest(), launch)
        })
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Inner { reads, writes, .. } = &*self.0;
        f.debug_struct("Graph")
            .field("reads", &reads.len())
            .field("writes", &(writes.len() - 1))
            .finish()
    }
}
