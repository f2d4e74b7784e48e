//! Modules and launches.

use crate::bindings::cuda::*;
use crate::internals::Gpu;
use device_api::contract::{
    Dispatch, Function, FunctionHandle, Kernels, ModuleHandle, Outcome, StreamHandle,
};
use device_toolchain::Image;
use device_toolchain::image::Slot;
use std::ffi::CStr;
use std::ptr;

impl Gpu {
    /// # Safety
    /// `function` is loaded.
    unsafe fn slots(&self, function: CUfunction) -> Outcome<Vec<Slot>> {
        let mut slots = Vec::new();
        loop {
            let (mut offset, mut bytes) = (0, 0);
            // SAFETY: the caller vouches for the function.
            match unsafe {
                call!(self, cuFuncGetParamInfo(function, slots.len(), &mut offset, &mut bytes))
            } {
                Ok(()) => slots.push(Slot { offset, bytes, ..Slot::default() }),
                // The driver has no other way to tell how many there are.
                Err(failure) if failure.code == Some(CUDA_ERROR_INVALID_VALUE as i32) => {
                    return Ok(slots);
                }
                Err(failure) => return Err(failure),
            }
        }
    }
}

impl Kernels for Gpu {
    unsafe fn load(&self, image: &Image) -> Outcome<ModuleHandle> {
        let mut module = ptr::null_mut();
        // SAFETY: the image is a whole cubin, or PTX that ends in a NUL.
        unsafe { call!(self, cuModuleLoadData(&mut module, image.bytes.as_ptr().cast())) }?;
        Ok(ModuleHandle::new(module))
    }

    unsafe fn unload(&self, module: ModuleHandle) -> Outcome<()> {
        self.waiting_kernels.lock().remove(&module);
        // SAFETY: the caller keeps the contract's rules.
        unsafe { call!(self, cuModuleUnload(module.get())) }
    }

    unsafe fn function(
        &self,
        module: ModuleHandle,
        image: &Image,
        name: &CStr,
    ) -> Outcome<Function> {
        let mut function = ptr::null_mut();
        // SAFETY: the caller keeps the contract's rules, and the pointers are to live values.
        unsafe {
            call!(self, cuModuleGetFunction(&mut function, module.get(), name.as_ptr()))?;
            let mut waiting = image.kernels.iter().filter(|facts| facts.overlaps);
            if waiting.any(|facts| facts.symbol.as_bytes() == name.to_bytes()) {
                let handle = FunctionHandle::new(function);
                self.waiting_kernels.lock().entry(module).or_default().push(handle);
            }
            let attribute = |attribute| {
                let mut value = 0;
                call!(self, cuFuncGetAttribute(&mut value, attribute, function))
                    .map(|()| value as u32)
            };
            let static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)? as usize;
            // A kernel gets more than 48 KiB only if it has been allowed to.
            let room = (self.description.shared_bytes_per_block - static_shared_bytes) as i32;
            call!(
                self,
                cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, room)
            )?;
            Ok(Function {
                handle: FunctionHandle::new(function),
                slots: self.slots(function)?,
                max_threads: attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
                static_shared_bytes,
                registers: attribute(CU_FUNC_ATTRIBUTE_NUM_REGS)?,
                local_bytes: attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)? as usize,
            })
        }
    }

    unsafe fn global(&self, module: ModuleHandle, name: &CStr) -> Outcome<usize> {
        let mut address = 0;
        // SAFETY: the caller keeps the contract's rules.
        unsafe {
            call!(
                self,
                cuModuleGetGlobal_v2(&mut address, ptr::null_mut(), module.get(), name.as_ptr())
            )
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
                cuOccupancyMaxActiveBlocksPerMultiprocessor(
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
        let Dispatch { function, grid, block, shared_bytes, arguments, overlaps, .. } = *dispatch;
        let arguments = arguments.as_ptr().cast_mut().cast();
        if !overlaps {
            let ([gx, gy, gz], [bx, by, bz], no_extras) = (grid, block, ptr::null_mut());
            let (function, stream) = (function.get(), stream.get());
            // SAFETY: the caller keeps the contract's rules, and the driver only reads the arguments.
            return unsafe {
                call!(
                    self,
                    cuLaunchKernel(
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
                        no_extras
                    )
                )
            };
        }
        let mut overlap = CUlaunchAttribute {
            id: CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            ..Default::default()
        };
        overlap.value.programmaticStreamSerializationAllowed = 1;
        let config = CUlaunchConfig {
            gridDimX: grid[0],
            gridDimY: grid[1],
            gridDimZ: grid[2],
            blockDimX: block[0],
            blockDimY: block[1],
            blockDimZ: block[2],
            sharedMemBytes: shared_bytes,
            hStream: stream.get(),
            attrs: &mut overlap,
            numAttrs: 1,
        };
        // SAFETY: the caller keeps the contract's rules, and the driver only reads the arguments.
        unsafe {
            call!(self, cuLaunchKernelEx(&config, function.get(), arguments, ptr::null_mut()))
        }
    }
}
