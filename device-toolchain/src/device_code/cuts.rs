//! The declarations that are cut from a program because a compiler has rejected them.
//!
//! The search by names keeps more than the kernels use, such as every overload of a name. Each cut
//! is such that a kernel that needs the declaration fails to compile or to link.

use super::declaration::{Declaration, Kind};
use super::unusable::LEFT_OUT;
use crate::messages::{Complaint, complaints};
use crate::tokens::is_word_character;
use std::collections::{HashMap, HashSet};

/// How much of a declaration goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cut {
    /// A function keeps its prototype, and a class template can no longer be instantiated.
    Body,
    /// Only its names stay, and any use of them is an error.
    Unusable,
    Whole,
}

#[derive(Default)]
pub(super) struct Cuts {
    /// The cut of each declaration that has one, by its index.
    by_index: HashMap<usize, Cut>,
}

impl Cuts {
    pub fn of(&self, index: usize) -> Option<Cut> {
        self.by_index.get(&index).copied()
    }

    /// Whether a declaration is cut, or is inside a class that is.
    pub fn covers(&self, index: usize, all: &[Declaration]) -> bool {
        self.of(index).is_some() || all[index].class.is_some_and(|class| self.covers(class, all))
    }

    pub fn has_an_unusable_name(&self) -> bool {
        self.by_index.values().any(|&cut| cut == Cut::Unusable)
    }

    /// Adds `cuts`, and says whether any of them is new.
    pub fn add(&mut self, cuts: Vec<(usize, Cut)>) -> bool {
        let new =
            cuts.into_iter().filter(|&(index, cut)| self.by_index.insert(index, cut) != Some(cut));
        new.count() > 0
    }

    /// Whether `log` may only say that a declaration that was cut is needed after all.
    pub fn are_missed(&self, log: &str, all: &[Declaration]) -> bool {
        let words: HashSet<_> = log.split(|c| !is_word_character(c)).collect();
        // A mangled symbol has each name after its length.
        let is_named =
            |name: &&str| words.contains(name) || log.contains(&format!("{}{name}", name.len()));
        let lacks_bodies = complaints(log).iter().all(Complaint::is_about_a_missing_body);
        self.by_index.keys().any(|&index| {
            let one = &all[index];
            if one.kind != Kind::Function {
                // The names that a macro declares are most likely among its arguments.
                let names = if one.kind == Kind::Macro { &one.words } else { &one.names };
                return log.contains(LEFT_OUT) || names.iter().any(is_named);
            }
            // A linker does not show operators and members by their names.
            lacks_bodies
                && (one.has("operator") || one.owner.is_some() || one.names.iter().any(is_named))
        })
    }
}
