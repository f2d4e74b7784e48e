//! Respells the `__shared__` declarations to which nvcc gives a meaning that the others do not.

use super::split::split;
use super::text::{Text, Word};
use crate::edits::{self, Edit, insertion};
use crate::tokens::is_identifier;
use crate::unit::Unit;
use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

/// Clang's errors for a constructor that does something, a length after `extern`, and `__device__`.
const SIGNS: [&str; 3] = [
    "initialization is not supported for __shared__",
    "cannot be 'extern'",
    "are not allowed on non-static local variables",
];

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

/// Whether the variables are plain numbers, which have no constructors.
fn are_numbers(words: &[Word]) -> bool {
    let numbers = ["bool", "char", "short", "int", "long", "unsigned", "float", "double"];
    let mut before_arguments =
        words.iter().take_while(|word| !["<", "(", "["].contains(&word.text));
    before_arguments.any(|word| numbers.contains(&word.text))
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
    edits.extend(without(words, &["__shared__", "__device__", "static"]));
    edits.push((words[words.len() - 1].bytes.clone(), tail));
    edits
}

/// The program with its `__shared__` declarations respelled, if clang's `log` rejects one.
pub(crate) fn with_shared_respelled<'a>(unit: &Unit<'a>, log: &str) -> Option<Unit<'a>> {
    SIGNS.iter().find(|sign| log.contains(**sign))?;
    let text = Text::new(unit);
    let statements = text.standing_for(&[";", "{", "}"]);
    Some(unit.edited(|file, _| {
        let all = &text.files[file].words;
        let typed = all.windows(4).filter(|four| [four[0].text, four[3].text] == ["decltype", ")"]);
        let typed = Vec::from_iter(typed.map(|four| four[2].text));
        let respell = |range: Range<usize>| {
            let (words, names) = (&all[range.clone()], declared(&all[range.clone()]));
            // A union would change these: the type of a name, a macro's statements, and an
            // alignment before the declaration, which only the first name would keep.
            let would_change = names.iter().any(|(_, name)| typed.contains(name))
                || words[..words.len() - 1].iter().any(|word| statements.contains(word.text))
                || (names.len() > 1
                    && all[..range.start].last().is_some_and(|word| word.text == ")"));
            if is_extern(words) {
                lengths(words)
                    .filter(|length| is_open(length, &text))
                    .flatten()
                    .map(blank)
                    .collect()
            } else if are_numbers(words) || would_change {
                without(words, &["__device__"])
            } else {
                unconstructed(words)
            }
        };
        // The log may stop before it names them all, so each one in the program is respelled.
        declarations(all).into_iter().flat_map(respell).collect()
    }))
}

/// The program with each `extern __shared__` variable of a known size made a definition.
///
/// That is what nvcc makes of it in a program of one source. The launch does not provide its memory.
pub(crate) fn with_sized_externs_defined<'a, 'b>(unit: &'b Unit<'a>) -> Cow<'b, Unit<'a>> {
    let mut lines = unit.sources.iter().chain(&unit.headers).flat_map(|(_, text)| text.lines());
    let may_be_one = |line: &str| {
        line.contains("extern") && line.contains("__shared__") && !line.contains("[];")
    };
    if unit.sources.len() > 1 || !lines.any(may_be_one) {
        return Cow::Borrowed(unit);
    }
    let text = Text::new(unit);
    let mut kernels = split(&text);
    kernels.retain(|one| one.has_kernel);
    // For each name, the kernel around each of its declarations.
    let mut homes = HashMap::<_, Vec<_>>::new();
    for (index, file) in text.files.iter().enumerate() {
        for range in declarations(&file.words) {
            let home = kernels
                .iter()
                .position(|one| one.file == index && one.range.contains(&range.start));
            for (_, name) in declared(&file.words[range]) {
                homes.entry(name).or_default().push(home);
            }
        }
    }
    // The declarations of a name are one variable. Only different kernels can each have their own.
    let can_be_defined = |(_, name): &(usize, &str)| {
        let all = &homes[name];
        all.len() == 1 || (!all.contains(&None) && all.windows(2).all(|two| two[0] != two[1]))
    };
    Cow::Owned(unit.edited(|file, _| {
        let all = &text.files[file].words;
        let sized = declarations(all).into_iter().map(|range| &all[range]).filter(|words| {
            let names = declared(words);
            !names.is_empty()
                && names.iter().all(can_be_defined)
                && !lengths(words).any(|length| is_open(length, &text))
        });
        sized.flat_map(|words| without(words, &["extern"])).collect()
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Program;

    #[test]
    fn an_extern_becomes_a_definition_only_if_that_makes_no_second_variable() {
        for (text, externs_left) in [
            ("X[9]; __global__ void k() {}", 0),
            ("__global__ void j() { X[9]; } __global__ void k() { X[9]; }", 0),
            ("__device__ void f() { X[9]; } __global__ void k() { X[9]; }", 2),
            ("X[9]; __shared__ float x[9];", 1),
            ("#define ONE 1\nX[ONE];", 1),
        ] {
            let program = Program::new("a", text.replace('X', "extern __shared__ float x"));
            let unit = Unit::new(&program.recipe).unwrap();
            let edited = &with_sized_externs_defined(&unit).sources[0].1.clone();
            assert_eq!(edited.matches("extern __shared__").count(), externs_left, "{text}");
        }
    }
}
