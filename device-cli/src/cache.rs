//! `anydevice cache`

use crate::Report;
use anyhow::{Context, Result};
use device_toolchain::cache::{Cache, MAX_BYTES};
use serde_json::json;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Action {
    Show,
    Clear,
}

pub fn run(action: Action) -> Result<Report> {
    let cache = Cache::from_environment();
    let folder = cache.0.as_ref().map(|folder| folder.display().to_string());
    let cleared = if action == Action::Clear { cache.trim(0) } else { Ok(()) };
    let (entries, bytes) =
        cleared.and_then(|()| cache.usage()).with_context(|| folder.clone().unwrap_or_default())?;
    let line = match &folder {
        Some(folder) => format!(
            "{folder}: {entries} entries, {:.1} of at most {} MiB",
            bytes as f64 / f64::from(1 << 20),
            MAX_BYTES >> 20
        ),
        None => "the cache is off, as ANYDEVICE_CACHE asks".into(),
    };
    let json =
        json!({ "folder": folder, "entries": entries, "bytes": bytes, "max_bytes": MAX_BYTES });
    Ok(Report { lines: vec![line], json, has_failed: false })
}
