//! The system's C++ compiler, which makes a shared object for the host back end.

use super::tool::{Tool, words, workshop};
use super::{Compile, check_kernels, version_in};
use crate::discovery::SYSTEM;
use crate::image::{Elf, HOST_ENTRY_PREFIX, Symbol};
use crate::unit::Unit;
use crate::{Error, Image, Request, Result, Target, settings};
use object::{Object, ObjectSymbol, SymbolKind};
use std::fs;
use std::path::{Path, PathBuf};

/// The array of `entry.h` that `extern __shared__` arrays are aliases of.
const DYNAMIC_SHARED: &str = "anydevice_dynamic_shared";

const COMPILE_FLAGS: &[&str] = &[
    "-std=c++17",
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

pub(crate) struct HostCompiler {
    tool: Tool,
    target: Target,
}

impl HostCompiler {
    pub fn find(request: &Request) -> Result<Self> {
        let command =
            request.host_compiler.clone().or_else(|| settings::text("CXX")).unwrap_or("c++".into());
        let parts: Vec<_> = if Path::new(&command).is_file() {
            vec![&*command]
        } else {
            command.split_whitespace().collect()
        };
        let path = parts.first().and_then(|name| SYSTEM.program(&[name])).ok_or_else(|| {
            Error::Unavailable(format!(
                "there is no {command}: kernels for the host need g++ or clang++, as c++ or in CXX"
            ))
        })?;
        let tool = Tool {
            launcher: request.launcher.clone(),
            path,
            arguments: words(&parts[1..]),
            variables: Vec::new(),
        };
        Ok(Self { tool, target: request.target.clone() })
    }

    fn compile_flags(&self, unit: &Unit, folder: &Path) -> Result<Vec<String>> {
        let mut flags = words(COMPILE_FLAGS);
        if !self.tool.ask(&["--version"])?.contains("clang") {
            flags.extend(words(GCC_FLAGS));
        }
        flags.extend(words(if unit.recipe.debug { &["-O0", "-g"] } else { &["-O2", "-g1"] }));
        flags.push(format!("-DANYDEVICE_WARP_SIZE={}", self.target.warp_size()));
        // A debugger then looks for the user's files in its own source path.
        flags.push(format!("-fdebug-prefix-map={}=.", folder.display()));
        Ok(flags)
    }
}

impl Compile for HostCompiler {
    fn name(&self) -> String {
        self.tool.name()
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.tool.path.clone()]
    }

    fn version(&self) -> Result<(u32, u32)> {
        version_in(&self.tool.ask(&["-dumpfullversion", "-dumpversion"])?, &self.name())
    }

    fn compile(&self, unit: &Unit, flags: &[String]) -> Result<Image> {
        let folder = workshop(unit)?;
        let (folder, recipe) = (folder.path(), unit.recipe);
        let flags = [&self.compile_flags(unit, folder)?, flags].concat();
        let object = |source: &str| {
            self.tool.make(
                unit,
                folder,
                &[flags.clone(), words(&["-c", source])].concat(),
                &format!("{source}.o"),
            )
        };
        let functions = |source| {
            let is_exported = |symbol: &Symbol| {
                symbol.kind() == SymbolKind::Text && symbol.is_global() && symbol.is_definition()
            };
            Result::Ok(
                symbols(&object(source)?, is_exported)?
                    .into_iter()
                    .filter(|name| !name.starts_with("__"))
                    .collect::<Vec<_>>(),
            )
        };
        let mut link = words(LINK_FLAGS);
        for (source, _) in &unit.sources {
            // A kernel's entry has to be compiled with the source that defines it.
            let defined = if unit.sources.len() > 1 { Some(functions(source)?) } else { None };
            let kernels = recipe.kernels().filter(|kernel| {
                defined.as_ref().is_none_or(|names| names.iter().any(|name| name == kernel))
            });
            let entries = kernels
                .map(|kernel| format!("ANYDEVICE_ENTRY({HOST_ENTRY_PREFIX}{kernel}, {kernel})\n"));
            let whole = format!("entries-{source}");
            fs::write(
                folder.join(&whole),
                format!("#include \"{source}\"\n{}", String::from_iter(entries)),
            )?;
            // Without the entries, the cause of a failure is clearer.
            let compiled = object(&whole)
                .or_else(|error| check_kernels(recipe, &functions(source)?).and(Err(error)))?;
            // `__shared__` is `thread_local`, so `extern __shared__ T x[]` is an undefined symbol.
            let dynamic = symbols(&compiled, |symbol| {
                symbol.kind() == SymbolKind::Tls && symbol.is_undefined()
            })?;
            link.extend(dynamic.iter().map(|name| format!("-Wl,--defsym={name}={DYNAMIC_SHARED}")));
            link.push(format!("{whole}.o"));
        }
        Image::parse(self.target.clone(), self.tool.make(unit, folder, &link, "image")?)
    }
}

fn symbols(object: &[u8], wanted: impl Fn(&Symbol) -> bool) -> Result<Vec<String>> {
    Elf::parse(object)?.symbols().filter(wanted).map(|symbol| Ok(symbol.name()?.into())).collect()
}
