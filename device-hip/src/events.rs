//! Events.

use crate::bindings::hip::*;
use crate::internals::Gpu;
use device_api::contract::{Backoff, EventHandle, Events, Outcome, StreamHandle, is_ready};
use std::ptr;
use std::time::Duration;

impl Events for Gpu {
    fn create_event(&self, timed: bool) -> Outcome<EventHandle> {
        let flags = if timed { hipEventDefault } else { hipEventDisableTiming };
        let mut event = ptr::null_mut();
        // SAFETY: the pointer is to a live handle.
        unsafe { call!(self, hipEventCreateWithFlags(&mut event, flags)) }
            .map(|()| EventHandle::new(event))
    }

    unsafe fn destroy_event(&self, event: EventHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipEventDestroy(event.get())) }
    }

    unsafe fn record_event(&self, event: EventHandle, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipEventRecord(event.get(), stream.get())) }
    }

    unsafe fn query_event(&self, event: EventHandle) -> Outcome<bool> {
        // SAFETY: the caller keeps the contract's rules.
        is_ready(unsafe { call!(self, hipEventQuery(event.get())) })
    }

    unsafe fn synchronize_event(&self, event: EventHandle) -> Outcome<()> {
        // The runtime's wait holds the event's lock, and so would block every thread that polls the
        // event or makes a stream wait for it. It is still called, since it also frees dead graphs.
        let mut backoff = Backoff::default();
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            while !self.query_event(event)? {
                backoff.pause();
            }
            call!(self, hipEventSynchronize(event.get()))
        }
    }

    unsafe fn elapsed(&self, start: EventHandle, end: EventHandle) -> Outcome<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipEventElapsedTime(&mut milliseconds, start.get(), end.get())) }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}
