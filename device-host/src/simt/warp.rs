//! Decides which lanes of a warp take part in its next shuffle or vote.
//!
//! An operation with a mask waits for the lanes in that mask, wherever they call it. One without a
//! mask takes the lanes that are at the same place. If lanes are at several places, those furthest
//! behind go first, so that they catch up and the warp comes together again, as on a GPU.

use super::abi::{Reason, Wait};
use super::places::{Place, Places};
use std::iter;

/// The positions of the bits that are set.
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

fn select(waits: &[Wait], among: u64, wanted: impl Fn(&Wait) -> bool) -> u64 {
    lanes(among).fold(0, |mask, lane| mask | u64::from(wanted(&waits[lane])) << lane)
}

/// The lanes of `among` that reached the operation of `own` through the same calls.
fn alongside(waits: &[Wait], among: u64, own: &Wait) -> u64 {
    let key = |wait: &Wait| (wait.reason, wait.line, wait.site, wait.callers);
    select(waits, among, |wait| key(wait) == key(own))
}

/// The shuffles and votes without a mask that a whole warp has passed, the latest last.
///
/// Each is the `site` and the `callers` of its waits.
#[derive(Default)]
pub struct Passed(Vec<(usize, usize)>);

impl Passed {
    /// Only the latest are kept, so that a kernel with very many stays quick.
    const MAX: usize = 64;

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn note(&mut self, wait: &Wait) {
        let entry = (wait.site, wait.callers);
        if wait.mask != 0 || self.0.last() == Some(&entry) {
            return;
        }
        self.0.retain(|&other| other != entry);
        if self.0.len() == Self::MAX {
            self.0.remove(0);
        }
        self.0.push(entry);
    }

    /// How lately the warp passed the place of `wait`, if ever. Later is greater.
    fn when(&self, wait: &Wait, places: &Places) -> Option<usize> {
        let own = places.of_site(wait.site);
        let is_copy = |site| !own.is_empty() && places.of_site(site) == own;
        self.0.iter().rposition(|&(site, callers)| {
            callers == wait.callers && (site == wait.site || is_copy(site))
        })
    }
}

/// What a warp does next.
pub enum Next {
    /// All its lanes wait at barriers or have returned.
    Nothing,
    /// These lanes are answered together.
    Group(u64),
    /// These lanes have no mask and are at several addresses, so [`regroup`] has to choose.
    Diverged(u64),
}

/// Finds a mask whose lanes have all arrived, or else the lanes that have no mask.
pub fn next_group(waits: &[Wait], live: u64) -> Result<Next, String> {
    let pending = select(waits, live, |wait| wait.reason != Reason::Barrier);
    let mut masked = select(waits, pending, |wait| wait.mask != 0);
    let (unmasked, mut incomplete) = (pending & !masked, None);
    while let Some(lane) = lanes(masked).next() {
        let own = &waits[lane];
        let group =
            select(waits, masked, |wait| (wait.reason, wait.mask) == (own.reason, own.mask));
        masked &= !group;
        if let Some(outside) = lanes(group & !own.mask).next() {
            let Wait { thread, line, mask, .. } = waits[outside];
            return Err(format!("thread {thread} is not in its own mask {mask:#x} at line {line}"));
        }
        match lanes(own.mask & live & !group).next() {
            Some(absent) => incomplete = Some((own, &waits[absent])),
            None => return Ok(Next::Group(group)),
        }
    }
    match (lanes(unmasked).next(), incomplete) {
        (None, None) => Ok(Next::Nothing),
        (None, Some((one, other))) => Err(stuck(one, other)),
        (Some(lane), _) if alongside(waits, unmasked, &waits[lane]) == unmasked => {
            Ok(Next::Group(unmasked))
        }
        (Some(_), _) => Ok(Next::Diverged(unmasked)),
    }
}

/// The lanes of `among` that are furthest behind. `trace` gives a lane's return addresses.
pub fn regroup(
    waits: &[Wait],
    mut among: u64,
    passed: &Passed,
    places: &Places,
    mut trace: impl FnMut(usize) -> Vec<usize>,
) -> u64 {
    let mut groups = Vec::<(Place, &Wait, u64)>::new();
    while let Some(lane) = lanes(among).next() {
        let own = &waits[lane];
        let (group, place) = (alongside(waits, among, own), places.of_wait(own, || trace(lane)));
        among &= !group;
        match groups
            .iter_mut()
            .find(|(other, wait, _)| *other == place && wait.reason == own.reason)
        {
            Some((.., members)) => *members |= group,
            None => groups.push((place, own, group)),
        }
    }
    groups.sort_by(|a, b| a.0.cmp(&b.0));
    // Lanes that are back at a shuffle or vote have gone round a loop, and line tables do not say
    // whether the others are still inside it. On NVIDIA they would wait for the others, while
    // `__activemask` never waits. So that goes first, unless its lanes have gone round as well.
    let (_, earliest, group) = groups[0];
    let has_lapped = |other| passed.when(earliest, places) > passed.when(other, places);
    match groups.iter().find(|(_, wait, _)| wait.reason == Reason::ActiveMask) {
        Some(&(_, wait, active)) if active != group && has_lapped(wait) => active,
        _ => group,
    }
}

/// Describes two threads that wait for each other.
#[cold]
pub fn stuck(one: &Wait, other: &Wait) -> String {
    let place = |wait: &Wait| {
        let what = if wait.reason == Reason::Barrier { "barrier" } else { "shuffle or vote" };
        format!("thread {} waits at the {what} on line {}", wait.thread, wait.line)
    };
    format!("it can never finish: {}, and {}", place(one), place(other))
}
