//! The launchers of the kernels around a collective.

use crate::catalogue::Template;
use crate::catalogue::ranks::*;
use crate::plan::Argument::{Reads, Value, Writes};
use crate::plan::{Plan, value};
use crate::types::Type;
use device_api::Result;
use device_api::raw::Operation;

/// Loads these kernels, which on NVIDIA's GPUs is not possible behind a collective.
pub fn preload_for_ranks(operation: Operation) -> Result<()> {
    OPEN.load(operation, Type::U64).map(drop)
}

/// The kernels' `Words` for each launch, with their offset in bytes and whether it is the last launch.
fn parts(words: &[u64]) -> impl Iterator<Item = (Vec<u64>, usize, bool)> {
    (0..words.len().max(1)).step_by(RANK_THREADS).map(move |start| {
        let end = words.len().min(start + RANK_THREADS);
        let mut part = [&[(end - start) as u64], &words[start..end]].concat();
        part.resize(1 + RANK_THREADS, 0);
        (part, start * size_of::<u64>(), end == words.len())
    })
}

/// Writes `words` to `sent`, and counts a collective as begun in the words at `progress`.
pub fn open_collective(
    operation: Operation,
    words: &[u64],
    sent: usize,
    progress: usize,
) -> Result<Plan<'static>> {
    let kernel = OPEN.load(operation, Type::U64)?;
    parts(words).try_fold(Plan::default(), |plan, (part, offset, is_last)| {
        let part = Value(bytemuck::cast_slice(&part));
        let arguments = [Writes(sent + offset), part, Writes(if is_last { progress } else { 0 })];
        plan.then(operation, kernel, (1, RANK_THREADS), &arguments)
    })
}

/// Counts it as ended, and as one whose calls differed unless `received` has `words`.
pub fn close_collective(
    operation: Operation,
    words: &[u64],
    received: usize,
    progress: usize,
) -> Result<Plan<'static>> {
    let kernel = CLOSE.load(operation, Type::U64)?;
    parts(words).try_fold(Plan::default(), |plan, (part, offset, is_last)| {
        let (part, is_last) = (Value(bytemuck::cast_slice(&part)), u8::from(is_last));
        let arguments = [Reads(received + offset), part, Writes(progress), value(&is_last)];
        plan.then(operation, kernel, (1, RANK_THREADS), &arguments)
    })
}

/// The bytes of the integers that stand for one exact sum between ranks.
pub const SPREAD_SUM_BYTES: usize = SUM_LIMBS * size_of::<u64>();

/// The plans that turn `len` exact sums at `x` into `limbs`, and those into exact sums at `y`.
pub fn spread_and_carry(
    operation: Operation,
    [x, limbs, y]: [usize; 3],
    len: usize,
) -> Result<[Plan<'static>; 2]> {
    let launch = |template: &Template, threads: usize, [from, to]: [usize; 2]| {
        let (kernel, shape) =
            (template.load(operation, Type::U64)?, (threads.div_ceil(RANK_THREADS), RANK_THREADS));
        Plan::default().then(operation, kernel, shape, &[Reads(from), value(&len), Writes(to)])
    };
    Ok([launch(&SPREAD, len * SUM_LIMBS, [x, limbs])?, launch(&CARRY, len, [limbs, y])?])
}
