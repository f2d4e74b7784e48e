//! Chooses the functions to cut after a compiler has rejected them.
//!
//! The search by names keeps more than the kernels call, such as every overload of a name. A function
//! that loses its body keeps its prototype, so no call can go to another function. If a kernel does
//! need it, the program fails to link.

use super::declaration::{Declaration, Kind};
use super::libraries::{Libraries, apart_from_complex};
use super::messages::{Complaint, complaints};
use super::qualifiers::Qualifiers;
use super::reach::Reach;
use super::text::Text;
use std::collections::HashMap;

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

/// Adds the cuts that could remove the errors in `log`, and says whether there are any.
pub(super) fn add(
    cuts: &mut Cuts,
    log: &str,
    text: &Text,
    all: &[Declaration],
    reach: &Reach,
) -> bool {
    let complaints = complaints(log);
    // With its body gone, a function that clashes with a built-in one would become that one.
    if complaints.iter().any(|one| one.text.contains("redefin") || one.text.contains("already")) {
        return false;
    }
    let has_indirect = complaints.iter().any(|one| one.is_indirect);
    let (qualifiers, missing) = (Qualifiers::new(text, all), missing_libraries(&complaints));
    let mut has_added = false;
    for (index, one) in all.iter().enumerate().filter(|(_, one)| one.kind == Kind::Function) {
        let has_body = one.has_body && !reach.is_prototype[index];
        let words = if has_body { &one.words[..] } else { &one.words[..one.signature_len()] };
        // A mistake in a source's own device function is reported, even if nothing calls it.
        let is_checked = text.files[one.file].is_source && qualifiers.is_device_only(one);
        // A template may be right for other arguments, so the code that instantiates it goes first.
        let waits = has_indirect && is_in_a_template(one, all);
        let counts = |it: &Complaint| {
            (!is_checked || it.text.contains("undefined reference")) && (!waits || it.is_indirect)
        };
        let is_rejected = complaints.iter().any(|it| counts(it) && points_at(it, one, text))
            || (reach.kept[index] && apart_from_complex(words).any(|word| missing.has_name(word)));
        if !is_rejected || one.has_kernel {
            continue;
        }
        let is_specialisation = one.words.starts_with(&["template", "<", ">"]);
        let cut = match (reach.kept[index], has_body) {
            (true, true) if one.is_out_of_line() && !is_specialisation => Cut::Whole,
            (true, true) => Cut::Body,
            // Its signature is rejected too. nvcc would let no kernel call a host function.
            (true, false) if !qualifiers.allow(one) => Cut::Whole,
            // What took the place of this destructor is rejected.
            (false, _) if one.has("~") => Cut::Whole,
            _ => continue,
        };
        has_added |= cuts.insert(index, cut) != Some(cut);
    }
    has_added
}
