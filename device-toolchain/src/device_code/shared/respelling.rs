//! Respells the `__shared__` declarations that clang rejects.

use super::{blank, declarations, declared, is_extern, is_open, lengths, without};
use crate::device_code::text::{Text, Word};
use crate::edits::{Edit, insertion};
use crate::unit::Unit;
use std::ops::Range;

/// Clang's errors for a constructor that does something, a length after `extern`, and `__device__`.
const SIGNS: [&str; 3] = [
    "initialization is not supported for __shared__",
    "cannot be 'extern'",
    "are not allowed on non-static local variables",
];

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
