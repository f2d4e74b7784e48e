//! The launchers of `take`, `reverse` and `sequence`.

use crate::arrays::{Errors, Items, check_disjoint, unless_in_place};
use crate::catalogue::Template;
use crate::catalogue::arrange::*;
use crate::plan::Argument::{self, Writes};
use crate::plan::{Elements, Place, Plan, Scalar, value};
use crate::types::Type;
use device_api::Result;
use device_api::raw::Operation;

/// Moves elements of any size, as the widest words that their size and their places allow.
pub(crate) struct Mover {
    operation: Operation,
    places: [Place; 2],
    len: usize,
    word: Type,
    words: usize,
}

impl Mover {
    /// For `len` elements of `bytes` each, which go from the first place to the second.
    pub fn new(operation: Operation, places: [Place; 2], len: usize, bytes: usize) -> Result<Self> {
        if bytes == 0 {
            return Err(operation.invalid("the elements have no bytes"));
        }
        let word = Type::widest_word(places[0].low_bits() | places[1].low_bits() | bytes);
        Ok(Self { operation, places, len, word, words: bytes / word.bytes() })
    }

    fn then(
        &self,
        plan: Plan<'static>,
        template: &Template,
        rest: &[Argument],
    ) -> Result<Plan<'static>> {
        let Self { operation, places: [from, to], len, word, words } = self;
        if *len == 0 {
            return Ok(plan);
        }
        let shape = ((len * words).div_ceil(2 * ARRANGE_THREADS), ARRANGE_THREADS);
        let arguments = [&[from.read(), to.written(), value(len), value(words)], rest].concat();
        plan.then(*operation, template.load(*operation, *word)?, shape, &arguments)
    }

    /// Adds a launch that takes by `indices`, each of `width` bytes. Those from `limit` on are
    /// counted at `errors`.
    pub fn then_take(
        &self,
        plan: Plan<'static>,
        (indices, width): (Place, u32),
        limit: usize,
        errors: usize,
    ) -> Result<Plan<'static>> {
        self.then(plan, &TAKE, &[indices.read(), value(&width), value(&limit), Writes(errors)])
    }
}

/// Adds a launch that copies `bytes` from the first place to the second.
pub(crate) fn then_copy(
    plan: Plan<'static>,
    operation: Operation,
    places: [Place; 2],
    bytes: usize,
) -> Result<Plan<'static>> {
    let each = 1 << (bytes | 8).trailing_zeros();
    Mover::new(operation, places, bytes / each, each)?.then_take(
        plan,
        (Place::NULL, 0),
        usize::MAX,
        0,
    )
}

/// Writes to `y` the element of `x` at each of `indices`.
pub fn take(
    operation: Operation,
    x: Items,
    indices: Elements,
    y: usize,
    errors: Errors,
) -> Result<Plan<'static>> {
    let y = Items { address: y, len: indices.len, ..x };
    check_disjoint(operation, &[y.range(), errors.range()], &[x.range(), indices.range()])?;
    let limit = x.len.min(indices.greatest(operation, "the indices")?.saturating_add(1));
    let mover = Mover::new(operation, [x.address, y.address].map(Place::At), y.len, x.bytes)?;
    let count =
        Elements { element: Type::U64, address: errors.address, len: (!errors.combines).into() };
    let plan = crate::raw::fill(operation, count, Scalar::given(0))?;
    mover.then_take(plan, (Place::At(indices.address), indices.width()), limit, errors.address)
}

/// Writes `x` backwards to as many elements at `y`, which may be `x`.
pub fn reverse(operation: Operation, x: Items, y: usize) -> Result<Plan<'static>> {
    let y = Items { address: y, ..x };
    check_disjoint(operation, &[y.range()], &[unless_in_place(x, y)])?;
    let mover = Mover::new(operation, [x.address, y.address].map(Place::At), x.len, x.bytes)?;
    mover.then(Plan::default(), &REVERSE, &[])
}

/// Sets each `y[i]` to `first + i * step`.
pub fn sequence(
    operation: Operation,
    y: Elements,
    first: Scalar,
    step: Scalar,
) -> Result<Plan<'static>> {
    let range = |scalar: Scalar| Elements { address: scalar.address, len: 1, ..y }.range();
    check_disjoint(operation, &[y.range()], &[first, step].map(range))?;
    if y.len == 0 {
        return Ok(Plan::default());
    }
    let shape = (y.len.div_ceil(4 * ARRANGE_THREADS), ARRANGE_THREADS);
    let arguments = [Writes(y.address), value(&y.len), value(&first), value(&step)];
    Plan::default().then(operation, SEQUENCE.load(operation, y.element)?, shape, &arguments)
}
