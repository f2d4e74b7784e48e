//! The loaded runtime, and how it is called.

use crate::bindings::hip::*;
use crate::exit::Call;
use device_api::ErrorKind;
use device_api::contract::{Description, Failure, Outcome};
use device_toolchain::Driver;
use std::ffi::CStr;
use std::sync::OnceLock;

/// Calls a function of the runtime that needs no current device.
macro_rules! ask {
    ($hip:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $hip.check(stringify!($name), match $hip.functions.$name {
            Some(function) => function($($argument),*),
            None => crate::bindings::hip::hipErrorNotSupported,
        })
    };
}

/// Calls a function of the runtime with a GPU as the current device.
macro_rules! call {
    ($gpu:expr, $name:ident $arguments:tt) => {
        crate::thread_end::on_live_thread(|| {
            let _current = $gpu.enter()?;
            ask!($gpu.hip, $name $arguments)
        })
    };
}

/// `libamdhip64`, initialised.
pub(crate) struct Hip {
    pub functions: Functions,
    pub driver: Driver,
}

impl Hip {
    #[inline]
    pub fn check(&self, call: &str, status: hipError_t) -> Outcome<()> {
        if status == hipSuccess { Ok(()) } else { Err(self.failure(call, status)) }
    }

    #[cold]
    #[allow(non_upper_case_globals, reason = "the names are HIP's")]
    fn failure(&self, call: &str, status: hipError_t) -> Failure {
        let kind = match status {
            hipErrorOutOfMemory => ErrorKind::OutOfMemory,
            hipErrorNotSupported => ErrorKind::Unsupported,
            // From a launch, this only means that the runtime refused its shape.
            hipErrorLaunchFailure if call == "hipModuleLaunchKernel" => ErrorKind::Driver,
            hipErrorIllegalAddress
            | hipErrorLaunchFailure
            | hipErrorLaunchTimeOut
            | hipErrorAssert
            | hipErrorECCNotCorrectable => ErrorKind::Fault,
            _ => ErrorKind::Driver,
        };
        // The runtime keeps an error for the application's next check, so we clear ours. But HIP 7
        // does not keep "not ready", and there a poll would clear the application's own error.
        let is_kept = status != hipErrorNotReady || self.driver.version < Some((7, 0));
        // SAFETY: neither takes a pointer, and the text is a static string.
        let meaning = unsafe {
            self.functions.hipGetLastError.filter(|_| is_kept).map(|clear| clear());
            self.functions
                .hipGetErrorString
                .map_or(c"", |describe| CStr::from_ptr(describe(status)))
        };
        Failure::from_driver(kind, call, status as i32, &meaning.to_string_lossy())
    }
}

/// An open GPU.
pub(crate) struct Gpu {
    pub hip: &'static Hip,
    pub device: i32,
    pub description: Description,
    /// The address of its `hipMemPool_t`.
    pub pool: OnceLock<usize>,
}

/// Puts back the device that the application had selected on this thread, if it was another.
pub(crate) struct Current(
    &'static Hip,
    Option<i32>,
    #[allow(dead_code, reason = "kept alive")] Call,
);

impl Gpu {
    #[inline]
    pub fn enter(&self) -> Outcome<Current> {
        let (call, mut previous) = (Call::begin()?, 0);
        // SAFETY: the pointer is to a live integer.
        unsafe { ask!(self.hip, hipGetDevice(&mut previous)) }?;
        if previous == self.device {
            return Ok(Current(self.hip, None, call));
        }
        // SAFETY: the runtime has counted this device.
        unsafe { ask!(self.hip, hipSetDevice(self.device)) }
            .map(|()| Current(self.hip, Some(previous), call))
    }
}

impl Drop for Current {
    #[inline]
    fn drop(&mut self) {
        if let Some(previous) = self.1 {
            // SAFETY: this device was current a moment ago.
            let _ = unsafe { ask!(self.0, hipSetDevice(previous)) };
        }
    }
}
