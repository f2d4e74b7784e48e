//! The C ABI: a thin layer over `device_api::raw` and the algorithms' raw launchers.
//!
//! # Safety
//! Every function has the rules at the top of `anydevice.h`. So each handle is null or valid, each
//! pointer is null or valid for what the function says it does with it, and the caller keeps that
//! memory valid and free of conflicting use until the enqueued work has run. Null is always checked.
#![allow(non_camel_case_types, reason = "the names are C's")]
#![allow(dead_code, reason = "most constants are only named in the header")]
#![allow(clippy::missing_safety_doc, reason = "the rules stand once, above")]

mod algorithms;
mod arguments;
mod auxiliary;
mod batch;
mod collectives;
mod communicators;
mod control;
mod copy;
mod events;
mod functions;
mod graphs;
mod kernels;
mod memory;
mod products;
mod scans;
mod sorts;
mod status;
mod streams;
mod tables;
mod tensors;
