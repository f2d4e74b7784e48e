//! A kernel's parameters as Rust types, and the arguments that fit them.

use crate::operands::for_tuples;
use crate::tracking::{Access, Use};
use crate::{Buffer, Table, TableMut, View, ViewMut};
use bytemuck::Pod;
use device_toolchain::image::{Class, Element, Pointee, Slot};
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

/// How a parameter or a field is laid out.
#[derive(Debug)]
pub struct Layout {
    slot: Slot,
    alignment: usize,
}

impl Layout {
    fn of<T>(class: Class) -> Self {
        let slot = Slot { bytes: size_of::<T>(), class: Some(class), ..Slot::default() };
        Self { slot, alignment: align_of::<T>() }
    }

    /// The layout that C gives a struct with these fields.
    pub fn of_struct<const N: usize>(fields: [Self; N]) -> Self {
        let alignment = fields.iter().map(|field| field.alignment).max().unwrap_or(1);
        let placed = Self::place(fields);
        let bytes = placed.last().map_or(0, |last| last.offset + last.bytes);
        let flatten = |outer: Slot| match outer.fields.as_slice() {
            [] => vec![outer],
            inner => inner
                .iter()
                .map(|f| Slot { offset: outer.offset + f.offset, ..f.clone() })
                .collect(),
        };
        let fields = placed.into_iter().flat_map(flatten).collect();
        let (bytes, class) = (bytes.next_multiple_of(alignment), Some(Class::Aggregate));
        Self { slot: Slot { offset: 0, bytes, class, fields }, alignment }
    }

    fn place<const N: usize>(layouts: [Self; N]) -> Vec<Slot> {
        Slot::lay_out(layouts.map(|layout| (layout.slot, layout.alignment)))
    }
}

/// [`In`], [`Out`], [`Table`], [`TableMut`], a [`kernel_struct!`](crate::kernel_struct), or any
/// `Pod` type, which is passed by value.
pub trait Parameter {
    /// Its size, alignment and class.
    fn layout() -> Layout;
}

fn class_of<T: Pod>() -> Class {
    macro_rules! is_any {
        ($($type:ty),*) => { [$(TypeId::of::<$type>()),*].contains(&TypeId::of::<T>()) };
    }
    if is_any!(f32, f64) {
        Class::Float
    } else if is_any!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize) {
        Class::Integer
    } else {
        Class::Aggregate
    }
}

/// What kind of element a `T` is.
pub fn element_of<T: Pod>() -> Element {
    match class_of::<T>() {
        Class::Float => Element::Float,
        Class::Integer => Element::Integer,
        _ => Element::Struct,
    }
}

fn pointee_of<T: Pod>(depth: u32) -> Pointee {
    match size_of::<T>() {
        ..2 => Pointee { bytes: 0, depth, element: Element::Any },
        bytes => Pointee { bytes: bytes as u32, depth, element: element_of::<T>() },
    }
}

impl<T: Pod> Parameter for T {
    fn layout() -> Layout {
        Layout::of::<T>(class_of::<T>())
    }
}

