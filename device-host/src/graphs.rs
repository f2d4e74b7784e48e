//! Captures and graphs.
//!
//! A graph is the commands of all its streams in the order of the calls, which every event between
//! them agrees with. Each kernel uses all cores, so branches would gain nothing by overlapping.

use crate::control::Cpu;
use crate::internals::{Command, Queue};
use device_api::ErrorKind;
use device_api::contract::{Failure, GraphHandle, Graphs, Outcome, StreamHandle};
use parking_lot::Mutex;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Default)]
pub(crate) struct Capture {
    id: u64,
    commands: Mutex<Vec<Command>>,
    /// Its streams, the first one first. It has none once it has ended.
    members: Mutex<Vec<Arc<Queue>>>,
}

fn refused(text: impl Into<String>) -> Failure {
    Failure::new(ErrorKind::InvalidState, text)
}

impl Capture {
    pub fn add(&self, command: Command) {
        self.commands.lock().push(command);
    }

    /// Makes `queue` one of this capture's streams.
    pub fn join(self: Arc<Self>, queue: &Arc<Queue>) -> Outcome<()> {
        let mut members = self.members.lock();
        if members.is_empty() {
            return Err(refused("the event belongs to a capture that has ended"));
        }
        if !queue.capture().is_some_and(|own| Arc::ptr_eq(&own, &self)) {
            queue.refuse_if_captured("join another capture")?;
            queue.state.lock().capture = Some(self.clone());
            members.push(queue.clone());
        }
        Ok(())
    }
}

impl Queue {
    pub fn capture(&self) -> Option<Arc<Capture>> {
        self.state.lock().capture.clone()
    }

    pub fn refuse_if_captured(&self, action: &str) -> Outcome<()> {
        self.capture()
            .map_or(Ok(()), |_| Err(refused(format!("a captured stream cannot {action}"))))
    }
}

impl Graphs for Cpu {
    unsafe fn begin_capture(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        let queue = unsafe { self.queue(stream) };
        queue.refuse_if_captured("begin another capture")?;
        static IDS: AtomicU64 = AtomicU64::new(0);
        let capture = Capture {
            id: IDS.fetch_add(1, Ordering::Relaxed),
            members: vec![queue.clone()].into(),
            ..Capture::default()
        };
        queue.state.lock().capture = Some(Arc::new(capture));
        Ok(())
    }

    unsafe fn end_capture(&self, stream: StreamHandle) -> Outcome<GraphHandle> {
        // SAFETY: the caller keeps the contract's rules.
        let capture = unsafe { self.queue(stream) }.capture();
        let capture = capture.ok_or_else(|| refused("the stream is not being captured"))?;
        for member in mem::take(&mut *capture.members.lock()) {
            member.state.lock().capture = None;
        }
        let commands = Arc::new(mem::take(&mut *capture.commands.lock()));
        Ok(GraphHandle::new(Box::into_raw(Box::new(commands))))
    }

    unsafe fn capture_id(&self, stream: StreamHandle) -> Outcome<Option<u64>> {
        // SAFETY: the caller keeps the contract's rules.
        Ok(unsafe { self.queue(stream) }.capture().map(|capture| capture.id))
    }

    fn swap_capture_mode(&self, mode: u32) -> Outcome<u32> {
        // No call is forbidden during a capture here.
        Ok(mode)
    }

    unsafe fn launch_graph(&self, graph: GraphHandle, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        let (queue, commands) = unsafe { (self.queue(stream), &*graph.get::<Arc<Vec<Command>>>()) };
        queue.push(Command::Graph(commands.clone()))
    }

    unsafe fn destroy_graph(&self, graph: GraphHandle) -> Outcome<()> {
        // SAFETY: the caller gives the handle up.
        drop(unsafe { Box::from_raw(graph.get::<Arc<Vec<Command>>>()) });
        Ok(())
    }
}
