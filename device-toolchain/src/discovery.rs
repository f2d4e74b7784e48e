//! Finds and loads the vendors' libraries.
//!
//! A library is looked for in the process, in the trees that the environment names, on the
//! loader's path and in the usual trees, in that order. It is never unloaded: vendors' libraries
//! start threads and register exit handlers.

use crate::settings;
use libloading::os::unix::{self, RTLD_LOCAL, RTLD_NOW};
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::fmt;
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Where a vendor's software is installed.
#[derive(Clone, Copy, Debug)]
pub struct Sdk {
    variables: &'static [&'static str],
    usual: &'static [&'static str],
}

/// AMD's ROCm.
pub const ROCM: Sdk = Sdk { variables: &["ROCM_PATH", "HIP_PATH"], usual: &["/opt/rocm", "/usr"] };

/// NVIDIA's CUDA toolkit.
pub const CUDA: Sdk =
    Sdk { variables: &["CUDA_PATH", "CUDA_HOME"], usual: &["/usr/local/cuda", "/usr"] };

/// No tree: for what comes with a kernel driver, and so is on the loader's path.
pub const SYSTEM: Sdk = Sdk { variables: &[], usual: &[] };

impl Sdk {
    fn named_trees(self) -> impl Iterator<Item = PathBuf> {
        self.variables.iter().filter_map(|variable| settings::path(variable))
    }

    /// Looks `within` the named trees, then along the variable `path_list`, then within the usual trees.
    fn first_file(self, within: &[&str], path_list: &str, names: &[&str]) -> Option<PathBuf> {
        let in_tree = |tree: PathBuf| within.iter().map(move |folder| tree.join(folder));
        let listed = std::env::var_os(path_list).unwrap_or_default();
        let folders = (self.named_trees().flat_map(in_tree))
            .chain(std::env::split_paths(&listed).filter(|folder| folder.is_absolute()))
            .chain(self.usual.iter().map(PathBuf::from).flat_map(in_tree));
        let found = folders
            .flat_map(|folder| names.iter().map(move |name| folder.join(name)))
            .find(|path| path.is_file());
        std::path::absolute(found?).ok()
    }

    /// The first of the programs `names` that can be found. A name may also be a path.
    pub(crate) fn program(self, names: &[&str]) -> Option<PathBuf> {
        match names {
            [path] if path.contains('/') => {
                std::path::absolute(path).ok().filter(|path| path.is_file())
            }
            _ => self.first_file(&["bin", "llvm/bin"], "PATH", names),
        }
    }

    /// A file of one of its trees.
    pub(crate) fn file(self, path: &str) -> Option<PathBuf> {
        self.first_file(&[""], "", &[path])
    }

    /// Where [`library`](Self::library) would look first with success, as far as files tell.
    pub(crate) fn likely_library(self, names: &[&str]) -> Option<PathBuf> {
        self.first_file(&["lib", "lib64"], "LD_LIBRARY_PATH", names)
    }

    /// Loads the first of `names` that can be found.
    pub fn library(self, names: &[&str]) -> Result<Library, NotLoaded> {
        if let Some(library) = names.iter().find_map(|name| Library::already_loaded(name)) {
            return Ok(library);
        }
        let in_tree = |tree: PathBuf| ["lib", "lib64"].map(|folder| tree.join(folder));
        let folders = (self.named_trees().flat_map(in_tree))
            .chain([PathBuf::new()])
            .chain(self.usual.iter().map(PathBuf::from).flat_map(in_tree));
        Library::first(folders, names)
    }
}

/// A loaded library.
#[derive(Debug)]
pub struct Library {
    handle: ManuallyDrop<unix::Library>,
    path: PathBuf,
}

impl Library {
    /// Loads the first of `names` that is in `folder`.
    pub fn in_folder(folder: &Path, names: &[&str]) -> Result<Self, NotLoaded> {
        Self::first([folder.to_owned()], names)
    }

    /// The library of this name, if the process has loaded it.
    pub fn already_loaded(name: &str) -> Option<Self> {
        Self::open(Path::new(name), libc::RTLD_NOLOAD).ok()
    }

