//! `anydevice trace`

use crate::Report;
use anyhow::{Context, Result, ensure};
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::{fmt, iter};

/// The headings of the table's parts. Replays and ranges hold other work, so they are counted apart.
const PARTS: [&str; 3] = ["work on streams", "replays, with the work in them", "profiler ranges"];

#[derive(Default)]
struct Summary {
    /// The calls and their microseconds, by part, kind and name.
    rows: BTreeMap<(usize, String, String), (u64, f64)>,
    warnings: Vec<String>,
    events: u64,
}

/// It takes one event at a time, so a file of any size needs little memory.
impl<'de> Visitor<'de> for &mut Summary {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the array of events that ANYDEVICE_TRACE writes")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        while let Some(event) = events.next_element::<serde_json::Map<String, Value>>()? {
            let text = |key| event.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
            let (kind, name) = (text("cat"), text("name"));
            self.events += u64::from(event.contains_key("ph"));
            if kind == "warning" {
                self.warnings.push(name);
            } else if let Some(micros) = event.get("dur").and_then(Value::as_f64) {
                let part = ["graph", "range"].iter().position(|other| *other == kind);
                let row =
                    self.rows.entry((part.map_or(0, |part| part + 1), kind, name)).or_default();
                *row = (row.0 + 1, row.1 + micros);
            }
        }
        Ok(())
    }
}

impl Summary {
    fn read(&mut self, path: &Path) -> Result<()> {
        let (mut file, events, warnings) =
            (BufReader::new(File::open(path)?), self.events, self.warnings.len());
        // An editor may have saved it with a byte-order mark.
        if file.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
            file.consume(3);
        }
        let mut parser = serde_json::Deserializer::from_reader(file);
        match parser.deserialize_seq(&mut *self).and_then(|()| parser.end()) {
            Err(error) if error.is_eof() => self.warnings.push("it ends in the middle".into()),
            other => other.context("this is not a trace")?,
        }
        ensure!(self.events > events, "this is not a trace: it has no events");
        for warning in &mut self.warnings[warnings..] {
            *warning = format!("{}: {warning}", path.display());
        }
        Ok(())
    }
}

pub fn run(files: &[PathBuf]) -> Result<Report> {
    let mut summary = Summary::default();
    for path in files {
        summary.read(path).with_context(|| path.display().to_string())?;
    }
    let (mut lines, mut results) = (Vec::new(), Vec::new());
    for (part, heading) in PARTS.iter().enumerate() {
        let mut rows: Vec<_> = summary.rows.iter().filter(|((own, ..), _)| *own == part).collect();
        rows.sort_by(|(_, a), (_, b)| b.1.total_cmp(&a.1));
        let all: f64 = rows.iter().map(|(_, (_, micros))| micros).sum();
        if part == 0 || !rows.is_empty() {
            lines.extend(iter::repeat_n(String::new(), usize::from(part > 0)));
            lines.push(format!("    calls     total ms      mean us   share  {heading}"));
        }
        for ((_, kind, name), &(calls, micros)) in rows {
            let (mean, share) = (micros / calls as f64, if all > 0.0 { micros / all } else { 0.0 });
            let (millis, percent) = (micros / 1e3, share * 1e2);
            let label = if part == 0 { format!("{kind} {name}") } else { name.clone() };
            let label = label.replace(char::is_control, " ");
            lines.push(format!("{calls:9} {millis:12.3} {mean:12.2} {percent:6.1}%  {label}"));
            results.push(json!({
                "kind": kind, "name": name, "calls": calls,
                "total_us": micros, "mean_us": mean, "share": share,
            }));
        }
    }
    lines.extend(
        summary
            .warnings
            .iter()
            .map(|text| format!("incomplete: {}", text.replace(char::is_control, " "))),
    );
    Ok(Report {
        lines,
        json: json!({ "results": results, "warnings": summary.warnings }),
        has_failed: false,
    })
}
