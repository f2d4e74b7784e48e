//! Chooses the functions to cut after a compiler has rejected them.
//!
//! The search by names keeps more than the kernels call, such as every overload of a name. A function
//! that loses its body keeps its prototype, so a kernel that needs it fails to link. Only a function
//! that no kernel can call, or that is declared elsewhere too, may go as a whole.

use super::declaration::{Declaration, Kind};
use super::libraries::{Libraries, apart_from_complex};
use super::messages::{Complaint, complaints};
use super::qualifiers::Qualifiers;
use super::reach::Reach;
use super::text::Text;
use crate::tokens::is_word_character;
use libloading::Library;
use std::collections::{HashMap, HashSet};

/// How much of a function goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cut {
    Body,
    Whole,
}

/// The cut of each declaration that has one, by its index.
pub(super) type Cuts = HashMap<usize, Cut>;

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

/// The libraries whose headers the compiler has not found.
fn missing_libraries(complaints: &[Complaint]) -> Libraries {
    let words = complaints.iter().flat_map(|one| one.text.split([' ', '"', '\'', ':']));
    Libraries::of(&Vec::from_iter(words))
}

/// Whether the C library has a function of this name, such as `gamma`.
fn is_in_the_c_library(name: &str) -> bool {
    // SAFETY: the math library's initialisers are harmless, and the symbol is never called.
    unsafe { Library::new("libm.so.6").is_ok_and(|library| library.get::<*const ()>(name).is_ok()) }
}

/// How a rejected function can go with no change to the meaning of a call, if it can.
fn cut_for(one: &Declaration, has_body: bool, qualifiers: &Qualifiers) -> Option<Cut> {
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

/// Adds the cuts that could remove the errors in `log`, and says whether there are any.
pub(super) fn add(
    cuts: &mut Cuts,
    log: &str,
    text: &Text,
    all: &[Declaration],
    qualifiers: &Qualifiers,
    reach: &Reach,
) -> bool {
    let complaints = complaints(log);
    // With its body gone, a function that clashes with a built-in one would become that one.
    if complaints.iter().any(Complaint::is_a_redefinition) {
        return false;
    }
    let has_indirect = complaints.iter().any(|one| one.is_indirect);
    let missing = missing_libraries(&complaints);
    let mut has_added = false;
    let functions = all.iter().enumerate().filter(|(_, one)| one.kind == Kind::Function);
    for (index, one) in functions.filter(|(_, one)| !one.has_kernel) {
        let has_body = one.has_body && !reach.is_prototype[index];
        let words = if has_body { &one.words[..] } else { &one.words[..one.signature_len()] };
        // A mistake in a source's own device function is reported, even if nothing calls it.
        let is_checked = text.files[one.file].is_source && qualifiers.is_device_only(one);
        // A template may be right for other arguments, so the code that instantiates it goes first.
        let waits = has_indirect && is_in_a_template(one, all);
        let counts =
            |it: &Complaint| (!is_checked || it.is_the_linkers()) && (!waits || it.is_indirect);
        let is_rejected = complaints.iter().any(|it| counts(it) && points_at(it, one, text))
            || (reach.kept[index] && apart_from_complex(words).any(|word| missing.has_name(word)));
        let cut = match (is_rejected, reach.kept[index]) {
            (false, _) => None,
            (true, true) => cut_for(one, has_body, qualifiers),
            // A destructor that is left out has an empty stand-in, which the error is about.
            (true, false) => one.has("~").then_some(Cut::Whole),
        };
        has_added |= cut.is_some_and(|cut| cuts.insert(index, cut) != Some(cut));
    }
    has_added
}

/// Whether `log` may only be a linker's complaint that a function of `cuts` is needed after all.
pub(super) fn are_missed(cuts: &Cuts, log: &str, all: &[Declaration]) -> bool {
    let words: HashSet<_> = log.split(|c| !is_word_character(c)).collect();
    // A mangled symbol has each name after its length.
    let is_named =
        |name: &&str| words.contains(name) || log.contains(&format!("{}{name}", name.len()));
    // A linker does not show these by their names.
    let is_nameless = |one: &Declaration| one.has("operator") || one.owner.is_some();
    let mut cut = cuts.keys().map(|&index| &all[index]);
    complaints(log).iter().all(Complaint::is_the_linkers)
        && cut.any(|one| is_nameless(one) || one.names.iter().any(is_named))
}
