//! A kernel's parameters as Rust types, and the arguments that fit them.

use crate::operands::for_tuples;
use crate::tracking::{Access, Use};
use crate::{Buffer, Table, TableMut, View, ViewMut};
use bytemuck::Pod;
use device_toolchain::image::{Class, Pointee, Slot};
use std::any::TypeId;
use std::ffi::c_void;
use std::marker::PhantomData;

/// A `const T*` parameter. Its argument is a `&Buffer<T>` or a [`View`].
#[derive(Debug)]
pub struct In<T>(PhantomData<T>);

/// A `T*` parameter, which the kernel may read and write. Its argument is a `&mut Buffer<T>` or a
/// [`ViewMut`].
#[derive(Debug)]
pub struct Out<T>(PhantomData<T>);

/// [`In`], [`Out`], [`Table`], [`TableMut`], or any `Pod` type, which is passed by value.
pub trait Parameter {
    /// Its size, alignment and class.
    fn layout() -> (usize, usize, Class);
}

impl<T: Pod> Parameter for T {
    fn layout() -> (usize, usize, Class) {
        macro_rules! is_any {
            ($($type:ty),*) => { [$(TypeId::of::<$type>()),*].contains(&TypeId::of::<T>()) };
        }
        let class = if is_any!(f32, f64) {
            Class::Float
        } else if is_any!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize) {
            Class::Integer
        } else {
            Class::Aggregate
        };
        (size_of::<T>(), align_of::<T>(), class)
    }
}

macro_rules! pointer_parameter {
    ($($parameter:ident => $class:ident, $depth:literal;)*) => {$(
        impl<T: Pod> Parameter for $parameter<T> {
            fn layout() -> (usize, usize, Class) {
                let bytes = match T::layout() {
                    (bytes @ 2.., _, Class::Float | Class::Integer) => bytes as u32,
                    _ => 0,
                };
                let pointee = Pointee { bytes, depth: $depth };
                (size_of::<usize>(), align_of::<usize>(), Class::$class(pointee))
            }
        }
    )*};
}

pointer_parameter! {
    In => ConstPointer, 1;
    Out => MutPointer, 1;
    Table => ConstPointer, 2;
    TableMut => MutPointer, 2;
}

/// A value that can be passed for the parameter `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for the kernel parameter `{P}`",
    note = "`In<T>` takes `&Buffer<T>`, `Out<T>` takes `&mut Buffer<T>`, and a number takes its exact type"
)]
pub trait Argument<'a, P> {
    /// What the kernel gets.
    type Value: Pod;

    /// That value, and what the launch uses through it.
    fn bind(self) -> (Self::Value, Use<'a>);
}

impl<'a, T: Pod> Argument<'a, T> for T {
    type Value = T;

    #[inline]
    fn bind(self) -> (T, Use<'a>) {
        (self, Use::NONE)
    }
}

macro_rules! pointer_argument {
    ($($type:ty => $parameter:ident, $access:ident;)*) => {$(
        impl<'a, T: Pod> Argument<'a, $parameter<T>> for $type {
            type Value = usize;

            #[inline]
            fn bind(self) -> (usize, Use<'a>) {
                let view = View::from(self);
                (view.region.address, Use::of(view.resource, Access::$access))
            }
        }
    )*};
}

pointer_argument! {
    &'a Buffer<T> => In, Read;
    View<'a, T> => In, Read;
    &'a mut Buffer<T> => Out, Write;
    ViewMut<'a, T> => Out, Write;
}

macro_rules! table_argument {
    ($($type:ty => $parameter:ident, $used:ident;)*) => {$(
        impl<'a, T: Pod> Argument<'a, $parameter<T>> for $type {
            type Value = usize;

            fn bind(self) -> (usize, Use<'a>) {
                let table: &'a Table<T> = self;
                (table.layout.pointers, table.layout.$used())
            }
        }
    )*};
}

table_argument! {
    &'a Table<T> => Table, read;
    &'a TableMut<T> => Table, read;
    &'a mut TableMut<T> => TableMut, written;
}

/// A tuple of up to 16 [`Parameter`]s.
pub trait Signature {
    /// Where a kernel with these parameters expects its arguments.
    fn slots() -> Vec<Slot>;
}

/// A tuple with an [`Argument`] for each parameter of `S`.
pub trait Arguments<'a, S> {
    /// Calls `launch` with a pointer to each value, and with `module` and all that they use.
    fn bind<R>(self, module: Use<'a>, launch: impl FnOnce(&[*const c_void], &[Use]) -> R) -> R;
}

macro_rules! tuple {
    ($($a:ident $p:ident)*) => {
        impl<$($p: Parameter),*> Signature for ($($p,)*) {
            fn slots() -> Vec<Slot> {
                Slot::lay_out([$($p::layout()),*])
            }
        }

        #[allow(non_snake_case)]
        impl<'a, $($p, $a: Argument<'a, $p>),*> Arguments<'a, ($($p,)*)> for ($($a,)*) {
            #[inline]
            fn bind<R>(self, module: Use<'a>, launch: impl FnOnce(&[*const c_void], &[Use]) -> R) -> R {
                let ($($a,)*) = self;
                $(let $a = $a.bind();)*
                launch(&[$((&raw const $a.0).cast()),*], &[module, $($a.1),*])
            }
        }
    };
}

for_tuples!(tuple);

fn pointee_fits(compiled: Pointee, declared: Pointee) -> bool {
    // A table that the user has built is an array of addresses.
    let is_addresses = compiled.depth > declared.depth && declared.bytes == usize::BITS / 8;
    compiled.bytes == 0 || declared.bytes == 0 || compiled == declared || is_addresses
}

/// Whether a kernel that was compiled with `compiled` can be given arguments laid out as `declared`.
pub(super) fn fits(compiled: &[Slot], declared: &[Slot]) -> bool {
    let class_fits = |compiled: Class, declared: Class| match (compiled, declared) {
        // To declare a write that never happens only orders more than is needed.
        (Class::ConstPointer(c), Class::ConstPointer(d) | Class::MutPointer(d))
        | (Class::MutPointer(c), Class::MutPointer(d)) => pointee_fits(c, d),
        // Either side may wrap a number in a struct.
        (Class::Aggregate, Class::Float | Class::Integer) => true,
        (Class::Float | Class::Integer, Class::Aggregate) => true,
        _ => compiled == declared,
    };
    compiled.len() == declared.len()
        && compiled.iter().zip(declared).all(|(compiled, declared)| {
            (compiled.offset, compiled.bytes) == (declared.offset, declared.bytes)
                && compiled.class.zip(declared.class).is_none_or(|(c, d)| class_fits(c, d))
        })
}

/// A signature for an error message.
pub(super) fn describe(slots: &[Slot]) -> String {
    let pointer = |kind: &str, Pointee { bytes, depth }| match bytes {
        0 => format!("{kind}, "),
        _ => {
            format!("{kind} to {}{bytes}-byte numbers, ", "pointers to ".repeat(depth as usize - 1))
        }
    };
    let describe = |slot: &Slot| {
        let class = match slot.class {
            Some(Class::ConstPointer(pointee)) => &pointer("const pointer", pointee),
            Some(Class::MutPointer(pointee)) => &pointer("pointer", pointee),
            Some(Class::Float) => "float, ",
            Some(Class::Integer) => "integer, ",
            Some(Class::Aggregate) => "struct, ",
            None => "",
        };
        format!("{class}{} bytes at {}", slot.bytes, slot.offset)
    };
    format!("({})", slots.iter().map(describe).collect::<Vec<_>>().join("; "))
}
