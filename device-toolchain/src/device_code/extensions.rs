//! Respells what nvcc takes and one of the other compilers does not. Lines keep their numbers.

use super::statements::{Signs, statement_expressions};
use super::text::Text;
use crate::Platform;
use crate::edits::{self, Edit, insertion};
use crate::preamble::is_vector;
use crate::tokens::{Token, is_identifier, lines, start_of_body, tokens, word};
use crate::unit::Unit;
use std::cell::LazyCell;
use std::collections::HashSet;

fn blank(token: &Token) -> Edit {
    edits::blank(token.bytes())
}

/// Turns C's `(type){...}`, which NVRTC lacks, into `type{...}`.
fn compound_literals(all: &[Token], edits: &mut Vec<Edit>) {
    let bodies: HashSet<_> = lines(all).filter_map(start_of_body).collect();
    for at in (1..all.len()).filter(|&at| all[at].text == "(") {
        let name = at + 1 + usize::from(word(all, at + 1) == "struct");
        let starts_a_value = bodies.contains(&all[at].start)
            || matches!(all[at - 1].text, "=" | "return" | "(" | "," | "?" | ":" | "{");
        if starts_a_value
            && is_identifier(word(all, name))
            && [word(all, name + 1), word(all, name + 2)] == [")", "{"]
            && all[at.saturating_sub(4)..at].iter().all(|one| one.text != "operator")
        {
            edits.extend(all[at..name].iter().chain([&all[name + 1]]).map(blank));
        }
    }
}

/// Drops the qualifiers of `[=] __device__ (int i) {...}`, for which NVIDIA's compilers want a flag.
fn lambda_qualifiers(all: &[Token], edits: &mut Vec<Edit>) {
    for at in (1..all.len()).filter(|&at| all[at - 1].text == "]") {
        let is_qualifier = |one: &&Token| matches!(one.text, "__host__" | "__device__");
        let end = at + all[at..].iter().take_while(is_qualifier).count();
        if matches!(word(all, end), "(" | "{") {
            edits.extend(all[at..end].iter().map(blank));
        }
    }
}

/// Writes a name such as `ρ` or `a$b` in plain letters, since NVRTC takes no others there.
fn foreign_letters(all: &[Token], edits: &mut Vec<Edit>) {
    let is_foreign = |c: char| c == '$' || !c.is_ascii();
    let escape =
        |c: char| if is_foreign(c) { format!("_U{:04X}_", c as u32) } else { c.to_string() };
    let names = all.iter().filter(|one| one.text.contains(is_foreign) && is_identifier(one.text));
    edits.extend(names.map(|one| (one.bytes(), one.text.chars().map(escape).collect())));
}

/// The macro that stands for GCC's `typeof` of an expression.
const TYPE_OF: &str = "ANYDEVICE_TYPE_OF";

fn types_of(all: &[Token], edits: &mut Vec<Edit>, names: &[&str]) {
    let calls = all.windows(2).filter(|two| names.contains(&two[0].text) && two[1].text == "(");
    edits.extend(calls.map(|two| (two[0].bytes(), TYPE_OF.into())));
}

/// Drops each `#pragma unroll` that no loop follows, which is an error to clang.
fn stray_pragmas(all: &[Token], edits: &mut Vec<Edit>) {
    for (line, next) in lines(all).zip(lines(all).skip(1)) {
        // A name in capitals or with arguments may be a macro that makes a loop.
        let may_be_a_loop = match next[0].text {
            "if" | "switch" => false,
            "for" | "while" | "do" | "#" => true,
            name => {
                is_identifier(name) && (word(next, 1) == "(" || !name.contains(char::is_lowercase))
            }
        };
        if [0, 1, 2].map(|at| word(line, at)) == ["#", "pragma", "unroll"] && !may_be_a_loop {
            edits.extend(line.iter().map(blank));
        }
    }
}

/// Drops the attributes that only cause or silence warnings. Clang refuses one after `__device__`.
fn advisory_attributes(all: &[Token], edits: &mut Vec<Edit>) {
    let is_advisory = |five: &&[Token]| {
        let words = [0, 1, 2, 3, 4].map(|at| five[at].text);
        matches!(words, ["[", "[", "nodiscard" | "maybe_unused" | "deprecated", "]", "]"])
    };
    edits.extend(all.windows(5).filter(is_advisory).flatten().map(blank));
}

/// Drops each `struct uchar4;`, since AMD's vectors are aliases, unless it is the program's own.
fn declared_vectors(all: &[Token], text: &Text, edits: &mut Vec<Edit>) {
    let is_own = |name: &str| {
        let mut pairs = text.files.iter().flat_map(|file| file.words.windows(2));
        pairs.any(|two| two[0].text == name && matches!(two[1].text, "{" | ":"))
    };
    let declares_one = |three: &&[Token]| {
        [three[0].text, three[2].text] == ["struct", ";"]
            && is_vector(three[1].text)
            && !is_own(three[1].text)
    };
    edits.extend(all.windows(3).filter(declares_one).flat_map(|three| &three[..2]).map(blank));
}

/// Drops the qualifier of `float4 __restrict__* x`, where it is on the wrong side of the star.
fn misplaced_restricts(all: &[Token], edits: &mut Vec<Edit>) {
    let is_misplaced =
        |two: &&[Token]| matches!(two[0].text, "__restrict__" | "__restrict") && two[1].text == "*";
    edits.extend(all.windows(2).filter(is_misplaced).map(|two| blank(&two[0])));
}

/// Puts an empty statement after each label that ends a block, which g++ needs before version 13.
fn final_labels(all: &[Token], edits: &mut Vec<Edit>) {
    let labels = all.windows(2).filter(|two| [two[0].text, two[1].text] == [":", "}"]);
    edits.extend(labels.map(|two| insertion(two[1].start, ";")));
}

/// The program without the extensions that the compilers of `platform` may lack.
pub(super) fn respelled<'a>(unit: &Unit<'a>, platform: Platform) -> Unit<'a> {
    let words = Text::new(unit);
    let signs = LazyCell::new(|| Signs::new(&words));
    let mut type_of = vec!["typeof"];
    type_of.extend(["__typeof", "__typeof__"].iter().filter(|_| platform == Platform::Nvidia));
    type_of.retain(|name| !words.bodies.contains_key(name));
    let mut respelled = unit.edited(|_, text| {
        let (all, mut edits) = (tokens(text), Vec::new());
        misplaced_restricts(&all, &mut edits);
        if platform == Platform::Nvidia {
            compound_literals(&all, &mut edits);
            statement_expressions(&all, &signs, &mut edits);
            lambda_qualifiers(&all, &mut edits);
            foreign_letters(&all, &mut edits);
        } else {
            stray_pragmas(&all, &mut edits);
            final_labels(&all, &mut edits);
            advisory_attributes(&all, &mut edits);
            declared_vectors(&all, &words, &mut edits);
        }
        types_of(&all, &mut edits, &type_of);
        edits
    });
    if respelled.sources.iter().chain(&respelled.headers).any(|(_, text)| text.contains(TYPE_OF)) {
        respelled.define_if_absent(
            TYPE_OF,
            "(...)",
            "std::remove_reference_t<decltype(__VA_ARGS__)>",
        );
    }
    respelled
}
