//! The places in the code from which accesses are made.

use crate::processor;
use crate::simt::lines::Lines;
use device_toolchain::debugger::user_file;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Range;
use std::sync::Arc;

/// The deepest chain of calls that is followed.
const MAX_FRAMES: usize = 16;
/// The most lines that a report gives for one access.
const MAX_LINES: usize = 4;

/// A map that is looked up for every access, with keys that no adversary chooses.
pub type QuickMap<V> = HashMap<usize, V, BuildHasherDefault<Multiply>>;

#[derive(Default)]
pub struct Multiply(u64);

impl Hasher for Multiply {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_usize(byte.into()));
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.0 = (self.0 ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// Gives each chain of calls a number, which is small enough to keep with every access.
pub struct Sites {
    lines: Arc<Lines>,
    /// By a digest of the return addresses.
    numbers: QuickMap<u32>,
    chains: Vec<Vec<usize>>,
}

/// The return addresses of the frames in `stack`, from the one at its start on.
///
/// # Safety
/// `stack` can be read, and starts at a frame.
#[inline]
unsafe fn return_addresses(stack: Range<usize>) -> impl Iterator<Item = usize> {
    // SAFETY: each frame that is followed lies within the stack. On x86-64 and on aarch64, it starts
    // with the address of its caller's frame and its return address.
    let record = |frame: usize| unsafe { (frame as *const [usize; 2]).read_unaligned() };
    let caller = move |&frame: &usize| {
        Some(record(frame)[0]).filter(|&next| next > frame && next <= stack.end - 16)
    };
    let frames = std::iter::successors(Some(stack.start), caller).take(MAX_FRAMES);
    frames.map(move |frame| processor::code_address(record(frame)[1]))
}

impl Sites {
    pub fn new(lines: Arc<Lines>) -> Self {
        Self { lines, numbers: QuickMap::default(), chains: Vec::new() }
    }

    /// The number of the chain of calls that `stack` holds.
    ///
    /// # Safety
    /// `stack` can be read, and starts at a frame.
    #[inline]
    pub unsafe fn identify(&mut self, stack: Range<usize>) -> u32 {
        // SAFETY: the caller guarantees the stack.
        let addresses = || unsafe { return_addresses(stack.clone()) };
        let mut digest = Multiply::default();
        addresses().for_each(|address| digest.write_usize(address));
        *self.numbers.entry(digest.finish() as usize).or_insert_with(|| {
            self.chains.push(addresses().collect());
            self.chains.len() as u32 - 1
        })
    }

    /// The file and line of a site in the user's source, and those of the calls that led there.
    pub fn describe(&self, site: u32) -> String {
        let calls = self.lines.calls(&self.chains[site as usize]);
        let own = calls.iter().filter(|call| call.line != 0);
        let mut own: Vec<_> = own
            .filter_map(|call| Some(format!("{}:{}", user_file(&call.file)?, call.line)))
            .collect();
        own.dedup();
        own.truncate(MAX_LINES);
        match &own[..] {
            [] => "an unknown line".into(),
            [only] => only.clone(),
            [first, callers @ ..] => format!("{first} (called from {})", callers.join(", from ")),
        }
    }
}
