//! A shape and strides over a buffer.

use super::geometry::Geometry;
use bytemuck::Pod;
use device_api::contract::Failure;
use device_api::internals::{self, Span};
use device_api::{ErrorKind, Result, View, ViewMut};
use std::marker::PhantomData;
use std::ops::Deref;

/// The elements of a buffer or view with a shape of up to 8 axes, for work that reads them.
///
/// Its bounds are checked once, when it is made. [`Tensors`](crate::Tensors) has its operations.
#[derive(Debug)]
pub struct Tensor<'a, T> {
    pub(super) span: Span<'a>,
    pub(super) geometry: Geometry,
    elements: PhantomData<fn() -> T>,
}

/// A [`Tensor`] that does not overlap itself, for work that writes it.
#[derive(Debug)]
pub struct TensorMut<'a, T>(Tensor<'a, T>);

/// How the elements are stored.
#[derive(Clone, Copy)]
enum Storage<'s> {
    RowMajor,
    ColumnMajor,
    Strided(&'s [usize]),
}

/// The strides of axes that follow each other with no gap.
fn packed<'s>(shape: impl Iterator<Item = &'s usize>) -> Vec<usize> {
    let next = |stride: &mut usize, len: &usize| {
        Some(std::mem::replace(stride, stride.saturating_mul(*len)))
    };
    shape.scan(1, next).collect()
}

impl<'a, T: Pod> Tensor<'a, T> {
    fn new(span: Span<'a>, shape: &[usize], storage: Storage, is_written: bool) -> Result<Self> {
        let invalid =
            |cause| internals::error("Tensor", Failure::new(ErrorKind::InvalidInput, cause));
        let strides = match storage {
            Storage::RowMajor => packed(shape.iter().rev()).into_iter().rev().collect(),
            Storage::ColumnMajor => packed(shape.iter()),
            Storage::Strided(strides) => strides.to_vec(),
        };
        let geometry = Geometry::new(span.address, size_of::<T>(), shape, &strides, is_written);
        let geometry = geometry.map_err(invalid)?;
        let needed = geometry.range().len() / size_of::<T>();
        if needed > span.len || (needed < span.len && !matches!(storage, Storage::Strided(_))) {
            return Err(invalid(format!(
                "the shape {shape:?} with the strides {strides:?} takes {needed} elements, and \
                 there are {}",
                span.len
            )));
        }
        Ok(Self { span, geometry, elements: PhantomData })
    }

    /// All of `elements`, with the last index changing fastest, as in C.
    ///
    /// # Errors
    /// `InvalidInput` if the shape has another number of elements, or more than 8 axes.
    pub fn row_major(elements: impl Into<View<'a, T>>, shape: &[usize]) -> Result<Self> {
        Self::new(Span::read(elements), shape, Storage::RowMajor, false)
    }

    /// The same with the first index changing fastest, as in Fortran.
    pub fn column_major(elements: impl Into<View<'a, T>>, shape: &[usize]) -> Result<Self> {
        Self::new(Span::read(elements), shape, Storage::ColumnMajor, false)
    }

    /// Some of `elements`, from the first on, with a stride in elements for each axis. A stride of 0
    /// repeats them.
    ///
    /// # Errors
    /// `InvalidInput` if the tensor reaches beyond `elements`, or has more than 8 axes.
    pub fn strided(
        elements: impl Into<View<'a, T>>,
        shape: &[usize],
        strides: &[usize],
    ) -> Result<Self> {
        Self::new(Span::read(elements), shape, Storage::Strided(strides), false)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.geometry.shape()
    }

    /// The number of elements from one index to the next, on each axis.
    pub fn strides(&self) -> &[usize] {
        self.geometry.strides()
    }
}

impl<'a, T: Pod> TensorMut<'a, T> {
    /// See [`Tensor::row_major`].
    pub fn row_major(elements: impl Into<ViewMut<'a, T>>, shape: &[usize]) -> Result<Self> {
        Tensor::new(Span::written(elements), shape, Storage::RowMajor, true).map(Self)
    }

    /// See [`Tensor::column_major`].
    pub fn column_major(elements: impl Into<ViewMut<'a, T>>, shape: &[usize]) -> Result<Self> {
        Tensor::new(Span::written(elements), shape, Storage::ColumnMajor, true).map(Self)
    }

    /// See [`Tensor::strided`].
    ///
    /// # Errors
    /// This also fails unless each stride leads beyond all that the smaller strides reach, which
    /// rules out any overlap.
    pub fn strided(
        elements: impl Into<ViewMut<'a, T>>,
        shape: &[usize],
        strides: &[usize],
    ) -> Result<Self> {
        Tensor::new(Span::written(elements), shape, Storage::Strided(strides), true).map(Self)
    }
}

impl<'a, T> Deref for TensorMut<'a, T> {
    type Target = Tensor<'a, T>;

    fn deref(&self) -> &Tensor<'a, T> {
        &self.0
    }
}
