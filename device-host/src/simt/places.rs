//! Finds where in the source a thread waits, from the line tables in its kernel's image.
//!
//! Addresses alone do not give the order of two waits, since compilers move and copy code. Nor does
//! the line of a shuffle, since a helper may be defined anywhere. The lines of all the calls that
//! lead to it do. They are looked up only when the lanes of a warp have diverged.

use super::abi::Wait;
use addr2line::Context;
use addr2line::gimli::{Dwarf, EndianSlice, NativeEndian, SectionId};
use object::{Object, ObjectSection};
use parking_lot::RwLock;
use std::collections::HashMap;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::{fs, mem, ptr};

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
    /// An address in the kernel's image.
    code: usize,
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
    pub fn new(code: usize) -> Self {
        Self { code, known: RwLock::default() }
    }

    /// The place of `wait`. `trace` gives the return addresses of its thread.
    pub fn of_wait(&self, wait: &Wait, trace: impl FnOnce() -> Vec<usize>) -> Place {
        let Wait { site, callers, line, .. } = *wait;
        self.remember(Key::Wait { site, callers, line }, || {
            let mut addresses = trace();
            addresses.drain(..addresses.iter().take_while(|&&address| address != site).count());
            let mut calls = self.look_up(&addresses).unwrap_or_default();
            // In an image without line tables, this line is all that is known.
            calls.push((line, 0));
            calls
        })
    }

    /// The place of `site` within its function, which all the compiler's copies of it share.
    pub fn of_site(&self, site: usize) -> Place {
        self.remember(Key::Site(site), || self.look_up(&[site]).unwrap_or_default())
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

    /// The calls behind those of `addresses` that are in the image, the outermost first.
    fn look_up(&self, addresses: &[usize]) -> Option<Vec<(u32, u32)>> {
        let image = image_at(self.code)?;
        // SAFETY: the loader's name for an image is a C string, and the kernel keeps it loaded.
        let path = unsafe { CStr::from_ptr(image.dli_fname) };
        let bytes = fs::read(OsStr::from_bytes(path.to_bytes())).ok()?;
        let file = object::read::elf::ElfFile64::<object::Endianness>::parse(&*bytes).ok()?;
        let section = |id: SectionId| {
            let data = file.section_by_name(id.name()).and_then(|section| section.data().ok());
            Ok::<_, ()>(EndianSlice::new(data.unwrap_or_default(), NativeEndian))
        };
        let context = Context::from_dwarf(Dwarf::load(section).ok()?).ok()?;
        let is_inside = |address: &&usize| {
            image_at(**address).is_some_and(|other| other.dli_fbase == image.dli_fbase)
        };
        let mut calls = Vec::new();
        for address in addresses.iter().take_while(is_inside) {
            // A return address is the one after its call.
            let call = (address - image.dli_fbase.addr() - 1) as u64;
            let mut frames = context.find_frames(call).skip_all_loads().ok()?;
            while let Some(frame) = frames.next().ok()? {
                calls.extend(
                    frame.location.map(|at| (at.line.unwrap_or(0), at.column.unwrap_or(0))),
                );
            }
        }
        calls.reverse();
        Some(calls)
    }
}

/// What the loader knows of the image that holds `address`.
fn image_at(address: usize) -> Option<libc::Dl_info> {
    // SAFETY: the struct holds only raw pointers, and `dladdr` does not read through the address.
    unsafe {
        let mut info = mem::zeroed();
        (libc::dladdr(ptr::without_provenance(address), &mut info) != 0).then_some(info)
    }
}
