//! Tensors and their operations. The launchers are in `permutation`, `fold` and `contraction`.

pub(crate) mod axes;
pub(crate) mod expression;
pub(crate) mod geometry;
mod view;

pub use view::{Tensor, TensorMut};

use crate::elements::{Float, Number, Sealed, widened};
use crate::submit::{run, run_choosing};
use crate::{Operator, raw};
use bytemuck::Pod;
use device_api::{Result, Stream};
use device_toolchain::product::Engine;

/// The expression of a contraction, with its options. A `&str` converts to one.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Contraction<'e> {
    expression: &'e str,
    engine: Engine,
}

impl<'e> Contraction<'e> {
    /// A contraction such as `"eij,jk->eik"`, on any engine.
    pub const fn new(expression: &'e str) -> Self {
        Self { expression, engine: Engine::Any }
    }

    /// Asks for an engine. [`Engine::Own`] gives the same bits everywhere at any size.
    pub const fn engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }
}

impl<'e> From<&'e str> for Contraction<'e> {
    fn from(expression: &'e str) -> Self {
        Self::new(expression)
    }
}

/// Operations on a [`Tensor`], enqueued on a [`Stream`].
///
/// Each takes an expression that gives every axis a letter, such as `"ijk->kij"`. Spaces do not
/// matter, and a letter that an input has twice goes along its diagonal.
///
/// ```
/// use anydevice::{Operator, Tensor, TensorMut, Tensors};
///
/// let stream = anydevice::open()?.stream()?;
/// let x = stream.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let (mut turned, mut gram, mut sums) = (stream.alloc(6)?, stream.alloc(4)?, stream.alloc(3)?);
/// let x = Tensor::row_major(&x, &[2, 3])?;
/// stream.permute("ij->ji", &x, &mut TensorMut::row_major(&mut turned, &[3, 2])?)?;
/// stream.reduce_axes(Operator::Sum, "ij->j", &x, &mut TensorMut::row_major(&mut sums, &[3])?)?;
/// stream.contract("ik,jk->ij", 1.0, &x, &x, 0.0, &mut TensorMut::row_major(&mut gram, &[2, 2])?)?;
/// assert_eq!(stream.download(&turned)?, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
/// assert_eq!(stream.download(&sums)?, [5.0, 7.0, 9.0]);
/// assert_eq!(stream.download(&gram)?, [14.0, 32.0, 32.0, 77.0]);
/// # Ok::<(), anydevice::Error>(())
/// ```
///
/// # Errors
/// Each returns `InvalidInput`, and names the index, if its expression does not fit its tensors.
pub trait Tensors: Sealed {
    /// Copies `x` to `y`, which has the same indices in any order.
    fn permute<T: Pod>(&self, expression: &str, x: &Tensor<T>, y: &mut TensorMut<T>) -> Result<()>;

    /// Combines the elements of `x` along each axis whose index `y` lacks.
    ///
    /// The bits depend on the shape alone. The longest of those axes is reduced first, and of two
    /// equally long ones the earlier. Along an axis, neighbours are added in pairs, then the
    /// neighbouring sums, and so on. A last one without a partner waits for the next round.
    fn reduce_axes<T: Number>(
        &self,
        operator: Operator,
        expression: &str,
        x: &Tensor<T>,
        y: &mut TensorMut<T>,
    ) -> Result<()>;

    /// Sets `c` to `alpha` times the product of `a` and `b`, summed over each index that `c` lacks,
    /// plus `beta` times `c`. An index that `c` lacks has to be in both inputs.
    ///
    /// This is a batch of [matrix products](crate::Multiply::multiply), whose rules hold, and it
    /// returns their engine. Several summed indices count as one k, in which the letter that sorts
    /// last changes fastest. An input is copied only if its summed axes are not stored in that order.
    fn contract<'e, T: Float>(
        &self,
        contraction: impl Into<Contraction<'e>>,
        alpha: T,
        a: &Tensor<T>,
        b: &Tensor<T>,
        beta: T,
        c: &mut TensorMut<T>,
    ) -> Result<Engine>;
}

impl Tensors for Stream {
    fn permute<T: Pod>(&self, expression: &str, x: &Tensor<T>, y: &mut TensorMut<T>) -> Result<()> {
        let plan = |operation| raw::permute(operation, expression, &x.geometry, &y.geometry);
        // SAFETY: the plan reads `x` and writes `y`, which were checked to lie within their spans.
        unsafe { run(self, "permute", &[x.span.as_read(), y.span.used], plan) }
    }

    fn reduce_axes<T: Number>(
        &self,
        operator: Operator,
        expression: &str,
        x: &Tensor<T>,
        y: &mut TensorMut<T>,
    ) -> Result<()> {
        let tensors = [&x.geometry, &y.geometry];
        let plan =
            |operation| raw::reduce_axes(operation, (T::TYPE, operator), expression, tensors);
        // SAFETY: the plan reads `x` and writes `y`, which were checked to lie within their spans.
        unsafe { run(self, "reduce_axes", &[x.span.as_read(), y.span.used], plan) }
    }

    fn contract<'e, T: Float>(
        &self,
        contraction: impl Into<Contraction<'e>>,
        alpha: T,
        a: &Tensor<T>,
        b: &Tensor<T>,
        beta: T,
        c: &mut TensorMut<T>,
    ) -> Result<Engine> {
        let Contraction { expression, engine } = contraction.into();
        let (factors, tensors) =
            ([alpha, beta].map(widened), [&a.geometry, &b.geometry, &c.geometry]);
        let plan =
            |operation| raw::contract(operation, (T::TYPE, engine), expression, factors, tensors);
        // SAFETY: the plan reads `a` and `b` and writes `c`, which were checked to lie within their
        // spans.
        unsafe {
            run_choosing(self, "contract", &[a.span.as_read(), b.span.as_read(), c.span.used], plan)
        }
    }
}
