//! The buffers that a host function or a foreign call declares.

use crate::memory::Region;
use crate::tracking::{Access, Use};
use crate::{Buffer, Table, TableMut, View, ViewMut};
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ptr::NonNull;

/// The buffers of [`host_fn`](crate::Stream::host_fn) and [`lend`](crate::Stream::lend).
///
/// They are a buffer, a view, a slice of buffers, a table, or a tuple of these. Mutable ones are
/// written, and the others only read. A slice of buffers arrives as a `Vec`, and a table as the
/// device's array of pointers, which a host function cannot reach.
///
/// Name it as a bound in generic code. Only this library implements it.
pub trait Operands<'a> {
    /// Their addresses, which borrow nothing.
    type Places: Places;

    /// Adds them to `uses`, and returns their addresses.
    #[doc(hidden)]
    fn declare(self, uses: &mut Vec<Use<'a>>) -> Self::Places;
}

/// The addresses of [`Operands`], which tell what a closure gets for them.
pub trait Places: Clone + Send + 'static {
    /// The same shape, with a slice for each.
    type Slices<'s>;
    /// The same shape, with a device pointer for each.
    type Pointers;

    /// The elements as the host sees them.
    ///
    /// # Safety
    /// The host can reach each, and nothing else uses them in a conflicting way during `'s`.
    #[doc(hidden)]
    unsafe fn slices<'s>(self) -> Self::Slices<'s>;

    /// The addresses as the device sees them.
    #[doc(hidden)]
    fn pointers(self) -> Self::Pointers;
}

/// Elements that are read, or written if `WRITE`.
#[derive(Clone, Copy, Debug)]
pub struct Place<T, const WRITE: bool>(Region, PhantomData<fn() -> T>);

impl<T, const WRITE: bool> Place<T, WRITE> {
    fn on_host(self) -> *mut [T] {
        let start = self.0.host.map_or(NonNull::dangling().as_ptr(), |host| host as *mut T);
        std::ptr::slice_from_raw_parts_mut(start, self.0.len)
    }
}

impl<T: Pod> Places for Place<T, false> {
    type Slices<'s> = &'s [T];
    type Pointers = *const T;

    unsafe fn slices<'s>(self) -> &'s [T] {
        // SAFETY: the caller guarantees that the host can reach the elements and that nothing else
        // conflicts. Any bytes are a valid `Pod`.
        unsafe { &*self.on_host() }
    }

    fn pointers(self) -> *const T {
        self.0.address as _
    }
}

impl<T: Pod> Places for Place<T, true> {
    type Slices<'s> = &'s mut [T];
    type Pointers = *mut T;

    unsafe fn slices<'s>(self) -> &'s mut [T] {
        // SAFETY: the caller guarantees that the host can reach the elements and that nothing else
        // conflicts. Any bytes are a valid `Pod`.
        unsafe { &mut *self.on_host() }
    }

    fn pointers(self) -> *mut T {
        self.0.address as _
    }
}

macro_rules! operand {
    ($($type:ty => $write:literal,)*) => {$(
        impl<'a, T: Pod> Operands<'a> for $type {
            type Places = Place<T, $write>;

            fn declare(self, uses: &mut Vec<Use<'a>>) -> Self::Places {
                let view = View::from(self);
                uses.push(view.used(if $write { Access::Write } else { Access::Read }));
                Place(view.region, PhantomData)
            }
        }
    )*};
}

operand! {
    &'a Buffer<T> => false,
    View<'a, T> => false,
    &'a mut Buffer<T> => true,
    ViewMut<'a, T> => true,
}

impl<P: Places> Places for Vec<P> {
    type Slices<'s> = Vec<P::Slices<'s>>;
    type Pointers = Vec<P::Pointers>;

    unsafe fn slices<'s>(self) -> Self::Slices<'s> {
        // SAFETY: the caller's guarantee for the list covers each of its places.
        self.into_iter().map(|place| unsafe { place.slices() }).collect()
    }

    fn pointers(self) -> Self::Pointers {
        self.into_iter().map(P::pointers).collect()
    }
}

/// A table's array of pointers, whose entries are read, or written if `WRITE`.
#[derive(Clone, Copy, Debug)]
pub struct TablePlace<T, const WRITE: bool>(usize, PhantomData<fn() -> T>);

macro_rules! collections {
    ($($buffers:ty, $table:ty => $write:literal, $used:ident, $entry:ty;)*) => {$(
        impl<'a, T: Pod> Operands<'a> for $buffers {
            type Places = Vec<Place<T, $write>>;

            fn declare(self, uses: &mut Vec<Use<'a>>) -> Self::Places {
                self.into_iter().map(|buffer| buffer.declare(uses)).collect()
            }
        }

        impl<'a, T: Pod> Operands<'a> for $table {
            type Places = TablePlace<T, $write>;

            fn declare(self, uses: &mut Vec<Use<'a>>) -> Self::Places {
                let table: &'a Table<T> = self;
                uses.push(table.layout.$used());
                TablePlace(table.layout.pointers, PhantomData)
            }
        }

        impl<T: Pod> Places for TablePlace<T, $write> {
            type Slices<'s> = ();
            type Pointers = *const $entry;

            unsafe fn slices<'s>(self) -> Self::Slices<'s> {}

            fn pointers(self) -> Self::Pointers {
                self.0 as _
            }
        }
    )*};
}

collections! {
    &'a [Buffer<T>], &'a Table<T> => false, read, *const T;
    &'a mut [Buffer<T>], &'a mut TableMut<T> => true, written, *mut T;
}

impl<'a, T: Pod> Operands<'a> for &'a TableMut<T> {
    type Places = TablePlace<T, false>;

    fn declare(self, uses: &mut Vec<Use<'a>>) -> Self::Places {
        self.0.declare(uses)
    }
}

/// Calls `$implement!` with each tuple's type names, from 16 of them down to none.
macro_rules! for_tuples {
    ($implement:ident) => {
        for_tuples!($implement: A0 P0 A1 P1 A2 P2 A3 P3 A4 P4 A5 P5 A6 P6 A7 P7 A8 P8 A9 P9
            A10 P10 A11 P11 A12 P12 A13 P13 A14 P14 A15 P15);
    };
    ($implement:ident: $($a:ident $p:ident $($rest:ident)*)?) => {
        $implement!($($a $p $($rest)*)?);
        $(for_tuples!($implement: $($rest)*);)?
    };
}
pub(crate) use for_tuples;

macro_rules! tuple {
    ($($a:ident $p:ident)*) => {
        #[allow(non_snake_case, unused_variables, clippy::unused_unit)]
        impl<'a, $($a: Operands<'a>),*> Operands<'a> for ($($a,)*) {
            type Places = ($($a::Places,)*);

            fn declare(self, uses: &mut Vec<Use<'a>>) -> Self::Places {
                let ($($a,)*) = self;
                ($($a.declare(uses),)*)
            }
        }

        #[allow(non_snake_case, clippy::unused_unit)]
        impl<$($p: Places),*> Places for ($($p,)*) {
            type Slices<'s> = ($($p::Slices<'s>,)*);
            type Pointers = ($($p::Pointers,)*);

            unsafe fn slices<'s>(self) -> Self::Slices<'s> {
                let ($($p,)*) = self;
                // SAFETY: the caller's guarantee for the tuple covers each of its places.
                ($(unsafe { $p.slices() },)*)
            }

            fn pointers(self) -> Self::Pointers {
                let ($($p,)*) = self;
                ($($p.pointers(),)*)
            }
        }
    };
}

for_tuples!(tuple);
