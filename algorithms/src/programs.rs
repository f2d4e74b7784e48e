//! The built-in programs: one for each family of kernels and each element type.

use crate::tuning::MACROS;
use device_toolchain::Program;

/// An element type, as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is Rust's type of that name")]
pub enum Type {
    F32,
    F64,
    I8,
    U8,
    I32,
    U32,
    I64,
    U64,
}

impl Type {
    /// All of them, in order.
    pub const ALL: [Self; 8] =
        [Self::F32, Self::F64, Self::I8, Self::U8, Self::I32, Self::U32, Self::I64, Self::U64];

    /// Its size.
    pub const fn bytes(self) -> usize {
        [4, 8, 1, 1, 4, 4, 8, 8][self as usize]
    }

    /// Whether it is `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The 64-bit type of its kind.
    pub const fn wide(self) -> Self {
        match self {
            Self::F32 | Self::F64 => Self::F64,
            Self::I8 | Self::I32 | Self::I64 => Self::I64,
            Self::U8 | Self::U32 | Self::U64 => Self::U64,
        }
    }

    /// The type whose additions and multiplications give the same bits.
    pub const fn signless(self) -> Self {
        match self {
            Self::I8 => Self::U8,
            Self::I32 => Self::U32,
            Self::I64 => Self::U64,
            other => other,
        }
    }

    fn in_cpp(self) -> &'static str {
        ["float", "double", "int8_t", "uint8_t", "int32_t", "uint32_t", "int64_t", "uint64_t"]
            [self as usize]
    }
}

/// The kernels of one source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the file of that name")]
pub enum Family {
    Array,
    Batch,
    Debugging,
    Exact,
    Reduction,
}

macro_rules! file {
    ($name:literal) => {
        ($name, include_str!(concat!("../kernels/", $name)))
    };
}

impl Family {
    const ALL: [Self; 5] =
        [Self::Array, Self::Batch, Self::Debugging, Self::Exact, Self::Reduction];

    /// Every program that is built in.
    pub fn all() -> impl Iterator<Item = (Self, Type)> {
        let pairs =
            Self::ALL.into_iter().flat_map(|family| Type::ALL.map(|element| (family, element)));
        pairs.filter(|&(family, element)| {
            family.stand_in(element) == element && (family != Self::Exact || element.is_float())
        })
    }

    /// The type whose program serves `element`.
    pub fn stand_in(self, element: Type) -> Type {
        match self {
            Self::Array | Self::Batch => element.signless(),
            _ => element,
        }
    }

    /// Its program for one type.
    pub fn program(self, element: Type) -> Program {
        let (is_float, is_byte, has_wide) =
            (element.is_float(), element.bytes() == 1, element.wide() != element);
        let only = |condition: bool, names| if condition { names } else { "" };
        let ((name, source), kernels) = match self {
            Self::Array => (file!("array.hip"), vec!["fill scale axpy progression"]),
            Self::Batch => (
                file!("batch.hip"),
                vec!["batch_fill batch_accumulate", only(is_byte, "batch_copy batch_touch")],
            ),
            Self::Debugging => (
                file!("debugging.hip"),
                vec!["compare checksum", only(is_float, "find_non_finite")],
            ),
            Self::Exact => (file!("exact.hip"), vec!["exact_sum"]),
            Self::Reduction => (
                file!("reduction.hip"),
                vec![
                    "reduce_sum reduce_dot reduce_min reduce_max reduce_argmin reduce_argmax",
                    only(is_float, "reduce_max_abs"),
                    only(
                        has_wide,
                        "reduce_sum_wide reduce_dot_wide reduce_min_wide reduce_max_wide",
                    ),
                ],
            ),
        };
        let mut program = Program::new(name, source)
            .reproducible()
            .define("ELEMENT", element.in_cpp())
            .define("IS_FLOAT", u8::from(is_float))
            .define("IS_BYTE", u8::from(is_byte))
            .define("HAS_WIDE", u8::from(has_wide));
        for (name, text) in [file!("piece.h"), file!("reduce.h")] {
            program = program.header(name, text);
        }
        program =
            MACROS.iter().fold(program, |program, &(name, value)| program.define(name, value));
        kernels.into_iter().flat_map(str::split_whitespace).fold(program, Program::kernel)
    }
}
