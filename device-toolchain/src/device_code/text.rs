//! A program's words, and what its macros may stand for, with no preprocessor.
//!
//! Every branch of an `#if` counts, and so does every definition of a macro. An `#include` of one of
//! the program's files is a word too, which stands for that file as a macro does for its body.

use crate::messages::Place;
use crate::tokens::{Token, lines, tokens};
use crate::unit::Unit;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

pub(super) struct Word<'a> {
    pub text: &'a str,
    pub bytes: Range<usize>,
    pub place: Place<'a>,
    /// Whether it is in a later branch of an `#if` whose first branch opens or closes a bracket.
    /// The branches are alternatives, so only the first one's brackets count.
    pub is_alternative: bool,
    /// The index of the innermost `#if` around it.
    pub branch: Option<usize>,
}

pub(super) struct File<'a> {
    pub name: &'a str,
    pub is_source: bool,
    pub words: Vec<Word<'a>>,
    /// Each `#include` of a header that is not the program's, with that header's name.
    pub outside_includes: Vec<(&'a str, Range<usize>)>,
    pub branches: Vec<Branches<'a>>,
    /// The macros' definitions that are in it.
    pub definitions: Range<usize>,
    /// The bytes of each `#pragma` that belongs to the code after it, with that code's first word.
    pub statement_pragmas: Vec<(usize, Range<usize>)>,
}

/// An `#if` with all of its branches.
pub(super) struct Branches<'a> {
    /// The words of its conditions.
    pub tested: Vec<&'a str>,
    /// The file's words and the macros' definitions that are inside it.
    pub words: Range<usize>,
    pub definitions: Range<usize>,
}

pub(super) struct Text<'a> {
    /// The sources, and then the headers.
    pub files: Vec<File<'a>>,
    /// The bodies of each macro, and the words of each header.
    pub bodies: HashMap<&'a str, Vec<Vec<&'a str>>>,
    /// The macro of each definition, in order. An `#undef` counts as one.
    pub definitions: Vec<&'a str>,
    /// The place of each `#error`.
    pub error_directives: Vec<Place<'a>>,
    /// For each word, the macros and headers that hold it.
    holders: HashMap<&'a str, Vec<&'a str>>,
    /// For the macros and headers that leave a brace open 1, and for those that close one -1.
    balances: HashMap<&'a str, i32>,
}

/// An `#if` that has not ended yet.
struct Conditional {
    /// Its index among the file's branches.
    index: usize,
    depth: i64,
    is_skipped: bool,
    is_alternative: bool,
}

/// Counts the lines of a file up to an offset that only grows.
struct Cursor<'a> {
    content: &'a str,
    offset: usize,
    place: Place<'a>,
}

impl<'a> Cursor<'a> {
    fn advance(&mut self, offset: usize) -> Place<'a> {
        let lines = self.content[self.offset..offset].matches('\n').count();
        (self.offset, self.place.1) = (offset, self.place.1.saturating_add(lines));
        self.place
    }
}

/// What a word adds to the depth. A brace weighs more, so that `) {` changes the depth too.
fn bracket(word: &str) -> i64 {
    match word {
        "(" | "[" => 1,
        ")" | "]" => -1,
        "{" => 1 << 16,
        "}" => -(1 << 16),
        _ => 0,
    }
}

