//! The thread's floating-point environment: rounding, traps and the flushing of denormals.

use std::ffi::c_int;
use std::marker::PhantomData;

/// Room for a `fenv_t`, which takes 32 bytes on x86-64 and 8 on aarch64.
type Saved = [u64; 8];

/// C's `FE_DFL_ENV`.
const DEFAULT: *const Saved = std::ptr::without_provenance(usize::MAX);

#[link(name = "m")]
unsafe extern "C" {
    fn fegetenv(environment: *mut Saved) -> c_int;
    fn fesetenv(environment: *const Saved) -> c_int;
}

/// Gives this thread IEEE 754's default environment.
pub fn reset() {
    // SAFETY: the default environment is the one that Rust code assumes.
    unsafe { fesetenv(DEFAULT) };
}

/// Keeps the default environment in force while it lives.
///
/// Compilers and drivers compute with NaN and infinities, which would trip an application's traps.
#[derive(Debug)]
pub struct Untrapped(Saved, PhantomData<*const ()>);

impl Untrapped {
    /// Saves this thread's environment and resets it.
    pub fn enter() -> Self {
        let mut saved = Saved::default();
        // SAFETY: `saved` is larger than a `fenv_t` and aligned for one.
        unsafe { fegetenv(&mut saved) };
        reset();
        Self(saved, PhantomData)
    }
}

impl Drop for Untrapped {
    fn drop(&mut self) {
        // SAFETY: `fegetenv` wrote this environment, on this thread.
        unsafe { fesetenv(&self.0) };
    }
}
