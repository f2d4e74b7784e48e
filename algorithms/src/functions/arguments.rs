//! A function's parameters as Rust types, and the arguments that fit them.

use crate::Destination;
use crate::elements::{Number, cell};
use bytemuck::Pod;
use device_api::internals::{Span, element_of};
use device_api::{Buffer, In, Out, View, ViewMut};
use device_toolchain::image::{Operand, Role};
use std::marker::PhantomData;

/// A parameter `anydevice::Sum<T>&`, `Minimum<T>&` or `Maximum<T>&`. Its argument is a
/// [`Destination`].
#[derive(Debug)]
pub struct Reduced<T>(PhantomData<T>);

/// [`In`], [`Out`], [`Reduced`] or a [`Number`].
pub trait Parameter {
    /// What a function that has it says of it.
    fn operand() -> Operand;
}

macro_rules! parameters {
    ($($bound:ident $type:ty => $role:ident,)*) => {$(
        impl<T: $bound> Parameter for $type {
            fn operand() -> Operand {
                let (element, bytes) = (element_of::<T>(), size_of::<T>());
                Operand { role: Role::$role, element, bytes, alignment: align_of::<T>() }
            }
        }
    )*};
}

parameters! {
    Pod In<T> => Read,
    Pod Out<T> => Written,
    Number Reduced<T> => Reduced,
    Number T => Scalar,
}

/// An argument without its type.
#[derive(Clone, Copy, Debug)]
pub struct Bound<'a> {
    /// The array, the result, or the scalar's element on the device.
    pub span: Option<Span<'a>>,
    /// A scalar from the host, or whether a result combines.
    pub bits: u64,
}

/// A value that can be passed for the parameter `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for the function parameter `{P}`",
    note = "`In<T>` takes `&Buffer<T>`, `Out<T>` and `Reduced<T>` take `&mut Buffer<T>`, and a \
            number takes its exact type or a `&Buffer` of one"
)]
pub trait Argument<'a, P> {
    /// What the launcher needs of it.
    fn bind(self) -> Bound<'a>;
}

macro_rules! arguments {
    ($($bound:ident $type:ty => $parameter:ty, $span:ident;)*) => {$(
        impl<'a, T: $bound> Argument<'a, $parameter> for $type {
            fn bind(self) -> Bound<'a> {
                Bound { span: Some(Span::$span(self)), bits: 0 }
            }
        }
    )*};
}

arguments! {
    Pod &'a Buffer<T> => In<T>, read;
    Pod View<'a, T> => In<T>, read;
    Pod &'a mut Buffer<T> => Out<T>, written;
    Pod ViewMut<'a, T> => Out<T>, written;
    Number &'a Buffer<T> => T, read;
    Number View<'a, T> => T, read;
}

impl<'a, T: Number> Argument<'a, T> for T {
    fn bind(self) -> Bound<'a> {
        Bound { span: None, bits: cell(self) }
    }
}

impl<'a, T: Number, D: Destination<'a, T>> Argument<'a, Reduced<T>> for D {
    fn bind(self) -> Bound<'a> {
        let (view, combines) = self.resolve();
        Bound { span: Some(Span::written(view)), bits: combines.into() }
    }
}

/// A function's parameters: a tuple of up to 16 of [`In`], [`Out`], [`Reduced`] and numbers.
///
/// Name it as a bound in generic code. Only this library implements it.
pub trait FunctionSignature {
    /// What a function with these parameters says of them.
    #[doc(hidden)]
    fn operands() -> Vec<Operand>;
}

/// A tuple with one argument for each parameter of the [`FunctionSignature`] `S`.
///
/// Name it as a bound in generic code. Only this library implements it.
#[diagnostic::on_unimplemented(
    message = "the count of arguments in `{Self}` is not the count of parameters in `{S}`"
)]
pub trait FunctionArguments<'a, S> {
    /// What the launcher needs of each.
    #[doc(hidden)]
    fn bind(self) -> Vec<Bound<'a>>;
}

macro_rules! tuples {
    () => {};
    ($first:ident $own:ident $($a:ident $p:ident)*) => {
        impl<$own: Parameter, $($p: Parameter),*> FunctionSignature for ($own, $($p,)*) {
            fn operands() -> Vec<Operand> {
                vec![$own::operand(), $($p::operand()),*]
            }
        }

        #[allow(non_snake_case)]
        impl<'a, $own, $first: Argument<'a, $own>, $($p, $a: Argument<'a, $p>),*>
            FunctionArguments<'a, ($own, $($p,)*)> for ($first, $($a,)*)
        {
            fn bind(self) -> Vec<Bound<'a>> {
                let ($first, $($a,)*) = self;
                vec![$first.bind(), $($a.bind()),*]
            }
        }

        tuples!($($a $p)*);
    };
}

tuples!(A0 P0 A1 P1 A2 P2 A3 P3 A4 P4 A5 P5 A6 P6 A7 P7 A8 P8 A9 P9 A10 P10 A11 P11 A12 P12 A13 P13
    A14 P14 A15 P15);
