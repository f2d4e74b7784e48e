//! A device without tracking: what C codes need, and what the safe handles are built on.
//!
//! This layer turns a back end's failures into errors, remembers a fault, skips zero-sized work,
//! validates launches and accounts for memory. It takes any stream of the vendor's, the null stream
//! included, and leaves ordering and lifetimes to its caller.

mod kernels;
mod memory;
mod waits;

pub use crate::tables::Extents;
pub use kernels::{BUILTIN_SLOTS, Kernel, Module};
pub use waits::WordWait;

use crate::contract::{Backend, Description, Failure, Outcome, StreamHandle, Transfer};
use crate::process::{self, Role};
use crate::{Error, ErrorKind, Feature, Result};
use device_toolchain::Cache;
use std::fmt;
use std::sync::OnceLock;

/// An open device.
pub struct Device {
    backend: Box<dyn Backend>,
    description: Description,
    cache: Cache,
    fault: OnceLock<Error>,
    ledger: memory::Ledger,
    builtins: kernels::Builtins,
}

impl Device {
    /// Wraps a back end.
    pub fn new(backend: Box<dyn Backend>, cache: Cache) -> Self {
        process::watch_forks();
        Self {
            description: backend.description().clone(),
            backend,
            cache,
            fault: OnceLock::new(),
            ledger: memory::Ledger::default(),
            builtins: kernels::Builtins::default(),
        }
    }

    /// What never changes about the device.
    pub fn description(&self) -> &Description {
        &self.description
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    /// Starts the operation that errors will call `name`, if the device can be used from here.
    #[inline]
    pub fn begin(&self, name: &'static str) -> Result<Operation<'_>> {
        let operation = self.unchecked(name);
        check_caller().map_err(|failure| operation.error(failure))?;
        self.fault.get().map_or(Ok(operation), |fault| Err(fault.clone()))
    }

    /// An operation that only reports errors, or only does bookkeeping.
    #[inline]
    pub(crate) fn unchecked(&self, name: &'static str) -> Operation<'_> {
        Operation { device: self, name }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Description { index, name, target, .. } = &self.description;
        write!(f, "{} device {index} ({name}, {target})", target.platform())
    }
}

/// Fails where no driver may be called.
#[inline]
pub(crate) fn check_caller() -> Outcome<()> {
    if process::is_forked() {
        let text = "this process was forked after a device was opened; fork first, or exec";
        return Err(Failure::new(ErrorKind::Forked, text));
    }
    if Role::current() == Role::HostFunction {
        let text = "a host function may not call the device API";
        return Err(Failure::new(ErrorKind::InvalidState, text));
    }
    Ok(())
}

/// One call of the user's, which may make several of the back end.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    device: &'a Device,
    name: &'static str,
}

impl<'a> Operation<'a> {
    /// What never changes about the device.
    pub fn description(self) -> &'a Description {
        &self.device.description
    }

    /// Calls the back end.
    #[inline]
    pub fn call<T>(self, call: impl FnOnce(&dyn Backend) -> Outcome<T>) -> Result<T> {
        call(&*self.device.backend).map_err(|failure| self.error(failure))
    }

    /// Places a failure in this operation. Once the device has faulted, that is the cause of all.
    #[cold]
    pub fn error(self, failure: Failure) -> Error {
        let Description { index, target, .. } = self.description();
        let error = Error::new(self.name, Some((target.platform(), *index)), failure);
        match error.kind() {
            ErrorKind::Fault => self.device.fault.get_or_init(|| error).clone(),
            ErrorKind::Driver => self.device.fault.get().cloned().unwrap_or(error),
            _ => error,
        }
    }

    /// An error for an argument that cannot be used.
    #[cold]
    pub fn invalid(self, text: impl Into<String>) -> Error {
        self.error(Failure::new(ErrorKind::InvalidInput, text))
    }

    /// An error for a call that is not allowed here.
    #[cold]
    pub fn refused(self, text: impl Into<String>) -> Error {
        self.error(Failure::new(ErrorKind::InvalidState, text))
    }

    /// Fails unless the device has `feature`.
    pub fn require(self, feature: Feature) -> Result<()> {
        if self.description().features.contains(&feature) {
            return Ok(());
        }
        let text =
            format!("this device lacks {feature:?}, as DeviceInfo::supports tells beforehand");
        Err(self.error(Failure::new(ErrorKind::Unsupported, text)))
    }

    /// Enqueues a copy.
    ///
    /// # Safety
    /// The rules of the [contract](crate::contract).
    pub unsafe fn copy(self, stream: StreamHandle, transfer: &Transfer) -> Result<()> {
        if transfer.width == 0 || transfer.height == 0 {
            return Ok(());
        }
        // SAFETY: the caller keeps the contract's rules.
        self.call(|backend| unsafe { backend.copy(stream, transfer) })
    }
}
