//! The description of a user's device code.

use crate::files::DEFINITION_PREFIX;
use crate::{Platform, function_kernel, kernel_name};
use std::borrow::Cow;
use std::fmt;
use std::path::{Component, Path, PathBuf};

type Text = Cow<'static, str>;

/// A source or header, with the name that messages and `#include` know it by.
#[derive(Clone, Debug)]
pub(crate) struct File {
    pub name: Text,
    pub text: Text,
    /// Where its text is, if that has not been read yet.
    pub path: Option<PathBuf>,
}

impl File {
    pub fn new(name: impl Into<Text>, text: impl Into<Text>) -> Self {
        Self { name: name.into(), text: text.into(), path: None }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Flag {
    pub platform: Platform,
    pub since: (u32, u32),
    pub text: Text,
}

/// All that decides a program's code.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    pub(crate) sources: Vec<File>,
    pub(crate) headers: Vec<File>,
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) defines: Vec<(Text, String)>,
    pub(crate) kernels: Vec<Text>,
    pub(crate) functions: Vec<Text>,
    pub(crate) flags: Vec<Flag>,
    pub(crate) reproducible: bool,
    pub(crate) debug: bool,
}

/// Each image's target and bytes.
pub(crate) type Embedded = &'static [(&'static str, &'static [u8])];

/// HIP C++ device code: sources, headers and defines, and the names of its kernels.
///
/// Building one compiles nothing, and so cannot fail. Mistakes are reported when it is loaded.
/// To change a program that was built ahead of time discards its images.
#[derive(Clone)]
#[must_use]
pub struct Program {
    pub(crate) recipe: Recipe,
    pub(crate) embedded: Embedded,
}

impl Program {
    /// A program of one source. Compilers' messages call it `name`.
    pub fn new(name: impl Into<Text>, source: impl Into<Text>) -> Self {
        Self { recipe: Recipe::default(), embedded: &[] }.source(name, source)
    }

    /// A program of one source file, as [`file`](Self::file) adds it.
    pub fn from_file(path: impl Into<PathBuf>) -> Self {
        Self { recipe: Recipe::default(), embedded: &[] }.file(path)
    }

    fn changed(mut self, change: impl FnOnce(&mut Recipe)) -> Self {
        change(&mut self.recipe);
        Self { embedded: &[], ..self }
    }

    /// Adds a source. Each is compiled apart, and may call the device functions of the others.
    pub fn source(self, name: impl Into<Text>, source: impl Into<Text>) -> Self {
        self.changed(|recipe| recipe.sources.push(File::new(name, source)))
    }

    /// Adds a source file. It and the files that it includes are read each time that the program
    /// is loaded, or once when it is embedded.
    ///
    /// `#include "name"` looks beside the including file first, and then where `#include <name>`
    /// looks: among the program's [headers](Self::header), and in its
    /// [include folders](Self::include_folder).
    pub fn file(self, path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let name = path.display().to_string();
        self.changed(|recipe| recipe.sources.push(File { path: Some(path), ..File::new(name, "") }))
    }

    /// Adds a folder in which `#include` looks, after those that were added before, as `-I` does.
    pub fn include_folder(self, path: impl Into<PathBuf>) -> Self {
        self.changed(|recipe| recipe.folders.push(path.into()))
    }

    /// Names a `__global__` function that will be launched, as C++ names it outside any namespace:
    /// `"step"`, `"sim::step"` or `"sim::flux<float, 4>"`, which instantiates that template.
    ///
    /// Parameters choose among overloads, as in `"scale(double*, int)"`. Spaces do not matter.
    pub fn kernel(self, name: impl Into<Text>) -> Self {
        let name = kernel_name(&name.into()).into();
        if self.recipe.kernels.contains(&name) {
            self
        } else {
            self.changed(|recipe| recipe.kernels.push(name))
        }
    }

    /// Names a `__device__` function of the first source, which `Stream::apply` will call for each
    /// element of some arrays. It is named as a [kernel](Self::kernel) is.
    ///
    /// This makes the program [reproducible](Self::reproducible).
    pub fn function(self, name: impl Into<Text>) -> Self {
        let name = kernel_name(&name.into()).into();
        if self.recipe.functions.contains(&name) {
            return self;
        }
        let program = self.kernel(function_kernel(&name)).reproducible();
        program.changed(|recipe| recipe.functions.push(name))
    }

    /// Adds a header, which an `#include` of `name` finds, as does one of its path from the
    /// including file's name. It replaces a header of that name.
    pub fn header(self, name: impl Into<Text>, text: impl Into<Text>) -> Self {
        let header = File::new(name, text);
        // The files of an embedded program know its headers by their positions.
        self.changed(|recipe| match recipe.headers.iter().position(|h| h.name == header.name) {
            Some(index) => recipe.headers[index] = header,
            None => recipe.headers.push(header),
        })
    }

