//! Writes a file so that a failure, such as a full disk, leaves the earlier file as it was.

use anyhow::{Context, Result};
use std::fs::{File, Permissions};
use std::io::{BufWriter, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use tempfile::NamedTempFile;

/// A complete temporary file, and the path that it will take. Dropping it removes the file.
#[must_use]
pub struct Replacement(Option<(NamedTempFile, PathBuf)>);

fn write_to(file: &File, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut writer = BufWriter::new(file);
    contents(&mut writer)?;
    Ok(writer.flush()?)
}

impl Replacement {
    /// Writes `contents` beside `path`. A device or a pipe cannot be replaced, and is written at once.
    pub fn write(path: &Path, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let write = || {
            // Opening the earlier file changes nothing, and fails if the user may not write it.
            let (path, permissions) = match File::options().write(true).open(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => (path::absolute(path)?, None),
                Err(error) => return Err(error.into()),
                Ok(file) => match file.metadata()? {
                    earlier if earlier.is_file() => {
                        (path.canonicalize()?, Some(earlier.permissions()))
                    }
                    _ => return write_to(&file, contents).map(|()| Self(None)),
                },
            };
            let file = tempfile::Builder::new()
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(path.parent().context("it is not the name of a file")?)?;
            if let Some(permissions) = permissions {
                file.as_file().set_permissions(permissions)?;
            }
            write_to(file.as_file(), contents)?;
            // A network file system may report a full disk only now.
            file.as_file().sync_all()?;
            Ok(Self(Some((file, path))))
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Puts the new file in the place of the earlier one, in one step.
    pub fn commit(self) -> Result<()> {
        let Some((file, path)) = self.0 else { return Ok(()) };
        let renamed = file.persist(&path).map(drop).map_err(|failure| failure.error);
        renamed.with_context(|| format!("cannot write {}", path.display()))
    }
}
