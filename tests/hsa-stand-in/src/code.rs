//! Loads code objects, and pairs each with the host build of the same program.
//!
//! An image names its program's hash in a symbol, and `ANYDEVICE_SAVE_SOURCES` holds the sources
//! under that hash. The host build is kept beside them.

use crate::agents::TARGET;
use crate::bindings::*;
use crate::{OK, Status, answer, blits, fail};
use anyhow::{Context, Result};
use device_host::simt::{Launch, Module};
use device_toolchain::image::{Facts, PROGRAM_PREFIX};
use device_toolchain::{Image, Platform, Program, Request, Target, settings};
use object::{Object, ObjectSection, ObjectSymbol};
use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::path::Path;
use std::sync::Arc;
use std::{fs, slice};

/// What a dispatch's `kernel_object` points at. The runtime reads the descriptor.
#[repr(C, align(64))]
struct Kernel {
    descriptor: [u8; 64],
    facts: Facts,
    /// The host's build of the program and the kernel's symbol there, if the program names it.
    host: Option<(Arc<Module>, String)>,
}

enum Symbol {
    Kernel(Box<Kernel>),
    Variable { address: usize, bytes: usize },
}

type Executable = HashMap<String, Symbol>;

fn host_build(folder: &Path, names: &str) -> Result<Image> {
    let target = Target::Host { warp_size: TARGET.warp_size() };
    let kept = folder.with_extension(target.to_string());
    if let Ok(bytes) = fs::read(&kept) {
        return Ok(Image::parse(target, bytes)?);
    }
    let read = |name: &str| fs::read_to_string(folder.join(name));
    let numbered = |pattern: &'static str| {
        (0..)
            .map(move |index| pattern.replace('#', &index.to_string()))
            .map_while(|name| Some((read(&name).ok()?, name)))
    };
    let mut program = Program::new("source-0.cpp", read("source-0.cpp")?);
    program = numbered("source-#.cpp")
        .skip(1)
        .fold(program, |program, (text, name)| program.source(name, text));
    program =
        numbered("header-#.h").fold(program, |program, (text, name)| program.header(name, text));
    // This comes last, so that the other headers keep their numbers.
    program = program.header("defines.h", read("defines.h")?);
    // The stand-in runs short tests, which would spend most of their time in the optimiser.
    program = program.flag(Platform::Host, "-O1");
    // Of AMD's flags, only macros mean the same to the host's compiler.
    for line in read("flags.txt")?.lines() {
        if let ["amd", _, flag] = line.splitn(3, ' ').collect::<Vec<_>>()[..]
            && flag.starts_with("-D")
        {
            program = program.flag(Platform::Host, flag.to_owned());
        }
    }
    let image = Request::new(target)
        .image(&names.lines().map(String::from).fold(program, Program::kernel))?;
    let draft = tempfile::NamedTempFile::new_in(folder.join(".."))?;
    fs::write(&draft, &image.bytes)?;
    draft.persist(kept)?;
    Ok(image)
}

fn load(bytes: &[u8]) -> Result<Executable> {
    let (elf, image) = (object::File::parse(bytes)?, Image::parse(TARGET.clone(), bytes.to_vec())?);
    let mut symbols = Executable::new();
    let mut hosts = HashMap::new();
    if let Some(hash) =
        elf.symbols().find_map(|symbol| symbol.name().ok()?.strip_prefix(PROGRAM_PREFIX))
    {
        let folder = settings::path("ANYDEVICE_SAVE_SOURCES")
            .context("ANYDEVICE_SAVE_SOURCES is not set")?
            .join(hash);
        let context = || folder.display().to_string();
        let names = fs::read_to_string(folder.join("kernels.txt")).with_context(context)?;
        let build = host_build(&folder, &names).with_context(context)?;
        // SAFETY: the program was given to a GPU, so it holds device code only.
        let module = unsafe { Module::load(&build) }.unwrap_or_else(|failure| fail(failure.text));
        // The runtime's copies have to reach the variables that the host build uses.
        for global in &image.globals {
            if let Ok(address) = module.address(&global.name) {
                symbols
                    .insert(global.name.clone(), Symbol::Variable { address, bytes: global.bytes });
            }
        }
        let module = Arc::new(module);
        for name in names.lines() {
            let (ours, theirs) =
                build.kernel(name).zip(image.kernel(name)).context("a kernel is absent")?;
            hosts.insert(theirs.symbol.clone(), (module.clone(), ours.symbol.clone()));
        }
    }
    for facts in image.kernels {
        let name = format!("{}.kd", facts.symbol);
        let symbol = elf.symbol_by_name(&name).context("a kernel has no descriptor")?;
        let section =
            elf.section_by_index(symbol.section_index().context("a descriptor is undefined")?)?;
        let descriptor =
            section.data_range(symbol.address(), 64)?.unwrap_or_default().try_into()?;
        let host = hosts.remove(&facts.symbol);
        symbols.insert(name, Symbol::Kernel(Box::new(Kernel { descriptor, facts, host })));
    }
    Ok(symbols)
}

