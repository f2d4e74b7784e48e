//! One seeded batch of products, against plain Rust.

use crate::common::*;
use crate::numbers::{Real, expect_bits};
use anydevice::{Engine, Matrices, Multiply, Product, Strided};
use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// The entries are shuffled, and some are empty.
    Table,
    Strided,
    One,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Data {
    Rough,
    /// Any order of summation gives the same result.
    Whole,
    /// Some are infinite, NaN or -0.
    Special,
    /// Their products are denormal, or round to a zero of either sign.
    Tiny,
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub sizes: [usize; 3],
    pub is_transposed: [bool; 2],
    /// The elements between the columns of each operand.
    pub gaps: [usize; 3],
    pub count: usize,
    pub forms: [Form; 3],
    pub factors: [f64; 2],
    pub data: Data,
    pub mode: Mode,
    pub engine: Engine,
    pub seed: u64,
}

/// The matrices of one operand, among other elements.
struct Operand<T> {
    values: Vec<T>,
    buffer: Buffer<T>,
    starts: Vec<Option<usize>>,
    len: usize,
    stride: usize,
}

/// Where the first matrix begins, which leaves it unaligned.
const OFFSET: usize = 1;

impl<T: Real> Operand<T> {
    fn entries(&self) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> + use<T> {
        let len = self.len;
        self.starts
            .clone()
            .into_iter()
            .map(move |start| (0, start.map_or(0..0, |start| start..start + len)))
    }
}

/// Binds `$name` to an input in its form, for `$body`.
macro_rules! with_input {
    ($name:ident = $form:expr, $table:expr, $operand:expr, $body:expr) => {
        match $form {
            Form::Table => {
                let $name = &$table;
                $body
            }
            Form::Strided => {
                let $name = Strided::new(
                    $operand.buffer.slice(OFFSET..)?,
                    $operand.starts.len(),
                    $operand.stride,
                );
                $body
            }
            Form::One => {
                let $name = $operand.buffer.slice(OFFSET..OFFSET + $operand.len)?;
                $body
            }
        }
    };
}

impl Case {
    /// A case of this shape, with all else drawn from `seed`.
    pub fn new(sizes: [usize; 3], engine: Engine, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let count = [0, 1, 1, 2, 5, 19, 19, 70][rng.usize(..8)];
        let forms = [Form::Table, Form::Strided, Form::One];
        Self {
            sizes,
            is_transposed: [rng.bool(), rng.bool()],
            gaps: [(); 3].map(|()| rng.usize(..5).saturating_sub(2)),
            count,
            forms: [3, 3, if count == 1 { 3 } else { 2 }].map(|len| forms[rng.usize(..len)]),
            factors: [
                [1.0, -0.75, 3.0, 1.0, 0.0][rng.usize(..5)],
                [0.0, 0.0, 1.0, -0.5][rng.usize(..4)],
            ],
            data: [Data::Rough, Data::Rough, Data::Special, Data::Tiny][rng.usize(..4)],
            mode: MODES[rng.usize(..2)],
            engine,
            seed,
        }
    }

    /// The rows and columns of an operand as it is stored, and its leading dimension.
    fn stored(&self, index: usize) -> [usize; 3] {
        let ([m, n, k], [a, b]) = (self.sizes, self.is_transposed);
        let (rows, columns) =
            [if a { (k, m) } else { (m, k) }, if b { (n, k) } else { (k, n) }, (m, n)][index];
        [rows, columns, rows + self.gaps[index]]
    }

    pub fn product(&self) -> Product {
        let ([m, n, k], [a, b, c]) = (self.sizes, [0, 1, 2].map(|index| self.stored(index)[2]));
        let product = Product::new(m, n, k).leading_dimensions(a, b, c).engine(self.engine);
        let product = if self.is_transposed[0] { product.transpose_a() } else { product };
        if self.is_transposed[1] { product.transpose_b() } else { product }
    }

