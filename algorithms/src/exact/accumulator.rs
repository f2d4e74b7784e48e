//! The accumulator of exact sums.

use super::launch::Form;
use bytemuck::{Pod, Zeroable};
use std::iter::Sum;
use std::ops::{Add, AddAssign};

const DIGITS: usize = 68;
const NAN: u32 = 1;
const PLUS_INFINITY: u32 = 2;
const MINUS_INFINITY: u32 = 4;

/// A sum of floats with no rounding error, from [`exact_sum`](crate::Reduction::exact_sum).
///
/// Sums merge exactly with `+`, so the total has the same bytes however the values were shared
/// among devices or ranks. It is plain data of 280 bytes, in little-endian words of 32 bits:
///
/// | Word | Holds |
/// | --- | --- |
/// | 0 | the version of this layout, which is 0; a sum of any other reads as NaN |
/// | 1 | bit 0 if NaN was among the values, bit 1 if +∞ was, and bit 2 if −∞ was; with any other bit, the sum reads as NaN |
/// | 2 to 69 | the sum of the finite values in units of 2⁻¹⁰⁷⁴: two's complement, lowest word first |
///
/// Zero bytes are the sum of nothing.
///
/// ```
/// use anydevice::{ExactSum, prelude::*};
///
/// let stream = anydevice::open()?.stream()?;
/// let mut parts = stream.device().alloc_pinned::<ExactSum>(2)?;
/// stream.exact_sum(&stream.upload(&[1e300, 0.1])?, parts.slice_mut(..1)?)?;
/// stream.exact_sum(&stream.upload(&[-1e300])?, parts.slice_mut(1..)?)?;
/// assert_eq!(parts.read()?.iter().copied().sum::<ExactSum>().to_f64(), 0.1);
/// # Ok::<(), anydevice::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct ExactSum {
    layout: u32,
    specials: u32,
    digits: [u32; DIGITS],
}

// SAFETY: it is words with no padding, and any bits are valid.
unsafe impl Zeroable for ExactSum {}
// SAFETY: as above.
unsafe impl Pod for ExactSum {}

impl Default for ExactSum {
    fn default() -> Self {
        Self::zeroed()
    }
}

/// `a + b + carry`, which wraps.
fn add_digits(a: [u32; DIGITS], b: [u32; DIGITS], mut carry: u64) -> [u32; DIGITS] {
    std::array::from_fn(|i| {
        let sum = u64::from(a[i]) + u64::from(b[i]) + carry;
        carry = sum >> 32;
        sum as u32
    })
}

impl ExactSum {
    /// The nearest `f64`, and the even one of two. A sum of zero is +0.
    pub fn to_f64(&self) -> f64 {
        let (sign, magnitude) = self.round(f64::MANTISSA_DIGITS, 0, f64::INFINITY.to_bits());
        f64::from_bits(u64::from(sign) << 63 | magnitude)
    }

    /// The nearest `f32`, and the even one of two. A sum of zero is +0.
    pub fn to_f32(&self) -> f32 {
        let (sign, magnitude) =
            self.round(f32::MANTISSA_DIGITS, 1074 - 149, f32::INFINITY.to_bits().into());
        f32::from_bits(u32::from(sign) << 31 | magnitude as u32)
    }

    fn specials(&self) -> u32 {
        if self.layout == 0 { self.specials } else { NAN }
    }

    /// The sign and the other bits of a float of `precision` bits, whose smallest is at `least`.
    fn round(&self, precision: u32, least: u32, infinite: u64) -> (bool, u64) {
        match self.specials() {
            0 => {}
            sign @ (PLUS_INFINITY | MINUS_INFINITY) => return (sign == MINUS_INFINITY, infinite),
            _ => return (false, infinite | 1 << (precision - 2)),
        }
        let is_negative = self.digits[DIGITS - 1] >> 31 != 0;
        let digits = if is_negative {
            add_digits(self.digits.map(|digit| !digit), [0; DIGITS], 1)
        } else {
            self.digits
        };
        let bit = |at: u32| digits[at as usize / 32] >> (at % 32) & 1 != 0;
        let length = (0..32 * DIGITS as u32).rfind(|&at| bit(at)).map_or(0, |top| top + 1);
        let last = length.saturating_sub(precision).max(least);
        let kept = (last..length).rfold(0, |bits, at| 2 * bits + u64::from(bit(at)));
        let rounds_up = last > 0 && bit(last - 1) && (kept % 2 != 0 || (0..last - 1).any(bit));
        // The leading bit, and a carry out of it, add to the exponent.
        let bits = kept + u64::from(rounds_up) + (u64::from(last - least) << (precision - 1));
        (is_negative, bits.min(infinite))
    }
}

impl Add for ExactSum {
    type Output = Self;

    #[allow(clippy::suspicious_arithmetic_impl, reason = "the specials are flags")]
    fn add(self, other: Self) -> Self {
        Self {
            layout: 0,
            specials: self.specials() | other.specials(),
            digits: add_digits(self.digits, other.digits, 0),
        }
    }
}

impl AddAssign for ExactSum {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for ExactSum {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

/// What an exact sum can be written as: an [`ExactSum`], or the nearest `f32` or `f64`.
pub trait ExactResult: Pod {
    /// Which of them.
    #[doc(hidden)]
    const FORM: Form;
}

impl ExactResult for ExactSum {
    const FORM: Form = Form::Whole;
}

impl ExactResult for f32 {
    const FORM: Form = Form::Single;
}

impl ExactResult for f64 {
    const FORM: Form = Form::Double;
}
