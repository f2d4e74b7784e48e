//! Captures and graphs.

use crate::bindings::cuda::*;
use crate::internals::Gpu;
use device_api::contract::{
    FunctionHandle, GraphHandle, Graphs, NodeHandle, Outcome, StreamHandle,
};
use parking_lot::Mutex;
use std::collections::HashSet;
use std::ptr;

/// What a [`GraphHandle`] points to.
struct Graph {
    ready: CUgraphExec,
    /// Only this form can become a part of another graph. Two threads may not use it at once.
    source: Mutex<CUgraph>,
}

/// A capture in progress.
struct Capture {
    graph: CUgraph,
    /// The nodes that the stream's next work follows.
    ends: Vec<CUgraphNode>,
}

impl Gpu {
    /// # Safety
    /// `stream` is valid, and no other thread enqueues on it meanwhile.
    unsafe fn capture(&self, stream: StreamHandle) -> Outcome<Capture> {
        let (mut status, mut id, mut graph) = (0, 0, ptr::null_mut());
        let (mut ends, mut kinds, mut count) = (ptr::null(), ptr::null(), 0);
        // SAFETY: the driver points `ends` at `count` nodes, which last until the stream's next call.
        unsafe {
            call!(
                self,
                cuStreamGetCaptureInfo_v3(
                    stream.get(),
                    &mut status,
                    &mut id,
                    &mut graph,
                    &mut ends,
                    &mut kinds,
                    &mut count
                )
            )?;
            Ok(Capture { graph, ends: (0..count).map(|index| *ends.add(index)).collect() })
        }
    }

    /// # Safety
    /// `stream` is being captured, and `ends` are nodes of its graph.
    unsafe fn set_ends(&self, stream: StreamHandle, ends: &mut [CUgraphNode]) -> Outcome<()> {
        let (nodes, count, set) = (first(ends), ends.len(), CU_STREAM_SET_CAPTURE_DEPENDENCIES);
        // SAFETY: the caller guarantees the stream and the nodes.
        unsafe {
            call!(
                self,
                cuStreamUpdateCaptureDependencies_v2(stream.get(), nodes, ptr::null(), count, set)
            )
        }
    }

    /// The function that `node` launches, if it is a kernel.
    ///
    /// # Safety
    /// The node is valid.
    unsafe fn function_of(&self, node: NodeHandle) -> Outcome<Option<FunctionHandle>> {
        let (mut kind, mut launch) = (0, CUDA_KERNEL_NODE_PARAMS::default());
        // SAFETY: the caller guarantees the node, and the pointers are to live values.
        unsafe {
            call!(self, cuGraphNodeGetType(node.get(), &mut kind))?;
            if kind != CU_GRAPH_NODE_TYPE_KERNEL {
                return Ok(None);
            }
            call!(self, cuGraphKernelNodeGetParams_v2(node.get(), &mut launch))?;
        }
        Ok(Some(FunctionHandle::new(launch.func)))
    }
}

/// A list as the driver takes it, which is null if it is empty.
fn first<T>(list: &mut [T]) -> *mut T {
    if list.is_empty() { ptr::null_mut() } else { list.as_mut_ptr() }
}

