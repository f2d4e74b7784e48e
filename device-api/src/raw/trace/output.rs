//! The process's one trace, and the thread that keeps its file up to date.

use super::Category;
use super::file::TraceFile;
use super::pairing::Pairing;
use crate::process;
use parking_lot::Mutex;
use std::cell::Cell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Once, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

/// A run that is killed loses no more than this of its trace.
const TICK: Duration = Duration::from_millis(20);

static OUTPUT: OnceLock<Result<Output, String>> = OnceLock::new();

pub(super) struct Output {
    /// It is closed once the file is full or has failed, and when the process exits.
    is_open: AtomicBool,
    labels: Mutex<Labels>,
    /// This lock is taken before that of the labels.
    writer: Mutex<(TraceFile, Vec<Pairing>)>,
}

/// The names of the work, which stamps refer to by their index.
#[derive(Default)]
struct Labels {
    all: Vec<(Category, String)>,
    indices: HashMap<Category, HashMap<String, u32>>,
}

impl Output {
    /// The trace, which the first call creates.
    pub fn open(path: &Path) -> Result<&'static Self, String> {
        let create = || {
            let writer = (TraceFile::create(path)?, Vec::new()).into();
            Ok(Self { is_open: true.into(), labels: Mutex::default(), writer })
        };
        OUTPUT.get_or_init(create).as_ref().map_err(Clone::clone)
    }

    /// Follows one more device.
    pub fn watch(&'static self, device: Pairing) {
        extern "C" fn at_exit() {
            if let Some(Ok(output)) = OUTPUT.get().filter(|_| !process::is_forked()) {
                output.update(true);
            }
        }
        self.writer.lock().1.push(device);
        // SAFETY: the handler takes nothing. It is registered after the driver's own, so it runs
        // while the device's ring is still mapped.
        unsafe { libc::atexit(at_exit) };
        static STARTED: Once = Once::new();
        STARTED.call_once(|| {
            let follow = || {
                while self.is_open() {
                    thread::sleep(TICK);
                    self.update(false);
                }
            };
            if let Err(error) = thread::Builder::new().name("anydevice-trace".into()).spawn(follow)
            {
                self.writer.lock().0.warn(&format!("cannot start a thread: {error}"));
            }
        });
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.is_open.load(Relaxed)
    }

    fn update(&self, is_last: bool) {
        let (file, devices) = &mut *self.writer.lock();
        if self.is_open() {
            let labels = self.labels.lock();
            devices.iter_mut().for_each(|device| device.drain(&labels.all, file));
            drop(labels);
            self.is_open.store(file.flush() && !is_last, Relaxed);
        }
    }

    pub fn label(&self, category: Category, name: &str) -> u32 {
        let Labels { all, indices } = &mut *self.labels.lock();
        let indices = indices.entry(category).or_default();
        indices.get(name).copied().unwrap_or_else(|| {
            all.push((category, name.into()));
            *indices.entry(name.into()).or_insert(all.len() as u32 - 1)
        })
    }

    pub fn host_span(&'static self, name: String) -> HostSpan {
        HostSpan { output: self, name, start: Some(Instant::now()) }
    }
}

/// A profiler range, which is written when it is dropped on the thread that began it.
pub(crate) struct HostSpan {
    output: &'static Output,
    name: String,
    start: Option<Instant>,
}

impl HostSpan {
    /// Writes it as an instant.
    pub fn mark(mut self) {
        self.start = None;
    }
}

impl Drop for HostSpan {
    fn drop(&mut self) {
        thread_local! {
            static ROW: Cell<Option<u32>> = const { Cell::new(None) };
        }
        if process::is_forked() || !self.output.is_open() {
            return;
        }
        let (now, file) = (Instant::now(), &mut self.output.writer.lock().0);
        let name = || format!("thread {}", process::thread_token());
        let row = ROW.get().unwrap_or_else(|| file.add_row(&name()));
        ROW.set(Some(row));
        match self.start {
            Some(start) => file.span(row, "range", &self.name, [start, now]),
            None => file.instant(row, &self.name, now),
        }
    }
}
