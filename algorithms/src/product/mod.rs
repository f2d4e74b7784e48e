//! Batches of matrix products.

pub(crate) mod blas;
#[allow(non_camel_case_types, non_snake_case, non_upper_case_globals, dead_code)]
#[allow(clippy::all, clippy::undocumented_unsafe_blocks, unsafe_op_in_unsafe_fn)]
mod cublas;
pub(crate) mod launch;
mod operands;
mod specialised;

pub use operands::{Matrices, MatricesMut, Strided};

use crate::elements::{Float, Sealed, widened};
use crate::raw;
use crate::submit::run_choosing;
use device_api::contract::Failure;
use device_api::raw::Operation;
use device_api::{Error, ErrorKind, Result, Stream, internals};
use device_toolchain::Program;
use device_toolchain::product::{Engine, Product, Shape};

/// Matrix products, enqueued on a [`Stream`].
pub trait Multiply: Sealed {
    /// Computes C = `alpha` op(A) op(B) + `beta` C for each entry of `c`, and returns the engine
    /// that does it.
    ///
    /// An entry is skipped if it is empty in any table. With a `beta` of 0, C is not read, and with
    /// an `alpha` of 0, A and B are not. If `alpha` or `k` is 0, `alpha * sum` below is +0, and the
    /// product runs on the general engine, whichever it asks for.
    ///
    /// Our own engines give the same bits everywhere. Each element starts as `sum = 0`, takes
    /// `sum = fma(a, b, sum)` in rising k, and becomes `fma(beta, c, alpha * sum)`, or `alpha * sum`
    /// if `beta` is 0. Any NaN comes out as [`f64::NAN`] or [`f32::NAN`].
    ///
    /// ```
    /// use anydevice::{Multiply, Product, Strided};
    ///
    /// let stream = anydevice::open()?.stream()?;
    /// // One rotation by a quarter turn, for three vectors.
    /// let a = stream.upload(&[0.0, 1.0, -1.0, 0.0])?;
    /// let (b, mut c) = (stream.upload(&[1.0, 0.0, 0.0, 2.0, 3.0, 4.0])?, stream.alloc(6)?);
    /// let (from, to) = (Strided::new(&b, 3, 2), Strided::new(&mut c, 3, 2));
    /// stream.multiply(Product::new(2, 1, 2), 1.0, &a, from, 0.0, to)?;
    /// assert_eq!(stream.download(&c)?, [0.0, 1.0, -2.0, 0.0, -4.0, 3.0]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` if the operands differ in their numbers of entries, if one is too short, or if
    /// C overlaps itself, A or B. A plain buffer or view is refused too if it has room for two
    /// matrices. `Unavailable` if the product asks for an engine that cannot do it here.
    fn multiply<'a, T: Float>(
        &self,
        product: Product,
        alpha: T,
        a: impl Matrices<'a, T>,
        b: impl Matrices<'a, T>,
        beta: T,
        c: impl MatricesMut<'a, T>,
    ) -> Result<Engine>;

    /// Loads the kernels of a program from [`Program::products`] on this stream's device, for good.
    /// Those products then use them on any of its streams.
    ///
    /// ```
    /// use anydevice::{Multiply, Product, Program};
    ///
    /// // A build script can embed this program, which `include_program!` then gives.
    /// let program = Program::products(&[], &[Product::new(20, 9, 20)]);
    /// anydevice::open()?.stream()?.load_products(&program)?;
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` for any other program, and `Unavailable` if it has no image for this device
    /// and there is no compiler.
    fn load_products(&self, program: &Program) -> Result<()>;
}

impl Multiply for Stream {
    fn multiply<'a, T: Float>(
        &self,
        product: Product,
        alpha: T,
        a: impl Matrices<'a, T>,
        b: impl Matrices<'a, T>,
        beta: T,
        c: impl MatricesMut<'a, T>,
    ) -> Result<Engine> {
        let all @ [a, b, c] = [a.resolve(), b.resolve(), c.resolve()];
        let plan = |operation: Operation| {
            let shape = Shape::of(&product).map_err(|cause| operation.invalid(cause))?;
            let count = c.count().unwrap_or(1);
            let check =
                |index: usize| all[index].checked(operation, (T::TYPE, &shape), (index, count));
            let operands = [check(0)?, check(1)?, check(2)?];
            c.check_apart(operation, a).and(c.check_apart(operation, b))?;
            raw::multiply(
                operation,
                (T::TYPE, &product),
                count,
                [alpha, beta].map(widened),
                operands,
            )
        };
        // SAFETY: the plan reads the matrices of `a` and `b` and writes those of `c`, all of which
        // have been checked to lie within their operands.
        unsafe { run_choosing(self, "multiply", &all.map(|given| given.used()), plan) }
    }

    fn load_products(&self, program: &Program) -> Result<()> {
        raw::load_products(internals::begin(self, "load_products")?, program)
    }
}

/// The error of an engine that cannot do a product.
fn unavailable(operation: Operation, cause: impl Into<String>) -> Error {
    operation.error(Failure::new(ErrorKind::Unavailable, cause))
}
