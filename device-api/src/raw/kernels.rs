//! Loading programs and launching their kernels.

use super::host_waits::Permit;
use super::reclaim::Retired;
use super::{Category, Operation, Reach};
use crate::contract::{Dispatch, Function, ModuleHandle, StreamHandle};
use crate::{ErrorKind, Launch, Result};
use device_toolchain::float_environment::Untrapped;
use device_toolchain::{
    Image, Program, Request, applied_function, embedded_targets, kernel_name, recipe,
};
use parking_lot::Mutex;
use std::ffi::{CString, c_void};
use std::sync::OnceLock;

/// The place of a built-in program, which is loaded at its first use and kept for good.
#[derive(Debug, Default)]
pub struct Builtin {
    /// The handle is kept so that a leak checker sees it.
    loaded: OnceLock<(ModuleHandle, Vec<Kernel>)>,
    /// It is held while the program loads, so that it is loaded only once.
    loading: Mutex<()>,
}

#[derive(Default)]
pub(super) struct Builtins {
    own: Builtin,
    algorithms: OnceLock<Box<[Builtin]>>,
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
    /// Whether it waits for its predecessor by itself.
    overlaps: bool,
    is_builtin: bool,
    /// Whether it calls a function of the user's for each element.
    applies_function: bool,
}

