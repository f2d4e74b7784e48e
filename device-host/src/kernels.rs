//! Modules and launches, on the SIMT machine.

use crate::control::Cpu;
use crate::internals::Command;
use crate::simt::{self, Kernel, Launch, Module};
use device_api::contract::{
    Dispatch, Function, FunctionHandle, Kernels, ModuleHandle, Outcome, StreamHandle,
};
use device_toolchain::Image;
use std::ffi::CStr;

/// A launch that waits in a queue or a graph, with a copy of its arguments.
pub(crate) struct Packet {
    kernel: FunctionHandle,
    launch: Launch,
}

impl Packet {
    /// # Safety
    /// The kernel's module is loaded, and the launch is sound.
    pub unsafe fn run(&self, helpers: usize) -> Outcome<()> {
        // SAFETY: the caller vouches for both.
        unsafe { (*self.kernel.get::<Kernel>()).run(&self.launch, helpers) }
    }

    /// How long it would take one core, and how many cores could share it.
    ///
    /// # Safety
    /// The kernel's module is loaded.
    pub unsafe fn estimate(&self) -> (u64, u64) {
        // SAFETY: the caller guarantees that the kernel is loaded.
        unsafe { &*self.kernel.get::<Kernel>() }.estimate(&self.launch)
    }
}

impl Kernels for Cpu {
    unsafe fn load(&self, image: &Image) -> Outcome<ModuleHandle> {
        // SAFETY: the caller vouches for the image.
        Ok(ModuleHandle::new(Box::into_raw(Box::new(unsafe { Module::load(image) }?))))
    }

    unsafe fn unload(&self, module: ModuleHandle) -> Outcome<()> {
        // SAFETY: the caller gives the handle up.
        drop(unsafe { Box::from_raw(module.get::<Module>()) });
        Ok(())
    }

    unsafe fn function(&self, module: ModuleHandle, _: &Image, name: &CStr) -> Outcome<Function> {
        // SAFETY: the caller keeps the contract's rules.
        let kernel = unsafe { &*module.get::<Module>() }.kernel(&name.to_string_lossy())?;
        Ok(Function {
            handle: FunctionHandle::new(kernel),
            slots: kernel.slots().to_vec(),
            max_threads: simt::MAX_THREADS,
            static_shared_bytes: 0,
            registers: 0,
            local_bytes: 0,
        })
    }

    unsafe fn global(&self, module: ModuleHandle, name: &CStr) -> Outcome<usize> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { &*module.get::<Module>() }.address(&name.to_string_lossy())
    }

    unsafe fn occupancy(&self, _: FunctionHandle, _: u32, _: usize) -> Outcome<u32> {
        // A core runs one block at a time.
        Ok(1)
    }

    unsafe fn launch(&self, stream: StreamHandle, dispatch: &Dispatch) -> Outcome<()> {
        let Dispatch { function: kernel, grid, block, shared_bytes, grants, .. } = *dispatch;
        let mut arguments = Vec::new();
        // SAFETY: the caller keeps the contract's rules, and gives a value for each slot.
        unsafe {
            for (slot, &value) in (*kernel.get::<Kernel>()).slots().iter().zip(dispatch.arguments) {
                arguments.resize(slot.offset, 0);
                arguments.extend_from_slice(std::slice::from_raw_parts(value.cast(), slot.bytes));
            }
            let launch = Launch { grid, block, shared_bytes, arguments, grants: grants.cloned() };
            self.queue(stream).push(Command::Launch(Packet { kernel, launch }))
        }
    }
}
