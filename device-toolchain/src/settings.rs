//! Environment variables, read as people type them.

use crate::{Error, Result};
use std::env;
use std::path::PathBuf;

/// The value of a variable without the space around it. A blank value counts as unset.
pub fn text(variable: &str) -> Option<String> {
    let value = env::var_os(variable)?;
    Some(value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

/// A variable that holds a path, which need not be Unicode.
pub fn path(variable: &str) -> Option<PathBuf> {
    let trimmed = text(variable)?;
    let value = env::var_os(variable)?;
    Some(if value.to_str().is_some() { trimmed.into() } else { value.into() })
}

/// The first of `variables` that is set, with what `parse` makes of its value in lower case.
///
/// `parse` fails with a description of what it expects.
pub fn parsed<T>(
    variables: &[&'static str],
    parse: impl FnOnce(&str) -> std::result::Result<T, String>,
) -> Result<Option<(&'static str, T)>> {
    let Some((variable, value)) = variables.iter().find_map(|&name| Some((name, text(name)?)))
    else {
        return Ok(None);
    };
    match parse(&value.to_lowercase()) {
        Ok(parsed) => Ok(Some((variable, parsed))),
        Err(expected) => Err(Error::Setting { variable, value, expected }),
    }
}

/// Reads a value that turns something on or off, for [`parsed`].
pub fn switch(text: &str) -> std::result::Result<bool, String> {
    match text {
        "on" | "1" | "true" | "yes" => Ok(true),
        "off" | "0" | "false" | "no" => Ok(false),
        _ => Err("expected on or off".into()),
    }
}
