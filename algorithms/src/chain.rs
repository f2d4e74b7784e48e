//! The scratch through which the blocks of one launch pass results to each other.

use crate::catalogue::array::{ARRAY_THREADS, FILL};
use crate::plan::{PIECE_BYTES, Place, Plan, Scalar, value};
use crate::types::Type;
use device_api::Result;
use device_api::raw::Operation;

/// The size of the `Chain` of `chain.h`, with its links. One tile needs none.
pub(crate) fn chain_bytes(tiles: usize) -> usize {
    if tiles > 1 { 16 + tiles.div_ceil(32) * 34 * 16 } else { 0 }
}

impl Plan<'_> {
    /// Adds a launch that zeroes `bytes` more of the scratch, and gives their place.
    pub(crate) fn then_clear(
        mut self,
        operation: Operation,
        bytes: usize,
    ) -> Result<(Self, Place)> {
        let (place, len) = (self.reserve(bytes), bytes.div_ceil(4));
        if bytes == 0 {
            return Ok((self, place));
        }
        let shape = (bytes.div_ceil(PIECE_BYTES * ARRAY_THREADS), ARRAY_THREADS);
        let zero = Scalar::given(0);
        let arguments = [place.written(), value(&len), value(&zero)];
        Ok((self.then(operation, FILL.load(operation, Type::U32)?, shape, &arguments)?, place))
    }
}
