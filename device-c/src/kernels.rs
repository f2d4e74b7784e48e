//! Users' programs, modules and launches.

use crate::arguments::*;
use crate::control::{PLATFORMS, anydevice_device, anydevice_platform};
use crate::status::*;
use anydevice::{Launch, Program, Result};
use device_api::contract::StreamHandle;
use device_api::raw::{self, Reach};
use std::ffi::{c_char, c_void};

/// HIP C++ device code: sources, headers and defines, and the names of its kernels.
pub struct anydevice_program(Program);

/// A program that is loaded on a device.
pub struct anydevice_module {
    pub(crate) device: &'static anydevice_device,
    pub(crate) loaded: raw::Module,
}

fn change(
    program: Option<&mut anydevice_program>,
    name: &'static str,
    change: impl FnOnce(Program) -> Result<Program>,
) -> anydevice_status {
    guarded(name, || {
        let program = given(program, "the program")?;
        change(program.0.clone()).map(|changed| program.0 = changed)
    })
}

/// Creates a program of one source. Compilers' messages call it `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_program_create(
    name: *const c_char,
    source: *const c_char,
    out_program: *mut *mut anydevice_program,
) -> anydevice_status {
    // SAFETY: both texts are null or C strings, and `out_program` is null or writable.
    guarded("program_create", || unsafe {
        let program = Program::new(text(name, "the name")?, text(source, "the source")?);
        write_result(out_program, || Ok(Box::into_raw(Box::new(anydevice_program(program)))))
    })
}

/// Creates a program of one source file. It and the files that it includes are read at each load.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_program_from_file(
    path: *const c_char,
    out_program: *mut *mut anydevice_program,
) -> anydevice_status {
    // SAFETY: `path` is null or a C string, and `out_program` is null or writable.
    guarded("program_from_file", || unsafe {
        let program = Program::from_file(file_path(path)?);
        write_result(out_program, || Ok(Box::into_raw(Box::new(anydevice_program(program)))))
    })
}

/// Destroys a program. Modules that were loaded from it stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_program_destroy(
    program: *mut anydevice_program,
) -> anydevice_status {
    guarded("program_destroy", || {
        // SAFETY: the caller gives the program up.
        address(program, 1, "the program").map(|_| drop(unsafe { Box::from_raw(program) }))
    })
}

/// Adds a source, which may call the device functions of the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_program_source(
    program: Option<&mut anydevice_program>,
    name: *const c_char,
    source: *const c_char,
) -> anydevice_status {
    // SAFETY: each text is null or a C string, which is copied.
    change(program, "program_source", |program| unsafe {
        Ok(program.source(text(name, "the name")?, text(source, "the source")?))
    })
}

/// Adds a source file, which may call the device functions of the other sources.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_program_file(
    program: Option<&mut anydevice_program>,
    path: *const c_char,
) -> anydevice_status {
    // SAFETY: `path` is null or a C string, which is copied.
    change(program, "program_file", |program| Ok(program.file(unsafe { file_path(path) }?)))
}

/// Adds a folder in which #include looks, after those that were added before.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_program_include_folder(
    program: Option<&mut anydevice_program>,
    path: *const c_char,
) -> anydevice_status {
    change(program, "program_include_folder", |program| {
        // SAFETY: `path` is null or a C string, which is copied.
        Ok(program.include_folder(unsafe { file_path(path) }?))
    })
}

/// Adds a header, which an #include of `name` finds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_program_header(
    program: Option<&mut anydevice_program>,
    name: *const c_char,
    header: *const c_char,
) -> anydevice_status {
    // SAFETY: each text is null or a C string, which is copied.
    change(program, "program_header", |program| unsafe {
        Ok(program.header(text(name, "the name")?, text(header, "the header")?))
    })
}

/// Defines a macro.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_program_define(
    program: Option<&mut anydevice_program>,
    name: *const c_char,
    value: *const c_char,
) -> anydevice_status {
    // SAFETY: each text is null or a C string, which is copied.
    change(program, "program_define", |program| unsafe {
        Ok(program.define(text(name, "the name")?, text(value, "the value")?))
    })
}

/// Names a __global__ function that will be launched, such as "step" or "sim::flux<float, 4>".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_program_kernel(
    program: Option<&mut anydevice_program>,
    name: *const c_char,
) -> anydevice_status {
    change(program, "program_kernel", |program| {
        // SAFETY: `name` is null or a C string, which is copied.
        Ok(program.kernel(unsafe { text(name, "the name") }?))
    })
}

