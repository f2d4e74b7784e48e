//! How the host's compiler makes an image that reports each of its accesses.

use crate::Result;
use crate::image::Elf;
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, SectionKind};

/// The source that defines what the sanitizers' options make the kernels call.
pub(super) const HOOKS: &str = "anydevice/host/hooks.h";

/// For both the kernels and the hooks. The checker follows the frames to tell where an access is.
pub(super) const FRAME_FLAGS: &[&str] = &["-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"];

/// The C library's functions that touch memory go through the hooks.
pub(super) const LINK_FLAGS: &[&str] = &[
    "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset",
    "-Wl,--wrap=sincos,--wrap=modf,--wrap=frexp,--wrap=remquo",
    "-Wl,--wrap=sincosf,--wrap=modff,--wrap=frexpf,--wrap=remquof",
];

/// Unused bytes after each shared array and variable, so that an overrun does not land in the next.
const GAP_BYTES: u64 = 8 << 10;

pub(super) fn flags(is_clang: bool) -> Vec<&'static str> {
    let common = [
        "-DANYDEVICE_CHECKED",
        "-fsanitize=thread,alignment",
        // The compiler would expand these itself, unchecked.
        "-fno-builtin-memcpy",
        "-fno-builtin-memmove",
        "-fno-builtin-memset",
        "-U_FORTIFY_SOURCE",
    ];
    let own: &[&str] = match is_clang {
        true => &[
            "-mllvm",
            "-tsan-distinguish-volatile",
            "-mllvm",
            "-tsan-instrument-read-before-write",
        ],
        false => &[
            "--param=tsan-distinguish-volatile=1",
            "--param=tsan-instrument-func-entry-exit=0",
            "-Wno-tsan",
            // These would add accesses that the source does not have.
            "-fno-tree-loop-im",
            "-fno-tree-cselim",
        ],
    };
    [&common, FRAME_FLAGS, own].concat()
}

/// Adds a check of both sides' alignment to each copy of a struct, in clang's intermediate code.
///
/// clang's own checks leave those out, and a load of a `float4` is one of them.
pub(super) fn check_struct_copies(code: &str) -> String {
    let mut checked = String::new();
    for line in code.lines() {
        let copy = line.strip_prefix("  call void @llvm.memcpy.p0.p0.i64(");
        let place = line.rfind(", !dbg ").and_then(|start| line[start + 2..].split(',').next());
        if let Some((operands, place)) = copy.zip(place) {
            for operand in operands.split(", ").take(2) {
                if let ["ptr", "align", bytes, name] = operand.split(' ').collect::<Vec<_>>()[..] {
                    checked += &format!(
                        "  call void @anydevice_check_alignment(ptr {name}, i64 {bytes}), {place}\n"
                    );
                }
            }
        }
        checked.extend([line, "\n"]);
    }
    match checked.contains("@anydevice_check_alignment") {
        true => checked + "declare void @anydevice_check_alignment(ptr, i64)\n",
        false => checked,
    }
}

/// Puts a gap after each variable of an object file that starts as zeros.
///
/// Each has a section of its own, which takes no room in the file, so only its size has to change.
pub(super) fn add_gaps(object: &mut [u8]) -> Result<()> {
    /// Where the size is in a section's header.
    const SIZE_FIELD: usize = 32;
    let elf = Elf::parse(&*object)?;
    let (first, step) =
        (elf.elf_header().e_shoff(LittleEndian), elf.elf_header().e_shentsize(LittleEndian));
    let sizes: Vec<_> = elf
        .sections()
        .filter(|section| {
            matches!(section.kind(), SectionKind::UninitializedTls | SectionKind::UninitializedData)
        })
        .map(|section| (section.index().0, section.elf_section_header().sh_size(LittleEndian)))
        .filter(|&(_, size)| size > 0)
        .collect();
    for (index, size) in sizes {
        let field = first as usize + index * usize::from(step) + SIZE_FIELD;
        object[field..field + 8].copy_from_slice(&(size + GAP_BYTES).to_le_bytes());
    }
    Ok(())
}