    /// Defines a macro. It replaces an earlier definition of `name`.
    pub fn define(self, name: impl Into<Text>, value: impl ToString) -> Self {
        let name = name.into();
        self.changed(|recipe| {
            let tag = format!("{DEFINITION_PREFIX}{name}");
            recipe.defines.retain(|(other, _)| *other != name && *other != tag);
            recipe.defines.push((name, value.to_string()));
        })
    }

    /// Passes one argument to the compilers of `platform`, after the library's own.
    pub fn flag(self, platform: Platform, flag: impl Into<Text>) -> Self {
        self.flag_since(platform, (0, 0), flag)
    }

    /// The same, from a major and minor version on: that of HIP, of CUDA, or of the C++ compiler.
    pub fn flag_since(
        self,
        platform: Platform,
        version: (u32, u32),
        flag: impl Into<Text>,
    ) -> Self {
        self.changed(|recipe| {
            recipe.flags.push(Flag { platform, since: version, text: flag.into() })
        })
    }

    /// Asks for arithmetic that gives the same bits on every platform.
    ///
    /// Multiplications and additions are fused only where the source calls `fma`, division and
    /// square root are correctly rounded, and denormals are kept. Transcendental functions may
    /// still differ.
    pub fn reproducible(self) -> Self {
        self.changed(|recipe| recipe.reproducible = true)
    }

    /// Asks for line information, for profilers and sanitizers. On the host it also turns
    /// optimisation off, so that a debugger shows every variable.
    pub fn debug(self) -> Self {
        self.changed(|recipe| recipe.debug = true)
    }

    /// Only for the code that `device-build` generates.
    #[doc(hidden)]
    pub fn __with_images(self, embedded: Embedded) -> Self {
        Self { embedded, ..self }
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let embedded: Vec<_> = embedded_targets(self).collect();
        let mut program = f.debug_struct("Program");
        program.field("name", &self.recipe.name()).field("kernels", &self.recipe.kernels);
        program.field("embedded", &embedded).finish_non_exhaustive()
    }
}

/// What `program` says.
pub fn recipe(program: &Program) -> &Recipe {
    &program.recipe
}

/// The targets of the images that `program` carries.
pub fn embedded_targets(program: &Program) -> impl Iterator<Item = &'static str> + use<> {
    program.embedded.iter().map(|(target, _)| *target)
}

/// The parts of a path without `.`, and without each `..` and the folder that it leaves.
fn simplified(path: &Path) -> Vec<Component<'_>> {
    let mut parts = Vec::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        match (parts.last(), part) {
            (Some(Component::Normal(_)), Component::ParentDir) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts
}

impl Recipe {
    /// The name of its first source.
    pub fn name(&self) -> &str {
        &self.sources[0].name
    }

    /// The kernels that it names.
    pub fn kernels(&self) -> impl Iterator<Item = &str> {
        self.kernels.iter().map(AsRef::as_ref)
    }

    /// Whether it has source files or include folders, which [`gather`](crate::gather) reads.
    pub(crate) fn has_files(&self) -> bool {
        !self.folders.is_empty() || self.sources.iter().any(|source| source.path.is_some())
    }

    /// The header that an `#include` of `name` finds in the file that is called `includer`.
    pub(crate) fn header_for(&self, includer: &str, name: &str, is_quoted: bool) -> Option<usize> {
        self.headers.iter().position(|header| header.name == name).or_else(|| {
            let beside = Path::new(includer).parent().filter(|_| is_quoted)?.join(name);
            let wanted = simplified(&beside);
            self.headers.iter().position(|header| simplified(Path::new(&*header.name)) == wanted)
        })
    }

    /// A Rust expression that builds it again, where `Program` and `Platform` are in scope. Its
    /// files must have been gathered.
    pub fn to_rust(&self) -> String {
        let Self {
            sources,
            headers,
            folders: _,
            defines,
            kernels,
            functions,
            flags,
            reproducible,
            debug,
        } = self;
        let file = |File { name, text, .. }: &File| format!("({name:?}, {text:?})");
        let mut calls = vec![format!("Program::new{}", file(&sources[0]))];
        calls.extend(sources[1..].iter().map(|source| format!("source{}", file(source))));
        calls.extend(headers.iter().map(|header| format!("header{}", file(header))));
        calls.extend(defines.iter().map(|(name, value)| format!("define({name:?}, {value:?})")));
        calls.extend(kernels.iter().map(|name| format!("kernel({name:?})")));
        calls.extend(functions.iter().map(|name| format!("function({name:?})")));
        calls.extend(flags.iter().map(|Flag { platform, since, text }| {
            format!("flag_since(Platform::{platform:?}, {since:?}, {text:?})")
        }));
        calls.extend(reproducible.then(|| "reproducible()".into()));
        calls.extend(debug.then(|| "debug()".into()));
        calls.join("\n    .")
    }
}
