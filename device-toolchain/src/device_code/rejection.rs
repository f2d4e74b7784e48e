//! Chooses the cuts that could remove a compiler's errors.
//!
//! Functions go first, since the other errors may only be consequences of theirs. Only a function
//! that no kernel can call, or that is declared elsewhere too, may go without its prototype.

use super::cuts::{Cut, Cuts};
use super::declaration::{Declaration, Kind};
use super::libraries::{Libraries, copied_library, is_substituted};
use super::qualifiers::Qualifiers;
use super::reach::Reach;
use super::text::{File, Text};
use super::unusable;
use crate::messages::{Complaint, Place, complaints};
use libloading::Library;
use std::collections::HashSet;

/// A program, and the part of it that a compiler has rejected.
pub(super) struct Rejection<'a> {
    pub text: &'a Text<'a>,
    pub all: &'a [Declaration<'a>],
    pub qualifiers: &'a Qualifiers<'a>,
    pub reach: &'a Reach<'a>,
    pub missing: &'a Libraries,
}

fn points_at((path, line): Place, one: &Declaration, text: &Text) -> bool {
    let words = &text.files[one.file].words;
    let ((name, first), (_, last)) = (words[one.range.start].place, words[one.range.end - 1].place);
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

impl<'a> Rejection<'a> {
    /// Adds the cuts for the errors in `log`, and says whether there are any.
    pub fn add_to(&self, cuts: &mut Cuts, log: &str) -> bool {
        let mut complaints = complaints(log);
        // No cut takes a directive away.
        if complaints.iter().any(|one| self.text.error_directives.contains(&one.own_place)) {
            return false;
        }
        let libraries = self.libraries(&complaints);
        // Cutting the functions of a library that has no device code would only take many rounds.
        let is_for_the_gpu =
            |&(index, _): &(usize, Cut)| self.qualifiers.mentions_the_gpu(&self.all[index]);
        if !libraries.iter().any(is_for_the_gpu) && cuts.add(libraries.clone()) {
            return true;
        }
        // With its body gone, a function that clashes with a built-in one would become that one.
        if complaints.iter().any(Complaint::is_a_redefinition) {
            return false;
        }
        let has_indirect = complaints.iter().any(|one| one.is_indirect);
        if cuts.add(self.functions(&complaints, has_indirect)) {
            return true;
        }
        complaints.retain(|it| !it.is_the_linkers() && (it.is_indirect || !has_indirect));
        cuts.add(self.others(complaints)) || cuts.add(libraries)
    }

    /// A mistake in a source's own device function is reported, even if nothing calls it.
    fn is_checked(&self, one: &Declaration) -> bool {
        one.kind == Kind::Function
            && self.text.files[one.file].is_source
            && self.qualifiers.is_device_only(one)
    }

    fn functions(&self, complaints: &[Complaint], has_indirect: bool) -> Vec<(usize, Cut)> {
        let cut_of = |(index, one): (usize, &Declaration)| {
            let has_body = one.has_body && !self.reach.is_prototype[index];
            let words = if has_body { &one.words[..] } else { &one.words[..one.signature_len()] };
            // A template may be right for other arguments, so the code that instantiates it goes first.
            let waits = has_indirect && is_in_a_template(one, self.all);
            let counts = |it: &Complaint| {
                (!self.is_checked(one) || it.is_the_linkers()) && (!waits || it.is_indirect)
            };
            let is_missing = |word: &&str| self.missing.has_name(word) && !is_substituted(word);
            // NVRTC may name an instantiation for an error in a function that is no template.
            let is_inside = |it: &Complaint| {
                points_at(it.place, one, self.text)
                    || (!is_in_a_template(one, self.all) && points_at(it.own_place, one, self.text))
            };
            let is_rejected = complaints.iter().any(|it| counts(it) && is_inside(it))
                || (self.reach.kept[index] && words.iter().any(is_missing));
            let cut = match (is_rejected, self.reach.kept[index]) {
                (false, _) => None,
                (true, true) => function_cut(one, has_body, self.qualifiers),
                // A destructor that is left out has an empty stand-in, which the error is about.
                (true, false) => one.has("~").then_some(Cut::Whole),
            };
            Some((index, cut?))
        };
        let functions = self.all.iter().enumerate().filter(|(_, one)| one.kind == Kind::Function);
        functions.filter(|(_, one)| !one.has_kernel).filter_map(cut_of).collect()
    }

    /// Every declaration of the libraries that the program has a copy of, and that have errors.
    fn libraries(&self, complaints: &[Complaint]) -> Vec<(usize, Cut)> {
        let library_of = |file: &File<'a>| {
            // A macro may open the namespace.
            let own = Vec::from_iter(file.words.iter().map(|word| word.text));
            let openers =
                HashSet::<_>::from_iter(own.iter().filter(|word| self.text.balance(word) > 0));
            let bodies =
                openers.into_iter().filter_map(|word| self.text.bodies.get(word)).flatten();
            let opened =
                |three: &[&'a str]| matches!(three, ["namespace", _, "{" | "::"]).then(|| three[1]);
            let namespaces = bodies
                .chain([&own])
                .flat_map(|words| words.windows(3))
                .filter_map(opened)
                .collect();
            let path = file.words.first().filter(|_| !file.is_source)?.place.0;
            Some((
                copied_library(path, &namespaces)?,
                complaints.iter().any(|it| it.place.0 == path),
            ))
        };
        let libraries = Vec::from_iter(self.text.files.iter().map(library_of));
        let is_rejected = |(name, _)| libraries.contains(&Some((name, true)));
        let is_gone = Vec::from_iter(libraries.iter().map(|one| one.is_some_and(is_rejected)));
        let gone = (0..self.all.len()).filter(|&index| is_gone[self.all[index].file]);
        gone.map(|index| (index, Cut::Whole)).collect()
    }

    /// For each error, the innermost type, variable or macro around it that can go.
    fn others(&self, mut complaints: Vec<Complaint>) -> Vec<(usize, Cut)> {
        let mut found = Vec::new();
        // Members come after their classes, so in reverse they have the first claim to an error.
        let kept = self.all.iter().enumerate().rev().filter(|(index, _)| self.reach.kept[*index]);
        for (index, one) in kept {
            let is_reported = self.is_checked(one) && !self.reach.is_prototype[index];
            let cut = unusable::cut_for(one, self.qualifiers).filter(|_| !is_reported);
            let count = complaints.len();
            if cut.is_some() || is_reported {
                complaints.retain(|it| !points_at(it.place, one, self.text));
            }
            if let Some(cut) = cut.filter(|_| complaints.len() < count) {
                let goes = |&at: &usize| at == index || unusable::announces(&self.all[at], one);
                found.extend((0..self.all.len()).filter(goes).map(|at| (at, cut)));
            }
        }
        found
    }
}
