//! Respells the `__shared__` declarations that nvcc takes and clang does not.

use super::text::{Text, Word};
use crate::edits::{self, Edit, insertion};
use crate::tokens::is_identifier;
use crate::unit::Unit;

/// Clang's errors for a constructor that does something, a length after `extern`, and `__device__`.
const SIGNS: [&str; 3] = [
    "initialization is not supported for __shared__",
    "cannot be 'extern'",
    "are not allowed on non-static local variables",
];

/// The declaration around the word at `at`, with its semicolon, unless it has braces or an initialiser.
fn declaration<'a, 'b>(words: &'b [Word<'a>], at: usize) -> Option<&'b [Word<'a>]> {
    let is_part = |word: &&Word| is_identifier(word.text) || ["::", "<", ">"].contains(&word.text);
    let start = at - words[..at].iter().rev().take_while(is_part).count();
    let len = words[at..].iter().position(|word| [";", "{", "}", "="].contains(&word.text))?;
    let whole = &words[start..=at + len];
    (words[at + len].text == ";" && whole.iter().all(|word| word.branch == words[at].branch))
        .then_some(whole)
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

/// Drops the first length of each array, which the launch decides.
fn without_lengths(words: &[Word]) -> Vec<Edit> {
    let arrays = declared(words).into_iter().filter(|(at, _)| words[at + 1].text == "[");
    let length = |(at, _)| words[at + 2..].iter().take_while(|word: &&Word| word.text != "]");
    arrays.flat_map(length).map(blank).collect()
}

/// Puts the variables in a union, so that no constructor runs, as under nvcc.
///
/// Each name becomes a constant reference. A lambda would copy what any other reference refers to.
fn unconstructed(words: &[Word]) -> Vec<Edit> {
    let names = declared(words);
    let Some(union) = names.first().map(|(_, name)| format!("anydevice_shared_{name}")) else {
        return Vec::new();
    };
    let mut tail = format!(
        "; }} fields; __device__ {union}_t() {{}} __device__ ~{union}_t() {{}} }} {union};"
    );
    tail.extend(
        names.iter().map(|(_, name)| format!(" constexpr auto& {name} = {union}.fields.{name};")),
    );
    let start = words[0].bytes.start;
    let mut edits = vec![insertion(start, format!("__shared__ union {union}_t {{ struct {{ "))];
    let is_storage = |word: &&Word| ["__shared__", "__device__", "static"].contains(&word.text);
    edits.extend(words.iter().filter(is_storage).map(blank));
    edits.push((words[words.len() - 1].bytes.clone(), tail));
    edits
}

/// The program with its `__shared__` declarations respelled, if clang's `log` rejects one.
pub(crate) fn with_shared_respelled<'a>(unit: &Unit<'a>, log: &str) -> Option<Unit<'a>> {
    SIGNS.iter().find(|sign| log.contains(**sign))?;
    let text = Text::new(unit);
    Some(unit.edited(|file, _| {
        let words = &text.files[file].words;
        // The log may stop before it names them all, so each one in the program is respelled.
        let places = (0..words.len()).filter(|&at| words[at].text == "__shared__");
        let respell = |words: &[Word]| match words.iter().any(|word| word.text == "extern") {
            true => without_lengths(words),
            false => unconstructed(words),
        };
        places.filter_map(|at| declaration(words, at)).flat_map(respell).collect()
    }))
}
