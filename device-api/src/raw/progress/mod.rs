//! How far each stream has come.
//!
//! A stream numbers its operations from 1, and its [`Timeline`] holds those sequence numbers. A
//! [`Stamp`] names one operation of one timeline. The driver does not report which operation has
//! finished, so we record an event where we need to know: a [`Marker`]. When a marker is reached,
//! every operation up to its stamp has finished.
//!
//! Only the thread that holds a stream's [`Turn`] enqueues on it, or records a marker there.

mod lease;
mod marker;
mod timeline;
mod turn;

pub use lease::StreamLease;
pub(super) use marker::EventPool;
pub(crate) use marker::Marker;
pub(crate) use timeline::{Stamp, StreamOrigin, Timeline};
pub(crate) use turn::{Effects, Turn};