/// Names a __device__ function of the first source for anydevice_apply. It may touch only its
/// arguments. This makes the program reproducible.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_program_function(
    program: Option<&mut anydevice_program>,
    name: *const c_char,
) -> anydevice_status {
    change(program, "program_function", |program| {
        // SAFETY: `name` is null or a C string, which is copied.
        Ok(program.function(unsafe { text(name, "the name") }?))
    })
}

/// Passes one argument to the compilers of a platform.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_program_flag(
    program: Option<&mut anydevice_program>,
    platform: anydevice_platform,
    flag: *const c_char,
) -> anydevice_status {
    change(program, "program_flag", |program| {
        // SAFETY: `flag` is null or a C string, which is copied.
        Ok(program
            .flag(choice(&PLATFORMS, platform, "a platform")?, unsafe { text(flag, "the flag") }?))
    })
}

/// Asks for arithmetic that gives the same bits on every platform.
#[unsafe(no_mangle)]
pub extern "C" fn anydevice_program_reproducible(
    program: Option<&mut anydevice_program>,
) -> anydevice_status {
    change(program, "program_reproducible", |program| Ok(program.reproducible()))
}

/// Loads a program, from the cache or by compiling it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_module_load(
    device: Option<&'static anydevice_device>,
    program: Option<&anydevice_program>,
    out_module: *mut *mut anydevice_module,
) -> anydevice_status {
    // SAFETY: a C caller's program holds device code only, and `out_module` is null or writable.
    on_device(device, "module_load", |device, operation| unsafe {
        write_result(out_module, || {
            let loaded = operation.load(&given(program, "the program")?.0)?;
            Ok(Box::into_raw(Box::new(anydevice_module { device, loaded })))
        })
    })
}

/// Waits for the device, and unloads a module.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_module_unload(
    module: *mut anydevice_module,
) -> anydevice_status {
    // SAFETY: the caller gives the module up, and its launches finish first.
    guarded("module_unload", || unsafe {
        let operation = given(module.as_ref(), "the module")?.device.raw.begin("module_unload")?;
        operation.call(|backend| {
            backend.synchronize().and_then(|()| backend.unload(Box::from_raw(module).loaded.handle))
        })
    })
}

/// The address and size of a __device__ or __constant__ variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_module_global(
    module: Option<&anydevice_module>,
    name: *const c_char,
    out_pointer: *mut *mut c_void,
    out_bytes: *mut usize,
) -> anydevice_status {
    // SAFETY: the module is loaded on its own device. `name` is null or a C string, and both places
    // are null or writable.
    guarded("module_global", || unsafe {
        let anydevice_module { device, loaded } = given(module, "the module")?;
        let (address, bytes) =
            loaded.global(device.raw.begin("module_global")?, &text(name, "the name")?)?;
        write_result(out_pointer, || Ok(address as _)).and(write_result(out_bytes, || Ok(bytes)))
    })
}

/// Enqueues a kernel. `grid` and `block` have three sizes each. `arguments` has `count` pointers to
/// the values, and `sizes` their sizes, which are checked against the kernel's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anydevice_launch(
    module: Option<&anydevice_module>,
    kernel: *const c_char,
    grid: *const usize,
    block: *const usize,
    shared_bytes: usize,
    count: usize,
    arguments: *const *const c_void,
    sizes: *const usize,
    stream: *mut c_void,
) -> anydevice_status {
    // SAFETY: each array has the length that is stated for it, and the arguments' sizes are checked
    // against the kernel's. The caller keeps the stream and the kernel's memory valid.
    guarded("launch", || unsafe {
        let anydevice_module { device, loaded } = given(module, "the module")?;
        let operation = device.raw.begin("launch")?;
        let kernel = loaded.kernel(operation, &text(kernel, "the kernel's name")?)?;
        let (arguments, sizes) =
            (list(arguments, count, "arguments")?, list(sizes, count, "sizes")?);
        let expected = kernel.function.slots.iter().map(|slot| slot.bytes);
        if !expected.clone().eq(sizes.iter().copied()) {
            return Err(operation.invalid(format!(
                "{} takes arguments of {:?} bytes, not {sizes:?}",
                kernel.name,
                Vec::from_iter(expected)
            )));
        }
        arguments
            .iter()
            .try_for_each(|&argument| address(argument, 1, "a pointer in arguments").map(drop))?;
        let axes = |sizes, what| list(sizes, 3, what).map(|sizes| [sizes[0], sizes[1], sizes[2]]);
        let launch =
            Launch::new(axes(grid, "grid")?, axes(block, "block")?).shared_bytes(shared_bytes);
        let stream = StreamHandle::new(stream);
        let enqueue = || operation.launch(stream, kernel, &launch, arguments, Reach::Allocations);
        operation.enqueue_commands(stream, 1, enqueue)
    })
}
