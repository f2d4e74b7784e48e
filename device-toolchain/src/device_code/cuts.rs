//! Chooses the declarations to cut after a compiler has rejected them.
//!
//! The search by names keeps more than the kernels use, such as every overload of a name. Each cut
//! is such that a kernel that needs the declaration fails to compile or to link. Only a function
//! that no kernel can call, or that is declared elsewhere too, may go without a trace.

use super::declaration::{Declaration, Kind};
use super::libraries::{Libraries, copied_library, is_substituted};
use super::messages::{Complaint, complaints};
use super::qualifiers::Qualifiers;
use super::reach::Reach;
use super::text::{File, Text};
use super::unusable::{self, LEFT_OUT};
use crate::tokens::is_word_character;
use libloading::Library;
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

fn points_at(complaint: &Complaint, one: &Declaration, text: &Text) -> bool {
    let words = &text.files[one.file].words;
    let ((name, first), (_, last)) = (words[one.range.start].place, words[one.range.end - 1].place);
    let (path, line) = complaint.place;
    // The linker puts a folder before the name.
    (first..=last).contains(&line)
        && path.strip_suffix(name).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
}

fn is_in_a_template(one: &Declaration, all: &[Declaration]) -> bool {
    one.has("template") || one.class.is_some_and(|class| is_in_a_template(&all[class], all))
}

/// Whether the C library has a function of this name, such as `gamma`.
fn is_in_the_c_library(name: &str) -> bool {
    // SAFETY: the math library's initialisers are harmless, and the symbol is never called.
    unsafe { Library::new("libm.so.6").is_ok_and(|library| library.get::<*const ()>(name).is_ok()) }
}

