//! Ordering and lifetimes, for every back end at once.
//!
//! Each stream counts its operations on a [timeline]. Each [resource] is stamped
//! with the counts of its last uses, from which the [tracker] derives the waits between
//! streams. A dropped resource goes to the [reclaimer](reclaim), which holds it until those counts
//! have been reached. [`Core`] keeps all of that under one lock for each device; a
//! [recording] has a tracker of its own.
//!
//! Three rules keep this free of deadlocks. Nothing waits for the device while it holds the lock.
//! No user code runs under the lock. A `Drop` takes only the graveyard's lock, under which nothing
//! but a push or a swap happens.

mod core;
mod reclaim;
mod recording;
mod release;
mod resource;
mod timeline;
mod tracker;

pub(crate) use self::core::{Core, Gate, Work};
pub use self::core::{LoadBuiltins, Options};
pub(crate) use recording::Recording;
pub use resource::{Access, Resource, Use};
pub(crate) use resource::{Claim, Remains};
pub(crate) use timeline::{Marker, Stamp, StreamOrigin};
pub(crate) use tracker::Tracker;
