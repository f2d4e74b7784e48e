//! Streams.

use crate::bindings::hip::*;
use crate::internals::Gpu;
use device_api::contract::{
    EventHandle, HostFunction, Outcome, StreamHandle, Streams, is_ready, priority_level,
};
use std::ffi::c_void;
use std::ptr;

impl Streams for Gpu {
    fn create_stream(&self, priority: Option<f64>) -> Outcome<StreamHandle> {
        let (mut least, mut greatest, mut stream) = (0, 0, ptr::null_mut());
        // SAFETY: the pointers are to live values.
        unsafe {
            call!(self, hipDeviceGetStreamPriorityRange(&mut least, &mut greatest))?;
            let level = priority_level(priority, least, greatest);
            call!(self, hipStreamCreateWithPriority(&mut stream, hipStreamNonBlocking, level))?;
        }
        Ok(StreamHandle::new(stream))
    }

    unsafe fn destroy_stream(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipStreamDestroy(stream.get())) }
    }

    unsafe fn query_stream(&self, stream: StreamHandle) -> Outcome<bool> {
        // SAFETY: the caller keeps the contract's rules.
        is_ready(unsafe { call!(self, hipStreamQuery(stream.get())) })
    }

    unsafe fn synchronize_stream(&self, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipStreamSynchronize(stream.get())) }
    }

    unsafe fn wait_event(&self, stream: StreamHandle, event: EventHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipStreamWaitEvent(stream.get(), event.get(), 0)) }
    }

    unsafe fn wait_word(&self, stream: StreamHandle, address: usize, value: u32) -> Outcome<()> {
        let (stream, address) = (stream.get(), address as *mut c_void);
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            call!(
                self,
                hipStreamWaitValue32(stream, address, value, hipStreamWaitValueGte, u32::MAX)
            )
        }
    }

    unsafe fn call_host(
        &self,
        stream: StreamHandle,
        function: HostFunction,
        data: *mut c_void,
    ) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipLaunchHostFunc(stream.get(), Some(function), data)) }
    }
}
