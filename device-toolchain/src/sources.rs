//! Saves what the compilers are given, for a debugger or for a look at what went wrong.

use crate::program::Recipe;
use crate::settings;
use crate::unit::Unit;
use std::path::Path;
use std::{fs, io};

/// Writes the program into a folder named by its hash, if `ANYDEVICE_SAVE_SOURCES` asks for that.
pub(crate) fn save(recipe: &Recipe) {
    if let Some(root) = settings::path("ANYDEVICE_SAVE_SOURCES")
        && let Ok(unit) = Unit::new(recipe)
        && let Err(error) = write(&unit, &root)
    {
        log::warn!("ANYDEVICE_SAVE_SOURCES: cannot write to {}: {error}", root.display());
    }
}

fn write(unit: &Unit, root: &Path) -> io::Result<()> {
    let folder = root.join(&unit.hash);
    if folder.exists() {
        return Ok(());
    }
    fs::create_dir_all(root)?;
    let draft = tempfile::tempdir_in(root)?;
    unit.write(draft.path())?;
    let flags =
        unit.recipe.flags.iter().map(|flag| {
            format!("{} {}.{} {}\n", flag.platform, flag.since.0, flag.since.1, flag.text)
        });
    fs::write(draft.path().join("flags.txt"), String::from_iter(flags))?;
    let kernels = unit.names.iter().map(|name| name.text() + "\n");
    fs::write(draft.path().join("kernels.txt"), String::from_iter(kernels))?;
    // Another process may have been faster.
    fs::rename(draft.path(), &folder)
        .or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })
}