    fn first(
        folders: impl IntoIterator<Item = PathBuf>,
        names: &[&str],
    ) -> Result<Self, NotLoaded> {
        let mut attempts = Vec::new();
        for folder in folders {
            for path in names.iter().map(|name| folder.join(name)) {
                match Self::open(&path, 0) {
                    Ok(library) => return Ok(library),
                    Err(reason) => attempts.push(Attempt::new(path, reason)),
                }
            }
        }
        Err(NotLoaded { attempts })
    }

    fn open(path: &Path, flags: i32) -> Result<Self, String> {
        // SAFETY: these are vendors' libraries, whose initialisers ask nothing of the caller.
        let opened = unsafe { unix::Library::open(Some(path), RTLD_NOW | RTLD_LOCAL | flags) };
        let handle = opened.map_err(|error| loader_message(&error))?.into_raw();
        // SAFETY: `handle` comes from `dlopen` and is never closed.
        let (handle, path) = unsafe { (unix::Library::from_raw(handle), loaded_from(handle)) };
        Ok(Self { handle: ManuallyDrop::new(handle), path })
    }

    /// The file that was loaded.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that holds the file, and the rest of its tree's libraries.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Fails if this library of `product` is older than `oldest`, or lacks a function that it needs.
    pub fn require(
        &self,
        product: &str,
        version: (u32, u32),
        oldest: (u32, u32),
        missing: Option<&str>,
    ) -> Result<(), Unfit> {
        let found = format!("{} is {product} {}.{}", self.path.display(), version.0, version.1);
        if version < oldest {
            return Err(Unfit(format!(
                "{found}, and {}.{} or later is needed",
                oldest.0, oldest.1
            )));
        }
        missing.map_or(Ok(()), |name| Err(Unfit(format!("{found}, and lacks {name}"))))
    }

    /// Looks up a function.
    ///
    /// # Safety
    /// `F` is the function's pointer type.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        unsafe { self.handle.get::<F>(name) }.ok().map(|symbol| *symbol)
    }
}

/// Why a library that has been loaded cannot be used.
#[derive(Debug)]
pub struct Unfit(pub String);

/// What `dlerror` said.
pub fn loader_message(error: &libloading::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}

/// # Safety
/// `handle` comes from `dlopen`.
unsafe fn loaded_from(handle: *mut c_void) -> PathBuf {
    /// The start of the loader's `link_map`.
    #[repr(C)]
    struct LinkMap {
        base: usize,
        name: *const c_char,
    }
    let mut map: *const LinkMap = std::ptr::null();
    // SAFETY: every loaded library has a link map, whose name is a C string.
    let name = unsafe {
        libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut map).cast());
        CStr::from_ptr((*map).name)
    };
    OsStr::from_bytes(name.to_bytes()).into()
}

#[derive(Debug)]
struct Attempt {
    path: PathBuf,
    /// Why a file that is there could not be loaded.
    fault: Option<String>,
}

impl Attempt {
    fn new(path: PathBuf, reason: String) -> Self {
        // Of a bare name that it finds, the loader reports the full path, or a dependency's name.
        let absent = !path.exists() && reason.starts_with(&format!("{}:", path.display()));
        Self { path, fault: (!absent).then_some(reason) }
    }
}

/// Every path that was tried for a library, and why each failed.
#[derive(Debug)]
pub struct NotLoaded {
    attempts: Vec<Attempt>,
}

impl NotLoaded {
    /// Whether the library is installed and yet cannot be loaded.
    pub fn is_broken(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.fault.is_some())
    }
}

impl fmt::Display for NotLoaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut absent = Vec::new();
        for Attempt { path, fault } in &self.attempts {
            match fault {
                Some(fault) => write!(f, "{} does not load ({fault}); ", path.display())?,
                None => absent.push(path.display().to_string()),
            }
        }
        write!(
            f,
            "not found: {}",
            if absent.is_empty() { "none".into() } else { absent.join(", ") }
        )
    }
}
