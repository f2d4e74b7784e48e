//! The system's C++ compiler, which makes a shared object for the host back end.

use super::tool::{Tool, words, workshop};
use super::{CLANG_FLAGS, Compile, checked, version_in};
use crate::debugger::SOURCE_FOLDER;
use crate::discovery::SYSTEM;
use crate::image::{Elf, Symbol};
use crate::messages::{Complaint, complaints};
use crate::names::blame;
use crate::names::declarations::{Declaration, declarations, listing};
use crate::names::entries::entries;
use crate::unit::Unit;
use crate::{Error, Image, Request, Result, Target, settings};
use object::{Object, ObjectSymbol, SymbolKind};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use tempfile::TempDir;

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
    // A GPU has no traps either. This lets arithmetic under an `if` be done in vectors.
    "-fno-trapping-math",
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
    // It would call a null initialiser for an `extern __shared__` array in a template.
    "-fno-extern-tls-init",
    // It would merge the aligned and the unaligned load of two branches into an aligned one.
    "-fno-tree-slp-vectorize",
    // NVIDIA's compilers only warn of `float x[] = {a_double}`.
    "-Wno-narrowing",
    // It would drop all code that leads to the end of a function whose `return` is missing. This is
    // the only option that lets such a function return, as it does on NVIDIA.
    "-fsanitize=unreachable",
];

const LINK_FLAGS: &[&str] =
    &["-shared", "-nostartfiles", "-Wl,-Bsymbolic,--gc-sections,--as-needed,--no-undefined"];

/// Makes the link fail if any code that is left throws, catches or casts by a run-time type.
const WITHOUT_EXCEPTIONS: &str =
    "-Wl,--wrap=__cxa_throw,--wrap=__cxa_rethrow,--wrap=__cxa_begin_catch,--wrap=__dynamic_cast";

/// Makes g++ take more than any GPU's compiler does, so only a program that needs it gets it.
const PERMISSIVE: &str = "-fpermissive";

pub(crate) struct HostCompiler {
    tool: Tool,
    target: Target,
    is_checked: bool,
    is_ahead_of_time: bool,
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
        Ok(Self {
            tool,
            target: request.target.clone(),
            is_checked: request.checks_accesses,
            is_ahead_of_time: request.is_ahead_of_time,
        })
    }

    fn compile_flags(&self, unit: &Unit, folder: &Path, is_clang: bool) -> Vec<String> {
        let mut flags = words(COMPILE_FLAGS);
        flags.extend(words(if is_clang { CLANG_FLAGS } else { GCC_FLAGS }));
        flags.extend(words(match (unit.recipe.debug, self.is_checked) {
            (true, _) => &["-O0", "-g"],
            // A higher level adds accesses that the source does not have, and a lower one is slow.
            (false, true) => &["-O1", "-g1"],
            // The lanes of a warp find their order by the line tables.
            (false, false) if self.is_ahead_of_time && !unit.may_use_warps() => &["-O3"],
            (false, false) => &["-O3", "-g1"],
        }));
        if self.is_checked {
            flags.extend(words(&checked::flags(is_clang)));
        }
        flags.extend((unit.sources.len() == 1).then(|| "-DANYDEVICE_ONE_SOURCE".into()));
        flags.push(format!("-DANYDEVICE_WARP_SIZE={}", self.target.warp_size()));
        flags.push(format!("-fdebug-prefix-map={}={}", folder.display(), *SOURCE_FOLDER));
        flags
    }

    /// Compiles with the program's `flags`, and links with `link_flags` after the usual ones.
    fn build(&self, unit: &Unit, flags: &[String], link_flags: &[&str]) -> Result<Image> {
        let job = Job::new(self, unit, flags)?;
        let mut link = [job.compile_with_entries()?, words(link_flags)].concat();
        if self.is_checked {
            job.write_hooks()?;
            link.extend(words(&[checked::LINK_FLAGS, &["hooks.o"]].concat()));
        }
        Image::parse(self.target.clone(), self.tool.make(unit, job.folder.path(), &link, "image")?)
    }

    /// The readable names of the program's kernels.
    pub fn kernels(&self, unit: &Unit, flags: &[String]) -> Result<Vec<String>> {
        Ok(listing(&Job::new(self, unit, flags)?.survey()?.concat()))
    }
}

