//! The three forms of a product's operand, and their checks.

use super::launch::{Operand, geometry};
use crate::submit::check_apart;
use crate::types::Type;
use bytemuck::Pod;
use device_api::internals::{self, Layout, Span, Use};
use device_api::raw::Operation;
use device_api::{Buffer, Result, Table, TableMut, View, ViewMut};
use device_toolchain::product::Shape;
use std::sync::Arc;

/// Matrices that are equally far apart in a buffer or a view.
#[derive(Clone, Copy, Debug)]
pub struct Strided<V> {
    base: V,
    count: usize,
    stride: usize,
}

impl<V> Strided<V> {
    /// `count` matrices from the start of `base`, each `stride` elements after the one before.
    pub fn new(base: V, count: usize, stride: usize) -> Self {
        Self { base, count, stride }
    }
}

/// An operand without its element type.
#[derive(Clone, Copy, Debug)]
pub enum Given<'a> {
    Table(&'a Arc<Layout>, Use<'a>),
    /// With the count and the stride.
    Strided(Span<'a>, usize, usize),
    One(Span<'a>),
}

/// The matrices that a product reads: a `&Table`, a [`Strided`] batch, or a buffer or view that has
/// one matrix for all entries.
///
/// Name it as a bound in generic code. Only this library implements it.
pub trait Matrices<'a, T> {
    #[doc(hidden)]
    fn resolve(self) -> Given<'a>;
}

/// The matrices that a product writes: a `&mut TableMut`, a [`Strided`] batch in a mutable buffer or
/// view, or one matrix in such.
///
/// Name it as a bound in generic code. Only this library implements it.
pub trait MatricesMut<'a, T> {
    #[doc(hidden)]
    fn resolve(self) -> Given<'a>;
}

macro_rules! operands {
    ($($trait:ident for $type:ty $(where V: $view:ident)?, |$own:ident| $given:expr;)*) => {$(
        impl<'a, T: Pod $(, V: Into<$view<'a, T>>)?> $trait<'a, T> for $type {
            fn resolve(self) -> Given<'a> {
                let $own = self;
                $given
            }
        }
    )*};
}

operands! {
    Matrices for &'a Table<T>, |table| Given::Table(internals::layout(table), internals::layout(table).read());
    Matrices for &'a TableMut<T>, |table| Matrices::resolve(&**table);
    Matrices for Strided<V> where V: View, |all| Given::Strided(Span::read(all.base), all.count, all.stride);
    Matrices for &'a Buffer<T>, |buffer| Given::One(Span::read(buffer));
    Matrices for View<'a, T>, |view| Given::One(Span::read(view));
    MatricesMut for &'a mut TableMut<T>, |table| Given::Table(internals::layout(table), internals::layout(table).written());
    MatricesMut for Strided<V> where V: ViewMut, |all| Given::Strided(Span::written(all.base), all.count, all.stride);
    MatricesMut for &'a mut Buffer<T>, |buffer| Given::One(Span::written(buffer));
    MatricesMut for ViewMut<'a, T>, |view| Given::One(Span::written(view));
}

impl<'a> Given<'a> {
    pub(super) fn used(self) -> Use<'a> {
        match self {
            Self::Table(_, used) => used,
            Self::Strided(span, ..) | Self::One(span) => span.used,
        }
    }

    /// Its number of entries, unless it has one matrix for all.
    pub(super) fn count(self) -> Option<usize> {
        match self {
            Self::Table(layout, _) => Some(layout.extents.count),
            Self::Strided(_, count, _) => Some(count),
            Self::One(_) => None,
        }
    }

    /// Checks that it has `count` whole matrices. `index` is 0, 1 or 2 for A, B or C.
    pub(super) fn checked(
        self,
        operation: Operation,
        product @ (element, shape): (Type, &Shape),
        (index, count): (usize, usize),
    ) -> Result<Operand> {
        let (name, [rows, columns]) = (["A", "B", "C"][index], shape.extents()[index]);
        let fail = |cause: String| Err(operation.invalid(cause));
        if let Some(own) = self.count().filter(|&own| own != count) {
            return fail(format!("{name} has {own} entries, and C has {count}"));
        }
        let needed = |count, stride| {
            geometry(operation, product, index, [0, count, stride]).map(|all| all.range().len())
        };
        let (one, elements) = (needed(1, 0)?, |bytes| bytes / element.bytes());
        let matrix = || format!("a matrix of {rows} by {columns} takes {}", elements(one));
        match self {
            Self::Table(layout, _) => match layout.shortest().filter(|&(_, bytes)| bytes < one) {
                Some((entry, bytes)) => fail(format!(
                    "entry {entry} of {name} has {} elements, and {}",
                    elements(bytes),
                    matrix()
                )),
                None => Ok(Operand::Table {
                    pointers: layout.pointers,
                    is_constant: layout.extents.is_constant,
                }),
            },
            Self::Strided(span, _, stride) if needed(count, stride)? > span.bytes => fail(format!(
                "{name} has {} elements, which is too few for {count} entries that are {stride} \
                 apart, since {}",
                span.len,
                matrix()
            )),
            Self::Strided(span, _, stride) => Ok(Operand::Strided(span.address, stride)),
            Self::One(span) if span.bytes < one => {
                fail(format!("{name} has {} elements, and {}", span.len, matrix()))
            }
            // A whole batch that is given as one matrix would otherwise go unnoticed.
            Self::One(span) if one > 0 && span.len / 2 >= padded_len(shape, index) => {
                fail(format!(
                    "{name} has {} elements, and {}; give a batch as Strided, or one matrix as a slice",
                    span.len,
                    matrix()
                ))
            }
            Self::One(span) => Ok(Operand::Strided(span.address, 0)),
        }
    }

    /// Fails if it shares a byte with `source`.
    pub(super) fn check_apart(self, operation: Operation, source: Self) -> Result<()> {
        use Given::*;
        match (self, source) {
            (Table(own, _), Table(other, _)) => own.check_disjoint(operation, other),
            (Table(table, _), Strided(span, ..) | One(span))
            | (Strided(span, ..) | One(span), Table(table, _)) => {
                table.check_apart(operation, span)
            }
            (Strided(own, ..) | One(own), Strided(other, ..) | One(other)) => {
                check_apart(operation, other, own)
            }
        }
    }
}

/// The elements of a matrix with the gap after each of its stored columns.
fn padded_len(shape: &Shape, index: usize) -> usize {
    let ([rows, columns], [down, across]) = (shape.extents()[index], shape.strides[index]);
    rows.saturating_mul(down).max(columns.saturating_mul(across))
}
