//! Events.

use crate::bindings::cuda::*;
use crate::internals::Gpu;
use device_api::contract::{EventHandle, Events, Outcome, StreamHandle, is_ready};
use std::ptr;
use std::time::Duration;

impl Events for Gpu {
    fn create_event(&self, timed: bool) -> Outcome<EventHandle> {
        let flags = if timed { CU_EVENT_DEFAULT } else { CU_EVENT_DISABLE_TIMING };
        let mut event = ptr::null_mut();
        // SAFETY: the pointer is to a live handle.
        unsafe { call!(self, cuEventCreate(&mut event, flags)) }.map(|()| EventHandle::new(event))
    }

    unsafe fn destroy_event(&self, event: EventHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, cuEventDestroy_v2(event.get())) }
    }

    unsafe fn record_event(&self, event: EventHandle, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, cuEventRecord(event.get(), stream.get())) }
    }

    unsafe fn query_event(&self, event: EventHandle) -> Outcome<bool> {
        // SAFETY: the caller keeps the contract's rules.
        is_ready(unsafe { call!(self, cuEventQuery(event.get())) })
    }

    unsafe fn synchronize_event(&self, event: EventHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, cuEventSynchronize(event.get())) }
    }

    unsafe fn elapsed(&self, start: EventHandle, end: EventHandle) -> Outcome<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, cuEventElapsedTime(&mut milliseconds, start.get(), end.get())) }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}
