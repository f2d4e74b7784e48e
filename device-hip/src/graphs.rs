//! Captures and graphs.

use crate::bindings::hip::*;
use crate::internals::Gpu;
use device_api::contract::{GraphHandle, Graphs, Outcome, StreamHandle};
use std::ptr;

impl Graphs for Gpu {
    unsafe fn begin_capture(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipStreamBeginCapture(stream.get(), hipStreamCaptureModeRelaxed)) }
    }

    unsafe fn end_capture(&self, stream: StreamHandle) -> Outcome<GraphHandle> {
        let (mut graph, mut ready) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the caller keeps the contract's rules, and an instance does not need its graph.
        unsafe {
            call!(self, hipStreamEndCapture(stream.get(), &mut graph))?;
            let instantiated = call!(self, hipGraphInstantiateWithFlags(&mut ready, graph, 0));
            instantiated.and(call!(self, hipGraphDestroy(graph)))?;
        }
        Ok(GraphHandle::new(ready))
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

    unsafe fn launch_graph(&self, graph: GraphHandle, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipGraphLaunch(graph.get(), stream.get())) }
    }

    unsafe fn destroy_graph(&self, graph: GraphHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipGraphExecDestroy(graph.get())) }
    }
}
