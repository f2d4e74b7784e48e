//! A kernel with its signature.

use super::signature::Arguments;
use crate::raw::{self, Reach};
use crate::tracking::{Access, Resource, Use, Work};
use crate::{Launch, Result, Stream, native};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// A kernel whose parameters are the tuple `S`, from [`Module::kernel`](crate::Module::kernel).
pub struct Kernel<S> {
    module: Arc<Resource>,
    /// How a launch uses the module: it writes if any kernel may write a variable.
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
    ///
    /// # Errors
    /// `InvalidInput` if the shape is beyond the [limits](Launch).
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
    /// ```
    /// use anydevice::prelude::*;
    ///
    /// let source = r#"extern "C" __global__ void iota(int* x) { x[threadIdx.x] = threadIdx.x; }"#;
    /// let device = anydevice::open()?;
    /// // SAFETY: the source holds device code only.
    /// let module = unsafe { device.load(&Program::new("iota.hip", source).kernel("iota")) }?;
    /// let iota = module.kernel::<(Out<i32>,)>("iota")?;
    /// let (stream, mut x) = (device.stream()?, device.alloc(4)?);
    /// // SAFETY: each of the four threads writes its own element.
    /// unsafe { stream.launch(&iota, Launch::new([1], [4]), (&mut x,)) }?;
    /// assert_eq!(stream.download(&x)?, [0, 1, 2, 3]);
    /// # Ok::<(), anydevice::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` if the shape is beyond the [limits](Launch), or an argument belongs to
    /// another device. `InvalidState` if a buffer is guarded or lent. A failure of the kernel
    /// itself is a `Fault` of a later call.
    ///
    /// # Safety
    /// With these arguments and this shape, the kernel stays within its buffers and its shared
    /// memory, and has no race among its own threads. It writes only to the buffers and the
    /// entries of tables that are borrowed mutably, and to the variables that its program names.
    #[inline]
    pub unsafe fn launch<'a, S>(
        &self,
        kernel: &'a Kernel<S>,
        launch: Launch,
        arguments: impl Arguments<'a, S>,
    ) -> Result<()> {
        let operation = self.begin("launch")?;
        arguments.bind(Use::of(&kernel.module, kernel.access), |values, uses| {
            let grants = || [Use::grants(uses), native::lent_grants()].concat();
            let work = Work { name: Some(&kernel.raw.name), ..Work::command(uses) };
            // SAFETY: the signature was checked when the kernel was looked up. The module and the
            // buffers are the uses of this operation, and the caller guarantees that the kernel
            // touches nothing else.
            self.submit(operation, work, |turn| unsafe {
                operation.launch(
                    turn.stream(),
                    &kernel.raw,
                    &launch,
                    values,
                    Reach::Listed(&grants),
                )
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
