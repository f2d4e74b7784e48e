//! Captures on the caller's streams, and their graphs.

use crate::arguments::*;
use crate::control::anydevice_device;
use crate::status::*;
use device_api::contract::StreamHandle;
use device_api::raw::ForeignGraph;
use std::ffi::c_void;

/// Captured work. It owns the scratch, stream-ordered memory and host functions of its capture.
pub struct anydevice_graph {
    device: &'static anydevice_device,
    graph: ForeignGraph,
}

/// Captures, in relaxed mode, what is enqueued on `stream` and on streams that wait for its events.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_capture_begin(
    device: Option<&'static anydevice_device>,
    stream: *mut c_void,
) -> anydevice_status {
    on_device(device, "capture_begin", |_, operation| {
        address(stream, 1, "the stream")?;
        // SAFETY: the stream is not null, so it is a valid one of the caller's.
        unsafe { operation.begin_capture(StreamHandle::new(stream)) }
    })
}

/// Ends the capture that began on `stream`, which has to wait for the other streams first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_capture_end(
    device: Option<&'static anydevice_device>,
    stream: *mut c_void,
    out_graph: *mut *mut anydevice_graph,
) -> anydevice_status {
    // SAFETY: the stream is checked for null and otherwise valid. `out_graph` is null or writable.
    on_device(device, "capture_end", |device, operation| unsafe {
        let stream = address(stream, 1, "the stream").map(|_| StreamHandle::new(stream))?;
        write_result(out_graph, || {
            let graph = operation.end_capture(stream)?;
            Ok(Box::into_raw(Box::new(anydevice_graph { device, graph })))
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
        let anydevice_graph { device, graph } = given(graph, "the graph")?;
        // SAFETY: the caller passes a valid stream, keeps the graph's memory valid, and orders its
        // launches.
        unsafe { graph.launch(device.raw.begin("graph_launch")?, StreamHandle::new(stream)) }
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
        Box::from_raw(graph).graph.destroy(operation)
    })
}
