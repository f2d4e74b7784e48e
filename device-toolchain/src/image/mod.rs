//! Compiled code, and what can be read from it without a device.

mod amd;
mod functions;
mod nvidia;

pub(crate) use functions::SIGNATURE_PREFIX;
pub use functions::{Operand, Role};

use crate::names::Name;
pub use crate::names::symbols::readable;
use crate::names::symbols::{MARKER_PREFIX, decode, distance, read_marker};
use crate::{Result, Target};
use object::read::elf::{ElfFile64, ElfSymbol64};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SectionKind};
use std::path::PathBuf;

pub(crate) type Elf<'a> = ElfFile64<'a, LittleEndian>;
pub(crate) type Symbol<'a, 'b> = ElfSymbol64<'a, 'b, LittleEndian>;

/// A program's machine code for one target.
#[derive(Clone, Debug)]
pub struct Image {
    /// What the code was compiled for.
    pub target: Target,
    /// What the platform's loader takes.
    pub bytes: Vec<u8>,
    /// Its kernels.
    pub kernels: Vec<Facts>,
    /// Its `__device__` and `__constant__` variables.
    pub globals: Vec<Global>,
    /// Whether its kernels may write any of those.
    pub writes_globals: bool,
    /// The name and the parameters of each function that its program names.
    pub functions: Vec<(String, Vec<Operand>)>,
    /// A file with the same code, which the host loads in its place so that tools can read it.
    pub path: Option<PathBuf>,
    /// The name of the compiler that has just made it. An embedded or cached image has none.
    pub compiler: Option<String>,
    /// The names that its markers resolve, each with its kernel's symbol.
    pub(crate) marked: Vec<(String, String)>,
}

/// What an image says of a kernel. What its platform's images do not say is zero.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Its C++ name, with its parameters if it is overloaded.
    pub name: String,
    /// What the platform's loader knows it by.
    pub symbol: String,
    /// Where it expects its arguments.
    pub slots: Vec<Slot>,
    /// The registers of each thread.
    pub registers: usize,
    /// The registers that did not fit.
    pub spills: usize,
    /// The bytes of each thread's stack and spills.
    pub local_bytes: usize,
    /// The bytes of its `__shared__` variables.
    pub shared_bytes: usize,
    /// The largest block that it can run in.
    pub max_threads: usize,
    /// The threads of a warp.
    pub warp_size: usize,
    /// Whether it waits for the kernel before it, and touches no memory until then. Such a kernel
    /// may be launched before that one has ended.
    pub overlaps: bool,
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
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    /// Bytes from the first argument.
    pub offset: usize,
    /// Its size.
    pub bytes: usize,
    /// What it holds, where the platform can tell.
    pub class: Option<Class>,
    /// For a struct, the fields that are known, with offsets from its start. None of them has any.
    pub fields: Vec<Slot>,
}

/// What kind of value an argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A pointer that is only read through.
    ConstPointer(Pointee),
    /// A pointer that may be written through.
    MutPointer(Pointee),
    /// A floating-point number.
    Float,
    /// An integer, `bool` or enumeration.
    Integer,
    /// A struct.
    Aggregate,
}

/// What a pointer leads to in the end.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointee {
    /// The size of an element. It is 0 for [`Element::Any`].
    pub bytes: u32,
    /// The pointers on the way: 1 for an array, and 2 for a table.
    pub depth: u32,
    /// What an element is.
    pub element: Element,
}

/// What kind of value a [`Pointee`] is.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// A byte, an enumeration or an incomplete type such as `void`, which may stand for anything.
    Any,
    /// A floating-point number.
    Float,
    /// An integer.
    Integer,
    /// A struct or an array.
    Struct,
}

impl Slot {
    /// Lays out arguments, each given with its alignment, as C lays out a struct.
    pub fn lay_out(arguments: impl IntoIterator<Item = (Self, usize)>) -> Vec<Self> {
        let mut end = 0usize;
        let place = |(slot, alignment): (Self, usize)| {
            let offset = end.next_multiple_of(alignment);
            end = offset + slot.bytes;
            Self { offset, ..slot }
        };
        arguments.into_iter().map(place).collect()
    }
}

/// The prefix of the symbol that describes a kernel in a host image.
pub const HOST_ENTRY_PREFIX: &str = "anydevice_entry_";

/// The prefix of the symbol whose name ends in the hash of an image's program.
pub const PROGRAM_PREFIX: &str = "anydevice_program_";

/// The symbol of a cubin whose waits are all ours, so that its kernels are fit to start early. With
/// a kernel's name after it, it says that the kernel waits further down, as the built-in ones do.
pub(crate) const WAITS_MARKER: &str = "__anydevice_has_waits_";

/// The end of a cubin whose code writes none of its variables.
pub(crate) const READ_ONLY_TRAILER: &[u8] = b"\0anydevice: no variable is written\0";

