//! Prefix sums, minima and maxima.

pub(crate) mod launch;

use crate::elements::{Number, Sealed};
use crate::in_out::{InOut, spans};
use crate::keys::Operator;
use crate::raw;
use crate::submit::{check_len, elements, run};
use device_api::{Result, Stream};

/// Scans of a buffer or a view, enqueued on a [`Stream`].
///
/// The order of operations depends on an element's index alone, so the bits of a result are the
/// same on every platform, at every address and in every run.
///
/// ```
/// use anydevice::{Operator, Scan};
///
/// let stream = anydevice::open()?.stream()?;
/// let (mut counts, mut peaks) = (stream.upload(&[3, 1, 4, 1])?, stream.alloc(4)?);
/// stream.inclusive_scan(Operator::Max, (&counts, &mut peaks))?;
/// stream.exclusive_scan(Operator::Sum, &mut counts)?;
/// assert_eq!(stream.download(&peaks)?, [3, 3, 4, 4]);
/// assert_eq!(stream.download(&counts)?, [0, 3, 4, 8]);
/// # Ok::<(), anydevice::Error>(())
/// ```
///
/// # Errors
/// Both methods fail if the two lengths differ, or are above 2^32 − 1.
pub trait Scan: Sealed {
    /// Gives each element the combination of those up to and including itself.
    fn inclusive_scan<'a, T: Number>(&self, operator: Operator, x: impl InOut<'a, T>)
    -> Result<()>;

    /// Gives each element the combination of those before it. The first gets that of no elements.
    fn exclusive_scan<'a, T: Number>(&self, operator: Operator, x: impl InOut<'a, T>)
    -> Result<()>;
}

fn scan<'a, T: Number>(
    stream: &Stream,
    (name, is_exclusive): (&'static str, bool),
    operator: Operator,
    arrays: impl InOut<'a, T>,
) -> Result<()> {
    let [x, y] = spans(arrays);
    let plan = |operation| {
        check_len(operation, "the destination", y.len, x.len)?;
        raw::scan(operation, operator, is_exclusive, elements::<T>(x), y.address)
    };
    // SAFETY: the plan reads `x`, and writes as much of `y`.
    unsafe { run(stream, name, &[x.used, y.used], plan) }
}

impl Scan for Stream {
    fn inclusive_scan<'a, T: Number>(
        &self,
        operator: Operator,
        x: impl InOut<'a, T>,
    ) -> Result<()> {
        scan(self, ("inclusive_scan", false), operator, x)
    }

    fn exclusive_scan<'a, T: Number>(
        &self,
        operator: Operator,
        x: impl InOut<'a, T>,
    ) -> Result<()> {
        scan(self, ("exclusive_scan", true), operator, x)
    }
}
