//! Structs with named fields as kernel arguments.

use super::signature::{Argument, Bound, Layout, Packed, Parameter, Uses};
use crate::tracking::Use;
use crate::{Buffer, In, Out, Table, TableMut, View, ViewMut};
use bytemuck::Pod;

/// Declares a struct that a kernel takes by value, and that may hold buffers.
///
/// Its fields mirror those of the C++ struct, in order. The first generic parameter is the lifetime
/// of what it borrows, and any others are element types.
///
/// | Rust field | C++ field |
/// | --- | --- |
/// | `&'a Buffer<T>` or `View<'a, T>` | `const T*` |
/// | `&'a mut Buffer<T>` or `ViewMut<'a, T>` | `T*` |
/// | `&'a Table<T>` or `&'a TableMut<T>` | `const T* const*` |
/// | `&'a mut TableMut<T>` | `T* const*` |
/// | a `Pod` type, or another struct from this macro | the same, by value |
///
/// The struct is both the parameter in a signature and the argument of a launch. The launch is
/// ordered by each field, as it would be by separate arguments. Every platform checks the struct's
/// size. The host also checks the first 48 numbers and pointers of a plain C++ struct one by one.
///
/// ```
/// use anydevice::prelude::*;
///
/// anydevice::kernel_struct! {
///     struct Decay<'a, T> {
///         len: u32,
///         before: &'a Buffer<T>,
///         after: &'a mut Buffer<T>,
///         rate: T,
///     }
/// }
///
/// let source = r#"
///     template <class T> struct Decay { unsigned len; const T* before; T* after; T rate; };
///     extern "C" __global__ void decay(Decay<float> d) {
///         if (threadIdx.x < d.len) d.after[threadIdx.x] = d.rate * d.before[threadIdx.x];
///     }"#;
/// let device = anydevice::open()?;
/// // SAFETY: the source holds device code only.
/// let module = unsafe { device.load(&Program::new("decay.hip", source).kernel("decay")) }?;
/// let decay = module.kernel::<(Decay<f32>,)>("decay")?;
/// let stream = device.stream()?;
/// let (x, mut y) = (stream.upload(&[2.0, 4.0])?, device.alloc(2)?);
/// let fields = Decay { len: 2, before: &x, after: &mut y, rate: 0.5 };
/// // SAFETY: both buffers have `len` elements.
/// unsafe { stream.launch(&decay, Launch::linear(2), (fields,)) }?;
/// assert_eq!(stream.download(&y)?, [1.0, 2.0]);
/// # Ok::<(), anydevice::Error>(())
/// ```
#[macro_export]
macro_rules! kernel_struct {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident<$a:lifetime $(, $generic:ident $(: $bound:path)?)* $(,)?> {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty),+ $(,)?
        }
    )+) => {$(
        $(#[$attribute])*
        $visibility struct $name<$a $(, $generic $(: $bound)?)*> {
            $($(#[$field_attribute])* $field_visibility $field: $type),+
        }

        const _: () = {
            use $crate::internals::structs as private;

            impl<$a $(, $generic: private::Pod $(+ $bound)?)*> private::Parameter
                for $name<$a $(, $generic)*>
            {
                fn layout() -> private::Layout {
                    private::Layout::of_struct([$(private::layout_of::<$type>()),+])
                }
            }

            impl<$a $(, $generic: private::Pod $(+ $bound)?)*> private::Field<$a>
                for $name<$a $(, $generic)*>
            {
                type Parameter = Self;
                const ALIGNMENT: usize =
                    private::largest(&[$(<$type as private::Field>::ALIGNMENT),+]);

                fn append(self, bytes: &mut ::std::vec::Vec<u8>, uses: &mut private::Uses<$a>) {
                    $(private::append(self.$field, bytes, uses);)+
                }
            }

            // A signature may give the struct any lifetime, such as `'static` in a field's type.
            impl<$a, 'signature $(, $generic: private::Pod $(+ $bound)?)*>
                private::Argument<$a, $name<'signature $(, $generic)*>> for $name<$a $(, $generic)*>
            {
                type Value = private::Packed;

                fn bind(self, uses: &mut private::Uses<$a>) -> private::Bound<$a, Self::Value> {
                    private::pack(self, uses)
                }
            }
        };
    )+};
}

/// A type that a field of a [`kernel_struct!`] can have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a kernel's struct",
    note = "a field is a borrowed buffer or table, a view, a `Pod` type or another such struct"
)]
pub trait Field<'a> {
    /// What it would be as a parameter of its own.
    type Parameter: Parameter;
    /// Its alignment in the C++ struct.
    const ALIGNMENT: usize;

    /// Adds what the kernel gets to `bytes`, which end at a multiple of the alignment.
    fn append(self, bytes: &mut Vec<u8>, uses: &mut Uses<'a>);
}

impl<'a, T: Pod> Field<'a> for T {
    type Parameter = T;
    const ALIGNMENT: usize = align_of::<T>();

    fn append(self, bytes: &mut Vec<u8>, _: &mut Uses<'a>) {
        bytes.extend(bytemuck::bytes_of(&self));
    }
}

macro_rules! pointer_field {
    ($($type:ty => $parameter:ident,)*) => {$(
        impl<'a, T: Pod> Field<'a> for $type {
            type Parameter = $parameter<T>;
            const ALIGNMENT: usize = align_of::<usize>();

            fn append(self, bytes: &mut Vec<u8>, uses: &mut Uses<'a>) {
                let bound = Argument::<$parameter<T>>::bind(self, uses);
                bytes.extend(bound.value.to_ne_bytes());
                uses.0.push(bound.used);
            }
        }
    )*};
}

pointer_field! {
    &'a Buffer<T> => In,
    View<'a, T> => In,
    &'a mut Buffer<T> => Out,
    ViewMut<'a, T> => Out,
    &'a Table<T> => Table,
    &'a TableMut<T> => Table,
    &'a mut TableMut<T> => TableMut,
}

/// The layout of a field.
pub fn layout_of<'a, F: Field<'a>>() -> Layout {
    F::Parameter::layout()
}

/// The alignment of a struct whose fields have these.
pub const fn largest(alignments: &[usize]) -> usize {
    match alignments {
        [] => 1,
        [first, rest @ ..] => {
            let rest = largest(rest);
            if *first > rest { *first } else { rest }
        }
    }
}

/// Adds `field` to `bytes`, with the padding that C puts before it and at its end.
pub fn append<'a, F: Field<'a>>(field: F, bytes: &mut Vec<u8>, uses: &mut Uses<'a>) {
    let pad = |bytes: &mut Vec<u8>| bytes.resize(bytes.len().next_multiple_of(F::ALIGNMENT), 0);
    pad(bytes);
    field.append(bytes, uses);
    pad(bytes);
}

/// A whole struct as a kernel's argument.
pub fn pack<'a, F: Field<'a>>(fields: F, uses: &mut Uses<'a>) -> Bound<'a, Packed> {
    // No field is larger in C++ than in Rust, so this is nearly always enough.
    let mut bytes = Vec::with_capacity(size_of::<F>() + 32);
    append(fields, &mut bytes, uses);
    Bound { value: Packed(bytes), used: Use::NONE }
}
