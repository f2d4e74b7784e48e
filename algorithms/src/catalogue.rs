//! Every family of built-in kernels. The build script reads this too, to embed their programs.
//!
//! A family's folder has its kernels in `kernels.hip`, their names and tuning in `kernels.rs`, their
//! launcher in `launch.rs`, and the safe form in `mod.rs`. It has one program for each element type
//! that any of its kernels is compiled for, so that a first call loads little.

use crate::types::Type;
use std::sync::OnceLock;

/// The kernels of one folder.
#[derive(Debug)]
pub struct Family {
    /// The folder's name.
    pub name: &'static str,
    /// The constants that its kernels get as macros.
    pub tuning: &'static [(&'static str, usize)],
    /// Its kernels.
    pub templates: &'static [&'static Template],
}

/// A kernel, for all the element types that it serves.
#[derive(Debug)]
pub struct Template {
    /// Its C++ name, with `{}` for the element type.
    pub pattern: &'static str,
    /// The type whose kernel serves a type, if any does.
    pub serves: fn(Type) -> Option<Type>,
    /// For each type, the number of the kernel's program and its position there.
    pub places: OnceLock<[Option<(usize, usize)>; Type::ALL.len()]>,
}

/// Declares the tuning and the kernels of a family.
macro_rules! family {
    (
        $name:literal;
        $($(#[$doc:meta])* const $constant:ident = $value:expr;)*
        $(kernel $template:ident = $pattern:literal for $serves:ident;)*
    ) => {
        $($(#[$doc])* pub const $constant: usize = $value;)*
        $(pub static $template: super::Template = super::Template {
            pattern: $pattern,
            serves: crate::types::Type::$serves,
            places: std::sync::OnceLock::new(),
        };)*
        pub static FAMILY: super::Family = super::Family {
            name: $name,
            tuning: &[$((stringify!($constant), $constant)),*],
            templates: &[$(&$template),*],
        };
    };
}

macro_rules! families {
    ($($name:ident: $path:literal,)*) => {
        $(#[path = $path] pub(crate) mod $name;)*

        /// All families.
        pub static FAMILIES: &[&Family] = &[$(&$name::FAMILY),*];
    };
}

families! {
    array: "array/kernels.rs",
    batch: "batch/kernels.rs",
    debugging: "debugging/kernels.rs",
    exact: "exact/kernels.rs",
    reduction: "reduction/kernels.rs",
    arrange: "arrange/kernels.rs",
    histogram: "histogram/kernels.rs",
    scan: "scan/kernels.rs",
    segments: "segments/kernels.rs",
    select: "select/kernels.rs",
    sort: "sort/kernels.rs",
    top: "top/kernels.rs",
    product: "product/kernels.rs",
    contraction: "contraction/kernels.rs",
    fold: "fold/kernels.rs",
    permutation: "permutation/kernels.rs",
    ranks: "ranks/kernels.rs",
}

impl Family {
    /// Whether release 0.1.0 had it. Programs of that release rely on these five being embedded in any
    /// build, and loaded before a wait for a signal. The list must not grow.
    pub fn is_basic(&self) -> bool {
        ["array", "batch", "debugging", "exact", "reduction"].contains(&self.name)
    }

    /// The kernels of its program for `element`, in order.
    pub fn kernels(&self, element: Type) -> impl Iterator<Item = &'static Template> + use<> {
        let is_own = move |template: &&Template| (template.serves)(element) == Some(element);
        self.templates.iter().copied().filter(is_own)
    }
}

/// The family and the element type of each program, in the order of their numbers.
pub fn programs() -> impl Iterator<Item = (&'static Family, Type)> {
    let pairs = FAMILIES.iter().flat_map(|&family| Type::ALL.map(|element| (family, element)));
    pairs.filter(|(family, element)| family.kernels(*element).next().is_some())
}
