//! Loading programs and launching their kernels.

use super::Operation;
use crate::contract::{Dispatch, Function, ModuleHandle, StreamHandle};
use crate::{Launch, Result};
use device_toolchain::float_environment::Untrapped;
use device_toolchain::{Image, Program, Request, recipe};
use parking_lot::Mutex;
use std::ffi::{CString, c_void};
use std::sync::OnceLock;

/// How many built-in programs a device can hold. Slot 0 is this crate's own.
pub const BUILTIN_SLOTS: usize = 64;

/// Built-in programs, each loaded at its first use and kept for good.
pub(super) struct Builtins {
    /// The handles are kept so that a leak checker sees them.
    slots: [OnceLock<(ModuleHandle, Vec<Kernel>)>; BUILTIN_SLOTS],
    loading: Mutex<()>,
}

impl Default for Builtins {
    fn default() -> Self {
        Self { slots: [const { OnceLock::new() }; BUILTIN_SLOTS], loading: Mutex::new(()) }
    }
}

/// A loaded program.
#[derive(Debug)]
pub struct Module {
    /// What to unload.
    pub handle: ModuleHandle,
    /// The program's name.
    pub name: String,
    /// The kernels that the program names, in its order.
    pub kernels: Vec<Kernel>,
    /// The code that was loaded.
    pub image: Image,
}

/// A kernel of a loaded program.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its name.
    pub name: String,
    /// What the driver says of it.
    pub function: Function,
    /// Whether it opens with `await_predecessor()`, as the built-in ones do.
    overlaps: bool,
}

impl Module {
    /// One of the kernels that its program names.
    pub fn kernel(&self, operation: Operation, name: &str) -> Result<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name).ok_or_else(|| {
            let names: Vec<_> = self.kernels.iter().map(|kernel| &kernel.name).collect();
            let program = &self.name;
            operation.invalid(format!(
                "{program} names no kernel {name:?}, only {names:?}; name it before loading"
            ))
        })
    }

    /// The address and size of one of its variables.
    ///
    /// # Safety
    /// It is loaded on the operation's device.
    pub unsafe fn global(&self, operation: Operation, name: &str) -> Result<(usize, usize)> {
        let Some(global) = self.image.globals.iter().find(|global| global.name == name) else {
            let names: Vec<_> = self.image.globals.iter().map(|global| &global.name).collect();
            return Err(operation
                .invalid(format!("{} has no variable {name:?}; it has {names:?}", self.name)));
        };
        let symbol = operation.symbol(name)?;
        // SAFETY: the module is loaded, and has this variable.
        Ok((
            operation.call(|backend| unsafe { backend.global(self.handle, &symbol) })?,
            global.bytes,
        ))
    }
}

impl<'a> Operation<'a> {
    /// Compiles and loads a program.
    ///
    /// `abandon` is given a module that was loaded but proved unusable, since to unload it here
    /// might wait for the device.
    ///
    /// # Safety
    /// The program holds device code only.
    pub unsafe fn load(
        self,
        program: &Program,
        abandon: impl FnOnce(ModuleHandle),
    ) -> Result<Module> {
        let _untrapped = Untrapped::enter();
        let device = self.description();
        let (driver, cache) = (device.driver.clone(), self.device.cache.clone());
        let image = Request { driver, cache, ..Request::new(device.target.clone()) }
            .image(program)
            .map_err(|error| self.error(error.into()))?;
        // SAFETY: the image was compiled for this device.
        let handle = self.call(|backend| unsafe { backend.load(&image) })?;
        let look_up = |name: &str| {
            let symbol = self.symbol(name)?;
            // SAFETY: the compiler has seen that the image has this kernel.
            let function =
                self.call(|backend| unsafe { backend.function(handle, &image, &symbol) })?;
            Ok(Kernel { name: name.to_owned(), function, overlaps: false })
        };
        let kernels = recipe(program).kernels().map(look_up).collect::<Result<_>>();
        let kernels = kernels.inspect_err(|_| abandon(handle))?;
        Ok(Module { handle, name: recipe(program).name().to_owned(), kernels, image })
    }

    fn symbol(self, name: &str) -> Result<CString> {
        CString::new(name).map_err(|_| self.invalid(format!("{name:?} holds a NUL")))
    }

    /// The kernels of the built-in program that belongs in `slot`, in the program's order.
    ///
    /// # Safety
    /// The program holds device code only, and each kernel opens with `await_predecessor()`.
    #[inline]
    pub unsafe fn builtin(
        self,
        slot: usize,
        program: impl FnOnce() -> Program,
    ) -> Result<&'a [Kernel]> {
        let builtins = &self.device.builtins;
        if let Some((_, kernels)) = builtins.slots[slot].get() {
            return Ok(kernels);
        }
        let _loading = builtins.loading.lock();
        if let Some((_, kernels)) = builtins.slots[slot].get() {
            return Ok(kernels);
        }
        // SAFETY: the caller vouches for the program.
        let Module { handle, mut kernels, image, .. } = unsafe { self.load(&program(), |_| ()) }?;
        kernels.iter_mut().for_each(|kernel| kernel.overlaps = image.target.overlaps_launches());
        Ok(&builtins.slots[slot].get_or_init(|| (handle, kernels)).1)
    }

    #[inline]
    pub(crate) fn check_launch(
        self,
        kernel: &Kernel,
        launch: &Launch,
    ) -> Result<([u32; 3], [u32; 3], u32)> {
        let shape = launch.checked(&kernel.function, self.description());
        shape.map_err(|reason| self.invalid(format!("kernel {}: {reason}", kernel.name)))
    }

    /// Checks a launch's shape, and enqueues it unless its grid is empty.
    ///
    /// # Safety
    /// The rules of the [contract](crate::contract); and `arguments` are the kernel's.
    #[inline]
    pub unsafe fn launch(
        self,
        stream: StreamHandle,
        kernel: &Kernel,
        launch: &Launch,
        arguments: &[*const c_void],
    ) -> Result<()> {
        let (grid, block, shared_bytes) = self.check_launch(kernel, launch)?;
        if grid.contains(&0) {
            return Ok(());
        }
        let (function, overlaps) = (kernel.function.handle, kernel.overlaps);
        let dispatch = Dispatch { function, grid, block, shared_bytes, arguments, overlaps };
        // SAFETY: the caller keeps the contract's rules.
        self.call(|backend| unsafe { backend.launch(stream, &dispatch) })
    }
}
