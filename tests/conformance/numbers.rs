//! Plain Rust's arithmetic for each element type, and seeded cases.

use anydevice::{Float, Number, Operator};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cmp::Ordering;
use std::fmt::Debug;

pub trait Sample: Number + PartialOrd + Debug {
    /// The results of `min` and `max` of nothing.
    const TOP: Self;
    const BOTTOM: Self;

    /// Any integer. Floats are whole and small, so that their sums are exact in any order.
    fn random(rng: &mut fastrand::Rng) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;

    fn many(seed: u64, len: usize) -> Vec<Self> {
        let mut rng = fastrand::Rng::with_seed(seed);
        (0..len).map(|_| Self::random(&mut rng)).collect()
    }
}

macro_rules! samples {
    ($($integer:ty),*; $($float:ty),*) => {
        $(impl Sample for $integer {
            const TOP: Self = Self::MAX;
            const BOTTOM: Self = Self::MIN;
            fn random(rng: &mut fastrand::Rng) -> Self { rng.u64(..) as Self }
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
        })*
        $(impl Sample for $float {
            const TOP: Self = Self::INFINITY;
            const BOTTOM: Self = Self::NEG_INFINITY;
            fn random(rng: &mut fastrand::Rng) -> Self { rng.i8(-9..=9).into() }
            fn plus(self, other: Self) -> Self { self + other }
            fn times(self, other: Self) -> Self { self * other }
        })*
    };
}

samples!(i8, u8, i32, u32, i64, u64; f32, f64);

pub const OPERATORS: [Operator; 3] = [Operator::Sum, Operator::Min, Operator::Max];

/// An element type's order, in plain Rust.
pub trait Key: Sample {
    /// The values that an order or an operator is most likely to get wrong.
    fn special() -> Vec<Self>;

    /// As a sort orders them.
    fn compare(self, other: Self) -> Ordering;

    /// NaN as the library returns it, if this is a NaN.
    fn as_nan(self) -> Option<Self> {
        None
    }

    fn nothing(operator: Operator) -> Self {
        [Self::zeroed(), Self::TOP, Self::BOTTOM][operator as usize]
    }

    fn combine(self, operator: Operator, other: Self) -> Self {
        let result = match (operator, self.compare(other)) {
            (Operator::Sum, _) => self.plus(other),
            (Operator::Min, Ordering::Less) | (Operator::Max, Ordering::Greater) => self,
            _ => other,
        };
        self.as_nan().or(other.as_nan()).or(result.as_nan()).unwrap_or(result)
    }
}

macro_rules! keys {
    ($($integer:ty),*; $($float:ty),*) => {
        $(impl Key for $integer {
            fn special() -> Vec<Self> { vec![Self::MIN, Self::MAX, 0, !0] }
            fn compare(self, other: Self) -> Ordering { self.cmp(&other) }
        })*
        $(impl Key for $float {
            fn special() -> Vec<Self> {
                vec![-0.0, Self::TOP, Self::BOTTOM, Self::NAN, Self::from_bits(!0), -Self::NAN]
            }
            fn compare(self, other: Self) -> Ordering {
                self.as_nan().unwrap_or(self).total_cmp(&other.as_nan().unwrap_or(other))
            }
            fn as_nan(self) -> Option<Self> { self.is_nan().then_some(Self::NAN) }
        })*
    };
}

keys!(i8, u8, i32, u32, i64, u64; f32, f64);

/// The arithmetic of a matrix product.
pub trait Real: Key + Float {
    fn of(value: f64) -> Self;
    fn fma(self, factor: Self, addend: Self) -> Self;

    /// Values whose products and sums are rounded.
    fn rough(rng: &mut fastrand::Rng, len: usize) -> Vec<Self> {
        (0..len).map(|_| Self::of(2.0 * rng.f64() - 1.0)).collect()
    }

    /// What an element `old` of C becomes, for the pairs of elements of A and B in rising k.
    fn product(
        [alpha, beta]: [Self; 2],
        pairs: impl Iterator<Item = [Self; 2]>,
        old: Self,
    ) -> Self {
        let (zero, mut pairs) = (Self::zeroed(), pairs.peekable());
        let scaled = match alpha == zero || pairs.peek().is_none() {
            true => zero,
            false => alpha.times(pairs.fold(zero, |sum, [a, b]| a.fma(b, sum))),
        };
        let result = if beta == zero { scaled } else { beta.fma(old, scaled) };
        result.as_nan().unwrap_or(result)
    }
}

macro_rules! reals {
    ($($float:ty),*) => {$(impl Real for $float {
        fn of(value: f64) -> Self { value as Self }
        fn fma(self, factor: Self, addend: Self) -> Self { self.mul_add(factor, addend) }
    })*};
}

reals!(f32, f64);

/// Fails unless `buffer` has the bits of `wanted`.
pub fn expect_bits<T: anydevice::Pod>(
    stream: &anydevice::Stream,
    buffer: &anydevice::Buffer<T>,
    wanted: &[T],
) -> anyhow::Result<()> {
    let found = stream.download(buffer)?;
    let differs = |(a, b): (&T, &T)| bytemuck::bytes_of(a) != bytemuck::bytes_of(b);
    match found.iter().zip(wanted).position(differs) {
        None => Ok(()),
        Some(index) => anyhow::bail!("element {index} of {} differs", wanted.len()),
    }
}

/// Calls a generic function for each element type.
macro_rules! for_each_type {
    ($check:ident) => {
        for_each_type!($check: f32, f64, i8, u8, i32, u32, i64, u64)
    };
    ($check:ident: $($type:ty),*) => {{ $($check::<$type>();)* }};
}
pub(crate) use for_each_type;

/// Lengths that are short, around a block's share, or several blocks long.
pub fn lengths() -> impl Strategy<Value = usize> {
    let near_a_power = (5..16u32, 0..5usize).prop_map(|(bits, step)| (1 << bits) + step - 2);
    prop_oneof![3 => 0..40usize, 3 => near_a_power, 2 => 0..70_000usize, 1 => 260_000..600_000usize]
}

pub fn is_checked() -> bool {
    std::env::var_os("ANYDEVICE_CHECK").is_some()
}

/// A checked kernel is far slower, so it gets only the first of `all` cases.
pub fn cases(all: u32) -> u32 {
    if is_checked() { all.div_ceil(4) } else { all }
}

pub fn runner(all: u32) -> TestRunner {
    TestRunner::new(Config {
        cases: cases(all),
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    })
}

/// Checks `property` for the same `cases` values in every run.
#[track_caller]
pub fn check<S: Strategy>(
    cases: u32,
    strategy: S,
    property: impl Fn(S::Value) -> anyhow::Result<()>,
) {
    let property =
        |value| property(value).map_err(|error| TestCaseError::fail(format!("{error:#}")));
    runner(cases).run(&strategy, property).unwrap();
}
