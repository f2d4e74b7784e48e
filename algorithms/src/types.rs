//! The element types, and which of them share a kernel.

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

    /// Whether it has negative values.
    pub(crate) const fn is_signed(self) -> bool {
        !matches!(self, Self::U8 | Self::U32 | Self::U64)
    }

    /// A one for each of its bits.
    pub(crate) const fn all_bits(self) -> u64 {
        u64::MAX >> (64 - 8 * self.bytes())
    }

    /// The widest unsigned type whose size divides `bytes`.
    pub(crate) const fn widest_word(bytes: usize) -> Self {
        match bytes.trailing_zeros() {
            0 | 1 => Self::U8,
            2 => Self::U32,
            _ => Self::U64,
        }
    }

    /// The 64-bit type of its kind.
    pub const fn wide(self) -> Self {
        match self {
            Self::F32 | Self::F64 => Self::F64,
            Self::I8 | Self::I32 | Self::I64 => Self::I64,
            Self::U8 | Self::U32 | Self::U64 => Self::U64,
        }
    }

    /// Its name in C++.
    pub const fn in_cpp(self) -> &'static str {
        ["float", "double", "int8_t", "uint8_t", "int32_t", "uint32_t", "int64_t", "uint64_t"]
            [self as usize]
    }
}

/// Each of these gives the type whose kernel serves this one, if any does.
impl Type {
    /// For a kernel that has to be compiled for each type.
    pub(crate) fn each(self) -> Option<Self> {
        Some(self)
    }

    /// For one that only adds and multiplies, which gives the same bits with or without a sign.
    pub(crate) fn signless(self) -> Option<Self> {
        if self.is_float() { Some(self) } else { self.by_size() }
    }

    /// For one that only moves elements.
    pub(crate) fn by_size(self) -> Option<Self> {
        [Self::U8, Self::U32, Self::U64].into_iter().find(|own| own.bytes() == self.bytes())
    }

    pub(crate) fn floats(self) -> Option<Self> {
        self.is_float().then_some(self)
    }

    /// For one that widens its elements.
    pub(crate) fn narrow(self) -> Option<Self> {
        (self.wide() != self).then_some(self)
    }

    pub(crate) fn bytes_only(self) -> Option<Self> {
        (self == Self::U8).then_some(self)
    }

    pub(crate) fn addresses(self) -> Option<Self> {
        (self == Self::U64).then_some(self)
    }
}
