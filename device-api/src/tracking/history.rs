//! The last uses of one resource.
//!
//! A read has to wait for the last write. A write also has to wait for each stream's last read.

use super::Access;
use crate::raw::progress::{Stamp, Timeline};
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub(super) struct History {
    write: Option<Stamp>,
    read: Option<Stamp>,
    /// Most resources are used by one stream at a time, and never need this.
    more: Option<Box<More>>,
}

#[derive(Clone, Default)]
struct More {
    /// Earlier writes that the last write has not yet been made to wait for.
    writes: Vec<Stamp>,
    /// The last reads of further streams, by the timeline's id.
    reads: BTreeMap<usize, Stamp>,
}

impl History {
    pub fn last_write(&self) -> Option<Stamp> {
        self.write
    }

    /// Whether no stream other than `timeline` has an unfinished use, as far as a quick look tells.
    #[inline]
    pub fn is_only_used_by(&self, timeline: &Timeline) -> bool {
        let is_clear = |stamp: Stamp| stamp.is_on(timeline) || stamp.is_finished();
        self.write.is_none_or(is_clear) && self.read.is_none_or(is_clear) && self.more.is_none()
    }

    /// Calls `visit` with each use that `access` has to come after.
    #[inline]
    pub fn visit_conflicts(&self, access: Access, mut visit: impl FnMut(Stamp)) {
        self.write.into_iter().for_each(&mut visit);
        self.read.filter(|_| access == Access::Write).into_iter().for_each(&mut visit);
        if let Some(more) = &self.more {
            more.writes.iter().copied().for_each(&mut visit);
            if access == Access::Write {
                more.reads.values().copied().for_each(visit);
            }
        }
    }

    /// The uses that `access` has to come after.
    pub fn conflicts(&self, access: Access) -> Vec<Stamp> {
        let mut stamps = Vec::new();
        self.visit_conflicts(access, |stamp| stamps.push(stamp));
        stamps
    }

    /// Enters a use that is already ordered after its conflicts. A write replaces them all.
    #[inline]
    pub fn enter_ordered(&mut self, stamp: Stamp, access: Access) {
        match access {
            Access::Write => *self = Self { write: Some(stamp), read: None, more: None },
            Access::Read => self.enter_read(stamp),
        }
    }

    /// Enters a use whose stream has yet to wait for its conflicts. They stay in the history, so that
    /// later work still waits for them if that wait fails.
    pub fn enter_unordered(&mut self, stamp: Stamp, access: Access) {
        if access == Access::Read {
            return self.enter_read(stamp);
        }
        let earlier = self.write.replace(stamp);
        if let Some(earlier) = earlier.filter(|e| !e.is_on(stamp.timeline) && !e.is_finished()) {
            self.more.get_or_insert_default().writes.push(earlier);
        }
    }

    #[inline]
    fn enter_read(&mut self, stamp: Stamp) {
        match self.read {
            Some(read) if read.is_on(stamp.timeline) => self.read = Some(read.max(stamp)),
            Some(read) if !read.is_finished() => self.enter_further_read(stamp),
            _ => self.read = Some(stamp),
        }
    }

    #[cold]
    fn enter_further_read(&mut self, stamp: Stamp) {
        let reads = &mut self.more.get_or_insert_default().reads;
        let last = reads.entry(stamp.timeline.id).or_insert(stamp);
        *last = stamp.max(*last);
    }

    /// Forgets the uses that a write has now been ordered after.
    pub fn forget(&mut self, is_ordered: impl Fn(Stamp) -> bool) {
        self.read = self.read.filter(|&read| !is_ordered(read));
        if let Some(more) = &mut self.more {
            more.writes.retain(|&write| !is_ordered(write));
            more.reads.retain(|_, read| !is_ordered(*read));
        }
        self.more.take_if(|more| more.writes.is_empty() && more.reads.is_empty());
    }
}
