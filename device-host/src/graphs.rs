//! Captures, which turn the commands of several streams into a graph.

use crate::branches::Graph;
use crate::control::Cpu;
use crate::internals::{Command, Queue};
use device_api::ErrorKind;
use device_api::contract::{Failure, GraphHandle, Graphs, NodeHandle, Outcome, StreamHandle};
use parking_lot::Mutex;
use std::collections::HashSet;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Default)]
pub(crate) struct Capture {
    id: u64,
    graph: Mutex<Graph>,
    /// Its streams, the first one first. It has none once it has ended.
    members: Mutex<Vec<Arc<Queue>>>,
}

fn refused(text: impl Into<String>) -> Failure {
    Failure::new(ErrorKind::InvalidState, text)
}

/// A node's handle is the number of its command.
fn handles(numbers: &[usize]) -> Vec<NodeHandle> {
    numbers.iter().map(|&number| NodeHandle::new(number as *const ())).collect()
}

fn number(node: NodeHandle) -> usize {
    node.get::<()>() as usize
}

impl Capture {
    /// Adds a command that comes after the ones with these numbers, and gives its own number.
    pub fn add(&self, command: Command, after: &[usize]) -> usize {
        self.graph.lock().add(command, after)
    }

    /// Makes `queue` one of this capture's streams, and puts its later commands after `ends`.
    pub fn join(self: Arc<Self>, queue: &Arc<Queue>, ends: &[usize]) -> Outcome<()> {
        let mut members = self.members.lock();
        if members.is_empty() {
            return Err(refused("the event belongs to a capture that has ended"));
        }
        if !queue.capture().is_some_and(|own| Arc::ptr_eq(&own, &self)) {
            queue.refuse_if_captured("join another capture")?;
            queue.state.lock().capture = Some(self.clone());
            members.push(queue.clone());
        }
        // An end that a new one comes after is dropped. Otherwise a stream that only joins others
        // would collect all their commands, and pass them on to each later fork.
        let implied: HashSet<_> = {
            let graph = self.graph.lock();
            ends.iter().flat_map(|&end| &graph.predecessors[end]).copied().collect()
        };
        let own = &mut queue.state.lock().ends;
        own.retain(|end| !implied.contains(end));
        own.extend(ends);
        own.sort_unstable();
        own.dedup();
        Ok(())
    }
}

impl Queue {
    pub fn capture(&self) -> Option<Arc<Capture>> {
        self.state.lock().capture.clone()
    }

    fn open_capture(&self) -> Outcome<Arc<Capture>> {
        self.capture().ok_or_else(|| refused("the stream is not being captured"))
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
        let capture = unsafe { self.queue(stream) }.open_capture()?;
        for member in mem::take(&mut *capture.members.lock()) {
            let mut state = member.state.lock();
            (state.capture, state.ends) = (None, Vec::new());
        }
        let graph = Arc::new(mem::take(&mut *capture.graph.lock()));
        Ok(GraphHandle::new(Box::into_raw(Box::new(graph))))
    }

    unsafe fn capture_id(&self, stream: StreamHandle) -> Outcome<Option<u64>> {
        // SAFETY: the caller keeps the contract's rules.
        Ok(unsafe { self.queue(stream) }.capture().map(|capture| capture.id))
    }

    fn swap_capture_mode(&self, mode: u32) -> Outcome<u32> {
        // No call is forbidden during a capture here.
        Ok(mode)
    }

    unsafe fn capture_ends(&self, stream: StreamHandle) -> Outcome<Vec<NodeHandle>> {
        // SAFETY: the caller keeps the contract's rules.
        Ok(handles(&unsafe { self.queue(stream) }.state.lock().ends))
    }

    unsafe fn detach_capture(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { self.queue(stream) }.state.lock().ends.clear();
        Ok(())
    }

    unsafe fn predecessors(
        &self,
        stream: StreamHandle,
        node: NodeHandle,
    ) -> Outcome<Vec<NodeHandle>> {
        // SAFETY: the caller keeps the contract's rules.
        let capture = unsafe { self.queue(stream) }.open_capture()?;
        Ok(handles(&capture.graph.lock().predecessors[number(node)]))
    }

    unsafe fn connect(&self, stream: StreamHandle, edges: &[[NodeHandle; 2]]) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        let capture = unsafe { self.queue(stream) }.open_capture()?;
        for [from, to] in edges.iter().map(|edge| edge.map(number)) {
            if from >= to {
                return Err(refused("a task has to join the streams that it forks"));
            }
            capture.graph.lock().connect(from, to);
        }
        Ok(())
    }

    unsafe fn nest_graph(&self, graph: GraphHandle, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: both methods have the same rules, and a captured stream takes any command.
        unsafe { self.launch_graph(graph, stream) }
    }

    unsafe fn launch_graph(&self, graph: GraphHandle, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        let (queue, graph) = unsafe { (self.queue(stream), &*graph.get::<Arc<Graph>>()) };
        queue.push(Command::Graph(graph.clone()))
    }

    unsafe fn destroy_graph(&self, graph: GraphHandle) -> Outcome<()> {
        // SAFETY: the caller gives the handle up.
        drop(unsafe { Box::from_raw(graph.get::<Arc<Graph>>()) });
        Ok(())
    }
}
