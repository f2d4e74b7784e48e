//! The types that algorithms compute with.

use crate::ExactResult;
use crate::plan::Scalar;
use crate::types::Type;
use bytemuck::Pod;

/// What only this crate implements.
pub trait Sealed {}

impl Sealed for device_api::Stream {}
impl Sealed for device_api::Module {}
impl<T> Sealed for &mut device_api::Buffer<T> {}
impl<T> Sealed for device_api::ViewMut<'_, T> {}
impl<From, To> Sealed for (From, To) {}
impl<R> Sealed for crate::Combine<R> {}
impl<T: Number> Sealed for T {}
impl<T: Numbers, const N: usize> Sealed for [T; N] {}

/// An element type's kernels.
pub trait Typed: Pod {
    /// The type as a value.
    const TYPE: Type;
}

/// `f32`, `f64`, and the integers of 8, 32 and 64 bits, whose arithmetic wraps.
pub trait Number: Typed {}

/// `f32` and `f64`.
pub trait Float: Number + ExactResult {}

/// The integers of 8, 32 and 64 bits, as indices, offsets, bins and counts.
pub trait Integer: Number {}

/// A type that `T`s can be reduced into: `T` itself, or the 64-bit type of its kind.
pub trait Accumulator<T: Number>: Number {}

impl<T: Number> Accumulator<T> for T {}

/// A [`Number`], or an array of them such as `[f64; 3]`.
pub trait Numbers: Pod + Sealed {
    /// The type of each number.
    type Number: Number;
}

impl<T: Number> Numbers for T {
    type Number = T;
}

impl<T: Numbers, const N: usize> Numbers for [T; N]
where
    Self: Pod,
{
    type Number = T::Number;
}

macro_rules! numbers {
    ($($type:ty: $value:ident $(into $wide:ty)?,)*) => {$(
        impl Typed for $type {
            const TYPE: Type = Type::$value;
        }
        impl Number for $type {}
        $(impl Accumulator<$type> for $wide {})?
    )*};
}

numbers! {
    f32: F32 into f64,
    f64: F64,
    i8: I8 into i64,
    u8: U8 into u64,
    i32: I32 into i64,
    u32: U32 into u64,
    i64: I64,
    u64: U64,
}

impl Float for f32 {}
impl Float for f64 {}

impl Integer for i8 {}
impl Integer for u8 {}
impl Integer for i32 {}
impl Integer for u32 {}
impl Integer for i64 {}
impl Integer for u64 {}

/// A number from the host, for a kernel.
pub(crate) fn given<T: Number>(value: T) -> Scalar {
    Scalar::given(cell(value))
}

/// The bits of a number.
pub(crate) fn cell<T: Number>(value: T) -> u64 {
    let mut bytes = [0; 8];
    bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    u64::from_le_bytes(bytes)
}

/// A float as an `f64`, which holds it exactly.
pub(crate) fn widened<T: Float>(value: T) -> f64 {
    match T::TYPE {
        Type::F32 => f32::from_bits(cell(value) as u32).into(),
        _ => f64::from_bits(cell(value)),
    }
}
