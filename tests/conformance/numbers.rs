//! Plain Rust's arithmetic for each element type, and seeded cases.

use anydevice::Number;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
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
