//! Events. A handle points at a boxed `Mutex<Recorded>`.

use crate::control::Cpu;
use crate::graphs::Capture;
use crate::internals::{Command, Point};
use device_api::ErrorKind;
use device_api::contract::{EventHandle, Events, Failure, Outcome, StreamHandle};
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Where an event was last recorded.
#[derive(Clone)]
pub(crate) enum Recorded {
    At(Point),
    /// After these commands of a capture.
    In(Arc<Capture>, Vec<usize>),
}

/// # Safety
/// `event` is live.
pub(crate) unsafe fn recorded(event: EventHandle) -> Recorded {
    // SAFETY: the caller vouches for the handle.
    unsafe { &*event.get::<Mutex<Recorded>>() }.lock().clone()
}

/// # Safety
/// `event` is live.
unsafe fn point(event: EventHandle) -> Outcome<Point> {
    // SAFETY: the caller vouches for the handle.
    match unsafe { recorded(event) } {
        Recorded::At(point) => Ok(point),
        Recorded::In(..) => Err(Failure::new(ErrorKind::InvalidState, "the event was captured")),
    }
}

impl Events for Cpu {
    fn create_event(&self, _: bool) -> Outcome<EventHandle> {
        let reached = Recorded::At(Arc::new(Instant::now().into()));
        Ok(EventHandle::new(Box::into_raw(Box::new(Mutex::new(reached)))))
    }

    unsafe fn destroy_event(&self, event: EventHandle) -> Outcome<()> {
        // SAFETY: the caller gives the handle up.
        drop(unsafe { Box::from_raw(event.get::<Mutex<Recorded>>()) });
        Ok(())
    }

    unsafe fn record_event(&self, event: EventHandle, stream: StreamHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        let (event, queue) = unsafe { (&*event.get::<Mutex<Recorded>>(), self.queue(stream)) };
        let recorded = match queue.capture() {
            Some(capture) => Recorded::In(capture, queue.state.lock().ends.clone()),
            None => {
                let point = Point::default();
                queue.push(Command::Reach(point.clone()))?;
                Recorded::At(point)
            }
        };
        *event.lock() = recorded;
        Ok(())
    }

    unsafe fn query_event(&self, event: EventHandle) -> Outcome<bool> {
        // SAFETY: the caller keeps the contract's rules.
        let is_reached = unsafe { point(event) }?.get().is_some();
        self.health.check().map(|()| is_reached)
    }

    unsafe fn synchronize_event(&self, event: EventHandle) -> Outcome<()> {
        // SAFETY: the caller keeps the contract's rules.
        unsafe { point(event) }?.wait();
        self.health.check()
    }

    unsafe fn elapsed(&self, start: EventHandle, end: EventHandle) -> Outcome<Duration> {
        // SAFETY: the caller keeps the contract's rules.
        let (start, end) = unsafe { (point(start)?, point(end)?) };
        Ok(end.wait().saturating_duration_since(*start.wait()))
    }
}
