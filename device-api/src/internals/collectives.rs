//! For the crate that adds the collectives to a stream.

use crate::raw::host_waits::Condition;
use crate::raw::progress::Effects;
use crate::raw::reclaim::Retired;
use crate::raw::{Collective, Operation};
use crate::tracking::{Access, Backing, Resource, Use, Work};
use crate::{Device, MemoryKind, Result, Stream};
use std::sync::Arc;

/// Orders the operations of a communicator, and keeps its state until they have finished.
#[derive(Debug)]
pub struct Tracked(Arc<Resource>);

impl Tracked {
    /// Takes over `state`. It is dropped when the device gives back what is idle.
    pub fn new(device: &Device, state: Box<dyn Send + Sync>) -> Self {
        Self(device.core.track(
            MemoryKind::Device,
            Backing::Owned(Retired::Communicator(state)),
            None,
        ))
    }

    /// Orders and enqueues the collective that `prepare` makes, which has `uses`.
    pub fn submit<'a>(
        &self,
        stream: &Stream,
        name: &'static str,
        uses: &[Use],
        prepare: impl FnOnce(Operation) -> Result<Collective<'a>>,
    ) -> Result<()> {
        let operation = stream.begin(name)?;
        self.0.check_device(operation, stream.core())?;
        let Collective { health, commands, host_function, enqueue } = prepare(operation)?;
        let uses = [uses, &[Use::of(&self.0, Access::Write)]].concat();
        let conditions = &[Condition::Ranks(health.clone())];
        let work = Work::new(&uses, Effects { commands, conditions, calls_host: false });
        match host_function {
            Some(function) => stream.call_host_within(operation, work, function, enqueue),
            None => stream.submit(operation, work, |turn| enqueue(turn.stream(), &mut || Ok(()))),
        }
    }
}

/// Starts an operation that waits for other ranks, which a recording's closure may not do.
pub fn begin_wait(device: &Device, name: &'static str) -> Result<Operation> {
    device.core.begin_wait(name)
}
