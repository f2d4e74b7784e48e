//! Reduces a tensor along some of its axes.

pub(crate) mod launch;
