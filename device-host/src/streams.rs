//! Streams. A handle points at a boxed `Arc<Queue>`.

use crate::control::Cpu;
use crate::events::{Recorded, recorded};
use crate::internals::{Command, Queue};
use device_api::contract::{EventHandle, HostFunction, Outcome, StreamHandle, Streams};
use std::ffi::c_void;
use std::sync::Arc;

impl Cpu {
    /// # Safety
    /// `stream` is null or live.
    pub(crate) unsafe fn queue(&self, stream: StreamHandle) -> &Arc<Queue> {
        // SAFETY: the caller vouches for the handle.
        unsafe { stream.get::<Arc<Queue>>().as_ref() }.unwrap_or(&self.null_stream)
    }
}

impl Streams for Cpu {
    fn create_stream(&self, _: Option<f64>) -> Outcome<StreamHandle> {
        let (queue, mut queues) = (Queue::new(self.health.clone()), self.queues.lock());
        // Queues that have ended are removed only when the list is full, which keeps the cost linear.
        if queues.len() == queues.capacity() {
            queues.retain(|queue| queue.strong_count() > 0);
            let live = queues.len();
            queues.reserve(live);
        }
        queues.push(Arc::downgrade(&queue));
        Ok(StreamHandle::new(Box::into_raw(Box::new(queue))))
    }

    unsafe fn destroy_stream(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller gives the handle up.
        unsafe { Box::from_raw(stream.get::<Arc<Queue>>()) }.close();
        Ok(())
    }

    unsafe fn query_stream(&self, stream: StreamHandle) -> Outcome<bool> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { self.queue(stream) }.is_idle()
    }

    unsafe fn synchronize_stream(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        let queue = unsafe { self.queue(stream) };
        queue.refuse_if_captured("be waited for").and_then(|()| queue.drain())
    }

    unsafe fn wait_event(&self, stream: StreamHandle, event: EventHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        let (queue, recorded) = unsafe { (self.queue(stream), recorded(event)) };
        match recorded {
            Recorded::At(point) if point.get().is_none() => {
                queue.refuse_if_captured("wait for an event from outside")?;
                queue.push(Command::Await(point))
            }
            Recorded::In(capture, ends) => capture.join(queue, &ends),
            _ => Ok(()),
        }
    }

    unsafe fn wait_word(&self, stream: StreamHandle, address: usize, value: u32) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { self.queue(stream) }.push(Command::AwaitWord { address, value })
    }

    unsafe fn call_host(
        &self,
        stream: StreamHandle,
        function: HostFunction,
        data: *mut c_void,
    ) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { self.queue(stream) }.push(Command::CallHost { function, data: data as usize })
    }
}
