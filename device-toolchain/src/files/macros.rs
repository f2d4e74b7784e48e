//! Works out which files an `#include` of a macro may name.
//!
//! Which definition of a macro is in force depends on the target, and only its compiler knows. So
//! the operand is expanded once for each combination of the definitions that the program has.

use crate::tokens::{Token, is_identifier};
use std::collections::{BTreeMap, HashMap};

/// The most tokens that are looked at for one `#include`, which bounds macros that multiply.
const MAX_STEPS: usize = 1 << 20;
const MAX_DEPTH: usize = 200;

#[derive(Clone, Debug)]
pub(super) struct Piece {
    text: String,
    is_spaced: bool,
}

pub(super) fn pieces(tokens: &[Token]) -> Vec<Piece> {
    tokens
        .iter()
        .map(|token| Piece { text: token.text.into(), is_spaced: token.is_spaced })
        .collect()
}

/// The pieces as text, with the spaces between them.
fn join(pieces: &[Piece]) -> String {
    let spaced = pieces.iter().flat_map(|p| [if p.is_spaced { " " } else { "" }, &p.text]);
    spaced.collect::<String>().trim_start().to_owned()
}

/// One definition of a macro. `place` is the caller's note of where it is.
pub(super) struct Definition<Place> {
    pub place: Place,
    parameters: Option<Vec<String>>,
    body: Vec<Piece>,
}

/// For each macro that an expansion met, the index of its definition, or none if it is undefined.
pub(super) type Choice = BTreeMap<String, Option<usize>>;

enum Stop {
    /// The expansion met a macro that the choice says nothing of.
    Undecided(String),
    Invalid,
}

pub(super) struct Macros<Place>(pub HashMap<String, Vec<Definition<Place>>>);

/// Splits the arguments of a call, which `input` has from its `(` on, from what follows them.
fn arguments(input: &[Piece], count: usize) -> Option<(Vec<&[Piece]>, &[Piece])> {
    let (mut found, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, piece) in input.iter().enumerate() {
        depth += i32::from(piece.text == "(") - i32::from(piece.text == ")");
        // The last parameter takes all that is left, as `...` does.
        if depth == 0 || (depth == 1 && piece.text == "," && found.len() + 1 < count) {
            found.push(&input[start..at]);
            start = at + 1;
        }
        if depth == 0 {
            return Some((found, &input[start..]));
        }
    }
    None
}

impl<Place> Macros<Place> {
    /// Adds a definition, whose tokens are those after `#define`.
    pub fn define(&mut self, tokens: &[Token], place: Place) {
        let Some((name, mut body)) = tokens.split_first() else { return };
        let mut parameters = None;
        if body.first().is_some_and(|first| first.text == "(" && !first.is_spaced) {
            let Some(end) = body.iter().position(|token| token.text == ")") else { return };
            let names = body[1..end].split(|token| token.text == ",").filter_map(<[_]>::first);
            let name = |token: &Token| token.text.replace('.', "__VA_ARGS__");
            (parameters, body) = (Some(names.map(name).collect()), &body[end + 1..]);
        }
        let definition = Definition { place, parameters, body: pieces(body) };
        self.0.entry(name.text.into()).or_default().push(definition);
    }

    /// Each text that `operand` may expand to, with the definitions that give it.
    pub fn expansions(&self, operand: &[Piece]) -> Vec<(Choice, String)> {
        let (mut found, mut open, mut steps) = (Vec::new(), vec![Choice::new()], 0);
        while let Some(choice) = open.pop().filter(|_| steps < MAX_STEPS) {
            let mut expansion =
                Expansion { macros: self, choice: &choice, active: Vec::new(), depth: 0, steps };
            let result = expansion.expand(operand);
            steps = expansion.steps;
            match result {
                Ok(pieces) => found.push((choice, join(&pieces))),
                Err(Stop::Undecided(name)) => {
                    for index in (0..self.0[&name].len()).map(Some).chain([None]) {
                        open.push(
                            choice.clone().into_iter().chain([(name.clone(), index)]).collect(),
                        );
                    }
                }
                Err(Stop::Invalid) => {}
            }
        }
        found
    }
}

struct Expansion<'a, Place> {
    macros: &'a Macros<Place>,
    choice: &'a Choice,
    /// The macros that are being expanded, which do not expand again.
    active: Vec<String>,
    depth: usize,
    steps: usize,
}

impl<'a, Place> Expansion<'a, Place> {
    fn definition(&self, name: &String) -> Result<Option<&'a Definition<Place>>, Stop> {
        let all =
            self.macros.0.get(name).filter(|_| is_identifier(name) && !self.active.contains(name));
        let Some(all) = all else { return Ok(None) };
        let index = self.choice.get(name).ok_or_else(|| Stop::Undecided(name.clone()))?;
        Ok(index.map(|index| &all[index]))
    }

    fn expand(&mut self, mut input: &[Piece]) -> Result<Vec<Piece>, Stop> {
        let mut output = Vec::new();
        (self.depth, self.steps) = (self.depth + 1, self.steps + input.len());
        if self.depth > MAX_DEPTH || self.steps > MAX_STEPS {
            return Err(Stop::Invalid);
        }
        while let Some((piece, rest)) = input.split_first() {
            input = rest;
            let is_call = rest.first().is_some_and(|next| next.text == "(");
            let definition = self.definition(&piece.text)?;
            let Some(definition) = definition.filter(|one| is_call || one.parameters.is_none())
            else {
                output.push(piece.clone());
                continue;
            };
            let mut values = Vec::new();
            if let Some(parameters) = &definition.parameters {
                (values, input) = arguments(rest, parameters.len()).ok_or(Stop::Invalid)?;
            }
            let body = self.substitute(definition, &values)?;
            self.active.push(piece.text.clone());
            let mut expanded = self.expand(&body)?;
            self.active.pop();
            if let Some(first) = expanded.first_mut() {
                first.is_spaced = piece.is_spaced;
            }
            output.extend(expanded);
        }
        self.depth -= 1;
        Ok(output)
    }

    /// A macro's body with `values` for its parameters, and with `#` and `##` applied.
    fn substitute(
        &mut self,
        definition: &Definition<Place>,
        values: &[&[Piece]],
    ) -> Result<Vec<Piece>, Stop> {
        let (body, mut output) = (&definition.body, Vec::<Piece>::new());
        let is = |at: usize, sign: &str| body.get(at).is_some_and(|piece| piece.text == sign);
        for (at, piece) in body.iter().enumerate().filter(|(at, _)| !is(*at, "#") && !is(*at, "##"))
        {
            let index = definition.parameters.iter().flatten().position(|name| *name == piece.text);
            let (before, value) =
                (at.wrapping_sub(1), index.map(|i| *values.get(i).unwrap_or(&&[][..])));
            let mut made = match value {
                Some(value) if is(before, "#") => {
                    vec![Piece { text: format!("\"{}\"", join(value)), is_spaced: false }]
                }
                Some(value) if is(before, "##") || is(at + 1, "##") => value.to_vec(),
                Some(value) => self.expand(value)?,
                None => vec![piece.clone()],
            };
            match (output.last_mut(), made.first_mut()) {
                (Some(last), Some(_)) if is(before, "##") => last.text += &made.remove(0).text,
                (_, Some(first)) => first.is_spaced = piece.is_spaced,
                _ => {}
            }
            self.steps += made.iter().map(|piece| piece.text.len()).sum::<usize>();
            output.extend(made);
        }
        Ok(output)
    }
}