macro_rules! pointer_parameter {
    ($($parameter:ident => $class:ident, $depth:literal;)*) => {$(
        impl<T: Pod> Parameter for $parameter<T> {
            fn layout() -> Layout {
                Layout::of::<usize>(Class::$class(pointee_of::<T>($depth)))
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

/// The bytes that a kernel gets for one argument.
pub trait Value {
    /// Where they are.
    fn address(&self) -> *const c_void;
}

impl<T: Pod> Value for T {
    #[inline]
    fn address(&self) -> *const c_void {
        std::ptr::from_ref(self).cast()
    }
}

/// The bytes of a struct whose fields have been bound.
#[derive(Debug)]
pub struct Packed(pub(super) Vec<u8>);

impl Value for Packed {
    fn address(&self) -> *const c_void {
        self.0.as_ptr().cast()
    }
}

/// An argument as the kernel gets it, and what the launch uses through it.
#[derive(Debug)]
pub struct Bound<'a, V> {
    pub(super) value: V,
    pub(super) used: Use<'a>,
}

/// What a launch uses through the fields of structs. A launch without any allocates nothing.
#[derive(Debug)]
pub struct Uses<'a>(pub(super) Vec<Use<'a>>);

/// A value that can be passed for the parameter `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for the kernel parameter `{P}`",
    note = "`In<T>` takes `&Buffer<T>`, `Out<T>` takes `&mut Buffer<T>`, and a number takes its exact type"
)]
pub trait Argument<'a, P> {
    /// What the kernel gets.
    type Value: Value;

    /// That value. A struct adds what its fields use to `fields`.
    fn bind(self, fields: &mut Uses<'a>) -> Bound<'a, Self::Value>;
}

impl<'a, T: Pod> Argument<'a, T> for T {
    type Value = T;

    #[inline]
    fn bind(self, _: &mut Uses<'a>) -> Bound<'a, T> {
        Bound { value: self, used: Use::NONE }
    }
}

macro_rules! pointer_argument {
    ($($type:ty => $parameter:ident, $access:ident;)*) => {$(
        impl<'a, T: Pod> Argument<'a, $parameter<T>> for $type {
            type Value = usize;

            #[inline]
            fn bind(self, _: &mut Uses<'a>) -> Bound<'a, usize> {
                let view = View::from(self);
                Bound { value: view.region.address, used: view.used(Access::$access) }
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

            fn bind(self, _: &mut Uses<'a>) -> Bound<'a, usize> {
                let table: &'a Table<T> = self;
                Bound { value: table.layout.pointers, used: table.layout.$used() }
            }
        }
    )*};
}

table_argument! {
    &'a Table<T> => Table, read;
    &'a TableMut<T> => Table, read;
    &'a mut TableMut<T> => TableMut, written;
}

/// A kernel's parameters: a tuple of up to 16 of [`In`], [`Out`], tables, `Pod` types and
/// [structs](crate::kernel_struct).
///
/// Name it as a bound in generic code. Only this library implements it.
pub trait Signature {
    /// Where a kernel with these parameters expects its arguments.
    #[doc(hidden)]
    fn slots() -> Vec<Slot>;
}

/// A tuple with one argument for each parameter of the [`Signature`] `S`.
///
/// Name it as a bound in generic code. Only this library implements it.
#[diagnostic::on_unimplemented(
    message = "the count of arguments in `{Self}` is not the count of parameters in `{S}`",
    note = "a launch takes a tuple with one argument for each parameter, such as `(x,)` for one"
)]
pub trait Arguments<'a, S> {
    /// Calls `launch` with a pointer to each value, and with `module` and all that they use.
    #[doc(hidden)]
    fn bind<R>(self, module: Use<'a>, launch: impl FnOnce(&[*const c_void], &[Use]) -> R) -> R;
}

macro_rules! tuple {
    ($($a:ident $p:ident)*) => {
        impl<$($p: Parameter),*> Signature for ($($p,)*) {
            fn slots() -> Vec<Slot> {
                Layout::place([$($p::layout()),*])
            }
        }

        #[allow(non_snake_case)]
        impl<'a, $($p, $a: Argument<'a, $p>),*> Arguments<'a, ($($p,)*)> for ($($a,)*) {
            #[inline]
            fn bind<R>(self, module: Use<'a>, launch: impl FnOnce(&[*const c_void], &[Use]) -> R) -> R {
                let ($($a,)*) = self;
                let mut fields = Uses(Vec::new());
                $(let $a = $a.bind(&mut fields);)*
                let mut uses = &[module, $($a.used),*][..];
                if !fields.0.is_empty() {
                    fields.0.extend(uses);
                    uses = &fields.0;
                }
                launch(&[$($a.value.address()),*], uses)
            }
        }
    };
}

for_tuples!(tuple);
