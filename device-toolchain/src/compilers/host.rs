//! The system's C++ compiler, which makes a shared object for the host back end.

use super::{Compile, check_kernels};
use crate::image::{Elf, HOST_ENTRY_PREFIX, Symbol};
use crate::unit::{SOURCE, Unit, write_hip_headers};
use crate::{Error, Image, Result, Target, settings};
use object::{Object, ObjectSymbol, SymbolKind};
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

const ENTRIES: &str = "entries.cpp";
const OBJECT: &str = "program.o";
const LIBRARY: &str = "program.so";

/// The array of `entry.h` that `extern __shared__` arrays are aliases of.
const DYNAMIC_SHARED: &str = "anydevice_dynamic_shared";

const COMPILE_FLAGS: &[&str] = &[
    "-std=c++17",
    "-O2",
    "-g1",
    "-fPIC",
    "-I.",
    // Kernels reinterpret shared memory and load through vector types, as GPU compilers allow.
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-fno-math-errno",
    // With these, an image does not need libstdc++.
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-threadsafe-statics",
    // A module's symbols are its own, whatever else is loaded.
    "-fno-semantic-interposition",
    "-ftls-model=local-dynamic",
    // Lets the linker drop the dynamic shared memory of a module that declares none.
    "-fdata-sections",
    // A large frame must hit its stack's guard page, not jump over it.
    "-fstack-clash-protection",
];

const GCC_FLAGS: &[&str] = &[
    // It would merge a template's `__shared__` arrays across modules, even at different sizes.
    "-fno-gnu-unique",
    // It would merge the aligned and the unaligned load of two branches into an aligned one.
    "-fno-tree-slp-vectorize",
];

const LINK_FLAGS: &[&str] =
    &["-shared", "-nostartfiles", "-Wl,-Bsymbolic,--gc-sections,--as-needed,--no-undefined"];

pub(super) struct HostCompiler {
    /// The program, and the arguments that `CXX` gives it.
    command: Vec<String>,
    warp_size: u32,
}

impl HostCompiler {
    pub fn find(warp_size: u32) -> Self {
        let command = match settings::text("CXX") {
            Some(path) if Path::new(&path).is_file() => vec![path],
            Some(words) => words.split_whitespace().map(String::from).collect(),
            None => vec!["c++".into()],
        };
        Self { command, warp_size }
    }

    /// Runs the compiler in `folder`, and returns what it prints.
    fn run(&self, unit: &Unit, folder: &Path, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).args(arguments).current_dir(folder).stdin(Stdio::null());
        let output = command.output().map_err(|error| {
            Error::Unavailable(format!(
                "cannot run {} ({error}): kernels for the host need g++ or clang++, as c++ or in CXX",
                self.name()
            ))
        })?;
        if !output.status.success() {
            return Err(unit.rejected(&self.name(), &String::from_utf8_lossy(&output.stderr)));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Compiles `source` and returns the object file.
    fn object(&self, unit: &Unit, folder: &Path, source: &str) -> Result<Vec<u8>> {
        let warp_size = format!("-DANYDEVICE_WARP_SIZE={}", self.warp_size);
        let mut arguments = COMPILE_FLAGS.to_vec();
        if !self.run(unit, folder, &["--version"])?.contains("clang") {
            arguments.extend(GCC_FLAGS);
        }
        // A debugger then looks for the user's files in its own source path.
        let relative = format!("-fdebug-prefix-map={}=.", folder.display());
        arguments.extend([&warp_size, &relative, "-x", "c++", "-c", source, "-o", OBJECT]);
        self.run(unit, folder, &arguments)?;
        Ok(fs::read(folder.join(OBJECT))?)
    }

    /// Fails with the clearest cause, once the source has failed to compile with its entries.
    fn diagnose(&self, unit: &Unit, folder: &Path) -> Result<()> {
        let object = self.object(unit, folder, SOURCE)?;
        let functions = symbols(&object, |symbol| {
            symbol.kind() == SymbolKind::Text && symbol.is_global() && symbol.is_definition()
        })?;
        let kernels: Vec<_> =
            functions.into_iter().filter(|name| !name.starts_with("__")).collect();
        check_kernels(unit.program, &kernels)
    }
}

impl Compile for HostCompiler {
    fn name(&self) -> String {
        self.command.join(" ")
    }

    fn compile(&self, unit: &Unit) -> Result<Image> {
        let folder = tempfile::Builder::new().prefix("anydevice-").tempdir()?;
        let folder = folder.path();
        write_hip_headers(folder)?;
        unit.write(folder)?;
        let mut entries = format!("#include \"{SOURCE}\"\n");
        for kernel in &unit.program.kernels {
            let _ = writeln!(entries, "ANYDEVICE_ENTRY({HOST_ENTRY_PREFIX}{kernel}, {kernel})");
        }
        fs::write(folder.join(ENTRIES), entries)?;
        let object = self
            .object(unit, folder, ENTRIES)
            .or_else(|error| self.diagnose(unit, folder).and(Err(error)))?;

        // `__shared__` is `thread_local`, so `extern __shared__ T x[]` is an undefined symbol.
        let dynamic =
            symbols(&object, |symbol| symbol.kind() == SymbolKind::Tls && symbol.is_undefined())?;
        let aliases: Vec<_> =
            dynamic.iter().map(|name| format!("-Wl,--defsym={name}={DYNAMIC_SHARED}")).collect();
        let mut arguments = LINK_FLAGS.to_vec();
        arguments.extend(aliases.iter().map(String::as_str).chain([OBJECT, "-o", LIBRARY]));
        self.run(unit, folder, &arguments)?;
        Image::parse(Target::Host { warp_size: self.warp_size }, fs::read(folder.join(LIBRARY))?)
    }
}

fn symbols(object: &[u8], wanted: impl Fn(&Symbol) -> bool) -> Result<Vec<String>> {
    Elf::parse(object)?.symbols().filter(wanted).map(|symbol| Ok(symbol.name()?.into())).collect()
}