impl Graphs for Gpu {
    unsafe fn begin_capture(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            call!(self, cuStreamBeginCapture_v2(stream.get(), CU_STREAM_CAPTURE_MODE_RELAXED))
        }
    }

    unsafe fn end_capture(&self, stream: StreamHandle) -> Outcome<GraphHandle> {
        let (mut source, mut ready) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the caller keeps the contract's rules, and nothing else has the new graph.
        unsafe {
            call!(self, cuStreamEndCapture(stream.get(), &mut source))?;
            call!(self, cuGraphInstantiateWithFlags(&mut ready, source, 0))
                .inspect_err(|_| _ = call!(self, cuGraphDestroy(source)))?;
        }
        Ok(GraphHandle::new(Box::into_raw(Box::new(Graph { ready, source: source.into() }))))
    }

    unsafe fn capture_id(&self, stream: StreamHandle) -> Outcome<Option<u64>> {
        let (mut status, mut id) = (0, 0);
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            call!(
                self,
                cuStreamGetCaptureInfo_v3(
                    stream.get(),
                    &mut status,
                    &mut id,
                    ptr::null_mut(),
                    ptr::null_mut(),
                    ptr::null_mut(),
                    ptr::null_mut()
                )
            )
        }?;
        Ok((status != CU_STREAM_CAPTURE_STATUS_NONE).then_some(id))
    }

    fn swap_capture_mode(&self, mut mode: u32) -> Outcome<u32> {
        // SAFETY: the pointer is to a live integer.
        unsafe { call!(self, cuThreadExchangeStreamCaptureMode(&mut mode)) }.map(|()| mode)
    }

    unsafe fn capture_ends(&self, stream: StreamHandle) -> Outcome<Vec<NodeHandle>> {
        // SAFETY: the caller keeps the contract's rules.
        Ok(unsafe { self.capture(stream) }?.ends.iter().map(|&end| NodeHandle::new(end)).collect())
    }

    unsafe fn detach_capture(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules, and no node is named.
        unsafe { self.set_ends(stream, &mut []) }
    }

    unsafe fn predecessors(&self, _: StreamHandle, node: NodeHandle) -> Outcome<Vec<NodeHandle>> {
        let (node, mut count) = (node.get(), 0);
        // SAFETY: the caller guarantees the node, and both lists have the length that it asks for.
        unsafe {
            let (no_nodes, no_kinds) = (ptr::null_mut(), ptr::null_mut());
            call!(self, cuGraphNodeGetDependencies_v2(node, no_nodes, no_kinds, &mut count))?;
            let (mut nodes, mut kinds) =
                (vec![ptr::null_mut(); count], vec![CUgraphEdgeData::default(); count]);
            let lists = (first(&mut nodes), first(&mut kinds));
            call!(self, cuGraphNodeGetDependencies_v2(node, lists.0, lists.1, &mut count))?;
            Ok(nodes.iter().map(|&node| NodeHandle::new(node)).collect())
        }
    }

    unsafe fn connect(&self, stream: StreamHandle, edges: &[[NodeHandle; 2]]) -> Outcome<()> {
        let waiting: HashSet<_> = self.waiting_kernels.lock().values().flatten().copied().collect();
        // A kernel that waits by itself may start before the kernels that it follows have ended.
        let early = CUgraphEdgeData {
            from_port: CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC as u8,
            type_: CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC as u8,
            ..Default::default()
        };
        // SAFETY: the caller guarantees the stream and the nodes, and each list holds one entry.
        unsafe {
            let graph = self.capture(stream)?.graph;
            // Each edge gets a call of its own. Given edges of both kinds in one call, driver 580
            // lets a copy start before the work that it follows has ended.
            edges.iter().try_for_each(|&[from, to]| {
                let waits = self.function_of(to)?.is_some_and(|kernel| waiting.contains(&kernel));
                let is_early = waits && self.function_of(from)?.is_some();
                let kind = if is_early { early } else { CUgraphEdgeData::default() };
                call!(self, cuGraphAddDependencies_v2(graph, &from.get(), &to.get(), &kind, 1))
            })
        }
    }

    unsafe fn nest_graph(&self, graph: GraphHandle, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller guarantees both handles. The driver copies the graph into the new node.
        unsafe {
            let (mut node, inner) = (ptr::null_mut(), (*graph.get::<Graph>()).source.lock());
            let Capture { graph, mut ends } = self.capture(stream)?;
            let (after, count) = (first(&mut ends), ends.len());
            call!(self, cuGraphAddChildGraphNode(&mut node, graph, after, count, *inner))?;
            self.set_ends(stream, &mut [node])
        }
    }

    unsafe fn launch_graph(&self, graph: GraphHandle, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the handle points to a live `Graph`, and the caller guarantees the stream.
        unsafe { call!(self, cuGraphLaunch((*graph.get::<Graph>()).ready, stream.get())) }
    }

    unsafe fn destroy_graph(&self, graph: GraphHandle) -> Outcome<()> {
        // SAFETY: the caller gives up the handle, which comes from a box.
        unsafe {
            let Graph { ready, source } = *Box::from_raw(graph.get());
            let source = source.into_inner();
            call!(self, cuGraphExecDestroy(ready)).and(call!(self, cuGraphDestroy(source)))
        }
    }
}
