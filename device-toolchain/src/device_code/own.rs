//! Lets a program's function take the place of AMD's built-in one with the same parameters.
//!
//! Sources for CUDA define what CUDA lacks, such as `atomicSub` of doubles, and HIP may have it.

use super::declaration::{Declaration, Kind};
use super::split::split;
use super::text::Text;
use crate::edits::insertion;
use crate::unit::Unit;

/// This attribute is part of a function's signature, and clang prefers an overload that has it.
const PREFERRED: &str = " __attribute__((enable_if(true, \"\")))";

/// The names of the functions that clang's `log` says are there already.
fn clashes(log: &str) -> Vec<&str> {
    let phrases = ["error: redefinition of '", "error: static declaration of '"];
    let rests = phrases.iter().flat_map(|phrase| log.split(phrase).skip(1));
    rests.filter_map(|rest| rest.split('\'').next()).collect()
}

/// The program with its functions preferred to those that `log` says they redefine, if it has any.
pub(crate) fn with_own_functions<'a>(unit: &Unit<'a>, log: &str) -> Option<Unit<'a>> {
    let names = Some(clashes(log)).filter(|names| !names.is_empty())?;
    let text = Text::new(unit);
    let mut all = split(&text);
    all.retain(|one| {
        one.kind == Kind::Function
            && one.owner.is_none()
            && !one.has_kernel
            && one.head.last() == Some(&"(")
            && one.names.iter().any(|name| names.contains(name))
    });
    let edit = |one: &Declaration| {
        let last = &text.files[one.file].words[one.range.start + one.head_len - 1];
        insertion(last.bytes.end, PREFERRED)
    };
    let edits_of = |file, _: &str| all.iter().filter(|one| one.file == file).map(edit).collect();
    (!all.is_empty()).then(|| unit.edited(edits_of))
}

/// Whether the program has a function template with one of `names`, outside any class.
pub(crate) fn has_own_template(unit: &Unit, names: &[&str]) -> bool {
    split(&Text::new(unit)).iter().any(|one| {
        one.kind == Kind::Function
            && one.owner.is_none()
            && one.words.contains(&"template")
            && one.names.iter().any(|name| names.contains(name))
    })
}
