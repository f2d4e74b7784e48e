//! Rewrites a program's files without the code that its kernels do not need.

use super::constants::Constants;
use super::cuts::{Cut, Cuts};
use super::declaration::{Declaration, Kind};
use super::implied;
use super::libraries::{Libraries, is_namespace, is_substituted, substitute};
use super::reach::Reach;
use super::text::{Text, Word};
use super::unusable;
use crate::unit::{HIP_HEADERS, Unit};
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

const HIP_RUNTIME: &str = "hip/hip_runtime.h";
const HIP_TYPES: &str = "anydevice/hip_types.h";

/// For each word of each file, what takes its place if it goes.
type Replacements = Vec<Vec<Option<String>>>;

fn replacements(text: &Text, all: &[Declaration], reach: &Reach, cuts: &Cuts) -> Replacements {
    // The directives of a header count wherever it is included. So one that only host code includes
    // stays included, and loses its words instead.
    let is_idle = |word: &str| reach.fragments.contains(word) && !reach.words.contains(word);
    let blank =
        |file: &super::text::File| vec![is_idle(file.name).then(String::new); file.words.len()];
    let mut gone: Replacements = text.files.iter().map(blank).collect();
    for (index, one) in all.iter().enumerate() {
        let (start, stand_in) = match (reach.kept[index], reach.is_prototype[index]) {
            (true, true) if one.has_body => {
                let body = if one.kind == Kind::Type { unusable::body(one) } else { ";".into() };
                (one.range.start + one.signature_len(), body)
            }
            _ if one.class.is_some_and(|class| !reach.kept[class] || reach.is_prototype[class]) => {
                continue;
            }
            _ if cuts.of(index) == Some(Cut::Unusable) => {
                (one.range.start, unusable::declaration(one))
            }
            (false, _) => (one.range.start, one.stand_in(index, cuts.of(index).is_some())),
            _ => continue,
        };
        gone[one.file][start..one.range.end].fill(Some(String::new()));
        gone[one.file][start] = Some(stand_in);
    }
    let mut constants = Constants::new(text, all);
    for (one, _) in all.iter().zip(&reach.kept).filter(|(_, kept)| **kept) {
        if let Some(at) = constants.add(one) {
            gone[one.file][one.range.start + at].get_or_insert("constexpr".into());
        }
    }
    for (file, gone) in text.files.iter().zip(&mut gone) {
        file.words
            .iter()
            .zip(gone)
            .filter(|(word, _)| is_idle(word.text))
            .for_each(|(_, gone)| *gone = None);
    }
    gone
}

/// For each position, how many of `flags` before it are set.
fn counts(flags: impl Iterator<Item = bool>) -> Vec<usize> {
    let sums = flags.scan(0, |sum, flag| {
        *sum += usize::from(flag);
        Some(*sum)
    });
    [0].into_iter().chain(sums).collect()
}

/// The words of each `#if` that holds remaining code, or a definition of one of `macros`.
fn deciding_words<'a>(
    text: &Text<'a>,
    reach: &Reach,
    gone: &Replacements,
    macros: &HashSet<&str>,
) -> Vec<&'a str> {
    let any = |counts: &[usize], range: &Range<usize>| counts[range.end] > counts[range.start];
    let needed = counts(text.definitions.iter().map(|name| macros.contains(name)));
    // What is left of a namespace's own braces, or a stray semicolon, is no code.
    let is_code = |(word, gone): (&Word, &Option<String>)| {
        gone.is_none() && reach.words.contains(word.text) && word.text != ";"
    };
    let files = text.files.iter().zip(gone);
    let needed_files = files.clone().filter(|(file, gone)| {
        file.words.iter().zip(*gone).any(is_code) || any(&needed, &file.definitions)
    });
    // An `#include` counts as the text that it brings.
    let includes = text.standing_for(&Vec::from_iter(needed_files.map(|(file, _)| file.name)));
    let mut words = Vec::new();
    for (file, gone) in files {
        let all = file.words.iter().zip(gone);
        let left = counts(all.map(|pair| is_code(pair) || includes.contains(pair.0.text)));
        let deciding = file
            .branches
            .iter()
            .filter(|one| any(&left, &one.words) || any(&needed, &one.definitions));
        words.extend(deciding.flat_map(|one| &one.tested));
    }
    words
}

