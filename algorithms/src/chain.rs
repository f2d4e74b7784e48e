//! The scratch through which the blocks of one launch pass results to each other.

use crate::catalogue::array::{ARRAY_THREADS, FILL};
use crate::plan::{Argument, PIECE_BYTES, Place, Plan, Scalar, value};
use crate::types::Type;
use device_api::Result;
use device_api::raw::{Kernel, Operation};

impl<'k> Plan<'k> {
    /// Adds the launches of a kernel that uses the `Chain` of `chain.h`. It takes a board, whether
    /// it is the first of two launches, and then `rest`.
    pub(crate) fn then_chained(
        mut self,
        operation: Operation,
        kernel: &'k Kernel,
        shape @ (tiles, threads): (usize, usize),
        rest: &[Argument],
    ) -> Result<Self> {
        let (bytes, mut board) = (32 + tiles.div_ceil(32) * 34 * 16, Place::NULL);
        let then = |plan: Self, board: Place, is_first_of_two: u8| {
            let arguments = [&[board.written(), value(&is_first_of_two)], rest].concat();
            plan.then(operation, kernel, shape, &arguments)
        };
        if tiles > threads {
            (self, board) = self.then_clear(operation, bytes)?;
        } else if tiles > 1 {
            board = self.reserve(bytes);
            self = then(self, board, 1)?;
        }
        then(self, board, 0)
    }

    /// Adds a launch that zeroes `bytes` more of the scratch, and gives their place.
    pub(crate) fn then_clear(
        mut self,
        operation: Operation,
        bytes: usize,
    ) -> Result<(Self, Place)> {
        let (place, len) = (self.reserve(bytes), bytes.div_ceil(4));
        let shape = (bytes.div_ceil(PIECE_BYTES * ARRAY_THREADS), ARRAY_THREADS);
        let zero = Scalar::given(0);
        let arguments = [place.written(), value(&len), value(&zero)];
        Ok((self.then(operation, FILL.load(operation, Type::U32)?, shape, &arguments)?, place))
    }
}
