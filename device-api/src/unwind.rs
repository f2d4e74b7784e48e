//! Runs users' code in places that a panic must not leave.

use std::mem;
use std::panic::{self, AssertUnwindSafe};

/// Runs `body`, and returns the message of its panic if it panics.
pub(crate) fn catch(body: impl FnOnce()) -> Option<String> {
    let payload = panic::catch_unwind(AssertUnwindSafe(body)).err()?;
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message").to_owned();
    // The payload is the user's value too. If its destructor panics, the second payload is leaked.
    panic::catch_unwind(AssertUnwindSafe(|| drop(payload))).unwrap_or_else(mem::forget);
    Some(text)
}
