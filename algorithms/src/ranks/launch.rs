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
    BEGIN.load(operation, Type::U64).map(drop)
}

/// The three plans around a collective, whose counts are at `progress`. The first counts it as begun.
/// The second writes the first `words` to the first of `places`. The third counts it as ended, and as
/// failed unless the second place has the second words.
pub fn mark_collective(
    operation: Operation,
    words: &[Vec<u64>; 2],
    places: [usize; 2],
    progress: usize,
) -> Result<[Plan<'static>; 3]> {
    let with_words = |template: &Template, words: &[u64], place: usize| {
        let kernel = template.load(operation, Type::U64)?;
        (0..words.len().max(1)).step_by(RANK_THREADS).try_fold(Plan::default(), |plan, start| {
            let end = words.len().min(start + RANK_THREADS);
            let mut part = [&[(end - start) as u64], &words[start..end]].concat();
            part.resize(1 + RANK_THREADS, 0);
            let (part, is_last) =
                (Value(bytemuck::cast_slice(&part)), u8::from(end == words.len()));
            let arguments =
                [Writes(place + start * size_of::<u64>()), part, Writes(progress), value(&is_last)];
            plan.then(operation, kernel, (1, RANK_THREADS), &arguments)
        })
    };
    let begin = Plan::default().then(
        operation,
        BEGIN.load(operation, Type::U64)?,
        (1, 1),
        &[Writes(progress)],
    );
    Ok([
        begin?,
        with_words(&DESCRIBE, &words[0], places[0])?,
        with_words(&END, &words[1], places[1])?,
    ])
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
