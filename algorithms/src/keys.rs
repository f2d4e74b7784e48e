//! How elements are combined and ordered, and the ranks by which `keys.h` does that.

use crate::types::Type;
use bytemuck::{Pod, Zeroable};
use device_api::Result;
use device_api::raw::Operation;

/// How a scan, a reduction of segments or axes, or a collective combines elements.
///
/// Each means what its method of [`Reduction`](crate::Reduction) does: integers wrap, extremes
/// propagate NaN and order -0 below +0, and any NaN comes out as [`f64::NAN`] or [`f32::NAN`].
/// Only the transport of a collective may treat NaN differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operator {
    /// The sum, which is 0 of no elements.
    Sum,
    /// The least, which is +∞ or the type's `MAX` of no elements.
    Min,
    /// The greatest, which is −∞ or the type's `MIN` of no elements.
    Max,
}

/// The order of a sort.
///
/// Among floats, -0 is below +0. Every NaN is above +∞, and equal to any other NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Order {
    is_descending: bool,
    bits: Option<u32>,
}

impl Order {
    /// The least key comes first.
    pub const ASCENDING: Self = Self { is_descending: false, bits: None };
    /// The greatest key comes first.
    pub const DESCENDING: Self = Self { is_descending: true, bits: None };

    /// Compares only the lowest `bits` bits of each integer key, of which there has to be at least
    /// one. A sort makes a pass for each eight, so this pays for narrow keys such as cell numbers.
    pub const fn lowest_bits(self, bits: u32) -> Self {
        Self { bits: Some(bits), ..self }
    }
}

/// `Ranking` of `keys.h`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Ranking {
    flip: u64,
    negative_flip: u64,
    infinity: u64,
    nan: u64,
    mask: u64,
}

impl Ranking {
    /// Ranks that rise with the elements, or fall, with NaN on top either way.
    fn new(element: Type, falls: bool) -> Self {
        let all = element.all_bits();
        let (magnitude, is_float) = (all >> 1, element.is_float());
        let sign = if element.is_signed() { all - magnitude } else { 0 };
        let infinity = match element {
            Type::F32 => f32::INFINITY.to_bits().into(),
            Type::F64 => f64::INFINITY.to_bits(),
            _ => magnitude,
        };
        let negative_flip = if is_float { magnitude } else { 0 };
        Self {
            flip: if falls { all ^ sign } else { sign },
            negative_flip,
            infinity,
            nan: all,
            mask: all,
        }
    }

    /// Ranks of which `operator` takes the highest.
    pub fn for_operator(element: Type, operator: Operator) -> Self {
        Self::new(element, operator == Operator::Min)
    }

    /// Ranks that are lowest for what comes first in `order`.
    pub fn for_order(operation: Operation, element: Type, order: Order) -> Result<Self> {
        let whole = Self::new(element, order.is_descending);
        let mask = match order.bits {
            None => whole.mask,
            Some(_) if element.is_float() => {
                return Err(
                    operation.invalid("only integer keys can be sorted by their lowest bits")
                );
            }
            Some(bits) if (1..=whole.width()).contains(&bits) => u64::MAX >> (64 - bits),
            Some(bits) => {
                let width = whole.width();
                return Err(operation.invalid(format!("a key has 1 to {width} bits, not {bits}")));
            }
        };
        Ok(Self { nan: if order.is_descending { 0 } else { whole.nan }, mask, ..whole })
    }

    /// The bits of a rank that count.
    pub fn width(self) -> u32 {
        self.mask.count_ones()
    }
}
