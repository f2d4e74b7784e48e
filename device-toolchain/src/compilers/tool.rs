//! A compiler that is a program, and the folder that it works in.

use crate::unit::{Unit, write_hip_headers};
use crate::{Error, Result};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use tempfile::TempDir;

pub(super) struct Tool {
    pub launcher: Vec<String>,
    pub path: PathBuf,
    /// What goes before the arguments of each call.
    pub arguments: Vec<String>,
    pub variables: Vec<(&'static str, OsString)>,
}

/// A temporary folder with the unit's files and the HIP header in it.
pub(super) fn workshop(unit: &Unit) -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("anydevice-").tempdir()?;
    write_hip_headers(folder.path())?;
    unit.write(folder.path())?;
    Ok(folder)
}

impl Tool {
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn output(&self, folder: &Path, arguments: &[impl AsRef<str>]) -> Result<Output> {
        let mut words = self.launcher.iter().map(OsString::from).chain([self.path.clone().into()]);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).args(&self.arguments).args(arguments.iter().map(AsRef::as_ref));
        // Only our own plain names reach the shell that hipcc and nvcc use.
        command
            .envs(self.variables.clone())
            .env("TMPDIR", ".")
            // Its messages are searched for English phrases, so they may not be translated.
            .env("LANGUAGE", "C")
            .current_dir(folder)
            .stdin(Stdio::null());
        command.output().map_err(|error| {
            Error::Unavailable(format!("cannot run {}: {error}", command.get_program().display()))
        })
    }

    /// What it prints for a question such as `--version`.
    pub fn ask(&self, arguments: &[&str]) -> Result<String> {
        let Output { stdout, stderr, .. } = self.output(tempfile::tempdir()?.path(), arguments)?;
        Ok(String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned())
    }

    /// Has it make the file `product` in `folder`, and gives that file's bytes.
    pub fn make(
        &self,
        unit: &Unit,
        folder: &Path,
        arguments: &[String],
        product: &str,
    ) -> Result<Vec<u8>> {
        let Output { status, stdout, stderr } =
            self.output(folder, &[arguments, &["-o".into(), product.into()]].concat())?;
        // Some releases of hipcc exit with 0 when they have failed.
        let made = std::fs::read(folder.join(product)).ok().filter(|_| status.success());
        made.ok_or_else(|| {
            unit.rejected(&self.name(), &String::from_utf8_lossy(&[stdout, stderr].concat()))
        })
    }
}

pub(super) fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_is_told_not_to_translate_its_messages() -> Result<()> {
        let variables = vec![("LANGUAGE", "de".into())];
        let shell =
            Tool { launcher: Vec::new(), path: "sh".into(), arguments: Vec::new(), variables };
        assert_eq!(shell.ask(&["-c", "echo $LANGUAGE"])?, "C\n");
        Ok(())
    }
}
