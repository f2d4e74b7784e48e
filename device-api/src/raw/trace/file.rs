//! A file in the Trace Event format: a JSON array with one event on each line.
//!
//! Each write ends with the array's closing bracket, and the next one overwrites that. So the file
//! is valid whenever the process dies.

use device_toolchain::settings;
use std::fmt::{self, Write};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, process};

/// The trace ends at this size, which Perfetto still opens in a browser.
const MAX_BYTES: u64 = 256 << 20;
/// Events are written once this many bytes of them wait.
const BATCH_BYTES: usize = 1 << 20;
/// A longer name is cut.
const MAX_NAME_CHARS: usize = 1000;
const END: &str = "\n]\n";

/// Where launchers put a process's rank. Slurm's is last, since the others run under it.
const RANKS: &[&str] = &[
    "OMPI_COMM_WORLD_RANK",
    "MV2_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "PALS_RANKID",
    "FLUX_TASK_RANK",
    "SLURM_PROCID",
];

pub(super) struct TraceFile {
    file: File,
    path: PathBuf,
    process: u32,
    origin: Instant,
    rows: u32,
    pending: String,
    /// The file's size without its closing bracket.
    written: u64,
    limit: u64,
    has_ended: bool,
}

/// Text as a JSON string.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0.chars().take(MAX_NAME_CHARS).try_for_each(|c| match c {
            '"' | '\\' | '\0'..' ' => write!(f, "\\u{:04x}", c as u32),
            _ => f.write_char(c),
        })?;
        f.write_char('"')
    }
}

struct Micros(Duration);

impl fmt::Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0.as_micros() as u64, self.0.subsec_nanos() % 1000)
    }
}

/// `path` with `tag` before its extension.
fn tagged(path: &Path, tag: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!(".{tag}"));
    path.extension().inspect(|extension| name.extend([".".as_ref(), *extension]));
    path.with_file_name(name)
}

/// Opens `path` for this process alone, or gives `None` if another process is tracing to it.
fn claim(path: &Path) -> io::Result<Option<File>> {
    let file = File::options().write(true).create(true).truncate(false).open(path)?;
    // SAFETY: the descriptor is open.
    let has_failed = unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) } != 0;
    // Some file systems of clusters have no locks at all.
    if has_failed && io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock {
        return Ok(None);
    }
    file.set_len(0).map(|()| Some(file))
}

impl TraceFile {
    pub fn create(wanted: &Path) -> Result<Self, String> {
        let rank = RANKS.iter().find_map(|name| settings::text(name)?.parse::<u64>().ok());
        let mut path = rank.map_or(wanted.into(), |rank| tagged(wanted, &rank.to_string()));
        let name = rank.map_or("anydevice".into(), |rank| format!("rank {rank}"));
        let start = format!(
            r#"[{}{{"ph":"M","name":"process_name","pid":{},"args":{{"name":"{name}"}}}}"#,
            '\n',
            process::id()
        );
        let mut open = || {
            let file = match claim(&path)? {
                Some(file) => file,
                None => {
                    path = tagged(&path, &format!("pid{}", process::id()));
                    File::create(&path)?
                }
            };
            file.write_all_at([&start, END].concat().as_bytes(), 0).map(|()| file)
        };
        let file = open().map_err(|error| {
            format!("ANYDEVICE_TRACE: cannot write {}: {error}", path.display())
        })?;
        let (origin, written, limit) = (Instant::now(), start.len() as u64, MAX_BYTES);
        let (rows, pending, has_ended) = Default::default();
        Ok(Self {
            file,
            path,
            process: process::id(),
            origin,
            rows,
            pending,
            written,
            limit,
            has_ended,
        })
    }

    fn event(&mut self, row: u32, fields: fmt::Arguments) {
        if self.has_ended {
            return;
        }
        let _ = write!(self.pending, ",\n{{{fields},\"pid\":{},\"tid\":{row}}}", self.process);
        // This leaves room for one more event with the longest name, and for the warning.
        if self.written + (self.pending.len() + 8 * MAX_NAME_CHARS) as u64 > self.limit {
            self.limit = u64::MAX;
            self.warn("the trace is full, and ends here");
            self.flush();
            self.has_ended = true;
        } else if self.pending.len() > BATCH_BYTES {
            self.flush();
        }
    }

    fn time(&self, moment: Instant) -> Micros {
        Micros(moment.saturating_duration_since(self.origin))
    }

    /// Starts a row of the timeline, and gives its number.
    pub fn add_row(&mut self, name: &str) -> u32 {
        self.rows += 1;
        let name = Quoted(name);
        let fields = format!(r#""ph":"M","name":"thread_name","args":{{"name":{name}}}"#);
        self.event(self.rows, format_args!("{fields}"));
        self.rows
    }

    pub fn span(&mut self, row: u32, category: &str, name: &str, [start, end]: [Instant; 2]) {
        let (name, length) = (Quoted(name), Micros(end.saturating_duration_since(start)));
        let start = self.time(start);
        self.event(
            row,
            format_args!(
                r#""ph":"X","cat":"{category}","name":{name},"ts":{start},"dur":{length}"#
            ),
        );
    }

    pub fn instant(&mut self, row: u32, name: &str, moment: Instant) {
        let (name, time) = (Quoted(name), self.time(moment));
        self.event(row, format_args!(r#""ph":"i","cat":"mark","name":{name},"ts":{time}"#));
    }

    /// Says in the log and in the trace that the trace is incomplete.
    pub fn warn(&mut self, text: &str) {
        log::warn!("{}: {text}", self.path.display());
        let (name, time) = (Quoted(text), self.time(Instant::now()));
        self.event(
            0,
            format_args!(r#""ph":"i","cat":"warning","name":{name},"ts":{time},"s":"p""#),
        );
    }

    /// Writes the events that wait, and returns whether the file takes more.
    pub fn flush(&mut self) -> bool {
        if !self.pending.is_empty() {
            let bytes = self.pending.len() as u64;
            self.pending += END;
            match self.file.write_all_at(self.pending.as_bytes(), self.written) {
                Ok(()) => self.written += bytes,
                Err(error) => {
                    log::warn!("{}: the trace ends here: {error}", self.path.display());
                    let _ = self.file.set_len(self.written + END.len() as u64);
                    let _ = self.file.write_all_at(END.as_bytes(), self.written);
                    self.has_ended = true;
                }
            }
            self.pending.clear();
        }
        !self.has_ended
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_trace_stays_valid_and_within_its_limit() -> Result<(), Box<dyn std::error::Error>> {
        let folder = tempfile::tempdir()?;
        let mut trace = TraceFile::create(&folder.path().join("full.json"))?;
        trace.limit = 3 << 20;
        let name = "\u{1}".repeat(2 * MAX_NAME_CHARS);
        (0..1000).for_each(|_| trace.span(1, "range", &name, [Instant::now(); 2]));
        assert!(!trace.flush());
        let bytes = std::fs::read(&trace.path)?;
        let events: Vec<serde_json::Value> = serde_json::from_slice(&bytes)?;
        assert!(((3 << 20) - 20_000..=3 << 20).contains(&bytes.len()), "{}", bytes.len());
        assert_eq!(events[1]["name"], name[..MAX_NAME_CHARS]);
        assert_eq!(events[events.len() - 1]["name"], "the trace is full, and ends here");
        Ok(())
    }
}
