//! The C ABI: a thin layer over `device_api::raw` and the algorithms' raw launchers.
//!
//! # Safety
//! Every function has the rules at the top of `anydevice.h`. Its handles are null or live.
#![allow(non_camel_case_types, reason = "the names are C's")]
#![allow(dead_code, reason = "most constants are only named in the header")]
#![allow(clippy::missing_safety_doc, reason = "the rules stand once, above")]

mod algorithms;
mod auxiliary;
mod batch;
mod control;
mod copy;
mod events;
mod graphs;
mod holdings;
mod kernels;
mod memory;
mod status;
mod streams;
