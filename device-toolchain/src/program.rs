//! The description of a user's device code.

use std::borrow::Cow;

type Text = Cow<'static, str>;

/// A source or header, with the name that messages and `#include` know it by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct File {
    pub name: Text,
    pub text: Text,
}

/// HIP C++ device code: a source, its headers and defines, and the names of its kernels.
///
/// Building one compiles nothing, and so cannot fail. Mistakes are reported when it is loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Program {
    pub(crate) source: File,
    pub(crate) headers: Vec<File>,
    pub(crate) defines: Vec<(Text, String)>,
    pub(crate) kernels: Vec<Text>,
    pub(crate) reproducible: bool,
}

impl Program {
    /// A program of one source. Compilers' messages call it `name`.
    pub fn new(name: impl Into<Text>, source: impl Into<Text>) -> Self {
        Self {
            source: File { name: name.into(), text: source.into() },
            headers: Vec::new(),
            defines: Vec::new(),
            kernels: Vec::new(),
            reproducible: false,
        }
    }

    /// Names an `extern "C" __global__` function that will be launched.
    pub fn kernel(mut self, name: impl Into<Text>) -> Self {
        let name = name.into();
        if !self.kernels.contains(&name) {
            self.kernels.push(name);
        }
        self
    }

    /// Adds a header, which an `#include` of exactly `name` finds. It replaces one of that name.
    pub fn header(mut self, name: impl Into<Text>, text: impl Into<Text>) -> Self {
        let header = File { name: name.into(), text: text.into() };
        self.headers.retain(|other| other.name != header.name);
        self.headers.push(header);
        self
    }

    /// Defines a macro. It replaces an earlier definition of `name`.
    pub fn define(mut self, name: impl Into<Text>, value: impl ToString) -> Self {
        let name = name.into();
        self.defines.retain(|(other, _)| *other != name);
        self.defines.push((name, value.to_string()));
        self
    }

    /// Asks for arithmetic that gives the same bits on every platform.
    ///
    /// Multiplications and additions are fused only where the source calls `fma`, division and
    /// square root are correctly rounded, and denormals are kept. Transcendental functions may
    /// still differ.
    pub fn reproducible(mut self) -> Self {
        self.reproducible = true;
        self
    }
}

/// The name of a program's source.
pub fn program_name(program: &Program) -> &str {
    &program.source.name
}

/// The kernels that a program names.
pub fn kernel_names(program: &Program) -> impl Iterator<Item = &str> {
    program.kernels.iter().map(AsRef::as_ref)
}
