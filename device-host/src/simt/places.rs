//! Finds where in the source a thread waits, from the line tables in its kernel's image.
//!
//! Addresses alone do not give the order of two waits, since compilers move and copy code. Nor does
//! the line of a shuffle, since a helper may be defined anywhere. The lines of all the calls that
//! lead to it do. They are looked up only when the lanes of a warp have diverged.

use super::abi::Wait;
use super::lines::Lines;
use parking_lot::RwLock;
use std::collections::HashMap;
use std::ptr;
use std::sync::Arc;

/// The deepest chain of calls that is followed.
const MAX_CALLS: usize = 128;
/// Recursion can make any number of places, so no more than this many are remembered.
const MAX_PLACES: usize = 4096;

/// The line and column of each call from the kernel down to a wait, inlined or not. Places compare
/// in the order in which a thread reaches them, apart from loops.
pub type Place = Arc<[(u32, u32)]>;

/// The places of one kernel that have been looked up.
#[derive(Debug)]
pub struct Places {
    lines: Arc<Lines>,
    known: RwLock<HashMap<Key, Place>>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Key {
    Wait { site: usize, callers: usize, line: u32 },
    Site(usize),
}

/// The return addresses on this thread's stack, the innermost first.
#[cold]
pub fn return_addresses() -> Vec<usize> {
    let mut addresses = [ptr::null_mut(); MAX_CALLS];
    // SAFETY: the array has room for as many addresses as are asked for.
    let count = unsafe { libc::backtrace(addresses.as_mut_ptr(), MAX_CALLS as _) };
    addresses[..count as usize].iter().map(|address| address.addr()).collect()
}

impl Places {
    pub fn new(lines: Arc<Lines>) -> Self {
        Self { lines, known: RwLock::default() }
    }

    /// The place of `wait`. `trace` gives the return addresses of its thread.
    pub fn of_wait(&self, wait: &Wait, trace: impl FnOnce() -> Vec<usize>) -> Place {
        let Wait { site, callers, line, .. } = *wait;
        self.remember(Key::Wait { site, callers, line }, || {
            let mut addresses = trace();
            addresses.drain(..addresses.iter().take_while(|&&address| address != site).count());
            let mut calls = self.look_up(&addresses);
            // In an image without line tables, this line is all that is known.
            calls.push((line, 0));
            calls
        })
    }

    /// The place of `site` within its function, which all the compiler's copies of it share.
    pub fn of_site(&self, site: usize) -> Place {
        self.remember(Key::Site(site), || self.look_up(&[site]))
    }

    fn remember(&self, key: Key, find: impl FnOnce() -> Vec<(u32, u32)>) -> Place {
        if let Some(place) = self.known.read().get(&key) {
            return place.clone();
        }
        let (place, mut known) = (Place::from(find()), self.known.write());
        if known.len() == MAX_PLACES {
            known.clear();
        }
        known.insert(key, place.clone());
        place
    }

    /// The calls behind `addresses`, the outermost first.
    fn look_up(&self, addresses: &[usize]) -> Vec<(u32, u32)> {
        self.lines.calls(addresses).iter().rev().map(|call| (call.line, call.column)).collect()
    }
}
