//! Buffers: how they are allocated, sliced, reached from the host and accounted for.

mod allocate;
mod buffer;
mod cast;
mod growth;
mod guard;
mod unified;
mod usage;
mod view;

pub use buffer::Buffer;
pub use guard::{ReadGuard, WriteGuard};
pub use unified::Side;
pub use usage::{Allocation, MemoryKind, MemoryUsage};
pub(crate) use view::Region;
pub use view::{View, ViewMut};
