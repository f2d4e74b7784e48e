//! Captures on the caller's streams, and their graphs.

use crate::control::anydevice_device;
use crate::holdings::{Captured, null_stream};
use crate::status::*;
use device_api::contract::{GraphHandle, StreamHandle};
use std::ffi::c_void;

/// Captured work. It owns the scratch, stream-ordered memory and host functions of its capture.
pub struct anydevice_graph {
    device: &'static anydevice_device,
    handle: GraphHandle,
    captured: Captured,
}

/// Captures, in relaxed mode, what is enqueued on `stream` and on streams that wait for its events.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_capture_begin(
    device: Option<&'static anydevice_device>,
    stream: *mut c_void,
) -> anydevice_status {
    on(device, "capture_begin", |_, operation| {
        address(stream, 1, "the stream")?;
        // SAFETY: the caller keeps the header's rules.
        operation.call(|backend| unsafe { backend.begin_capture(StreamHandle::new(stream)) })
    })
}

/// Ends the capture that began on `stream`, which has to wait for the other streams first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_capture_end(
    device: Option<&'static anydevice_device>,
    stream: *mut c_void,
    out_graph: *mut *mut anydevice_graph,
) -> anydevice_status {
    // SAFETY: the caller keeps the header's rules.
    on(device, "capture_end", |device, operation| unsafe {
        let stream = address(stream, 1, "the stream").map(|_| StreamHandle::new(stream))?;
        answer(out_graph, || {
            let (id, handle) = operation
                .call(|backend| Ok((backend.capture_id(stream), backend.end_capture(stream)?)))?;
            let captured = id
                .ok()
                .flatten()
                .and_then(|id| device.holdings.lock().captures.remove(&id))
                .unwrap_or_default();
            Ok(Box::into_raw(Box::new(anydevice_graph { device, handle, captured })))
        })
    })
}

/// Enqueues a graph. The caller keeps two launches of one graph from overlapping.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_graph_launch(
    graph: Option<&anydevice_graph>,
    stream: *mut c_void,
) -> anydevice_status {
    guarded("graph_launch", || {
        let anydevice_graph { device, handle, .. } = given(graph, "the graph")?;
        // SAFETY: the caller keeps the header's rules.
        device
            .raw
            .begin("graph_launch")?
            .call(|backend| unsafe { backend.launch_graph(*handle, StreamHandle::new(stream)) })
    })
}

/// Waits for the device, and destroys a graph with all that it owns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_graph_destroy(graph: *mut anydevice_graph) -> anydevice_status {
    // SAFETY: the caller gives the graph up, and its launches finish before anything is freed.
    guarded("graph_destroy", || unsafe {
        let device = given(graph.as_ref(), "the graph")?.device;
        let operation = device.raw.begin("graph_destroy")?;
        operation.call(|backend| backend.synchronize())?;
        let anydevice_graph { handle, captured, .. } = *Box::from_raw(graph);
        operation.call(|backend| backend.destroy_graph(handle))?;
        captured.blocks.iter().try_for_each(|address| {
            device.holdings.lock().owners.remove(address);
            operation.free(*address, null_stream())
        })
    })
}