/// One compilation of a program.
struct Job<'a> {
    tool: &'a Tool,
    unit: &'a Unit<'a>,
    folder: TempDir,
    flags: Vec<String>,
    is_clang: bool,
    is_checked: bool,
}

impl<'a> Job<'a> {
    fn new(compiler: &'a HostCompiler, unit: &'a Unit, flags: &[String]) -> Result<Self> {
        let folder = workshop(unit)?;
        let is_clang = compiler.tool.ask(&["--version"])?.contains("clang");
        let flags = [&compiler.compile_flags(unit, folder.path(), is_clang), flags].concat();
        Ok(Self {
            tool: &compiler.tool,
            unit,
            folder,
            flags,
            is_clang,
            is_checked: compiler.is_checked,
        })
    }

    fn make(&self, arguments: &[&str], product: &str) -> Result<Vec<u8>> {
        let arguments = [self.flags.clone(), words(arguments)].concat();
        self.tool.make(self.unit, self.folder.path(), &arguments, product)
    }

    /// Compiles `source` into an `object` that the checker can use, and gives its bytes.
    fn make_checked(&self, source: &str, object: &str) -> Result<Vec<u8>> {
        let write = |name, bytes: &[u8]| fs::write(self.folder.path().join(name), bytes);
        let mut input = source;
        if self.is_clang {
            input = "checked.ll";
            let code =
                self.make(&["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", source], input)?;
            write(input, checked::check_struct_copies(&String::from_utf8_lossy(&code)).as_bytes())?;
        }
        let mut bytes = self.make(&["-c", input], object)?;
        checked::add_gaps(&mut bytes)?;
        write(object, &bytes)?;
        Ok(bytes)
    }

    /// Puts `hooks.o` into the folder. It is the same for every program, so it is compiled once.
    fn write_hooks(&self) -> Result<()> {
        static COMPILED: Mutex<BTreeMap<String, Vec<u8>>> = Mutex::new(BTreeMap::new());
        let compiler = format!("{:?} {:?}", self.tool.path, self.tool.arguments);
        let known = COMPILED.lock().ok().and_then(|all| all.get(&compiler).cloned());
        if let Some(bytes) = known {
            return Ok(fs::write(self.folder.path().join("hooks.o"), bytes)?);
        }
        let flags =
            ["-std=c++17", "-O1", "-fPIC", "-fno-exceptions", "-c", "-xc++", checked::HOOKS];
        let flags = words(&[checked::FRAME_FLAGS, &flags].concat());
        let bytes = self.tool.make(self.unit, self.folder.path(), &flags, "hooks.o")?;
        if let Ok(mut all) = COMPILED.lock() {
            all.insert(compiler, bytes);
        }
        Ok(())
    }

    /// The kernels that each source declares once it has been preprocessed.
    fn survey(&self) -> Result<Vec<Vec<Declaration>>> {
        let of_source = |(index, (source, _)): (usize, &(String, String))| {
            let text = self.make(&["-E", "-DANYDEVICE_KEEP_GLOBAL", source], "preprocessed")?;
            let found = declarations(&String::from_utf8_lossy(&text));
            // A source may itself define `__global__` as nothing.
            let erases = || self.unit.text_of(index).contains("define __global__");
            Ok(if found.is_empty() && erases() {
                declarations(&self.unit.text_of(index))
            } else {
                found
            })
        };
        self.unit.sources.iter().enumerate().map(of_source).collect()
    }

    /// Compiles each source with its entries, and gives the linker's arguments.
    fn compile(&self, entries: &[String]) -> Result<Vec<String>> {
        let mut link = words(LINK_FLAGS);
        for ((source, _), entries) in self.unit.sources.iter().zip(entries) {
            let (whole, object) = (format!("entries-{source}"), format!("entries-{source}.o"));
            fs::write(
                self.folder.path().join(&whole),
                format!("#include \"{source}\"\n{entries}"),
            )?;
            let bytes = match self.is_checked {
                true => self.make_checked(&whole, &object)?,
                false => self.make(&["-c", &whole], &object)?,
            };
            // `__shared__` is `thread_local`, so `extern __shared__ T x[]` is an undefined symbol.
            let dynamic = symbols(&bytes, |symbol| {
                symbol.kind() == SymbolKind::Tls && symbol.is_undefined()
            })?;
            link.extend(dynamic.iter().map(|name| format!("-Wl,--defsym={name}={DYNAMIC_SHARED}")));
            link.push(object);
        }
        Ok(link)
    }

