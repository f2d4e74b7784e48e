//! Captures on the caller's streams, and their graphs.

use crate::arguments::*;
use crate::control::anydevice_device;
use crate::status::*;
use device_api::contract::StreamHandle;
use device_api::raw::{ForeignGraph, Order};
use std::ffi::{c_char, c_void};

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
    // SAFETY: the stream is null or a valid one of the caller's.
    unsafe { begin(device, "capture_begin", stream, Order::Streams) }
}

/// # Safety
/// `stream` is null or valid.
unsafe fn begin(
    device: Handle,
    name: &'static str,
    stream: *mut c_void,
    order: Order,
) -> anydevice_status {
    on_device(device, name, |_, operation| {
        address(stream, 1, "the stream")?;
        // SAFETY: the stream is not null, so the caller guarantees that it is valid.
        unsafe { operation.begin_capture(StreamHandle::new(stream), order) }
    })
}

/// Begins a capture whose tasks are ordered by what they read and write, so that independent ones
/// run side by side. anydevice_capture_end ends it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_schedule_begin(
    device: Option<&'static anydevice_device>,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the stream is null or a valid one of the caller's.
    unsafe { begin(device, "schedule_begin", stream, Order::Scheduled) }
}

/// Begins a task, which is all that is enqueued on `stream` until the next one, through any API.
/// It has to join the streams that it forks. If it declares nothing, it keeps its order with all
/// other tasks. Unless a scheduled capture began on `stream`, this and the next two do nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_task_begin(
    device: Option<&'static anydevice_device>,
    name: *const c_char,
    stream: *mut c_void,
) -> anydevice_status {
    let stream = StreamHandle::new(stream);
    // SAFETY: `name` is null or a C string. The stream is null or valid, and the caller does not
    // enqueue on it from another thread during its capture.
    on_device(device, "task_begin", |_, operation| unsafe {
        let name = text(name, "the name")?;
        let Some(capture) = operation.scheduled_capture(stream)? else { return Ok(()) };
        capture.end_task(operation, stream).map(|()| capture.name_task(&name))
    })
}

/// # Safety
/// `stream` is null or valid.
unsafe fn declare(
    device: Handle,
    (memory, bytes): (*const c_void, usize),
    is_written: bool,
    stream: *mut c_void,
) -> anydevice_status {
    on_device(device, if is_written { "task_writes" } else { "task_reads" }, |device, operation| {
        let start = address(memory, byte_size(bytes, 1)?, "the memory")?;
        // SAFETY: the caller guarantees that the stream is null or valid.
        if let Some(capture) = unsafe { operation.scheduled_capture(StreamHandle::new(stream)) }? {
            capture.declare(&device.raw.declared(start, bytes, is_written));
        }
        Ok(())
    })
}

/// Declares that the current task reads `bytes` at `memory`. A table from anydevice_table_create
/// stands for all its entries, whatever `bytes` is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_task_reads(
    device: Option<&'static anydevice_device>,
    memory: *const c_void,
    bytes: usize,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the stream is null or a valid one of the caller's.
    unsafe { declare(device, (memory, bytes), false, stream) }
}

/// The same for memory that it writes, and may also read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_task_writes(
    device: Option<&'static anydevice_device>,
    memory: *const c_void,
    bytes: usize,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: the stream is null or a valid one of the caller's.
    unsafe { declare(device, (memory, bytes), true, stream) }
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

/// Enqueues a graph. The caller keeps two launches of one graph from overlapping. In a capture it
/// becomes a part of the new graph, which must not be launched after this one is destroyed.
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

/// Writes the tasks of a scheduled graph, and their order, to a file in the language of Graphviz.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_graph_write_dot(
    graph: Option<&anydevice_graph>,
    path: *const c_char,
) -> anydevice_status {
    guarded("graph_write_dot", || {
        // SAFETY: `path` is null or a C string.
        let path = unsafe { file_path(path) }?;
        std::fs::write(&path, given(graph, "the graph")?.graph.to_dot())
            .map_err(|error| invalid(format!("cannot write {}: {error}", path.display())))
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
