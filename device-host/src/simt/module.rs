//! Loads a host image, which is a shared object, without writing a file.

use super::Kernel;
use super::abi::{Entry, Observer};
use super::lines::Lines;
use crate::check::{self, Variables};
use device_api::ErrorKind;
use device_api::contract::{Failure, Outcome};
use device_toolchain::Image;
use device_toolchain::discovery::loader_message;
use device_toolchain::image::Facts;
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use std::ffi::c_void;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A loaded image. Each has its own variables, however often the same image is loaded.
#[derive(Debug)]
pub struct Module {
    kernels: Vec<(String, Kernel)>,
    library: Library,
    /// Last, so that it is dropped after the library.
    _file: Option<MemoryFile>,
}

#[derive(Debug)]
struct MemoryFile {
    path: PathBuf,
    file: Option<File>,
}

impl MemoryFile {
    fn new(bytes: &[u8]) -> io::Result<Self> {
        // SAFETY: the name is a C string, and the new descriptor has no other owner.
        let mut file = unsafe {
            match libc::memfd_create(c"anydevice-kernels".as_ptr(), libc::MFD_CLOEXEC) {
                -1 => return Err(io::Error::last_os_error()),
                descriptor => File::from_raw_fd(descriptor),
            }
        };
        file.write_all(bytes)?;
        // A debugger opens this path too, and `self` would then be the debugger.
        let process = Path::new("/proc").join(fs::read_link("/proc/self")?);
        Ok(Self { path: process.join(format!("fd/{}", file.as_raw_fd())), file: Some(file) })
    }
}

impl Drop for MemoryFile {
    fn drop(&mut self) {
        // While the loader knows this path, a later image with the same descriptor would be taken
        // for this one.
        // SAFETY: nothing is loaded anew.
        if unsafe { Library::open(Some(&self.path), RTLD_NOW | libc::RTLD_NOLOAD) }.is_ok() {
            std::mem::forget(self.file.take());
        }
    }
}

fn failure(text: impl std::fmt::Display) -> Failure {
    Failure::new(ErrorKind::Driver, format!("cannot load kernels into this process: {text}"))
}

impl Module {
    /// Loads `image`.
    ///
    /// # Safety
    /// It is a host image that holds device code only.
    pub unsafe fn load(image: &Image) -> Outcome<Self> {
        let open = |path: &Path| {
            // SAFETY: device code has no initialisers.
            let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) };
            library.map_err(|error| failure(loader_message(&error)))
        };
        // A file may be on a file system that runs no code.
        let (library, file) = match image.path.as_deref().map(open) {
            Some(Ok(library)) => (library, None),
            _ => {
                let file = MemoryFile::new(&image.bytes).map_err(failure)?;
                (open(&file.path)?, Some(file))
            }
        };
        let mut module = Self { kernels: Vec::new(), library, _file: file };
        let Some(first) = image.kernels.first() else { return Ok(module) };
        let lines = Arc::new(Lines::new(image.bytes.clone(), module.address(&first.symbol)?));
        let variables = module.address("anydevice_observer").ok().map(|observer| {
            // SAFETY: only a checked image has this variable, which is of this type. None of its
            // code has run yet.
            unsafe { *(observer as *mut Observer) = check::observe };
            Variables::of(&lines).ok_or_else(|| failure("a checked image has no symbols"))
        });
        let variables = variables.transpose()?;
        for Facts { name, symbol, .. } in &image.kernels {
            let (entry, warp_size) =
                (module.address(symbol)? as *const Entry, image.target.warp_size());
            // SAFETY: the toolchain gives each kernel an entry under its symbol.
            let kernel =
                unsafe { Kernel::new(name, &*entry, warp_size, lines.clone(), variables.clone()) };
            module.kernels.push((symbol.clone(), kernel));
        }
        Ok(module)
    }

    /// One of its kernels, by its symbol.
    pub fn kernel(&self, symbol: &str) -> Outcome<&Kernel> {
        let found = self.kernels.iter().find(|(known, _)| known == symbol);
        found
            .map(|(_, kernel)| kernel)
            .ok_or_else(|| failure(format!("there is no kernel {symbol}")))
    }

    /// The address of one of its variables.
    pub fn address(&self, name: &str) -> Outcome<usize> {
        // SAFETY: the symbol is only taken as an address.
        let symbol = unsafe { self.library.get::<*mut c_void>(name) };
        Ok(*symbol.map_err(|error| failure(loader_message(&error)))? as usize)
    }
}
