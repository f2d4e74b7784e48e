//! The vendors' handles, and the functions that cross the contract.

use std::ffi::{c_char, c_int, c_void};

/// The value of both vendors' relaxed capture mode, in which a thread may allocate and poll.
pub const RELAXED_CAPTURE: u32 = 2;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(usize);

        impl $name {
            /// Wraps the back end's own pointer.
            pub fn new<T>(pointer: *const T) -> Self {
                Self(pointer as usize)
            }

            /// The back end's own pointer.
            pub fn get<T>(self) -> *mut T {
                self.0 as *mut T
            }
        }
    )*};
}

handles! {
    /// The vendor's stream. Null is its null stream.
    StreamHandle,
    /// The vendor's event.
    EventHandle,
    /// A graph that is ready to launch.
    GraphHandle,
    /// A command of a capture in progress.
    NodeHandle,
    /// A loaded image.
    ModuleHandle,
    /// A kernel of a loaded image.
    FunctionHandle,
}

/// A function that a stream calls.
pub type HostFunction = unsafe extern "C" fn(*mut c_void);

/// The functions of NVTX or ROCTx. Each takes any C string, and ranges nest on each thread.
#[derive(Clone, Copy, Debug)]
pub struct Profiler {
    /// Opens a range.
    pub push: unsafe extern "C" fn(*const c_char) -> c_int,
    /// Closes the innermost range.
    pub pop: unsafe extern "C" fn() -> c_int,
    /// Marks an instant.
    pub mark: unsafe extern "C" fn(*const c_char),
}

impl StreamHandle {
    /// Whether this is the per-thread stream, whose handle names a different stream on each thread.
    pub fn is_per_thread(self) -> bool {
        self.get::<()>() as usize == 2
    }
}
