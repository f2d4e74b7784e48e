//! Captures and graphs.

use crate::bindings::cuda::*;
use crate::internals::Gpu;
use device_api::contract::{GraphHandle, Graphs, Outcome, StreamHandle};
use std::ptr;

impl Graphs for Gpu {
    unsafe fn begin_capture(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            call!(self, cuStreamBeginCapture_v2(stream.get(), CU_STREAM_CAPTURE_MODE_RELAXED))
        }
    }

    unsafe fn end_capture(&self, stream: StreamHandle) -> Outcome<GraphHandle> {
        let (mut graph, mut ready) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the caller keeps the contract's rules, and an instance does not need its graph.
        unsafe {
            call!(self, cuStreamEndCapture(stream.get(), &mut graph))?;
            let instantiated = call!(self, cuGraphInstantiateWithFlags(&mut ready, graph, 0));
            instantiated.and(call!(self, cuGraphDestroy(graph)))?;
        }
        Ok(GraphHandle::new(ready))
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

    unsafe fn launch_graph(&self, graph: GraphHandle, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, cuGraphLaunch(graph.get(), stream.get())) }
    }

    unsafe fn destroy_graph(&self, graph: GraphHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, cuGraphExecDestroy(graph.get())) }
    }
}
