//! Captures and graphs.

use crate::bindings::hip::*;
use crate::internals::Gpu;
use device_api::contract::{GraphHandle, Graphs, NodeHandle, Outcome, StreamHandle};
use std::ptr;

/// What a [`GraphHandle`] points to.
struct Graph {
    ready: hipGraphExec_t,
    /// Only this form can become a part of another graph. It is only ever read.
    source: hipGraph_t,
}

/// A list as the runtime takes it, which is null if it is empty.
fn first<T>(list: &mut [T]) -> *mut T {
    if list.is_empty() { ptr::null_mut() } else { list.as_mut_ptr() }
}

/// Reads a list from a function that gives only its length when it gets a null pointer.
fn listed(
    read: impl Fn(*mut hipGraphNode_t, &mut usize) -> Outcome<()>,
) -> Outcome<Vec<hipGraphNode_t>> {
    let mut count = 0;
    read(ptr::null_mut(), &mut count)?;
    let mut nodes = vec![ptr::null_mut(); count];
    read(first(&mut nodes), &mut count).map(|()| nodes)
}

impl Gpu {
    /// The graph that `stream` is captured into, and the nodes that its next work follows.
    ///
    /// # Safety
    /// `stream` is valid, and no other thread enqueues on it meanwhile.
    unsafe fn capture(&self, stream: StreamHandle) -> Outcome<(hipGraph_t, Vec<hipGraphNode_t>)> {
        let (mut status, mut id, mut count) = (0, 0, 0);
        let (stream, mut graph, mut ends) = (stream.get(), ptr::null_mut(), ptr::null());
        // SAFETY: the runtime points `ends` at `count` nodes, which last until the stream's next call.
        unsafe {
            call!(
                self,
                hipStreamGetCaptureInfo_v2(
                    stream,
                    &mut status,
                    &mut id,
                    &mut graph,
                    &mut ends,
                    &mut count
                )
            )?;
            Ok((graph, (0..count).map(|index| *ends.add(index)).collect()))
        }
    }

    /// # Safety
    /// `stream` is being captured, and `ends` are nodes of its graph.
    unsafe fn set_ends(&self, stream: StreamHandle, ends: &mut [hipGraphNode_t]) -> Outcome<()> {
        let (nodes, count, set) = (first(ends), ends.len(), hipStreamSetCaptureDependencies);
        // SAFETY: the caller guarantees the stream and the nodes.
        unsafe { call!(self, hipStreamUpdateCaptureDependencies(stream.get(), nodes, count, set)) }
    }

    /// Puts the nodes of `graph` in one line, if it `is_inner` or has another graph inside it.
    ///
    /// The runtime loses the edges between an inner graph and the other branches of the outer one,
    /// and some of those between an inner graph's own branches.
    ///
    /// # Safety
    /// The graph is valid, and nothing else uses it meanwhile.
    unsafe fn straighten(&self, graph: hipGraph_t, is_inner: bool) -> Outcome<()> {
        // SAFETY: every node comes from this graph, and each list has the length that is given.
        unsafe {
            let nodes = self.nodes_of(graph)?;
            let has_inner = nodes.iter().try_fold(false, |found, &node| {
                let mut kind = 0;
                call!(self, hipGraphNodeGetType(node, &mut kind))
                    .map(|()| found || kind == hipGraphNodeTypeGraph)
            })?;
            if !is_inner && !has_inner {
                return Ok(());
            }
            for pair in nodes.windows(2) {
                let (previous, node) = (pair[0], pair[1]);
                let before = self.nodes_before(node)?;
                for other in before.iter().filter(|&&other| other != previous) {
                    call!(self, hipGraphRemoveDependencies(graph, other, &node, 1))?;
                }
                if !before.contains(&previous) {
                    call!(self, hipGraphAddDependencies(graph, &previous, &node, 1))?;
                }
            }
            Ok(())
        }
    }

    /// The nodes of a graph, in an order that agrees with its edges.
    ///
    /// # Safety
    /// The graph is valid.
    unsafe fn nodes_of(&self, graph: hipGraph_t) -> Outcome<Vec<hipGraphNode_t>> {
        // SAFETY: the caller guarantees the graph, and the list has the length that is given.
        listed(|nodes, count| unsafe { call!(self, hipGraphGetNodes(graph, nodes, count)) })
    }

