//! Respells GCC's statement expressions, `({ statements; value; })`, which NVRTC lacks.

use super::text::Text;
use crate::edits::{Edit, insertion};
use crate::tokens::{Token, is_identifier, lines, start_of_body, word};
use std::collections::HashSet;

/// The positions of the last statement and of the closing brace of the block that opens at `at`,
/// unless it has one of `jumps`.
fn last_statement(all: &[Token], at: usize, jumps: &HashSet<&str>) -> Option<(usize, usize)> {
    let (mut depth, mut starts) = (0, [at + 1; 2]);
    for (at, token) in all.iter().enumerate().skip(at) {
        match token.text {
            "{" | "(" => depth += 1,
            "}" | ")" => depth -= 1,
            word if word == "#" || jumps.contains(word) => return None,
            _ => {}
        }
        // If a word follows a brace, that brace ends a block, and not an initialiser.
        let ends_a_block = token.text == "}" && is_identifier(word(all, at + 1));
        if depth == 0 {
            return (all[at - 1].text == ";").then_some((starts[0], at));
        } else if depth == 1 && (token.text == ";" || ends_a_block) {
            starts = [starts[1], at + 1];
        }
    }
    None
}

/// Whether a statement may start after `before`.
fn precedes_a_statement(before: &[Token]) -> bool {
    match before {
        [rest @ .., last] if last.text == ")" => {
            let mut depth = 1;
            let opening = rest.iter().rposition(|one| {
                depth += i32::from(one.text == ")") - i32::from(one.text == "(");
                depth == 0
            });
            let keyword = opening.and_then(|at| rest[..at].last());
            keyword.is_some_and(|one| matches!(one.text, "if" | "constexpr" | "for" | "while"))
        }
        [rest @ .., last] if last.text == "{" => precedes_a_statement(rest),
        [.., last] => matches!(last.text, ";" | "}" | "else" | "do"),
        [] => true,
    }
}

/// Whether a lone name is a statement of a `block`. That is a macro's parameter, which may jump.
fn has_a_lone_name(block: &[Token]) -> bool {
    (1..block.len()).any(|at| {
        is_identifier(block[at].text)
            && matches!(word(block, at + 1), ";" | "}")
            && precedes_a_statement(&block[..at])
    })
}

/// The macros that may expand to more than one statement.
fn macros_of_statements<'a>(text: &Text<'a>) -> HashSet<&'a str> {
    text.expanding_to(|body| {
        let mut depth = 0;
        body.iter().any(|&word| {
            depth += i32::from(word == "(") - i32::from(word == ")");
            depth == 0 && word == ";"
        })
    })
}

/// The words of a program that keep a block from becoming a lambda.
pub(super) struct Signs<'a> {
    /// Those that may leave the block.
    jumps: HashSet<&'a str>,
    /// Those that may end the last statement early.
    ends: HashSet<&'a str>,
}

impl<'a> Signs<'a> {
    pub fn new(text: &Text<'a>) -> Self {
        let jumps = text.standing_for(&["return", "break", "continue", "goto"]);
        Self { jumps, ends: macros_of_statements(text) }
    }
}

/// Turns each statement expression into the call of a lambda, unless that could change its meaning.
pub(super) fn statement_expressions(
    all: &[Token],
    Signs { jumps, ends }: &Signs,
    edits: &mut Vec<Edit>,
) {
    let before = |at: usize, text: &str| insertion(all[at].start, text);
    let bodies: HashSet<_> = lines(all).filter_map(start_of_body).collect();
    // After a name, the block is the argument of a macro.
    let opens = |&at: &usize| {
        [all[at - 1].text, all[at].text] == ["(", "{"]
            && (!is_identifier(all[at - 2].text)
                || all[at - 2].text == "return"
                || bodies.contains(&all[at - 1].start))
    };
    for at in (2..all.len()).filter(opens) {
        let block = last_statement(all, at, jumps).filter(|(_, end)| word(all, end + 1) == ")");
        let is_plain = |&(last, end): &(usize, usize)| {
            let is_a_macro = |one: &Token| ends.contains(one.text);
            !all[last..end].iter().any(is_a_macro) && !has_a_lone_name(&all[at..last])
        };
        if let Some((last, end)) = block.filter(is_plain) {
            let has_value =
                !matches!(all[last].text, "if" | "else" | "for" | "while" | "do" | "switch");
            edits.push(before(at, "[&]"));
            edits.extend(has_value.then(|| before(last, " return ")));
            edits.push(before(end + 1, "()"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::extensions::respelled;
    use crate::unit::Unit;
    use crate::{Platform, Program};

    #[test]
    fn a_statement_expression_stays_if_a_lambda_could_mean_something_else() {
        for (text, is_respelled) in [
            ("#define HALF(a) a / 2\nint f() { return ({ int t = 4; HALF(t); }); }", true),
            ("#define SQUARE(x) ({ float t = (float)x, u[] = {x}; t * t; })", true),
            (
                "#define ONE ({ int t = 1; t; })\nint f() { return ({ int u = 2; u + ONE; }); }",
                true,
            ),
            ("#define SWAP t = x; x = y; y = t\nvoid f() { ({ int t; SWAP; }); }", false),
            ("#define CHECKED(action, v) ({ if (v < 0) { action; } v; })", false),
            ("int f(int v) { return ({ if (v) return 1; v; }); }", false),
        ] {
            let program = Program::new("a", text);
            let unit = respelled(&Unit::new(&program.recipe).unwrap(), Platform::Nvidia);
            assert_eq!(!unit.sources[0].1.contains("({"), is_respelled, "{text}");
        }
    }
}
