//! For the crate that adds the algorithms to a stream.

use crate::contract::StreamHandle;
use crate::raw::progress::Effects;
use crate::raw::{self, Operation};
use crate::tracking::{Access, Use, Work};
use crate::{Module, Result, Stream, View, ViewMut};
use bytemuck::Pod;

/// Starts an operation on the stream's device.
#[inline]
pub fn begin(stream: &Stream, name: &'static str) -> Result<Operation> {
    stream.begin(name)
}

/// Orders work that has `uses`, and calls `enqueue` to make its `launches` on the vendor's stream.
/// A graph's outline calls it `name`, or else as errors do. `enqueue` runs under the stream's lock, so it must not allocate or load.
#[inline]
pub fn submit(
    stream: &Stream,
    operation: Operation,
    uses: &[Use],
    (name, launches): (Option<&str>, usize),
    enqueue: impl FnOnce(StreamHandle) -> Result<()>,
) -> Result<()> {
    let effects = Effects { commands: launches as u64, ..Effects::default() };
    stream
        .submit(operation, Work { name, ..Work::new(uses, effects) }, |turn| enqueue(turn.stream()))
}

/// Calls `body` with the address of `bytes` of scratch, for the work that it submits on `stream`.
/// See [`Operation::with_scratch`].
pub fn with_scratch<R>(
    stream: &Stream,
    operation: Operation,
    bytes: usize,
    body: impl FnOnce(usize) -> Result<R>,
) -> Result<R> {
    stream.check_may_enqueue(operation)?;
    operation.with_scratch(&stream.0.raw, bytes, body)
}

/// A module's loaded code, how its kernels use it, and the start of an operation on its device.
pub fn parts_of<'a>(
    module: &'a Module,
    name: &'static str,
) -> Result<(&'a raw::Module, Use<'a>, Operation)> {
    let operation = module.resource.core.raw.begin(name)?;
    Ok((&module.loaded, Use::of(&module.resource, module.access()), operation))
}

/// Elements on the device, and how an operation uses them.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    /// The address of the first element.
    pub address: usize,
    /// The number of elements.
    pub len: usize,
    /// The size of all elements together.
    pub bytes: usize,
    /// What to pass to [`submit`].
    pub used: Use<'a>,
}

impl<'a> Span<'a> {
    /// Elements that are read.
    #[inline]
    pub fn read<T: Pod>(view: impl Into<View<'a, T>>) -> Self {
        let view @ View { region, .. } = view.into();
        Self {
            address: region.address,
            len: region.len,
            bytes: region.len * size_of::<T>(),
            used: view.used(Access::Read),
        }
    }

    /// The use that only reads its elements.
    pub fn as_read(self) -> Use<'a> {
        Use { access: Access::Read, ..self.used }
    }

    /// Elements that are written.
    #[inline]
    pub fn written<T: Pod>(view: impl Into<ViewMut<'a, T>>) -> Self {
        let span = Self::read::<T>(view.into());
        Self { used: Use { access: Access::Write, ..span.used }, ..span }
    }
}
