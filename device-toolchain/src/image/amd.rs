//! What an AMD code object's `AMDGPU` note says of its kernels.

use super::{Elf, Facts, Slot};
use crate::{Error, Result};
use object::Object;
use object::read::elf::SectionHeader;
use rmpv::Value;

fn note<'a>(elf: &Elf<'a>) -> Result<&'a [u8]> {
    for section in elf.sections() {
        let notes = section.elf_section_header().notes(elf.endian(), elf.data())?;
        for note in notes.into_iter().flatten() {
            let note = note?;
            if note.name() == b"AMDGPU" {
                return Ok(note.desc());
            }
        }
    }
    Err(Error::Image("it has no AMDGPU note".into()))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn number(map: &Value, key: &str) -> usize {
    map[key].as_u64().map_or(0, |value| value.min(u32::MAX.into()) as usize)
}

pub(super) fn kernels(elf: &Elf) -> Result<Vec<Facts>> {
    let metadata = rmpv::decode::read_value_with_max_depth(&mut note(elf)?, 32);
    let metadata = metadata.map_err(|error| Error::Image(error.to_string()))?;
    let describe = |kernel: &Value| {
        // The runtime fills in the hidden arguments by itself.
        let is_explicit = |argument: &&Value| {
            argument[".value_kind"].as_str().is_some_and(|kind| !kind.starts_with("hidden_"))
        };
        let slot = |argument| Slot {
            offset: number(argument, ".offset"),
            bytes: number(argument, ".size"),
            ..Slot::default()
        };
        Facts {
            overlaps: false,
            name: String::new(),
            symbol: kernel[".name"].as_str().unwrap_or_default().to_owned(),
            slots: list(&kernel[".args"]).iter().filter(is_explicit).map(slot).collect(),
            registers: number(kernel, ".vgpr_count"),
            spills: number(kernel, ".vgpr_spill_count") + number(kernel, ".sgpr_spill_count"),
            local_bytes: number(kernel, ".private_segment_fixed_size"),
            shared_bytes: number(kernel, ".group_segment_fixed_size"),
            max_threads: number(kernel, ".max_flat_workgroup_size"),
            warp_size: number(kernel, ".wavefront_size"),
        }
    };
    Ok(list(&metadata["amdhsa.kernels"]).iter().map(describe).collect())
}
