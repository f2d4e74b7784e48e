//! The one error type.

use crate::contract::Failure;
use device_toolchain::Platform;
use std::fmt;

/// The result of any operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument or an environment variable has a value that cannot be used.
    InvalidInput,
    /// The call is not allowed here: on a guarded buffer, in a recording or in a host function.
    InvalidState,
    /// The device cannot do this.
    Unsupported,
    /// No device, driver or compiler could be found, or the one that was found is unfit.
    Unavailable,
    /// A program did not compile.
    Compile,
    /// Memory ran out. The device still works.
    OutOfMemory,
    /// A kernel failed. Every later call on the device repeats this error.
    Fault,
    /// A host function panicked.
    HostFunction,
    /// A collective failed, for example because another rank has died. Every wait on the device
    /// repeats this error until the communicator has been dropped.
    Communication,
    /// The process is a forked child of the one that opened the device.
    Forked,
    /// The process has begun to exit, and the vendor's driver is gone or going.
    Exiting,
    /// The vendor's driver reported some other failure.
    Driver,
}

/// A failure, with the operation and the device that it happened on.
///
/// # Errors of any call
/// Each method lists the errors that are particular to it. Any call can also return these kinds:
///
/// | Kind | When |
/// | --- | --- |
/// | `Fault` | a kernel has failed on this device |
/// | `Communication` | the call has waited for the device, and a collective has failed there |
/// | `InvalidState` | the caller is a host function |
/// | `Forked` | the caller is a forked child |
/// | `Exiting` | the process is ending |
/// | `Driver` | the vendor's driver has failed |
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
#[non_exhaustive]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    operation: &'static str,
    device: Option<(Platform, usize)>,
    failure: Failure,
}

impl Error {
    pub(crate) fn new(
        operation: &'static str,
        device: Option<(Platform, usize)>,
        failure: Failure,
    ) -> Self {
        Self(Box::new(Details { operation, device, failure }))
    }

    pub(crate) fn with_advice(mut self, advice: impl fmt::Display) -> Self {
        self.0.failure.text = format!("{}; {advice}", self.0.failure.text);
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.failure.kind
    }

    /// The operation that met the failure, such as `"launch"`.
    pub fn operation(&self) -> &str {
        self.0.operation
    }

    /// The platform and index of the device, if one had been chosen.
    pub fn device(&self) -> Option<(Platform, usize)> {
        self.0.device
    }

    /// The `hipError_t` or `CUresult`, if the driver gave one.
    pub fn vendor_code(&self) -> Option<i32> {
        self.0.failure.code
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} failed", self.operation)?;
        if let Some((platform, index)) = self.device {
            write!(f, " on {platform} device {index}")?;
        }
        write!(f, ": {}", self.failure.text)
    }
}

/// `unwrap` and `main` print this form, so it is the message too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}