/// # Safety
/// The packet's kernel is loaded, and its launch is sound.
pub unsafe fn dispatch(packet: &hsa_kernel_dispatch_packet_t) {
    let block =
        [packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z].map(u32::from);
    let threads = [packet.grid_size_x, packet.grid_size_y, packet.grid_size_z];
    let grid = std::array::from_fn(|axis| threads[axis].div_ceil(block[axis]));
    // SAFETY: the caller vouches for the kernel and the launch.
    unsafe {
        let Kernel { facts, host, .. } = &*(packet.kernel_object as *const Kernel);
        let arguments = match facts.slots.last() {
            Some(last) => {
                slice::from_raw_parts(packet.kernarg_address.cast(), last.offset + last.bytes)
            }
            None => &[],
        };
        match host {
            Some((module, symbol)) => {
                let launch =
                    Launch { grid, block, arguments: arguments.into(), ..Launch::default() };
                let ran = module.kernel(symbol).and_then(|kernel| kernel.run(&launch, usize::MAX));
                ran.unwrap_or_else(|failure| fail(failure.text));
            }
            None if facts.name.starts_with(blits::PREFIX) => blits::run(facts, arguments),
            None => fail(format_args!("{} is not a kernel that a program names", facts.name)),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_code_object_reader_create_from_memory(
    start: *const u8,
    bytes: usize,
    out: *mut c_void,
) -> Status {
    // SAFETY: the runtime vouches for the bytes, and the answer is a handle.
    unsafe { answer(out, Box::new(slice::from_raw_parts(start, bytes).to_vec())) }
}

#[unsafe(no_mangle)]
#[allow(clippy::box_collection, reason = "the handle points at a Vec")]
extern "C" fn hsa_code_object_reader_destroy(_: Option<Box<Vec<u8>>>) -> Status {
    OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_executable_create_alt(
    _: u32,
    _: u32,
    _: usize,
    out: *mut c_void,
) -> Status {
    // SAFETY: the answer is a handle.
    unsafe { answer(out, Box::<Executable>::default()) }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_destroy(_: Option<Box<Executable>>) -> Status {
    OK
}

#[unsafe(no_mangle)]
#[allow(clippy::ptr_arg, reason = "the handle points at a Vec")]
extern "C" fn hsa_executable_load_agent_code_object(
    executable: &mut Executable,
    _: u64,
    reader: &Vec<u8>,
) -> Status {
    *executable = load(reader).unwrap_or_else(|error| fail(error));
    OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_executable_get_symbol_by_name(
    executable: &Executable,
    name: *const c_char,
    _: usize,
    out: *mut c_void,
) -> Status {
    // SAFETY: the name is a C string, and the answer is a handle.
    unsafe {
        let symbol = executable.get(&*CStr::from_ptr(name).to_string_lossy());
        symbol.map_or(HSA_STATUS_ERROR_INVALID_SYMBOL_NAME, |symbol| answer(out, symbol))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_executable_symbol_get_info(
    symbol: &Symbol,
    attribute: hsa_executable_symbol_info_t,
    out: *mut c_void,
) -> Status {
    // SAFETY: each answer has its attribute's type, and all others that are asked for are flags.
    unsafe {
        match (attribute, symbol) {
            (HSA_EXECUTABLE_SYMBOL_INFO_TYPE, Symbol::Kernel(_)) => {
                answer(out, HSA_SYMBOL_KIND_KERNEL)
            }
            (HSA_EXECUTABLE_SYMBOL_INFO_TYPE, _) => answer(out, HSA_SYMBOL_KIND_VARIABLE),
            (HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, Symbol::Kernel(kernel)) => {
                answer(out, &raw const **kernel)
            }
            (HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, &Symbol::Variable { address, .. }) => {
                answer(out, address)
            }
            (HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE, &Symbol::Variable { bytes, .. }) => {
                answer(out, bytes as u32)
            }
            _ => answer(out, false),
        }
    }
}