impl<'a> Text<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let (files, bodies, definitions, error_directives, holders, balances) = Default::default();
        let mut text = Self { files, bodies, definitions, error_directives, holders, balances };
        let own: HashSet<_> = unit.headers.iter().map(|(name, _)| name.as_str()).collect();
        for (index, (name, content)) in unit.sources.iter().chain(&unit.headers).enumerate() {
            text.read(name, content, index < unit.sources.len(), &own);
        }
        for flag in &unit.recipe.flags {
            text.define(&tokens(flag.text.strip_prefix("-D").unwrap_or_default()));
        }
        for (name, bodies) in &text.bodies {
            for word in bodies.iter().flatten() {
                text.holders.entry(word).or_default().push(name);
            }
        }
        // Each round sees through one more level of macros.
        for _ in 0..4 {
            let balance = |(name, bodies): (&&'a str, &Vec<Vec<&str>>)| {
                let sums = bodies.iter().map(|body| body.iter().map(|w| text.balance(w)).sum());
                Some((*name, sums.into_iter().find(|&sum: &i32| sum != 0)?.signum()))
            };
            text.balances = text.bodies.iter().filter_map(balance).collect();
        }
        text
    }

    fn define(&mut self, definition: &[Token<'a>]) {
        if let [name, body @ ..] = definition {
            let body = body.iter().map(|token| token.text).collect();
            self.definitions.push(name.text);
            self.bodies.entry(name.text).or_default().push(body);
        }
    }

    fn read(&mut self, name: &'a str, content: &'a str, is_source: bool, own: &HashSet<&str>) {
        let (words, outside_includes, branches, statement_pragmas) = Default::default();
        let definitions = self.definitions.len()..self.definitions.len();
        let mut file = File {
            name,
            is_source,
            words,
            outside_includes,
            branches,
            definitions,
            statement_pragmas,
        };
        let (mut open, mut depth) = (Vec::<Conditional>::new(), 0);
        let mut cursor = Cursor { content, offset: 0, place: (name, 1) };
        for line in lines(&tokens(content)) {
            let is_skipped = open.last().is_some_and(|last| last.is_skipped);
            let is_alternative = open.last().is_some_and(|last| last.is_alternative);
            let branch = open.last().map(|last| last.index);
            let bytes = line[0].start..line[line.len() - 1].end();
            match &line.iter().map(|token| token.text).collect::<Vec<_>>()[..] {
                ["#", "if" | "ifdef" | "ifndef", condition @ ..] => {
                    let is_skipped = is_skipped || condition == ["0"];
                    let (words, definitions) = (
                        file.words.len()..file.words.len(),
                        self.definitions.len()..self.definitions.len(),
                    );
                    let index = file.branches.len();
                    file.branches.push(Branches { tested: condition.to_vec(), words, definitions });
                    open.push(Conditional { index, depth, is_skipped, is_alternative });
                }
                ["#", "else" | "elif", condition @ ..] => {
                    let is_inside_skipped = open.iter().nth_back(1).is_some_and(|c| c.is_skipped);
                    if let Some(last) = open.last_mut() {
                        file.branches[last.index].tested.extend(condition);
                        last.is_skipped = is_inside_skipped;
                        last.is_alternative |= last.depth != depth;
                    }
                }
                ["#", "endif", ..] => {
                    if let Some(ended) = open.pop().map(|last| &mut file.branches[last.index]) {
                        (ended.words.end, ended.definitions.end) =
                            (file.words.len(), self.definitions.len());
                    }
                }
                _ if is_skipped => {}
                ["#", "line", number, name @ ..] => {
                    cursor.advance(bytes.end);
                    let line = number.parse().map_or(0, |next: usize| next.saturating_sub(1));
                    cursor.place =
                        (name.first().map_or(cursor.place.0, |name| name.trim_matches('"')), line);
                }
                ["#", "define", ..] => self.define(&line[2..]),
                ["#", "error", ..] => self.error_directives.push(cursor.advance(bytes.start)),
                ["#", "undef", name, ..] => self.definitions.push(*name),
                ["#", "include", _, ..] => {
                    let text = content[line[2].start..bytes.end].trim_matches(['"', '<', '>']);
                    let place = cursor.advance(bytes.start);
                    match own.contains(text) {
                        true => {
                            file.words.push(Word { text, bytes, place, is_alternative, branch })
                        }
                        false => file.outside_includes.push((text, bytes)),
                    }
                }
                ["#", "pragma", "unroll" | "nounroll" | "omp" | "acc", ..]
                | ["#", "pragma", "nv_exec_check_disable" | "hd_warning_disable"]
                | ["#", "pragma", "GCC" | "clang", "unroll" | "ivdep" | "loop", ..] => {
                    file.statement_pragmas.push((file.words.len(), bytes));
                }
                ["#", ..] => {}
                _ => file.words.extend(line.iter().map(|token| {
                    depth += if is_alternative { 0 } else { bracket(token.text) };
                    let (bytes, place) = (token.start..token.end(), cursor.advance(token.start));
                    Word { text: token.text, bytes, place, is_alternative, branch }
                })),
            }
        }
        let is_counted = |word: &&Word| !word.is_alternative || bracket(word.text) == 0;
        let body = file.words.iter().filter(is_counted).map(|word| word.text).collect();
        self.bodies.insert(name, vec![body]);
        file.definitions.end = self.definitions.len();
        self.files.push(file);
    }

    /// 1 if `word` opens a brace, -1 if it closes one, and else 0.
    pub fn balance(&self, word: &str) -> i32 {
        self.balances.get(word).copied().unwrap_or(i32::from(word == "{") - i32::from(word == "}"))
    }

    /// The macros and headers that may expand to text of which `fits` holds.
    pub fn expanding_to(&self, fits: impl Fn(&[&str]) -> bool) -> HashSet<&'a str> {
        let direct = self.bodies.iter().filter(|(_, bodies)| bodies.iter().any(|body| fits(body)));
        self.standing_for(&Vec::from_iter(direct.map(|(name, _)| *name)))
    }

    /// `words`, and the macros and headers that may expand to text with one of them.
    pub fn standing_for(&self, words: &[&'a str]) -> HashSet<&'a str> {
        let (mut found, mut open) = (HashSet::from_iter(words.iter().copied()), words.to_vec());
        while let Some(word) = open.pop() {
            let holders = self.holders.get(word).into_iter().flatten();
            open.extend(holders.filter(|holder| found.insert(**holder)));
        }
        found
    }
}
