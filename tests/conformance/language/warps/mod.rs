//! Warps, cooperative groups and the device library.

mod groups;
mod lanes;
mod library;
mod primitives;

use crate::common::*;
use std::fmt::Debug;

/// A feature's name, and its result in each thread.
type Row<'a, T> = (&'a str, &'a dyn Fn(u64) -> T);

/// Compares a kernel's rows of results with `rows`, and lists every feature that differs.
#[track_caller]
fn assert_rows<T: PartialEq + Debug>(found: &[T], threads: usize, rows: &[Row<T>]) {
    let mut mismatches = String::new();
    for ((name, wanted), found) in rows.iter().zip(found.chunks(threads)) {
        if let Some((own, found)) = (0..).zip(found).find(|&(own, found)| *found != wanted(own)) {
            mismatches += &format!("\n{name}: thread {own} has {found:x?}, not {:x?}", wanted(own));
        }
    }
    assert!(mismatches.is_empty(), "in hexadecimal:{mismatches}");
    assert!(rows.len() * threads <= found.len());
    assert!(
        found[rows.len() * threads..].windows(2).all(|pair| pair[0] == pair[1]),
        "a row is unchecked"
    );
}

/// More results than any kernel here writes for each thread.
const MAX_ROWS: usize = 40;

/// The threads of `own`'s group, where a block is cut into groups of `width`.
fn group_of(own: u64, width: u64) -> std::ops::Range<u64> {
    own - own % width..own - own % width + width
}

/// Sets bit i if the i-th of `threads` is `wanted`.
fn ballot(threads: impl Iterator<Item = u64>, wanted: impl Fn(u64) -> bool) -> u64 {
    threads.enumerate().map(|(bit, thread)| u64::from(wanted(thread)) << bit).sum()
}

/// Asserts that a kernel with this header and body is refused with `cause`.
#[track_caller]
fn assert_refused(header: &str, body: &str, cause: &str) {
    let source = format!("#include <{header}>\nextern \"C\" __global__ void bad() {{ {body}; }}");
    let error = try_load(&Program::new("bad.hip", source).kernel("bad")).unwrap_err();
    assert!(error.to_string().contains(cause), "{error}");
}
