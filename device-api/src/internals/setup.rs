//! For the crates that open devices and that offer them to other languages.

use crate::contract::{Backend, Description, Failure, Outcome};
use crate::raw::{Operation, Options};
use crate::tracking::{Core, Preload};
use crate::{Device, DeviceInfo, Error, Result, process, raw};

/// Call this before any driver is touched. It fails in a forked child and in a host function.
pub fn begin_discovery() -> Outcome<()> {
    process::watch_forks();
    process::check_caller()
}

/// Opens the safe API on a back end, for the rest of the process.
pub fn open(backend: Box<dyn Backend>, options: Options, preload: Preload) -> Result<Device> {
    Ok(Device { core: Core::new(raw::Device::open(backend, options)?, preload) })
}

/// The public form of a description.
pub fn info(description: Description) -> DeviceInfo {
    DeviceInfo::new(description)
}

/// An error that belongs to no device.
pub fn error(operation: &'static str, failure: Failure) -> Error {
    Error::new(operation, None, failure)
}

/// The layer under a device's safe handles.
pub fn raw(device: &Device) -> &'static raw::Device {
    device.core.raw
}

/// Loads what [`Device::signal`] loads. Call this before a stream first waits for the host.
pub fn preload(device: &Device, operation: Operation) -> Result<()> {
    device.preload(operation)
}

/// Runs `body` as a host function, in which every call of the API fails.
pub fn as_host_function(body: impl FnOnce()) {
    process::Role::HostFunction.run(body);
}

/// Whether this thread is running a host function.
pub fn is_host_function() -> bool {
    process::Role::current() == process::Role::HostFunction
}
