//! The line tables of a loaded image.

use addr2line::Context;
use addr2line::gimli::{Dwarf, EndianSlice, NativeEndian, SectionId};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};
use std::{fmt, mem, ptr};

/// A loaded image's file.
pub struct Lines {
    bytes: Vec<u8>,
    /// The address that the image is loaded at.
    pub base: usize,
}

/// Where a function is called or a statement stands.
pub struct Call {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Lines {
    /// `inside` is any address in the loaded image.
    pub fn new(bytes: Vec<u8>, inside: usize) -> Self {
        Self { bytes, base: base_of(inside).unwrap_or(0) }
    }

    pub fn elf(&self) -> Option<ElfFile64<'_, Endianness>> {
        ElfFile64::parse(&*self.bytes).ok()
    }

    /// The calls behind return addresses, inlined or not. Both lists have the innermost first, and
    /// the calls end at the first address outside the image.
    pub fn calls(&self, addresses: &[usize]) -> Vec<Call> {
        self.try_calls(addresses).unwrap_or_default()
    }

    fn try_calls(&self, addresses: &[usize]) -> Option<Vec<Call>> {
        let file = self.elf()?;
        let section = |id: SectionId| {
            let data = file.section_by_name(id.name()).and_then(|section| section.data().ok());
            Ok::<_, ()>(EndianSlice::new(data.unwrap_or_default(), NativeEndian))
        };
        let context = Context::from_dwarf(Dwarf::load(section).ok()?).ok()?;
        let mut calls = Vec::new();
        for address in addresses.iter().take_while(|&&address| base_of(address) == Some(self.base))
        {
            // A return address is the one after its call.
            let call = (address - self.base - 1) as u64;
            let mut frames = context.find_frames(call).skip_all_loads().ok()?;
            while let Some(frame) = frames.next().ok()? {
                calls.extend(frame.location.map(|at| Call {
                    file: at.file.unwrap_or_default().into(),
                    line: at.line.unwrap_or(0),
                    column: at.column.unwrap_or(0),
                }));
            }
        }
        Some(calls)
    }
}

impl fmt::Debug for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an image at {:#x}", self.base)
    }
}

/// The address at which the image that holds `address` is loaded.
fn base_of(address: usize) -> Option<usize> {
    // SAFETY: the struct holds only raw pointers, and `dladdr` does not read through the address.
    unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        (libc::dladdr(ptr::without_provenance(address), &mut info) != 0)
            .then(|| info.dli_fbase.addr())
    }
}
