//! The pause between two polls.

use std::thread;
use std::time::{Duration, Instant};

/// Paces a loop that polls. It yields at first, and then sleeps for a small share of the time that
/// it has waited, so a short wait ends promptly and a long one leaves the core free.
#[derive(Debug, Default)]
pub struct Backoff(Option<Instant>);

impl Backoff {
    /// Pauses once, and returns the time since the first pause.
    pub fn pause(&mut self) -> Duration {
        let waited = self.0.get_or_insert_with(Instant::now).elapsed();
        if waited < Duration::from_micros(200) {
            thread::yield_now();
        } else {
            thread::sleep((waited / 16).min(Duration::from_millis(1)));
        }
        waited
    }
}
