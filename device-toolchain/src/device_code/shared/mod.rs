//! Reads `__shared__` declarations, to some of which nvcc gives a meaning that the others do not.

mod externs;
mod respelling;

use super::text::{Text, Word};
use crate::edits::{self, Edit};
use crate::tokens::is_identifier;
pub(crate) use externs::with_sized_externs_defined;
pub(crate) use respelling::with_shared_respelled;
use std::ops::Range;

/// The range of the declaration around the word at `at`, with its semicolon, unless it has braces or
/// an initialiser.
fn declaration(words: &[Word], at: usize) -> Option<Range<usize>> {
    let is_part = |word: &&Word| is_identifier(word.text) || ["::", "<", ">"].contains(&word.text);
    let start = at - words[..at].iter().rev().take_while(is_part).count();
    let end = at + words[at..].iter().position(|word| [";", "{", "}", "="].contains(&word.text))?;
    let is_whole = words[start..=end].iter().all(|word| word.branch == words[at].branch);
    (words[end].text == ";" && is_whole).then_some(start..end + 1)
}

/// The ranges of a file's `__shared__` declarations.
fn declarations(words: &[Word]) -> Vec<Range<usize>> {
    let places = (0..words.len()).filter(|&at| words[at].text == "__shared__");
    let mut ranges = Vec::from_iter(places.filter_map(|at| declaration(words, at)));
    ranges.dedup();
    ranges
}

fn is_extern(words: &[Word]) -> bool {
    words.iter().any(|word| word.text == "extern")
}

/// The names that a declaration introduces, each with its position, or none if one is not plain.
fn declared<'a>(words: &[Word<'a>]) -> Vec<(usize, &'a str)> {
    let (mut names, mut brackets, mut angles, mut commas) = (Vec::new(), 0, 0, 0);
    for (at, two) in words.windows(2).enumerate() {
        match two[0].text {
            "(" | "[" => brackets += 1,
            ")" | "]" => brackets -= 1,
            "<" if brackets == 0 => angles += 1,
            ">" if brackets == 0 => angles -= 1,
            "," if (brackets, angles) == (0, 0) => commas += 1,
            name if (brackets, angles) == (0, 0) && ["[", ",", ";"].contains(&two[1].text) => {
                names.push((at, name));
            }
            _ => {}
        }
    }
    if names.len() == commas + 1 { names } else { Vec::new() }
}

fn blank(word: &Word) -> Edit {
    edits::blank(word.bytes.clone())
}

/// The words of the first length of each array.
fn lengths<'a, 'b>(words: &'b [Word<'a>]) -> impl Iterator<Item = &'b [Word<'a>]> {
    let arrays = declared(words).into_iter().filter(|(at, _)| words[at + 1].text == "[");
    arrays.filter_map(|(at, _)| words[at + 2..].split(|word| word.text == "]").next())
}

/// Whether a length is empty, or is one of the two that C uses for an array of unknown length.
fn is_open(length: &[Word], text: &Text) -> bool {
    let fits = |words: &[&str]| matches!(words, [] | ["0" | "1"]);
    match length {
        [] => true,
        [one] => {
            let bodies = text.bodies.get(one.text).into_iter().flatten();
            fits(&[one.text]) || bodies.map(Vec::as_slice).any(fits)
        }
        _ => false,
    }
}

/// Blanks each of `words` that is among `names`.
fn without(words: &[Word], names: &[&str]) -> Vec<Edit> {
    words.iter().filter(|word| names.contains(&word.text)).map(blank).collect()
}
