//! Turns a contraction of two tensors into a batch of matrix products.

pub(crate) mod launch;
