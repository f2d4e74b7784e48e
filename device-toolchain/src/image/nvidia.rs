//! What a cubin says of its kernels.

use super::{Elf, Facts, WAITS_MARKER};
use crate::Result;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use std::collections::HashSet;

/// The bit of a symbol's `st_other` that marks a kernel.
const ENTRY: u8 = 0x10;

/// The format of a `.nv.info` record that has a length. All others take four bytes.
const SIZED: u8 = 4;
const STACK_SIZE: u8 = 0x12;
const REGISTER_COUNT: u8 = 0x2f;

/// The value of a `.nv.info` record that holds a symbol's index and a number.
fn attribute(mut info: &[u8], wanted: u8, symbol: usize) -> Option<usize> {
    while let Some((&[format, attribute, low, high], rest)) = info.split_first_chunk() {
        let len = if format == SIZED { u16::from_le_bytes([low, high]) } else { 0 };
        let (payload, rest) = rest.split_at_checked(len.into())?;
        if attribute == wanted
            && let Some(value) = payload.strip_prefix(&(symbol as u32).to_le_bytes())
        {
            return Some(u32::from_le_bytes(value.try_into().ok()?) as usize);
        }
        info = rest;
    }
    None
}

/// Whether machine code begins with the wait for the kernel before it, apart from instructions that
/// cannot touch memory. The encodings are those that `nvdisasm` shows from sm_90 to sm_120.
fn opens_with_wait(code: &[u8]) -> bool {
    /// `ACQBULK`, with the predicate that is always true.
    const WAIT: u64 = 0x782e;
    /// `LDC`, `ULDC` and `LDCU`. Their bank 0 holds the launch's own parameters.
    const CONSTANT_LOADS: [u64; 3] = [0xb82, 0xab9, 0x7ac];
    /// `NOP`; `S2R`, `S2UR` and `CS2R`; `MOV`, `IMAD` and `UMOV` of registers and numbers; and
    /// `IADD3` and `VIADD` of a number.
    const HARMLESS: &[u64] =
        &[0x918, 0x919, 0x9c3, 0x805, 0x202, 0x402, 0x802, 0x224, 0x424, 0x882, 0x810, 0x836];
    let mut words = code.as_chunks::<16>().0.iter().map(|bytes| u128::from_le_bytes(*bytes) as u64);
    let is_harmless = |word: &u64| {
        let (opcode, bank) = (word & 0xfff, word >> 54 & 0x1f);
        HARMLESS.contains(&opcode) || (CONSTANT_LOADS.contains(&opcode) && bank == 0)
    };
    words.find(|word| !is_harmless(word)).is_some_and(|word| word & 0xffff == WAIT)
}

pub(super) fn kernels(elf: &Elf, sm: u32) -> Result<Vec<Facts>> {
    // From sm_90 on, the section of shared memory begins with what the driver reserves.
    let reserved = if sm >= 90 { 1024 } else { 0 };
    let info = elf.section_by_name(".nv.info").map_or(Ok(&[][..]), |section| section.data())?;
    let symbols = elf.symbols().filter_map(|symbol| symbol.name().ok()?.strip_prefix(WAITS_MARKER));
    let marked: HashSet<_> = symbols.collect();
    let has_marker = |name| marked.contains(name);
    let has_waits = has_marker("");
    let entries = elf.symbols().filter(|symbol| {
        symbol.elf_symbol().st_other.0 & ENTRY != 0 && symbol.kind() == SymbolKind::Text
    });
    entries
        .map(|symbol| {
            let (name, index) = (symbol.name()?, symbol.index().0);
            let shared = elf.section_by_name(&format!(".nv.shared.{name}"));
            let code = elf.section_by_name(&format!(".text.{name}"));
            let code = code.map_or(Ok(&[][..]), |section| section.data())?;
            let entry = code.get(symbol.address() as usize..).unwrap_or_default();
            Ok(Facts {
                overlaps: has_waits && (opens_with_wait(entry) || has_marker(name)),
                symbol: name.to_owned(),
                registers: attribute(info, REGISTER_COUNT, index).unwrap_or(0),
                local_bytes: attribute(info, STACK_SIZE, index).unwrap_or(0),
                shared_bytes: shared
                    .map_or(0, |section| section.size().saturating_sub(reserved) as usize),
                ..Facts::default()
            })
        })
        .collect()
}
