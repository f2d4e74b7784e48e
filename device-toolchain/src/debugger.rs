//! Puts a host image and its sources into files, where perf and gdb find them.
//!
//! An image is normally loaded from memory, and its program may be text that no file holds.

use crate::program::Recipe;
use crate::unit::HIP_HEADERS;
use crate::{Cache, Image, Result, settings};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

/// The folder that every image's line tables name. It is long, so that a real one can replace it.
pub(crate) static SOURCE_FOLDER: LazyLock<String> =
    LazyLock::new(|| format!("/{:_<250}~", "sources"));

/// Whether `ANYDEVICE_SYMBOLS` is on. By default it is if perf or a debugger has started the process.
pub fn is_wanted() -> Result<bool> {
    let is_traced = || {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        status
            .lines()
            .any(|line| line.strip_prefix("TracerPid:").is_some_and(|pid| pid.trim() != "0"))
    };
    let setting = settings::parsed(&["ANYDEVICE_SYMBOLS"], settings::switch)?;
    // perf sets this variable for the program that it starts.
    Ok(setting
        .map_or_else(|| settings::text("PERF_BUILDID_DIR").is_some() || is_traced(), |(_, on)| on))
}

/// The name that the program gave a file of the line tables, unless that file is a library's.
pub fn user_file(path: &str) -> Option<&str> {
    let name = path.strip_prefix(&*SOURCE_FOLDER).map_or(path, |rest| rest.trim_start_matches('/'));
    let name = name.trim_start_matches("./");
    let is_library = HIP_HEADERS.iter().any(|(header, _)| *header == name)
        || name.starts_with("/usr/")
        || name.contains("/include/c++/")
        || name.starts_with(crate::names::symbols::TITLE);
    (!is_library).then_some(name)
}

/// Writes the files into a new folder of the cache, and points `image` at its own.
pub(crate) fn publish(image: &mut Image, recipe: &Recipe, cache: &Cache) {
    match cache.new_symbol_folder().and_then(|folder| write(image, recipe, &folder)) {
        Ok(path) => image.path = Some(path),
        Err(error) => log::warn!("perf and gdb will not find {}: {error}", recipe.name()),
    }
}

fn write(image: &Image, recipe: &Recipe, folder: &Path) -> io::Result<PathBuf> {
    let sources = folder.join("sources");
    let own = recipe.sources.iter().chain(&recipe.headers).map(|file| (&*file.name, &*file.text));
    for (name, text) in HIP_HEADERS.iter().copied().chain(own) {
        // Any other name would leave the folder. If it is a real file's, the tools find that file.
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if Path::new(name).components().all(stays_inside) {
            let path = sources.join(name);
            let parent = path.parent().unwrap_or(&sources);
            // A name need not be one that a file can have.
            let _ = fs::create_dir_all(parent).and_then(|()| fs::write(&path, text));
        }
    }
    let (mut bytes, old) = (image.bytes.clone(), SOURCE_FOLDER.as_bytes());
    let mut new = sources.as_os_str().as_bytes().to_vec();
    if new.len() <= old.len() {
        new.resize(old.len(), 0);
        let places = image.bytes.windows(old.len() + 1).enumerate();
        for (start, _) in places.filter(|(_, text)| text.strip_suffix(&[0]) == Some(old)) {
            bytes[start..][..old.len()].copy_from_slice(&new);
        }
    }
    let path = folder.join("anydevice-kernels.so");
    fs::write(&path, bytes).map(|()| path)
}
