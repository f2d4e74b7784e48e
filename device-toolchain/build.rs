//! Lists the headers that this crate embeds, and fingerprints its sources, so that the cache never
//! serves what other flags or headers made.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The files at or under `path`, in order.
fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if path.is_file() {
        return Ok(vec![path.to_owned()]);
    }
    let mut children =
        fs::read_dir(path)?.map(|child| Ok(child?.path())).collect::<io::Result<Vec<_>>>()?;
    children.sort();
    Ok(children.iter().map(|child| files(child)).collect::<io::Result<Vec<_>>>()?.concat())
}

fn main() -> Result<(), Box<dyn Error>> {
    for folder in ["include", "standard"] {
        let mut list = String::new();
        for path in files(Path::new(folder))? {
            let (name, whole) = (path.strip_prefix(folder)?, std::path::absolute(&path)?);
            list += &format!("({name:?}, include_str!({whole:?})),\n");
        }
        fs::write(format!("{}/{folder}.rs", env::var("OUT_DIR")?), format!("&[\n{list}]\n"))?;
    }
    let mut hasher = DefaultHasher::new();
    for path in ["include", "standard", "src"] {
        println!("cargo::rerun-if-changed={path}");
        for file in files(Path::new(path))? {
            hasher.write(&fs::read(file)?);
        }
    }
    println!("cargo::rustc-env=TOOLCHAIN_FINGERPRINT={:x}", hasher.finish());
    Ok(())
}