    fn compile_with_entries(&self) -> Result<Vec<String>> {
        let unit = self.unit;
        let mut failure = None;
        // One source mostly shows its kernels as it is, which saves a run of the preprocessor.
        if unit.sources.len() == 1
            && let Ok(guess) = entries(unit, &[declarations(&unit.text_of(0))], |_| false)
        {
            match self.compile(&guess) {
                Ok(link) => return Ok(link),
                // The entries have no part in this error, so the source alone would give it again.
                Err(error) if !unit.names.iter().any(|name| name.is_quoted_in(&error)) => {
                    return Err(error);
                }
                Err(error) => failure = Some((guess, error)),
            }
        }
        // A mistake in the source comes before one in a name, which it may have caused.
        let check_the_sources = || self.compile(&vec![String::new(); unit.sources.len()]);
        let has_failed = failure.is_some();
        if has_failed {
            check_the_sources()?;
        }
        let declared = self.survey()?;
        let attempt = |entries: Vec<String>| match failure.filter(|(tried, _)| *tried == entries) {
            Some((_, error)) => Err(error),
            None => self.compile(&entries),
        };
        let error = match entries(unit, &declared, |_| false).and_then(attempt) {
            Ok(link) => return Ok(link),
            Err(error) => error,
        };
        if !has_failed {
            check_the_sources()?;
        }
        let precise = entries(unit, &declared, |name| name.is_quoted_in(&error));
        let outcome = match (precise, entries(unit, &declared, |_| false)) {
            (Ok(precise), Ok(tried)) if precise != tried => self.compile(&precise),
            _ => Err(error),
        };
        let known = listing(&declared.concat());
        outcome.map_err(|error| blame(unit.recipe.name(), &unit.names, &known, error))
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
        match self.build(unit, flags, &[]) {
            Err(error)
                if needs_lenience(&error) && !flags.iter().any(|flag| flag == PERMISSIVE) =>
            {
                self.compile(unit, &[flags, &[PERMISSIVE.into()]].concat())
            }
            // Inline host code may throw. If the linker finds that a kernel does, the first error stands.
            Err(error) if needs_only_exceptions(&error) => {
                let flags = [flags, &words(&["-fexceptions", "-frtti"])].concat();
                let throws = |second: &Error| second.to_string().contains("__wrap_");
                self.build(unit, &flags, &[WITHOUT_EXCEPTIONS])
                    .map_err(|second| if throws(&second) { error } else { second })
            }
            outcome => outcome,
        }
    }
}

/// Whether a `return;` in a function with a result is all that `-fpermissive` would excuse. NVIDIA
/// only warns of that.
fn needs_lenience(error: &Error) -> bool {
    let Error::Rejected { log, .. } = error else { return false };
    let mut errors = complaints(log);
    errors.retain(|one| one.text.contains(PERMISSIVE));
    let is_a_return = |one: &Complaint| one.text.contains("return-statement with no value");
    !errors.is_empty() && errors.iter().all(is_a_return)
}

/// Whether each of a compiler's errors is about exceptions or run-time types being turned off.
fn needs_only_exceptions(error: &Error) -> bool {
    let Error::Rejected { log, .. } = error else { return false };
    let signs = ["-fexceptions", "exceptions disabled", "-fno-rtti", "-frtti"];
    let errors = complaints(log);
    !errors.is_empty() && errors.iter().all(|one| signs.iter().any(|sign| one.text.contains(sign)))
}

fn symbols(object: &[u8], wanted: impl Fn(&Symbol) -> bool) -> Result<Vec<String>> {
    Elf::parse(object)?.symbols().filter(wanted).map(|symbol| Ok(symbol.name()?.into())).collect()
}
