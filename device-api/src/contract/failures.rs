//! How a back end reports that something has gone wrong.

use crate::ErrorKind;
use device_toolchain::discovery::{NotLoaded, Unfit};

/// The result of a back end's call.
pub type Outcome<T> = Result<T, Failure>;

/// A failure that does not yet know its operation or device.
#[derive(Clone, Debug)]
pub struct Failure {
    /// What kind it is.
    pub kind: ErrorKind,
    /// The vendor's status code.
    pub code: Option<i32>,
    /// What happened, and what to do about it.
    pub text: String,
}

impl Failure {
    /// A failure with no vendor's code.
    pub fn new(kind: ErrorKind, text: impl Into<String>) -> Self {
        Self { kind, code: None, text: text.into() }
    }

    /// A status code that `call` returned, with the vendor's words for it.
    pub fn from_driver(kind: ErrorKind, call: &str, code: i32, meaning: &str) -> Self {
        let advice = match kind {
            ErrorKind::Fault => {
                "; a kernel failed and the device is unusable in this process: run with \
                 ANYDEVICE_PLATFORM=host under a debugger, or under the vendor's sanitizer"
            }
            _ => "",
        };
        Self { kind, code: Some(code), text: format!("{call} returned {code} ({meaning}){advice}") }
    }
}

impl From<device_toolchain::Error> for Failure {
    fn from(error: device_toolchain::Error) -> Self {
        use device_toolchain::Error::*;
        let kind = match error {
            Setting { .. } | Program(_) => ErrorKind::InvalidInput,
            Unavailable(_) | Files(_) => ErrorKind::Unavailable,
            Rejected { .. } | Image(_) => ErrorKind::Compile,
        };
        Self::new(kind, error.to_string())
    }
}

/// Why a platform offers no device.
#[derive(Clone, Debug)]
pub enum NoRuntime {
    /// Its driver is not installed.
    Absent(String),
    /// Its driver works and shows no device.
    Empty(String),
    /// Its driver is installed and does not work.
    Broken(String),
}

impl std::fmt::Display for NoRuntime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Absent(detail) => write!(f, "no driver is installed ({detail})"),
            Self::Empty(detail) => write!(f, "the driver shows no device ({detail})"),
            Self::Broken(detail) => write!(f, "the driver does not work ({detail})"),
        }
    }
}

impl From<NotLoaded> for NoRuntime {
    fn from(attempts: NotLoaded) -> Self {
        match attempts.is_broken() {
            true => Self::Broken(attempts.to_string()),
            false => Self::Absent(attempts.to_string()),
        }
    }
}

impl From<Unfit> for NoRuntime {
    fn from(Unfit(reason): Unfit) -> Self {
        Self::Broken(reason)
    }
}

/// Whether a query of a stream or an event found its work finished.
pub fn is_ready(query: Outcome<()>) -> Outcome<bool> {
    /// `hipErrorNotReady` and `CUDA_ERROR_NOT_READY`.
    const NOT_READY: i32 = 600;
    query
        .map(|()| true)
        .or_else(|failure| if failure.code == Some(NOT_READY) { Ok(false) } else { Err(failure) })
}
