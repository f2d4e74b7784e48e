//! A kernel with its signature.

use super::signature::Arguments;
use crate::tracking::{Access, Resource, Use, Work};
use crate::{Launch, Result, Stream, raw};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// A kernel whose parameters are the tuple `S`, from [`Module::kernel`](crate::Module::kernel).
pub struct Kernel<S> {
    module: Arc<Resource>,
    /// How a launch uses the module: it writes if there are variables.
    access: Access,
    raw: raw::Kernel,
    signature: PhantomData<fn(S)>,
}

/// What a kernel needs of a multiprocessor. The host knows only the largest block, and gives zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelResources {
    /// The registers of each thread.
    pub registers: u32,
    /// The bytes of each thread's stack and spills.
    pub local_bytes: usize,
    /// The bytes of its `__shared__` variables.
    pub static_shared_bytes: usize,
    /// The largest block that it can run in.
    pub max_threads: u32,
}

impl<S> Kernel<S> {
    pub(super) fn new(module: Arc<Resource>, access: Access, raw: raw::Kernel) -> Self {
        Self { module, access, raw, signature: PhantomData }
    }

    /// What it needs of a multiprocessor.
    pub fn resources(&self) -> KernelResources {
        let function = &self.raw.function;
        KernelResources {
            registers: function.registers,
            local_bytes: function.local_bytes,
            static_shared_bytes: function.static_shared_bytes,
            max_threads: function.max_threads,
        }
    }

    /// How many blocks of `launch` one multiprocessor holds at once.
    pub fn occupancy(&self, launch: Launch) -> Result<u32> {
        let operation = self.module.core.raw.begin("occupancy")?;
        let (_, block, shared_bytes) = operation.check_launch(&self.raw, &launch)?;
        let (function, threads) = (self.raw.function.handle, block.iter().product());
        // SAFETY: the kernel keeps its module loaded.
        operation
            .call(|backend| unsafe { backend.occupancy(function, threads, shared_bytes as usize) })
    }
}

impl Stream {
    /// Enqueues a kernel, with a tuple of arguments that fit its signature.
    ///
    /// # Safety
    /// With these arguments and this shape, the kernel stays within its buffers and its shared
    /// memory, writes only through `Out` and to `TableMut`'s entries, and to its module's variables, and has no race
    /// among its own threads.
    #[inline]
    pub unsafe fn launch<'a, S>(
        &self,
        kernel: &'a Kernel<S>,
        launch: Launch,
        arguments: impl Arguments<'a, S>,
    ) -> Result<()> {
        let operation = self.begin("launch")?;
        arguments.bind(Use::of(&kernel.module, kernel.access), |values, uses| {
            // SAFETY: the signature was checked, the stamps keep and order the module and the
            // buffers, and the caller vouches for what the kernel does.
            self.submit(operation, Work::on(uses), |_, stream| unsafe {
                operation.launch(stream, &kernel.raw, &launch, values)
            })
        })
    }
}

impl<S> Clone for Kernel<S> {
    fn clone(&self) -> Self {
        Self::new(self.module.clone(), self.access, self.raw.clone())
    }
}

impl<S> fmt::Debug for Kernel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel {} on {:?}", self.raw.name, self.module.core.raw)
    }
}
