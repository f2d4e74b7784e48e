//! Compiled code, and what can be read from it without a device.

use crate::{Result, Target};
use object::read::elf::{ElfFile64, ElfSymbol64};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

pub(crate) type Elf<'a> = ElfFile64<'a, LittleEndian>;
pub(crate) type Symbol<'a, 'b> = ElfSymbol64<'a, 'b, LittleEndian>;

/// A program's machine code for one target.
#[derive(Clone, Debug)]
pub struct Image {
    /// What the code was compiled for.
    pub target: Target,
    /// What the platform's loader takes.
    pub bytes: Vec<u8>,
    /// The names of its kernels.
    pub kernels: Vec<String>,
    /// Its `__device__` and `__constant__` variables.
    pub globals: Vec<Global>,
}

/// A variable that lives as long as its module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// The symbol's name.
    pub name: String,
    /// Its size.
    pub bytes: usize,
}

/// Where a kernel expects one of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// Bytes from the first argument.
    pub offset: usize,
    /// Its size.
    pub bytes: usize,
    /// What it holds, where the platform can tell.
    pub class: Option<Class>,
}

/// What kind of value an argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A pointer that is only read through.
    ConstPointer,
    /// A pointer that may be written through.
    MutPointer,
    /// A floating-point number.
    Float,
    /// An integer, `bool` or enumeration.
    Integer,
    /// A struct.
    Aggregate,
}

impl Slot {
    /// Lays out arguments, given as size, alignment and class, as C lays out a struct.
    pub fn lay_out(arguments: impl IntoIterator<Item = (usize, usize, Class)>) -> Vec<Self> {
        let mut end = 0usize;
        let place = |(bytes, alignment, class)| {
            let offset = end.next_multiple_of(alignment);
            end = offset + bytes;
            Self { offset, bytes, class: Some(class) }
        };
        arguments.into_iter().map(place).collect()
    }
}

/// The prefix of the symbol that describes a kernel in a host image.
pub const HOST_ENTRY_PREFIX: &str = "anydevice_entry_";

/// The bit of a cubin symbol's `st_other` that marks a kernel.
const CUBIN_ENTRY: u8 = 0x10;

impl Image {
    /// Reads an ELF file that was compiled for `target`.
    pub fn parse(target: Target, bytes: Vec<u8>) -> Result<Self> {
        let elf = Elf::parse(&*bytes)?;
        let (mut kernels, mut globals) = (Vec::new(), Vec::new());
        for symbol in elf.symbols() {
            let name = symbol.name()?;
            let kernel = match target {
                Target::Nvidia { .. } => {
                    let is_entry = symbol.elf_symbol().st_other.0 & CUBIN_ENTRY != 0;
                    (is_entry && symbol.kind() == SymbolKind::Text).then_some(name)
                }
                Target::Host { .. } => name.strip_prefix(HOST_ENTRY_PREFIX),
            };
            if let Some(kernel) = kernel {
                kernels.push(kernel.to_owned());
            } else if is_variable(&elf, &symbol, &target)? {
                globals.push(Global { name: name.to_owned(), bytes: symbol.size() as usize });
            }
        }
        kernels.sort();
        Ok(Self { target, bytes, kernels, globals })
    }
}

fn is_variable(elf: &Elf, symbol: &Symbol, target: &Target) -> Result<bool> {
    let Some(index) = symbol.section_index().filter(|_| symbol.size() > 0) else {
        return Ok(false);
    };
    let section = elf.section_by_index(index)?;
    let (name, home) = (symbol.name()?, section.name()?);
    Ok(match target {
        // The strings of `printf` and `assert` are kept among the variables.
        Target::Nvidia { .. } => {
            (home.starts_with(".nv.global") || home == ".nv.constant3")
                && !name.starts_with(['$', '.'])
                && !name.starts_with("__unnamed")
        }
        Target::Host { .. } => {
            matches!(section.kind(), SectionKind::Data | SectionKind::UninitializedData)
                && matches!(home, ".data" | ".bss")
        }
    })
}
