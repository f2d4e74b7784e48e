//! What the project's other crates need of the safe handles, and users must not depend on.

pub use crate::auxiliary::own_program;
pub use crate::tables::{Layout, check_strided, strided_table};
pub use crate::tracking::{Access, LoadBuiltins, Options, Use};

use crate::auxiliary::OwnKernel;
use crate::contract::{Backend, Description, Failure, Outcome, Placement, StreamHandle};
use crate::raw::Operation;
use crate::tracking::{Core, Work};
use crate::{
    Device, DeviceInfo, Error, Feature, Result, Stream, Table, TableMut, View, ViewMut, process,
    raw,
};
use bytemuck::Pod;
use std::sync::Arc;

/// Call before any driver is touched. Fails in a forked child and in a host function.
pub fn begin_discovery() -> Outcome<()> {
    process::watch_forks();
    raw::check_caller()
}

/// Opens the safe API on a back end. What it allocates for the device stays for good.
pub fn open(
    backend: Box<dyn Backend>,
    options: Options,
    load_builtins: LoadBuiltins,
) -> Result<Device> {
    let pools = options.pools && backend.description().features.contains(&Feature::MemoryPools);
    Ok(Device { core: Core::open(backend, Options { pools, ..options }, load_builtins)? })
}

/// The public form of a description.
pub fn info(description: Description) -> DeviceInfo {
    DeviceInfo::new(description)
}

/// An error from before a device was open.
pub fn error(operation: &'static str, failure: Failure) -> Error {
    Error::new(operation, None, failure)
}

/// Starts an operation on the stream's device.
#[inline]
pub fn begin(stream: &Stream, name: &'static str) -> Result<Operation<'static>> {
    stream.begin(name)
}

/// Orders work that has `uses`, and has `enqueue` issue it. `enqueue` must not block.
#[inline]
pub fn submit(
    stream: &Stream,
    operation: Operation,
    uses: &[Use],
    enqueue: impl FnOnce(StreamHandle) -> Result<()>,
) -> Result<()> {
    stream.submit(operation, Work::on(uses), |_, handle| enqueue(handle))
}

/// Elements on the device, and what using them means to the tracker.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    /// The first element.
    pub address: usize,
    /// The elements.
    pub len: usize,
    /// Their size.
    pub bytes: usize,
    /// To pass to [`submit`].
    pub used: Use<'a>,
}

impl<'a> Span<'a> {
    /// Elements that are read.
    #[inline]
    pub fn read<T: Pod>(view: impl Into<View<'a, T>>) -> Self {
        let View { resource, region, .. } = view.into();
        Self {
            address: region.address,
            len: region.len,
            bytes: region.len * size_of::<T>(),
            used: Use::of(resource, Access::Read),
        }
    }

    /// Elements that are written.
    #[inline]
    pub fn written<T: Pod>(view: impl Into<ViewMut<'a, T>>) -> Self {
        let span = Self::read::<T>(view.into());
        Self { used: Use { access: Access::Write, ..span.used }, ..span }
    }
}

/// Device memory, with any contents, that only work on this stream uses. `bytes` never changes.
///
/// A recording's stream has its own, which the graph comes to own.
pub fn scratch<'a>(stream: &'a Stream, operation: Operation, bytes: usize) -> Result<Span<'a>> {
    let buffer = match stream.0.scratch.get() {
        Some(buffer) => buffer,
        None => {
            let new = stream.device().allocate(operation, Placement::Device, bytes, None)?;
            stream.0.scratch.get_or_init(|| new)
        }
    };
    Ok(Span::written(ViewMut::new(View::from(buffer))))
}

/// A table without its element type.
pub fn layout<T>(table: &Table<T>) -> &Arc<Layout> {
    &table.layout
}

/// A table that [`strided_table`] has built on a span that is written.
pub fn into_mut<T>(table: Table<T>) -> TableMut<T> {
    TableMut(table)
}

/// The layer under a device's safe handles.
pub fn raw(device: &Device) -> &'static raw::Device {
    &device.core.raw
}

/// Whether the device has a pool, and may use it.
pub fn uses_pools(device: &Device) -> bool {
    device.core.options.pools
}

/// Loads the built-in programs, if a load would never return behind a stream that waits for the host.
pub fn prepare_for_waits(device: &Device, operation: Operation) -> Result<()> {
    if !operation.description().load_waits {
        return Ok(());
    }
    OwnKernel::WaitWord.load(operation).and((device.core.load_builtins)(operation))
}

/// Runs `body` as a host function, in which every call of the API fails.
pub fn as_host_function(body: impl FnOnce()) {
    process::Role::HostFunction.play(body);
}
