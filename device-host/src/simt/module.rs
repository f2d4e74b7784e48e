//! Loads a host image, which is a shared object, without writing a file.

use super::Kernel;
use super::abi::Entry;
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

/// A loaded image. Each has its own variables, however often the same image is loaded.
#[derive(Debug)]
pub struct Module {
    kernels: Vec<(String, Kernel)>,
    library: Library,
    /// Last, so that it is dropped after the library.
    _file: MemoryFile,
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
        let file = MemoryFile::new(&image.bytes).map_err(failure)?;
        // SAFETY: device code has no initialisers.
        let library = unsafe { Library::open(Some(&file.path), RTLD_NOW | RTLD_LOCAL) };
        let library = library.map_err(|error| failure(loader_message(&error)))?;
        let mut module = Self { kernels: Vec::new(), library, _file: file };
        for Facts { name, symbol, .. } in &image.kernels {
            let entry = module.address(symbol)? as *const Entry;
            // SAFETY: the toolchain gives each kernel an entry under its symbol.
            module.kernels.push((symbol.clone(), unsafe {
                Kernel::new(name, &*entry, image.target.warp_size())
            }));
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
