//! Modules and launches.

use crate::internals::Gpu;
use device_api::ErrorKind;
use device_api::contract::{
    Dispatch, Failure, Function, FunctionHandle, Kernels, ModuleHandle, Outcome, StreamHandle,
};
use device_toolchain::Image;
use std::ffi::CStr;
use std::ptr;

impl Kernels for Gpu {
    unsafe fn load(&self, image: &Image) -> Outcome<ModuleHandle> {
        let mut module = ptr::null_mut();
        // SAFETY: the image is a whole code object.
        unsafe { call!(self, hipModuleLoadData(&mut module, image.bytes.as_ptr().cast())) }?;
        Ok(ModuleHandle::new(module))
    }

    unsafe fn unload(&self, module: ModuleHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipModuleUnload(module.get())) }
    }

    unsafe fn function(
        &self,
        module: ModuleHandle,
        image: &Image,
        name: &CStr,
    ) -> Outcome<Function> {
        let mut function = ptr::null_mut();
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, hipModuleGetFunction(&mut function, module.get(), name.as_ptr())) }?;
        // The runtime has no call that tells a kernel's parameters.
        let facts = image.kernels.iter().find(|kernel| kernel.symbol.as_bytes() == name.to_bytes());
        let facts = facts.ok_or_else(|| {
            Failure::new(ErrorKind::Compile, format!("the code object does not describe {name:?}"))
        })?;
        Ok(Function {
            handle: FunctionHandle::new(function),
            slots: facts.slots.clone(),
            max_threads: facts.max_threads as u32,
            static_shared_bytes: facts.shared_bytes,
            registers: facts.registers as u32,
            local_bytes: facts.local_bytes,
        })
    }

    unsafe fn global(&self, module: ModuleHandle, name: &CStr) -> Outcome<usize> {
        let (mut address, mut bytes) = (ptr::null_mut(), 0);
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            call!(self, hipModuleGetGlobal(&mut address, &mut bytes, module.get(), name.as_ptr()))
        }?;
        Ok(address as usize)
    }

    unsafe fn occupancy(
        &self,
        function: FunctionHandle,
        threads: u32,
        shared_bytes: usize,
    ) -> Outcome<u32> {
        let (mut blocks, function, threads) = (0, function.get(), threads as i32);
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            call!(
                self,
                hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
                    &mut blocks,
                    function,
                    threads,
                    shared_bytes
                )
            )
        }?;
        Ok(blocks as u32)
    }

    unsafe fn launch(&self, stream: StreamHandle, dispatch: &Dispatch) -> Outcome<()> {
        let Dispatch { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, .. } = *dispatch;
        let (function, stream) = (dispatch.function.get(), stream.get());
        let (arguments, extra) = (dispatch.arguments.as_ptr().cast_mut().cast(), ptr::null_mut());
        // SAFETY: the caller keeps the contract's rules, and the runtime only reads the arguments.
        unsafe {
            call!(
                self,
                hipModuleLaunchKernel(
                    function,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    shared_bytes,
                    stream,
                    arguments,
                    extra
                )
            )
        }
    }
}
