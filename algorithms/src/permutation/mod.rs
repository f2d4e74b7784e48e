//! Copies a tensor with its axes in another order.

pub(crate) mod launch;
