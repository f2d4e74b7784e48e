//! The loaded driver, and how it is called.

use crate::bindings::cuda::*;
use device_api::ErrorKind;
use device_api::contract::{Description, Failure, FunctionHandle, ModuleHandle, Outcome};
use device_toolchain::Driver;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::ffi::CStr;
use std::ptr;
use std::sync::OnceLock;

/// Calls a function of the driver that needs no context, and gives its status.
macro_rules! status {
    ($cuda:expr, $name:ident($($argument:expr),* $(,)?)) => {
        match $cuda.functions.$name {
            Some(function) => function($($argument),*),
            None => crate::bindings::cuda::CUDA_ERROR_NOT_SUPPORTED,
        }
    };
}

/// The same, with any status but success as a failure.
macro_rules! ask {
    ($cuda:expr, $name:ident $arguments:tt) => {
        $cuda.check(stringify!($name), status!($cuda, $name $arguments))
    };
}

/// Calls a function of the driver in a GPU's context.
macro_rules! call {
    ($gpu:expr, $name:ident $arguments:tt) => {
        match $gpu.enter() {
            Ok(_current) => ask!($gpu.cuda, $name $arguments),
            Err(failure) => Err(failure),
        }
    };
}

/// `libcuda`, initialised.
pub(crate) struct Cuda {
    pub functions: Functions,
    pub driver: Driver,
}

impl Cuda {
    #[inline]
    pub fn check(&self, call: &str, status: CUresult) -> Outcome<()> {
        if status == CUDA_SUCCESS { Ok(()) } else { Err(self.failure(call, status)) }
    }

    #[cold]
    fn failure(&self, call: &str, status: CUresult) -> Failure {
        let kind = match status {
            CUDA_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
            CUDA_ERROR_NOT_SUPPORTED => ErrorKind::Unsupported,
            CUDA_ERROR_DEINITIALIZED => ErrorKind::Exiting,
            CUDA_ERROR_ILLEGAL_ADDRESS
            | CUDA_ERROR_LAUNCH_TIMEOUT
            | CUDA_ERROR_ASSERT
            | CUDA_ERROR_HARDWARE_STACK_ERROR..=CUDA_ERROR_LAUNCH_FAILED
            | CUDA_ERROR_ECC_UNCORRECTABLE
            | CUDA_ERROR_NVLINK_UNCORRECTABLE
            | CUDA_ERROR_CONTAINED => ErrorKind::Fault,
            _ => ErrorKind::Driver,
        };
        let mut text = ptr::null();
        // SAFETY: the driver points `text` at a static string, or leaves it null.
        let meaning = unsafe {
            status!(self, cuGetErrorString(status, &mut text));
            if text.is_null() { c"an unknown status" } else { CStr::from_ptr(text) }
        };
        Failure::from_driver(kind, call, status as i32, &meaning.to_string_lossy())
    }
}

/// An open GPU.
pub(crate) struct Gpu {
    pub cuda: &'static Cuda,
    pub device: CUdevice,
    pub context: CUcontext,
    pub description: Description,
    /// A pool of our own, since the default pool's settings are the application's.
    pub pool: OnceLock<CUmemoryPool>,
    /// The kernels of each module that wait for their predecessor by themselves.
    pub waiting_kernels: Mutex<HashMap<ModuleHandle, Vec<FunctionHandle>>>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Gpu {}
// SAFETY: as above.
unsafe impl Sync for Gpu {}

/// Puts back the context that the application had selected on this thread, if it was another.
pub(crate) struct Current(&'static Cuda, CUcontext);

impl Gpu {
    #[inline]
    pub fn enter(&self) -> Outcome<Current> {
        let mut previous = ptr::null_mut();
        // SAFETY: the context is retained for good.
        unsafe {
            ask!(self.cuda, cuCtxGetCurrent(&mut previous))?;
            if previous == self.context {
                return Ok(Current(self.cuda, ptr::null_mut()));
            }
            ask!(self.cuda, cuCtxSetCurrent(self.context))?;
        }
        Ok(Current(self.cuda, previous))
    }
}

impl Drop for Current {
    #[inline]
    fn drop(&mut self) {
        if !self.1.is_null() {
            // SAFETY: this context was current a moment ago.
            unsafe { status!(self.0, cuCtxSetCurrent(self.1)) };
        }
    }
}