    fn operand<T: Real>(&self, stream: &Stream, index: usize, rng: &mut Rng) -> Result<Operand<T>> {
        let ([rows, columns, leading], form) = (self.stored(index), self.forms[index]);
        let len = if rows * columns == 0 { 0 } else { (columns - 1) * leading + rows };
        let stride = if form == Form::One { 0 } else { len + rng.usize(..3) };
        let mut starts = Vec::from_iter((0..self.count).map(|entry| Some(OFFSET + entry * stride)));
        if form == Form::Table {
            rng.shuffle(&mut starts);
            starts
                .iter_mut()
                .for_each(|start| *start = start.filter(|_| len > 0 && rng.u8(..8) > 0));
        }
        let total = OFFSET + self.count * stride + len + 2;
        let mut values = if self.data == Data::Whole {
            T::many(rng.u64(..), total)
        } else {
            T::rough(rng, total)
        };
        let (special, tiny) =
            (T::special(), T::of(if size_of::<T>() == 4 { 7e-23 } else { 4e-162 }));
        for value in &mut values {
            match self.data {
                Data::Special if rng.u8(..40) == 0 => *value = special[rng.usize(..special.len())],
                Data::Tiny if index < 2 => *value = value.times(tiny),
                _ => {}
            }
        }
        Ok(Operand { buffer: stream.upload(&values)?, values, starts, len, stride })
    }

    fn expected<T: Real>(&self, [a, b, c]: [&Operand<T>; 3]) -> Vec<T> {
        let ([m, n, k], mut wanted) = (self.sizes, c.values.clone());
        let place = |index: usize, row: usize, column: usize| match self.is_transposed.get(index) {
            Some(true) => column + row * self.stored(index)[2],
            _ => row + column * self.stored(index)[2],
        };
        let steps = [place(0, 0, 1), place(1, 1, 0)];
        for entry in 0..self.count {
            let [Some(in_a), Some(in_b), Some(in_c)] = [a, b, c].map(|one| one.starts[entry])
            else {
                continue;
            };
            for (i, j) in (0..m * n).map(|index| (index % m, index / m)) {
                let (row, column) = (in_a + place(0, i, 0), in_b + place(1, 0, j));
                let pairs =
                    (0..k).map(|l| [a.values[row + l * steps[0]], b.values[column + l * steps[1]]]);
                let element = &mut wanted[in_c + place(2, i, j)];
                *element = T::product(self.factors.map(T::of), pairs, *element);
            }
        }
        wanted
    }

    fn multiply<'a, T: Real>(
        &self,
        stream: &Stream,
        (a, b): (impl Matrices<'a, T>, impl Matrices<'a, T>),
        (table, c): (&'a mut TableMut<T>, &'a mut Operand<T>),
    ) -> Result<Engine> {
        let (product, [alpha, beta]) = (self.product(), self.factors.map(T::of));
        match self.forms[2] {
            Form::Table => stream.multiply(product, alpha, a, b, beta, table),
            Form::Strided => {
                let c = Strided::new(c.buffer.slice_mut(OFFSET..)?, self.count, c.stride);
                stream.multiply(product, alpha, a, b, beta, c)
            }
            Form::One => stream.multiply(
                product,
                alpha,
                a,
                b,
                beta,
                c.buffer.slice_mut(OFFSET..OFFSET + c.len)?,
            ),
        }
    }

    /// Checks every bit of C and of the elements around it, and gives the engine that ran.
    #[track_caller]
    pub fn check<T: Real>(&self) -> Engine {
        let run = || {
            let ([stream], rng, mut used) =
                (streams(), &mut Rng::with_seed(!self.seed), Engine::Any);
            let (a, b) = (self.operand::<T>(&stream, 0, rng)?, self.operand(&stream, 1, rng)?);
            let mut c = self.operand(&stream, 2, rng)?;
            let tables =
                (stream.table([&a.buffer], a.entries())?, stream.table([&b.buffer], b.entries())?);
            let entries = c.entries();
            let mut written = stream.table_mut([&mut c.buffer], entries)?;
            self.mode.run(&stream, |stream| {
                used = with_input!(
                    left = self.forms[0],
                    tables.0,
                    a,
                    with_input!(
                        right = self.forms[1],
                        tables.1,
                        b,
                        self.multiply(stream, (left, right), (&mut written, &mut c))
                    )
                )?;
                Ok(())
            })?;
            expect_bits(&stream, &c.buffer, &self.expected([&a, &b, &c])).map(|()| used)
        };
        run().unwrap_or_else(|error| panic!("{}, {self:?}: {error:#}", std::any::type_name::<T>()))
    }
}