/// The words from outside the program on which it depends what the remaining code is.
fn outside_conditions<'a>(text: &Text<'a>, reach: &Reach<'a>, gone: &Replacements) -> Vec<&'a str> {
    let mut words = HashSet::new();
    // A condition may test a macro whose body, or whose own condition, tests another.
    loop {
        let (count, mut open) =
            (words.len(), deciding_words(text, reach, gone, &(&words | &reach.words)));
        while let Some(word) = open.pop() {
            if words.insert(word) {
                open.extend(text.bodies.get(word).into_iter().flatten().flatten());
            }
        }
        if words.len() == count {
            return words.into_iter().filter(|word| !text.bodies.contains_key(word)).collect();
        }
    }
}

fn is_a_hip_type(word: &str) -> bool {
    let mut headers = HIP_HEADERS.iter().filter(|(name, _)| *name == HIP_TYPES);
    word.starts_with("hip")
        && headers.any(|(_, text)| text.split([' ', ';']).any(|one| one == word))
}

/// The program with only the declarations and the libraries' headers that `reach` needs, and
/// the names of the headers that it has lost.
pub(super) fn without_the_rest<'a>(
    unit: &Unit<'a>,
    text: &Text<'a>,
    all: &[Declaration],
    reach: &Reach,
    cuts: &Cuts,
    missing: &Libraries,
) -> (Unit<'a>, BTreeSet<&'a str>) {
    let gone = replacements(text, all, reach, cuts);
    let mut conditions = outside_conditions(text, reach, &gone);
    let used = reach.words.iter().filter(|word| !text.bodies.contains_key(*word));
    let outside = Vec::from_iter(used.chain(&conditions).copied());
    conditions.retain(|word| !is_namespace(word) && !is_substituted(word));
    let (unused, untested) = (Libraries::unused_by(&outside), Libraries::unused_by(&conditions));
    // A standard header such as `<typeindex>` is mostly named after what it declares.
    let plain: HashSet<_> = outside.iter().map(|word| word.replace('_', "")).collect();
    let is_unused =
        |header: &str| unused.has_header(header) && !plain.contains(&header.replace('_', ""));
    // Without a library that is missing anyway, the compiler shows which code uses it.
    let is_left_out = |header: &str| {
        is_unused(header) || (missing.has_header(header) && untested.has_header(header))
    };
    let needs_hip_types = outside.iter().any(|word| is_a_hip_type(word));
    let mut smaller = unit.edited(|index, content| {
        let (file, gone) = (&text.files[index], &gone[index]);
        let is_orphan = |next: usize| gone.get(next).is_some_and(Option::is_some);
        let pragmas = file.statement_pragmas.iter().filter(|(next, _)| is_orphan(*next));
        let includes = file.outside_includes.iter().filter(|(name, _)| is_left_out(name));
        let mut edits: Vec<_> = pragmas.map(|(_, bytes)| (bytes, String::new())).collect();
        let instead = |name| if unused.has_header(name) { String::new() } else { substitute(name) };
        edits.extend(includes.map(|(name, bytes)| (bytes, instead(name))));
        // AMD's header of this name declares the runtime's types. Ours does not, and the first
        // `#include` of each source has brought it already.
        let runtimes = file.outside_includes.iter().filter(|(name, _)| *name == HIP_RUNTIME);
        let runtimes = runtimes.skip(usize::from(file.is_source)).filter(|_| needs_hip_types);
        edits.extend(runtimes.map(|(_, bytes)| (bytes, format!("#include <{HIP_TYPES}>"))));
        let words = file.words.iter().zip(gone);
        edits.extend(words.filter_map(|(word, gone)| Some((&word.bytes, gone.clone()?))));
        let padded = |(bytes, mut stand_in): (&Range<usize>, String)| {
            stand_in
                .extend(content[bytes.clone()].chars().map(|c| if c == '\n' { c } else { ' ' }));
            (bytes.clone(), stand_in)
        };
        edits.into_iter().map(padded).collect()
    });
    if cuts.has_an_unusable_name() {
        smaller.include_first(unusable::HEADER);
    }
    let includes = text.files.iter().flat_map(|file| &file.outside_includes).map(|(name, _)| *name);
    let left_out: BTreeSet<_> = includes.filter(|name| is_left_out(name)).collect();
    implied::declare(&mut smaller, text, all, reach, missing);
    // An `#if` may call a macro of a library that is left out. It then decides nothing that stays.
    let branches = text.files.iter().flat_map(|file| &file.branches);
    for call in branches.flat_map(|one| one.tested.windows(2)).filter(|two| two[1] == "(") {
        if untested.has_name(call[0]) && !text.bodies.contains_key(call[0]) {
            smaller.define_if_absent(call[0], "(...)", "0");
        }
    }
    (smaller, left_out)
}
