//! What the checker has found, in words.

use super::order::Access;
use super::shadow::Kind;
use super::{Checker, Touch};
use crate::simt::index_of;

pub(super) struct Finding {
    /// The access at which the kernel was stopped.
    pub access: Access,
    pub problem: Problem,
}

pub(super) enum Problem {
    Outside(Touch),
    ReadOnly(Touch),
    Unwritten(Touch),
    Race { earlier: (Kind, Access), later: Touch },
    Misaligned { address: usize, alignment: usize },
    NarrowMask(u32),
    TooManyAtomics,
}

fn verb(kind: Kind) -> &'static str {
    match kind {
        Kind::Read => "reads",
        Kind::Write => "writes",
        Kind::AtomicRead => "atomically reads",
        Kind::AtomicWrite => "atomically writes",
    }
}

impl Checker {
    /// The finding, if there is one. The caller names the kernel and the block.
    pub fn report(&self) -> Option<String> {
        let Finding { access, problem } = self.finding.as_ref()?;
        let name = |access: &Access| {
            format!("thread {:?}", index_of(access.thread.into(), self.launch.block))
        };
        let (thread, line) = (name(access), self.sites.describe(access.site));
        let sentence = |touch: &Touch| {
            let place = self.bounds.describe(touch.address, touch.bytes);
            format!("at {line}, {thread} {} {place}", verb(touch.kind))
        };
        Some(match problem {
            Problem::Outside(touch) => format!("an access out of bounds: {}", sentence(touch)),
            Problem::ReadOnly(touch) => format!("a write to read-only memory: {}", sentence(touch)),
            Problem::Unwritten(touch) => {
                let read = Touch { kind: Kind::Read, ..*touch };
                format!("a read of shared memory that was never written: {}", sentence(&read))
            }
            Problem::Race { earlier: (kind, earlier), later } => {
                let block = index_of(earlier.block_rank(), self.launch.grid);
                let (title, other, advice) = match self.order.distance(*earlier, *access) {
                    3 => (
                        "between blocks",
                        format!("{} of block {block:?}", name(earlier)),
                        "no fence and atomic order them",
                    ),
                    2 => ("in a block", name(earlier), "no barrier is between them"),
                    _ => (
                        "in a block",
                        name(earlier),
                        "no barrier is between them, and even a warp's lanes need one",
                    ),
                };
                let (first, line) = (sentence(later), self.sites.describe(earlier.site));
                format!(
                    "a race {title}: {first}, and at {line}, {other} {} it; {advice}",
                    verb(*kind)
                )
            }
            &Problem::Misaligned { address, alignment } => format!(
                "a misaligned access: at {line}, {thread} needs an alignment of {alignment} bytes, and is {} past it at {}",
                address % alignment,
                self.bounds.describe(address, 1)
            ),
            Problem::TooManyAtomics => format!(
                "at {line}, the launch has more atomics after fences than the checker can follow; check a smaller case"
            ),
            Problem::NarrowMask(mask) => format!(
                "a 32-bit mask in a warp of 64: at {line}, {thread} passes {mask:#x}, which cannot name the upper lanes; keep masks in 64 bits"
            ),
        })
    }
}
