//! What there are built-in programs for: each family of kernels, for each element type.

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

impl Family {
    /// All of them, in order.
    pub const ALL: [Self; 5] =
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
}
