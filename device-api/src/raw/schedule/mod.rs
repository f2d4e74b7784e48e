//! Splits a capture into tasks, and orders those by what they read and write.
//!
//! A task is one operation of a Rust caller's, or whatever a C caller enqueues between two
//! declarations. The driver captures it as some nodes, which may include kernels that we never see.
//!
//! A scheduled capture has one stream, which is detached from its last nodes after each task. So the
//! driver puts no edge between two tasks. When the capture ends, `conflicts` finds which tasks have
//! to keep their order, `branches` chooses the edges, and those are added to the driver's graph.
//! Any other capture keeps the driver's edges, and its tasks only serve its `outline`.

mod branches;
mod conflicts;
mod footprint;
mod outline;

pub use footprint::Footprint;
pub(crate) use footprint::{MOST_RANGES, cover};
pub use outline::Outline;

use super::{Capture, Operation};
use crate::Result;
use crate::contract::{NodeHandle, StreamHandle};
use branches::Placement;
use std::collections::HashMap;
use std::mem;

/// What decides the order of a capture's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The streams that it is enqueued on, and their events.
    Streams,
    /// The memory that it reads and writes.
    Scheduled,
}

#[derive(Default)]
struct Task {
    name: String,
    footprint: Footprint,
    /// If nothing has been said of what it touches, that may be anything.
    is_declared: bool,
    stream: Option<StreamHandle>,
    /// Its last nodes.
    ends: Vec<NodeHandle>,
    /// The nodes that follow no other of its own, each with the nodes that it follows already.
    starts: Vec<(NodeHandle, Vec<NodeHandle>)>,
}

/// The tasks of a capture in progress.
#[derive(Default)]
pub(super) struct Script {
    tasks: Vec<Task>,
    /// The task that is being captured.
    current: Task,
}

impl Script {
    /// Notes something that the current task touches, which its caller cannot know of.
    pub fn add_hidden(&mut self, footprint: &Footprint) {
        self.current.footprint.merge(&Footprint { bytes: 0, ..footprint.clone() });
    }
}

impl Capture {
    /// Adds to what the current task reads and writes.
    pub fn declare(&self, footprint: &Footprint) {
        self.with_script(|Script { current, .. }| {
            current.footprint.merge(footprint);
            current.is_declared = true;
        });
    }

    /// Gives the current task the name that its graph's outline shows.
    pub fn name_task(&self, name: &str) {
        self.with_script(|script| name.clone_into(&mut script.current.name));
    }

    /// Ends the current task, and begins the next.
    ///
    /// # Safety
    /// `stream` is in this capture, and no other thread enqueues on it meanwhile.
    pub unsafe fn end_task(&self, operation: Operation, stream: StreamHandle) -> Result<()> {
        // SAFETY: the caller guarantees that the stream is being captured.
        let ends = operation.call(|backend| unsafe { backend.capture_ends(stream) })?;
        if self.is_scheduled() {
            // SAFETY: as above.
            operation.call(|backend| unsafe { backend.detach_capture(stream) })?;
        }
        let scratch = self.scratch_in_use();
        self.with_script(|script| {
            script.add_hidden(&scratch);
            let mut task = Task { stream: Some(stream), ends, ..mem::take(&mut script.current) };
            task.footprint.is_opaque |= !task.is_declared;
            script.tasks.extend((!task.ends.is_empty()).then_some(task));
        });
        Ok(())
    }

    /// Ends the last task. If the capture is scheduled, this adds the edges between its tasks.
    ///
    /// # Safety
    /// The capture began on `stream`, and gets no more work.
    pub(crate) unsafe fn arrange(
        &self,
        operation: Operation,
        stream: StreamHandle,
    ) -> Result<Outline> {
        // SAFETY: the caller guarantees the stream, and the tasks' nodes are those of its capture.
        let (tasks, mut placements) = unsafe {
            self.end_task(operation, stream)?;
            explore(operation, stream, self.with_script(mem::take).unwrap_or_default().tasks)?
        };
        let footprints: Vec<_> = tasks.iter().map(|task| &task.footprint).collect();
        if self.is_scheduled() {
            placements = branches::place(&footprints, operation.description().graph_branches);
            let mut edges = Vec::new();
            for (task, placement) in tasks.iter().zip(&placements) {
                let ends = placement.after.iter().flat_map(|&earlier| &tasks[earlier].ends);
                for (start, before) in &task.starts {
                    let missing = ends.clone().filter(|end| !before.contains(end));
                    edges.extend(missing.map(|&end| [end, *start]));
                }
            }
            // SAFETY: the nodes are this capture's, and each edge leads to a later task.
            operation.call(|backend| unsafe { backend.connect(stream, &edges) })?;
        }
        let footprint = Footprint::of_graph(footprints.into_iter());
        let tasks = tasks.into_iter().map(|task| task.name).zip(placements).collect();
        Ok(Outline { tasks, footprint })
    }
}

/// Walks back from each task's last nodes to its first. It gives the tasks that have nodes of their
/// own, and the places that the driver's edges give them.
///
/// # Safety
/// The tasks' nodes belong to the capture that `stream` is in.
unsafe fn explore(
    operation: Operation,
    stream: StreamHandle,
    all: Vec<Task>,
) -> Result<(Vec<Task>, Vec<Placement>)> {
    let (mut tasks, mut placements) = (Vec::<Task>::new(), Vec::new());
    let (mut owners, mut branches) = (HashMap::new(), HashMap::new());
    for mut task in all {
        task.ends.retain(|node| !owners.contains_key(node));
        let (own, mut pending, mut after) = (tasks.len(), task.ends.clone(), Vec::new());
        while let Some(node) = pending.pop() {
            if let Some(&owner) = owners.get(&node) {
                after.extend((owner != own).then_some(owner));
                continue;
            }
            owners.insert(node, own);
            // SAFETY: the node is a task's last, or comes before one, so it is in the capture.
            let before = operation.call(|backend| unsafe { backend.predecessors(stream, node) })?;
            pending.extend(&before);
            if before.iter().all(|node| owners.get(node).is_some_and(|&owner| owner != own)) {
                task.starts.push((node, before));
            }
        }
        if !task.ends.is_empty() {
            let next = branches.len();
            let branch = *branches.entry(task.stream).or_insert(next);
            placements.push(Placement { branch, after });
            tasks.push(task);
        } else if let Some(last) = tasks.last_mut().filter(|_| task.is_declared) {
            // A loan is declared when it ends, and the work in it may have been tasks of its own.
            last.footprint.merge(&task.footprint);
        }
    }
    Ok((tasks, placements))
}