/// How a rejected function can go with no change to the meaning of a call, if it can.
fn function_cut(one: &Declaration, has_body: bool, qualifiers: &Qualifiers) -> Option<Cut> {
    let is_specialisation = one.words.starts_with(&["template", "<", ">"]);
    if !has_body {
        // nvcc would let no kernel call a host function, but a library's macro may be a qualifier.
        let mut before_name = one.head.iter().take_while(|&&word| word != "(");
        let libraries = Libraries::all();
        let is_macro = |word: &str| !word.contains(char::is_lowercase) && libraries.has_name(word);
        let is_for_the_host = !qualifiers.allow(one) && !before_name.any(|word| is_macro(word));
        return (is_for_the_host && !is_specialisation).then_some(Cut::Whole);
    }
    // The choice among overloads may depend on a deduced type or on a constant.
    let signature = &one.words[..one.signature_len()];
    let shows_its_body = signature.iter().any(|&word| word == "auto" || word == "constexpr");
    // A call would be linked to the C library's function.
    let has_a_twin = || {
        one.owner.is_none()
            && !one.has("template")
            && one.names.iter().any(|name| is_in_the_c_library(name))
    };
    let cut = if one.is_out_of_line() && !is_specialisation { Cut::Whole } else { Cut::Body };
    (!shows_its_body && !has_a_twin()).then_some(cut)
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

    /// Sets a declaration's cut, if it has one, and says whether that is news.
    fn set(&mut self, index: usize, cut: Option<Cut>) -> bool {
        cut.is_some_and(|cut| self.by_index.insert(index, cut) != Some(cut))
    }

    /// Adds the cuts that could remove the errors in `log`, and says whether there are any.
    pub fn add(
        &mut self,
        log: &str,
        text: &Text,
        all: &[Declaration],
        qualifiers: &Qualifiers,
        reach: &Reach,
        missing: &Libraries,
    ) -> bool {
        let mut complaints = complaints(log);
        // With its body gone, a function that clashes with a built-in one would become that one.
        if complaints.iter().any(Complaint::is_a_redefinition) {
            return false;
        }
        let has_indirect = complaints.iter().any(|one| one.is_indirect);
        // A mistake in a source's own device function is reported, even if nothing calls it.
        let is_checked = |one: &Declaration| {
            one.kind == Kind::Function
                && text.files[one.file].is_source
                && qualifiers.is_device_only(one)
        };
        let mut has_added = false;
        let functions = all.iter().enumerate().filter(|(_, one)| one.kind == Kind::Function);
        for (index, one) in functions.filter(|(_, one)| !one.has_kernel) {
            let has_body = one.has_body && !reach.is_prototype[index];
            let words = if has_body { &one.words[..] } else { &one.words[..one.signature_len()] };
            // A template may be right for other arguments, so the code that instantiates it goes first.
            let waits = has_indirect && is_in_a_template(one, all);
            let counts = |it: &Complaint| {
                (!is_checked(one) || it.is_the_linkers()) && (!waits || it.is_indirect)
            };
            let uses_a_missing_library =
                || words.iter().any(|word| missing.has_name(word) && !is_substituted(word));
            let is_rejected = complaints.iter().any(|it| counts(it) && points_at(it, one, text))
                || (reach.kept[index] && uses_a_missing_library());
            let cut = match (is_rejected, reach.kept[index]) {
                (false, _) => None,
                (true, true) => function_cut(one, has_body, qualifiers),
                // A destructor that is left out has an empty stand-in, which the error is about.
                (true, false) => one.has("~").then_some(Cut::Whole),
            };
            has_added |= self.set(index, cut);
        }
        // The other errors may only be consequences of those in functions.
        if has_added {
            return true;
        }
        complaints.retain(|it| !it.is_the_linkers() && (it.is_indirect || !has_indirect));
        if self.add_libraries(&complaints, text, all) {
            return true;
        }
        // Members come after their classes, so in reverse they have the first claim to an error.
        for (index, one) in all.iter().enumerate().rev().filter(|(index, _)| reach.kept[*index]) {
            let is_reported = is_checked(one) && self.of(index).is_none();
            let cut = unusable::cut_for(one, qualifiers).filter(|_| !is_reported);
            let count = complaints.len();
            if cut.is_some() || is_reported {
                complaints.retain(|it| !points_at(it, one, text));
            }
            if complaints.len() < count && self.set(index, cut) {
                has_added = true;
                for earlier in (0..all.len()).filter(|&other| unusable::announces(&all[other], one))
                {
                    self.set(earlier, cut);
                }
            }
        }
        has_added
    }

    /// Cuts each declaration of the libraries that the program has a copy of, and that have errors.
    fn add_libraries(
        &mut self,
        complaints: &[Complaint],
        text: &Text,
        all: &[Declaration],
    ) -> bool {
        let library = |file: &File| {
            let words = Vec::from_iter(file.words.iter().map(|word| word.text));
            let path = file.words.first().filter(|_| !file.is_source)?.place.0;
            Some((copied_library(path, &words)?, complaints.iter().any(|it| it.place.0 == path)))
        };
        let libraries = Vec::from_iter(text.files.iter().map(library));
        let is_rejected = |&(name, _): &(&str, bool)| libraries.contains(&Some((name, true)));
        let is_gone =
            Vec::from_iter(libraries.iter().map(|one| one.as_ref().is_some_and(is_rejected)));
        let gone = (0..all.len()).filter(|&index| is_gone[all[index].file]);
        gone.filter(|&index| self.set(index, Some(Cut::Whole))).count() > 0
    }

    /// Whether `log` may only say that a declaration that was cut is needed after all.
    pub fn are_missed(&self, log: &str, all: &[Declaration]) -> bool {
        let words: HashSet<_> = log.split(|c| !is_word_character(c)).collect();
        // A mangled symbol has each name after its length.
        let is_named =
            |name: &&str| words.contains(name) || log.contains(&format!("{}{name}", name.len()));
        let is_the_linkers = complaints(log).iter().all(Complaint::is_the_linkers);
        self.by_index.keys().any(|&index| {
            let one = &all[index];
            if one.kind != Kind::Function {
                return log.contains(LEFT_OUT) || one.names.iter().any(is_named);
            }
            // A linker does not show operators and members by their names.
            is_the_linkers
                && (one.has("operator") || one.owner.is_some() || one.names.iter().any(is_named))
        })
    }
}
