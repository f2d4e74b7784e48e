//! Finds the constants that are plain arithmetic, such as `const real tau = 0.5 + 3 * nu;`.
//!
//! nvcc lets device code use one, and NVRTC needs it to be `constexpr` for that.

use super::declaration::{Declaration, Kind};
use super::text::Text;
use crate::tokens::is_identifier;
use std::collections::HashSet;

const NUMBER_TYPES: [&str; 6] = ["float", "double", "int", "unsigned", "long", "size_t"];

/// How many macros may lie between a constant and its numbers, or its type.
const MAX_DEPTH: usize = 8;

/// Each word with the one after it.
fn with_next<'a>(words: &[&'a str]) -> impl Iterator<Item = (&'a str, &'a str)> {
    words.iter().copied().zip(words.iter().copied().skip(1).chain([""]))
}

/// A macro's body, with 1 for each parameter if it has any. Its arguments are looked at apart.
fn without_parameters<'a>(body: &[&'a str], is_called: bool) -> Vec<&'a str> {
    let end = body.iter().position(|&word| word == ")").filter(|_| is_called);
    let (list, rest) = body.split_at(end.map_or(0, |end| end + 1));
    rest.iter()
        .map(|word| if is_identifier(word) && list.contains(word) { "1" } else { word })
        .collect()
}

pub(super) struct Constants<'a> {
    text: &'a Text<'a>,
    /// The types of numbers and `__device__`, with the aliases and macros that may stand for them.
    types: HashSet<&'a str>,
    /// The constants and macros that are known to be plain, and those of them that may be zero.
    plain: HashSet<&'a str>,
    zeros: HashSet<&'a str>,
    /// The variables that are not plain, though another of the same name may be.
    others: HashSet<&'a str>,
}

impl<'a> Constants<'a> {
    pub fn new(text: &'a Text<'a>, all: &[Declaration<'a>]) -> Self {
        let alias = |one: &Declaration<'a>| match one.words[..] {
            ["typedef", ref meaning @ .., name, ";"]
            | ["using", name, "=", ref meaning @ .., ";"] => Some((name, meaning.to_vec())),
            _ => None,
        };
        let macros = text.definitions.iter().collect::<HashSet<_>>().into_iter();
        let macros = macros.filter_map(|name| Some((*name, text.bodies.get(name)?.concat())));
        let names = Vec::from_iter(all.iter().filter_map(alias).chain(macros));
        let mut types = HashSet::from_iter(NUMBER_TYPES.into_iter().chain(["__device__"]));
        // Each round sees through at least one more alias or macro.
        for (name, meaning) in names.iter().cycle().take(MAX_DEPTH * names.len()) {
            if meaning.iter().all(|word| types.contains(word)) {
                types.insert(*name);
            }
        }
        let (plain, zeros, others) = Default::default();
        Self { text, types, plain, zeros, others }
    }

    /// Notes the constants of `one` and gives the place of its `const`, if they are plain.
    pub fn add(&mut self, one: &Declaration<'a>) -> Option<usize> {
        if one.class.is_some() || one.kind != Kind::Variable {
            return None;
        }
        let place = self.read(one);
        self.others.extend(one.names.iter().filter(|_| place.is_none()));
        place
    }

    fn read(&mut self, one: &Declaration<'a>) -> Option<usize> {
        let start = usize::from(matches!(one.words[..], ["static" | "extern", ..]));
        let [ref rest @ .., ";"] = one.words[start..] else { return None };
        let is_const = |word: &&str| matches!(*word, "const" | "constexpr");
        let in_the_type = |word: &&&str| is_const(word) || self.types.contains(**word);
        let type_len = rest.iter().take_while(in_the_type).count();
        let at = start + rest[..type_len].iter().position(is_const)?;
        for part in rest[type_len..].split(|&word| word == ",") {
            let [name, "=", value @ ..] = part else { return None };
            self.learn(name, &[value], MAX_DEPTH)?;
        }
        Some(at)
    }

    /// Notes `name` if each of the values that it may have is plain.
    fn learn(&mut self, name: &'a str, values: &[&[&'a str]], depth: usize) -> Option<()> {
        for (word, next) in values.iter().flat_map(|value| with_next(value)) {
            let is_known = word.starts_with(|c| "0123456789.+-*/()<>".contains(c))
                || word.starts_with("M_")
                || word == "static_cast"
                || self.types.contains(word)
                || (self.plain.contains(word) && !self.others.contains(word));
            if !is_known {
                let bodies = self.text.bodies.get(word)?.iter();
                let bodies =
                    Vec::from_iter(bodies.map(|body| without_parameters(body, next == "(")));
                let values = Vec::from_iter(bodies.iter().map(Vec::as_slice));
                self.learn(word, &values, depth.checked_sub(1)?)?;
            }
        }
        let is_zero =
            |word: &&str| self.zeros.contains(word) || word.chars().all(|c| "0.f".contains(c));
        // A division by zero is no constant expression.
        let divides_by_zero =
            |value: &&[&str]| value.iter().skip_while(|&&word| word != "/").any(is_zero);
        if values.iter().any(divides_by_zero) {
            return None;
        }
        // With a sum in it, a value is taken to be other than zero.
        if values.iter().any(|value| value.iter().any(is_zero) && !value.contains(&"+")) {
            self.zeros.insert(name);
        }
        self.plain.insert(name);
        Some(())
    }
}
