//! The description of a matrix product. It is in this crate so that a build script can name one.

mod kernels;

pub use kernels::{Specialisation, Tiling};

/// What computes a matrix product. A call takes one as its request, and returns the one that ran.
///
/// All but the vendor's library give the same bits on every platform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Only a request: `Vendor` for a large product if that is possible, and else `Own`.
    #[default]
    Any,
    /// Only a request: `Specialised` if that is possible and pays, and else `General`.
    Own,
    /// Our kernel, compiled for this shape.
    Specialised,
    /// Our kernel for any shape.
    General,
    /// cuBLAS or hipBLAS.
    Vendor,
}

/// The shape of C = alpha op(A) op(B) + beta C, where op(A) is `m` by `k` and op(B) is `k` by `n`.
///
/// Matrices are stored column by column, as in BLAS. For matrices that are stored row by row, swap
/// A with B, and `m` with `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Product {
    sizes: [usize; 3],
    is_transposed: [bool; 2],
    leading: Option<[usize; 3]>,
    engine: Engine,
}

impl Product {
    /// A product with no transposes, whose columns have no gaps between them.
    pub const fn new(m: usize, n: usize, k: usize) -> Self {
        Self { sizes: [m, n, k], is_transposed: [false; 2], leading: None, engine: Engine::Any }
    }

    /// Takes the transpose of A, which is then stored as `k` by `m`.
    pub const fn transpose_a(self) -> Self {
        Self { is_transposed: [true, self.is_transposed[1]], ..self }
    }

    /// Takes the transpose of B, which is then stored as `n` by `k`.
    pub const fn transpose_b(self) -> Self {
        Self { is_transposed: [self.is_transposed[0], true], ..self }
    }

    /// Sets the number of elements from one stored column to the next, for each matrix.
    pub const fn leading_dimensions(self, a: usize, b: usize, c: usize) -> Self {
        Self { leading: Some([a, b, c]), ..self }
    }

    /// Asks for an engine. [`Engine::Own`] gives the same bits everywhere at any size.
    pub const fn engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// The rows and the columns of A, B and C as they are stored, and their leading dimensions.
    fn stored(&self) -> [[usize; 3]; 3] {
        let [m, n, k] = self.sizes;
        std::array::from_fn(|index| {
            let [rows, columns] = match [[m, k], [k, n], [m, n]][index] {
                [rows, columns] if self.is_transposed.get(index) == Some(&true) => [columns, rows],
                plain => plain,
            };
            [rows, columns, self.leading.map_or(rows, |leading| leading[index])]
        })
    }
}

/// The engine that `product` asks for.
pub fn requested_engine(product: &Product) -> Engine {
    product.engine
}

/// A product whose matrices have any strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// `m`, `n` and `k`.
    pub sizes: [usize; 3],
    /// For op(A), op(B) and C, the elements from one row to the next and from one column to the next.
    pub strides: [[usize; 2]; 3],
}

impl Shape {
    /// The shape of `product`, or why it has none.
    pub fn of(product: &Product) -> Result<Self, String> {
        let stored = ["A", "B", "C"].into_iter().zip(product.stored());
        match stored.into_iter().find(|(_, [rows, _, leading])| leading < rows) {
            None => Ok(Self::unchecked(product)),
            Some((name, [rows, _, leading])) => Err(format!(
                "the leading dimension of {name} is {leading}, but it is stored with {rows} rows"
            )),
        }
    }

    fn unchecked(product: &Product) -> Self {
        let strides = std::array::from_fn(|index| match product.stored()[index] {
            [.., leading] if product.is_transposed.get(index) == Some(&true) => [leading, 1],
            [.., leading] => [1, leading],
        });
        Self { sizes: product.sizes, strides }
    }

    /// The rows and the columns of op(A), op(B) and C.
    pub fn extents(&self) -> [[usize; 2]; 3] {
        let [m, n, k] = self.sizes;
        [[m, k], [k, n], [m, n]]
    }
}
