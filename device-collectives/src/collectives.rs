//! The safe forms of the collectives.

use crate::Communicator;
use crate::call::Call;
use crate::transfer::Part;
use bytemuck::Pod;
use device_algorithms::internals::{Sealed, elements, items, spans};
use device_algorithms::{ExactSum, InOut, Number, Operator};
use device_api::internals::Span;
use device_api::{Result, Stream, View, ViewMut};

/// Operations between the ranks of a [`Communicator`], enqueued on a [`Stream`].
///
/// All ranks make the same calls in the same order, with arrays of the same lengths. Each call is
/// ordered after the communicator's earlier ones, on any stream, and can be recorded. With NCCL and
/// RCCL, the first call of a kind or with a new peer connects the ranks, and so returns only when
/// the others have made it too.
///
/// ```no_run
/// use anydevice::{Collectives, Communicator, ExactSum, prelude::*};
///
/// /// The sum of `x` over all ranks, with the same bits for any number of them.
/// fn total(stream: &Stream, ranks: &Communicator, x: &Buffer<f64>) -> anydevice::Result<f64> {
///     let mut sum = stream.alloc::<ExactSum>(1)?;
///     stream.exact_sum(x, &mut sum)?;
///     stream.all_reduce_exact(ranks, &mut sum)?;
///     Ok(stream.download(&sum)?[0].to_f64())
/// }
/// ```
///
/// # Errors
/// Each returns `InvalidInput` for a length or a rank that does not fit. If a rank dies or makes
/// another call, the others get `Communication` within the [timeout](crate::CommunicatorOptions::timeout).
/// That comes from their next wait for the device, and from each later call of the communicator.
/// Work that has been enqueued still runs, so wait for the stream before you save its results.
pub trait Collectives: Sealed {
    /// Combines each element over all ranks, and gives every rank the results.
    ///
    /// The transport chooses the order, so a sum of floats may round differently from run to run.
    /// With NCCL and RCCL, a minimum or a maximum may also ignore NaN.
    fn all_reduce<'a, T: Number>(
        &self,
        communicator: &Communicator,
        operator: Operator,
        x: impl InOut<'a, T>,
    ) -> Result<()>;

    /// Adds each [`ExactSum`] over all ranks, with the same bits for any ranks and any transport.
    fn all_reduce_exact<'a>(
        &self,
        communicator: &Communicator,
        x: impl InOut<'a, ExactSum>,
    ) -> Result<()>;

    /// Copies `x` of the rank `root` to `x` of every other.
    fn broadcast<'a, T: Pod>(
        &self,
        communicator: &Communicator,
        root: usize,
        x: impl Into<ViewMut<'a, T>>,
    ) -> Result<()>;

    /// Gives `y` the `x` of every rank, in the order of the ranks.
    fn all_gather<'a, T: Pod>(
        &self,
        communicator: &Communicator,
        x: impl Into<View<'a, T>>,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<()>;

    /// Combines `x` as [`all_reduce`](Self::all_reduce) does, and gives `y` only this rank's equal
    /// share of the results.
    fn reduce_scatter<'a, T: Number>(
        &self,
        communicator: &Communicator,
        operator: Operator,
        x: impl Into<View<'a, T>>,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<()>;

    /// Does up to 256 sends and 256 receives at once. Each names the other rank and an array.
    ///
    /// Only the ranks that are named take part. The messages from one rank to another are received
    /// in their order, each by an array of its own length.
    fn exchange<'a, T: Pod>(
        &self,
        communicator: &Communicator,
        sends: impl IntoIterator<Item = (usize, View<'a, T>)>,
        receives: impl IntoIterator<Item = (usize, ViewMut<'a, T>)>,
    ) -> Result<()>;
}

/// # Safety
/// `call` stays within `spans`, and writes only those that are declared as written.
unsafe fn run(
    stream: &Stream,
    communicator: &Communicator,
    name: &'static str,
    spans: &[Span],
    call: Call,
) -> Result<()> {
    let Communicator { link, tracked } = communicator;
    let uses = Vec::from_iter(spans.iter().map(|span| span.used));
    // SAFETY: `submit` checks the device, orders the link's calls and all conflicting work, and keeps
    // the link and the spans alive. The caller guarantees that the call keeps to those.
    tracked.submit(stream, name, &uses, |operation| unsafe { link.prepare(operation, call) })
}

impl Collectives for Stream {
    fn all_reduce<'a, T: Number>(
        &self,
        communicator: &Communicator,
        operator: Operator,
        x: impl InOut<'a, T>,
    ) -> Result<()> {
        let both = spans(x);
        // SAFETY: the call reads the first span and writes the second.
        unsafe {
            run(
                self,
                communicator,
                "all_reduce",
                &both,
                Call::AllReduce(operator, both.map(elements::<T>)),
            )
        }
    }

    fn all_reduce_exact<'a>(
        &self,
        communicator: &Communicator,
        x: impl InOut<'a, ExactSum>,
    ) -> Result<()> {
        let both = spans(x);
        // SAFETY: the call reads the first span and writes the second.
        unsafe {
            run(
                self,
                communicator,
                "all_reduce_exact",
                &both,
                Call::AllReduceExact(both.map(items::<ExactSum>)),
            )
        }
    }

    fn broadcast<'a, T: Pod>(
        &self,
        communicator: &Communicator,
        root: usize,
        x: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let x = Span::written(x);
        // SAFETY: the call reads or writes the span.
        unsafe { run(self, communicator, "broadcast", &[x], Call::Broadcast(root, items::<T>(x))) }
    }

    fn all_gather<'a, T: Pod>(
        &self,
        communicator: &Communicator,
        x: impl Into<View<'a, T>>,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let both = [Span::read(x), Span::written(y)];
        // SAFETY: the call reads the first span and writes the second.
        unsafe {
            run(self, communicator, "all_gather", &both, Call::AllGather(both.map(items::<T>)))
        }
    }

    fn reduce_scatter<'a, T: Number>(
        &self,
        communicator: &Communicator,
        operator: Operator,
        x: impl Into<View<'a, T>>,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let both = [Span::read(x), Span::written(y)];
        // SAFETY: the call reads the first span and writes the second.
        unsafe {
            run(
                self,
                communicator,
                "reduce_scatter",
                &both,
                Call::ReduceScatter(operator, both.map(elements::<T>)),
            )
        }
    }

    fn exchange<'a, T: Pod>(
        &self,
        communicator: &Communicator,
        sends: impl IntoIterator<Item = (usize, View<'a, T>)>,
        receives: impl IntoIterator<Item = (usize, ViewMut<'a, T>)>,
    ) -> Result<()> {
        let sides = [
            Vec::from_iter(sends.into_iter().map(|(peer, view)| (peer, Span::read(view)))),
            Vec::from_iter(receives.into_iter().map(|(peer, view)| (peer, Span::written(view)))),
        ];
        let part =
            |&(peer, Span { address, bytes, .. }): &(usize, Span)| Part { peer, address, bytes };
        let call = Call::Exchange(sides.each_ref().map(|side| side.iter().map(part).collect()));
        let all = Vec::from_iter(sides.iter().flatten().map(|(_, span)| *span));
        // SAFETY: the call reads the spans that are sent, and writes those that are received.
        unsafe { run(self, communicator, "exchange", &all, call) }
    }
}