    /// # Safety
    /// The node is valid.
    unsafe fn nodes_before(&self, node: hipGraphNode_t) -> Outcome<Vec<hipGraphNode_t>> {
        // SAFETY: the caller guarantees the node, and the list has the length that is given.
        listed(|nodes, count| unsafe {
            call!(self, hipGraphNodeGetDependencies(node, nodes, count))
        })
    }
}

fn handles(nodes: &[hipGraphNode_t]) -> Vec<NodeHandle> {
    nodes.iter().map(|&node| NodeHandle::new(node)).collect()
}

impl Graphs for Gpu {
    unsafe fn begin_capture(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipStreamBeginCapture(stream.get(), hipStreamCaptureModeRelaxed)) }
    }

    unsafe fn end_capture(&self, stream: StreamHandle) -> Outcome<GraphHandle> {
        let (mut source, mut ready) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the caller keeps the contract's rules, and nothing else has the new graph.
        unsafe {
            call!(self, hipStreamEndCapture(stream.get(), &mut source))?;
            self.straighten(source, false)
                .and_then(|()| call!(self, hipGraphInstantiateWithFlags(&mut ready, source, 0)))
                .inspect_err(|_| _ = call!(self, hipGraphDestroy(source)))?;
        }
        Ok(GraphHandle::new(Box::into_raw(Box::new(Graph { ready, source }))))
    }

    unsafe fn capture_id(&self, stream: StreamHandle) -> Outcome<Option<u64>> {
        let (mut status, mut id) = (0, 0);
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipStreamGetCaptureInfo(stream.get(), &mut status, &mut id)) }?;
        Ok((status != hipStreamCaptureStatusNone).then_some(id))
    }

    fn swap_capture_mode(&self, mut mode: u32) -> Outcome<u32> {
        // SAFETY: the pointer is to a live integer.
        unsafe { call!(self, hipThreadExchangeStreamCaptureMode(&mut mode)) }.map(|()| mode)
    }

    unsafe fn capture_ends(&self, stream: StreamHandle) -> Outcome<Vec<NodeHandle>> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { self.capture(stream) }.map(|(_, ends)| handles(&ends))
    }

    unsafe fn detach_capture(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules, and no node is named.
        unsafe { self.set_ends(stream, &mut []) }
    }

    unsafe fn predecessors(&self, _: StreamHandle, node: NodeHandle) -> Outcome<Vec<NodeHandle>> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { self.nodes_before(node.get()) }.map(|nodes| handles(&nodes))
    }

    unsafe fn connect(&self, stream: StreamHandle, edges: &[[NodeHandle; 2]]) -> Outcome<()> {
        let [mut from, mut to] =
            [0, 1].map(|side| Vec::from_iter(edges.iter().map(|edge| edge[side].get())));
        // SAFETY: the caller guarantees the stream and the nodes, and both lists are equally long.
        unsafe {
            let ((graph, _), from, to) = (self.capture(stream)?, first(&mut from), first(&mut to));
            call!(self, hipGraphAddDependencies(graph, from, to, edges.len()))
        }
    }

    unsafe fn nest_graph(&self, graph: GraphHandle, stream: StreamHandle) -> Outcome<()> {
        let (mut node, mut inner) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the caller guarantees both handles. Only this call has the clone, and the runtime
        // copies it into the new node.
        unsafe {
            let source = (*graph.get::<Graph>()).source;
            // The runtime miscounts the streams that an empty inner graph needs.
            if self.nodes_of(source)?.is_empty() {
                return Ok(());
            }
            let (outer, mut ends) = self.capture(stream)?;
            let (after, count) = (first(&mut ends), ends.len());
            call!(self, hipGraphClone(&mut inner, source))?;
            let added = self.straighten(inner, true).and_then(|()| {
                call!(self, hipGraphAddChildGraphNode(&mut node, outer, after, count, inner))
            });
            added.and(call!(self, hipGraphDestroy(inner)))?;
            self.set_ends(stream, &mut [node])
        }
    }

    unsafe fn launch_graph(&self, graph: GraphHandle, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the handle points to a live `Graph`, and the caller guarantees the stream.
        unsafe { call!(self, hipGraphLaunch((*graph.get::<Graph>()).ready, stream.get())) }
    }

    unsafe fn destroy_graph(&self, graph: GraphHandle) -> Outcome<()> {
        // SAFETY: the caller gives up the handle, which comes from a box.
        unsafe {
            let Graph { ready, source } = *Box::from_raw(graph.get());
            call!(self, hipGraphExecDestroy(ready)).and(call!(self, hipGraphDestroy(source)))
        }
    }
}
