//! The first keys of an order. Its safe form is a method of [`Sort`](crate::Sort).

pub(crate) mod launch;
