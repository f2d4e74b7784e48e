//! Fingerprints this crate's sources, so that the cache never serves what other flags or headers made.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{fs, io};

fn absorb(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_file() {
        return fs::read(path).map(|bytes| hasher.write(&bytes));
    }
    let mut children =
        fs::read_dir(path)?.map(|child| Ok(child?.path())).collect::<io::Result<Vec<_>>>()?;
    children.sort();
    children.iter().try_for_each(|child| absorb(child, hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for path in ["include", "src/compilers", "src/unit.rs"] {
        println!("cargo::rerun-if-changed={path}");
        absorb(Path::new(path), &mut hasher)?;
    }
    println!("cargo::rustc-env=TOOLCHAIN_FINGERPRINT={:x}", hasher.finish());
    Ok(())
}