impl Module {
    /// One of the kernels that its program names.
    pub fn kernel(&self, operation: Operation, name: &str) -> Result<&Kernel> {
        let find = |name: &str| self.kernels.iter().find(|kernel| kernel.name == name);
        find(name).or_else(|| find(&kernel_name(name))).ok_or_else(|| {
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
    /// The module is loaded on the operation's device.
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

impl Operation {
    /// Compiles and loads a program.
    ///
    /// # Safety
    /// The program holds device code only.
    pub unsafe fn load(self, program: &Program) -> Result<Module> {
        // SAFETY: this function has the same requirement.
        unsafe { self.load_as(program, false) }
    }

    /// # Safety
    /// The program holds device code only. If it `is_builtin`, each kernel calls
    /// `await_predecessor()` before it touches memory that another may write.
    unsafe fn load_as(self, program: &Program, is_builtin: bool) -> Result<Module> {
        let _untrapped = Untrapped::enter();
        let device = self.description();
        let (driver, cache) = (device.driver.clone(), self.device.options.cache.clone());
        let mut request =
            Request { driver, cache, falls_back: true, ..Request::new(device.target.clone()) };
        request.checks_accesses = self.device.checks_accesses();
        request.publishes_symbols = self.device.options.publishes_symbols;
        let find = |request: &Request| request.image(program).map_err(|e| self.error(e.into()));
        let load = |image: &Image| {
            let _permit = device.load_waits.then(|| Permit::wait_for_load(self));
            // SAFETY: the image is complete, and the caller guarantees that it has only device code.
            self.call(|backend| unsafe { backend.load(image) })
        };
        let mut image = find(&request)?;
        let handle = match load(&image) {
            // A driver may refuse an embedded image, for example if it is from a newer toolkit.
            Err(refusal)
                if refusal.kind() == ErrorKind::Driver
                    && embedded_targets(program).any(|name| name == image.target.to_string()) =>
            {
                log::warn!(
                    "compiling {}, since its image was refused: {refusal}",
                    recipe(program).name()
                );
                request.skips_embedded = true;
                let advice = |error| format!("and it cannot be compiled: {error}");
                image = find(&request).map_err(|error| refusal.with_advice(advice(error)))?;
                load(&image)?
            }
            other => other?,
        };
        if is_builtin && image.target.overlaps_launches() {
            image.kernels.iter_mut().for_each(|facts| facts.overlaps = true);
        }
        let look_up = |name: &str| {
            let absent = || self.invalid(format!("the image has no kernel {name:?}"));
            let facts = image.kernel(name).ok_or_else(absent)?;
            let symbol = self.symbol(&facts.symbol)?;
            // SAFETY: the module was loaded from this image, which has the kernel.
            let function =
                self.call(|backend| unsafe { backend.function(handle, &image, &symbol) })?;
            let (overlaps, applies_function) = (facts.overlaps, applied_function(name).is_some());
            Ok(Kernel { name: name.to_owned(), function, overlaps, is_builtin, applies_function })
        };
        let kernels = recipe(program).kernels().map(look_up).collect::<Result<_>>();
        // Unloading here might wait for the device.
        let kernels =
            kernels.inspect_err(|_| self.device.defer(Retired::Module(handle), Vec::new()))?;
        Ok(Module { handle, name: recipe(program).name().to_owned(), kernels, image })
    }

    /// Calls `body`, which sets up a vendor's library. Like a load, that may wait for the device.
    pub fn like_a_load<T>(self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        let (_untrapped, _permit) = (Untrapped::enter(), Permit::wait_for_load(self));
        self.relaxed(body)
    }

    fn symbol(self, name: &str) -> Result<CString> {
        CString::new(name).map_err(|_| self.invalid(format!("{name:?} holds a NUL")))
    }

    /// The device's place for this crate's own program.
    pub(crate) fn own_builtin(self) -> &'static Builtin {
        &self.device.builtins.own
    }

    /// The device's places for the algorithms' programs, of which there are `count`.
    #[inline]
    pub fn algorithm_builtins(self, count: usize) -> &'static [Builtin] {
        self.device
            .builtins
            .algorithms
            .get_or_init(|| (0..count).map(|_| Builtin::default()).collect())
    }

    /// The kernels of the built-in program that belongs in `place`, in the program's order.
    ///
    /// # Safety
    /// The place is this device's. The program holds device code only, and each kernel calls
    /// `await_predecessor()` before it touches memory that another may write.
    #[inline]
    pub unsafe fn builtin(
        self,
        place: &'static Builtin,
        program: impl FnOnce() -> Program,
    ) -> Result<&'static [Kernel]> {
        if let Some((_, kernels)) = place.loaded.get() {
            return Ok(kernels);
        }
        let _loading = place.loading.lock();
        if let Some((_, kernels)) = place.loaded.get() {
            return Ok(kernels);
        }
        // SAFETY: this function has the same requirements.
        let Module { handle, kernels, .. } = unsafe { self.load_as(&program(), true) }?;
        Ok(&place.loaded.get_or_init(|| (handle, kernels)).1)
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
    /// `stream` is valid, `arguments` fit the kernel's parameters, and the kernel's module and the
    /// memory that it uses stay valid and free of conflicting use until it has finished.
    #[inline]
    pub unsafe fn launch(
        self,
        stream: StreamHandle,
        kernel: &Kernel,
        launch: &Launch,
        arguments: &[*const c_void],
        reach: Reach,
    ) -> Result<()> {
        let (grid, block, shared_bytes) = self.check_launch(kernel, launch)?;
        if grid.contains(&0) {
            return Ok(());
        }
        let (function, overlaps) = (kernel.function.handle, kernel.overlaps);
        let grants = match self.device.checks_accesses() {
            true => self.device.grants(reach, kernel.is_builtin || kernel.applies_function),
            false => None,
        };
        let grants = grants.as_ref();
        let dispatch =
            Dispatch { function, grid, block, shared_bytes, arguments, overlaps, grants };
        // SAFETY: the shape has been checked, and the caller guarantees the stream and the arguments.
        let launch = || self.call(|backend| unsafe { backend.launch(stream, &dispatch) });
        match kernel.is_builtin || kernel.applies_function {
            // An algorithm is traced as a whole.
            true => launch(),
            // SAFETY: the caller guarantees the stream.
            false => unsafe { self.traced(stream, Category::Kernel, Some(&kernel.name), launch) },
        }
    }
}
