//! A loaded program.

use super::fit::{describe, misfit, reinterprets};
use super::signature::Signature;
use crate::memory::Region;
use crate::raw::reclaim::Retired;
use crate::tracking::{Access, Backing, Resource};
use crate::{Buffer, Device, Kernel, MemoryKind, Result, raw};
use bytemuck::Pod;
use device_toolchain::Program;
use std::fmt;
use std::sync::Arc;

/// A program that is loaded on a device. Its kernels, variables and graphs keep it loaded.
#[derive(Clone)]
pub struct Module {
    pub(crate) resource: Arc<Resource>,
    pub(crate) loaded: Arc<raw::Module>,
}

impl Device {
    /// Loads `program`: its best embedded image for this device, else a cached one, else a new one.
    ///
    /// On NVIDIA GPUs this waits until the device is idle, and so also for any signal that one of its
    /// streams waits for. [`Stream::launch`](crate::Stream::launch) has an example.
    ///
    /// # Errors
    /// `Compile` with the compiler's message, or `Unavailable` if a compiler is needed and none is
    /// found. `InvalidInput` if a source file cannot be read, or if a kernel's name fits no kernel
    /// or several, which the message lists.
    ///
    /// # Safety
    /// The program runs no host code of its own accord. On the host it becomes part of this process,
    /// where a global constructor or destructor could do anything. Host functions that nothing calls,
    /// such as launchers and `main`, are harmless. Each function that
    /// [`Program::function`] names touches only its arguments and its own variables, reads no more
    /// than the module's variables besides, and neither waits for nor works with other threads.
    pub unsafe fn load(&self, program: &Program) -> Result<Module> {
        let operation = self.core.raw.begin("load")?;
        operation.make_room_for_handle()?;
        // SAFETY: the caller guarantees that the program runs no host code of its own accord.
        let loaded = unsafe { operation.load(program) }?;
        let backing = Backing::Owned(Retired::Module(loaded.handle));
        let resource = self.core.track(MemoryKind::Device, backing, None);
        Ok(Module { resource, loaded: Arc::new(loaded) })
    }
}

impl Module {
    /// Looks up a kernel that the program names, and checks that its parameters are `S`. Spaces
    /// in the name do not matter.
    ///
    /// The count, sizes and offsets of the parameters are checked everywhere. The host also tells
    /// pointers, floats and integers apart, and refuses `In` for a pointer that is not `const`. Of
    /// what pointers lead to, it refuses numbers of different sizes, and structs of which neither is
    /// a multiple of the other in size. Integers for floats of the same size, or the reverse, are
    /// only logged as a warning, since a kernel may want their bits.
    ///
    /// # Errors
    /// `InvalidInput` if the program names no such kernel, or if its parameters are not `S`.
    pub fn kernel<S: Signature>(&self, name: &str) -> Result<Kernel<S>> {
        let operation = self.resource.core.raw.begin("Module::kernel")?;
        let raw::Module { name: program, .. } = &*self.loaded;
        let kernel = self.loaded.kernel(operation, name)?;
        let (compiled, declared) = (&kernel.function.slots, S::slots());
        if let Some(cause) = misfit(compiled, &declared) {
            return Err(operation.invalid(format!("{name} in {program} {cause}")));
        }
        if reinterprets(compiled, &declared) {
            log::warn!(
                "{name} in {program} takes {}, and reinterprets the elements of {}",
                describe(compiled),
                describe(&declared)
            );
        }
        Ok(Kernel::new(self.resource.clone(), self.access(), kernel.clone()))
    }

    /// How a launch uses the module: it writes if any kernel may write a variable.
    pub(crate) fn access(&self) -> Access {
        if self.loaded.image.writes_globals { Access::Write } else { Access::Read }
    }

    /// A `__device__` or `__constant__` variable of the global namespace, as a buffer.
    ///
    /// Every launch of this module's kernels is ordered as a write to all of its variables.
    ///
    /// # Errors
    /// `InvalidInput` if there is no such variable, or if its size or alignment does not fit `T`.
    pub fn global<T: Pod>(&self, name: &str) -> Result<Buffer<T>> {
        let operation = self.resource.core.raw.begin("global")?;
        // SAFETY: this handle keeps the module loaded.
        let (address, bytes) = unsafe { self.loaded.global(operation, name) }?;
        let element = std::any::type_name::<T>();
        if !bytes.is_multiple_of(size_of::<T>()) || !address.is_multiple_of(align_of::<T>()) {
            return Err(operation.invalid(format!(
                "the size ({bytes} bytes) or alignment of {name} does not fit elements of {element}"
            )));
        }
        let region = Region { address, host: None, len: bytes / size_of::<T>() };
        Ok(Buffer::new(self.resource.clone(), region))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {:?}", self.loaded.name, self.resource.core.raw)
    }
}