/// Whether a variable of a cubin is a string of `printf` or `assert`, or a constant of a library.
pub(crate) fn is_compilers_own(name: &str) -> bool {
    name.starts_with(['$', '.']) || name.starts_with("__") || name.contains("anydevice_std")
}

impl Image {
    /// Reads an ELF file that was compiled for `target`.
    pub fn parse(target: Target, bytes: Vec<u8>) -> Result<Self> {
        let elf = Elf::parse(&*bytes)?;
        let mut kernels = match target {
            Target::Amd { .. } => with_names(amd::kernels(&elf)?),
            Target::Nvidia { sm, .. } => with_names(nvidia::kernels(&elf, sm)?),
            Target::Host { .. } => {
                let entry = |symbol: &str| {
                    let name = decode(symbol.strip_prefix(HOST_ENTRY_PREFIX)?)?;
                    Some(Facts { name, symbol: symbol.into(), ..Facts::default() })
                };
                elf.symbols().filter_map(|symbol| entry(symbol.name().ok()?)).collect()
            }
        };
        kernels.sort_by(|a, b| a.name.cmp(&b.name));
        let mut globals = Vec::new();
        for symbol in elf.symbols() {
            if is_variable(&elf, &symbol, &target)? {
                globals.push(Global { name: symbol.name()?.into(), bytes: symbol.size() as usize });
            }
        }
        let marked =
            elf.symbols().filter_map(|s| resolve_marker(s.name().ok()?, &kernels)).collect();
        let functions = functions::signatures(&elf)?;
        let writes_globals = match target {
            Target::Nvidia { .. } => !bytes.ends_with(READ_ONLY_TRAILER),
            _ => !globals.is_empty(),
        };
        Ok(Self {
            target,
            bytes,
            kernels,
            globals,
            writes_globals,
            functions,
            path: None,
            compiler: None,
            marked,
        })
    }

    /// The one kernel that `name` means, in the spelling of [`kernel_name`](crate::kernel_name).
    pub fn kernel(&self, name: &str) -> Option<&Facts> {
        if let Some((_, symbol)) = self.marked.iter().find(|(marked, _)| marked == name) {
            return self.kernels.iter().find(|kernel| kernel.symbol == *symbol);
        }
        let mut found = self.kernels.iter().filter(|kernel| kernel.name == name);
        found.next().filter(|_| found.next().is_none())
    }
}

/// Gives a GPU's kernels the names that their symbols stand for.
fn with_names(mut kernels: Vec<Facts>) -> Vec<Facts> {
    let short: Vec<_> = kernels.iter().map(|kernel| readable(&kernel.symbol, false)).collect();
    for (kernel, name) in kernels.iter_mut().zip(&short) {
        let is_overloaded = short.iter().filter(|other| *other == name).count() > 1;
        kernel.name = if is_overloaded { readable(&kernel.symbol, true) } else { name.clone() };
    }
    kernels
}

/// If `symbol` is a marker's, the name that it was made for and the symbol of that kernel.
fn resolve_marker(symbol: &str, kernels: &[Facts]) -> Option<(String, String)> {
    let (name, text) = read_marker(symbol)?;
    let fitting =
        kernels.iter().filter_map(|kernel| Some((distance(text, &kernel.symbol)?, kernel)));
    let kernel =
        fitting.min_by_key(|(distance, _)| *distance).map(|(_, kernel)| kernel).or_else(|| {
            // A marker mangles the name of an `extern "C"` kernel, whose own symbol is not mangled.
            let name = Name::parse(&name).ok().filter(|name| name.arguments.is_empty())?;
            kernels.iter().find(|kernel| kernel.symbol == name.identifier())
        })?;
    Some((name, kernel.symbol.clone()))
}

fn is_variable(elf: &Elf, symbol: &Symbol, target: &Target) -> Result<bool> {
    let Some(index) = symbol.section_index().filter(|_| symbol.size() > 0) else {
        return Ok(false);
    };
    let section = elf.section_by_index(index)?;
    let (name, home) = (symbol.name()?, section.name()?);
    if name.starts_with(PROGRAM_PREFIX)
        || name.starts_with(SIGNATURE_PREFIX)
        || name.contains(MARKER_PREFIX)
    {
        return Ok(false);
    }
    Ok(match target {
        // Constants that only the code can see are local. Kernel descriptors end in `.kd`.
        Target::Amd { .. } => {
            (matches!(home, ".data" | ".bss") || (home == ".rodata" && symbol.is_global()))
                && !name.ends_with(".kd")
                && !name.starts_with("__")
        }
        Target::Nvidia { .. } => {
            (home.starts_with(".nv.global") || home == ".nv.constant3") && !is_compilers_own(name)
        }
        Target::Host { .. } => {
            matches!(section.kind(), SectionKind::Data | SectionKind::UninitializedData)
                && matches!(home, ".data" | ".bss")
        }
    })
}
