//! Leaves the host code out of a program that does not compile as a whole.
//!
//! A `.cu` or `.hip` file usually holds its kernels' launchers too, and shares its headers with host
//! code. The run-time compilers and the host's compiler cannot compile that part. It is replaced by
//! spaces, so that every line and column stays where it was.

mod declarations;
mod libraries;
mod reach;
mod text;

use crate::tokens::tokens;
use crate::unit::Unit;
use crate::{Error, Result};
use declarations::Declaration;
use reach::{Reach, Rule};
use std::collections::HashSet;
use std::ops::Range;
use text::{Text, Word};

/// Runs `compile` on the program as it is, and if that fails, on its device code alone.
pub(crate) fn with_device_code<T>(unit: &Unit, compile: impl Fn(&Unit) -> Result<T>) -> Result<T> {
    let mut error = match compile(unit) {
        Err(error @ (Error::Rejected { .. } | Error::Image(_))) => error,
        other => return other,
    };
    let text = Text::new(unit);
    let (all, mut before) = (declarations::split(&text), None::<Reach>);
    if unit.recipe.functions.is_empty() && !all.iter().any(|one| one.has_kernel) {
        return Err(error);
    }
    let mut tried = unit.clone();
    for rule in [Rule::Reachable, Rule::Qualified] {
        let reach = Reach::new(unit, &text, &all, rule);
        let smaller = without_the_rest(unit, &text, &all, &reach);
        if (&smaller.sources, &smaller.headers) != (&tried.sources, &tried.headers) {
            log::debug!("compiling {} again without its host code", unit.recipe.name());
            match compile(&smaller) {
                // Any other error is not about the text, and a further attempt would not mend it.
                outcome @ (Ok(_) | Err(Error::Program(_))) => return outcome,
                // A kernel calls a function with no qualifier, so the earlier message is the cause.
                Err(next) if before.is_some_and(|old| misses(&next, &all, &old, &reach)) => {}
                Err(next) => error = next,
            }
        }
        (tried, before) = (smaller, Some(reach));
    }
    Err(error)
}

/// Whether `error` quotes the name of a declaration that `old` had kept and `new` has not.
fn misses(error: &Error, all: &[Declaration], old: &Reach, new: &Reach) -> bool {
    let message = error.to_string();
    let quoted: HashSet<_> = message.split(['\'', '"', '‘', '’']).collect();
    let lost = all.iter().enumerate().filter(|&(index, _)| old.kept[index] && !new.kept[index]);
    lost.flat_map(|(_, one)| &one.names).any(|name| quoted.contains(name))
}

/// The program with only the declarations and the libraries' headers that `reach` needs.
fn without_the_rest<'a>(
    unit: &Unit<'a>,
    text: &Text,
    all: &[Declaration],
    reach: &Reach,
) -> Unit<'a> {
    let mut edits = vec![Vec::new(); text.files.len()];
    for (index, one) in all.iter().enumerate() {
        if !reach.kept[index] && one.class.is_none_or(|class| reach.kept[class]) {
            let mut stand_in = one.stand_in(index);
            let words = &text.files[one.file].words[one.range.clone()];
            edits[one.file].extend(
                words.iter().map(|word| (word.bytes.clone(), std::mem::take(&mut stand_in))),
            );
        }
    }
    let (mut smaller, unused) = (unit.clone(), libraries::unused(&reach.words));
    let targets = smaller.sources.iter_mut().chain(&mut smaller.headers);
    for (((_, target), file), mut edits) in targets.zip(&text.files).zip(edits) {
        let includes = file.outside_includes.iter().filter(|(name, _)| unused(name));
        edits.extend(includes.map(|(_, bytes)| (bytes.clone(), String::new())));
        edits.extend(compound_literals(&file.words).map(|bytes| (bytes, String::new())));
        edits.sort_by_key(|(bytes, _)| bytes.start);
        edits.dedup_by_key(|(bytes, _)| bytes.start);
        let (mut edited, mut end) = (String::new(), 0);
        for (bytes, stand_in) in edits {
            edited.extend([&target[end..bytes.start], &stand_in]);
            edited.extend(target[bytes.clone()].chars().map(|c| if c == '\n' { c } else { ' ' }));
            end = bytes.end;
        }
        *target = edited + &target[end..];
    }
    smaller
}

/// The parentheses of each `(type){...}`. NVRTC lacks that form of C, and takes `type{...}`.
fn compound_literals(words: &[Word]) -> impl Iterator<Item = Range<usize>> {
    let is_literal = |five: &&[Word]| {
        matches!([0, 1, 3, 4].map(|at| five[at].text), ["=" | "return" | "(" | ",", "(", ")", "{"])
    };
    words.windows(5).filter(is_literal).flat_map(|five| [1, 3].map(|at| five[at].bytes.clone()))
}

/// The words of what the program names from outside its text: its kernels and functions.
fn named<'a>(unit: &Unit<'a>) -> impl Iterator<Item = &'a str> {
    let names = unit.recipe.kernels.iter().chain(&unit.recipe.functions);
    names.flat_map(|name| tokens(name)).map(|token| token.text)
}
