//! Keeps a program's macros out of our headers.
//!
//! A solver may define `N` or `T`, and then include `<array>`, where those are the names of template
//! parameters. Such a macro is undefined for the length of the `#include`. NVRTC cannot save and restore
//! a macro. So the definitions of each name are numbered, and each moves into a generated header that
//! also sets a second macro to its number. After the `#include`, that number tells which to repeat.

use crate::edits::Edit;
use crate::tokens::{Token, is_identifier, lines, tokens};
use crate::unit::{HIP_HEADERS, STANDARD_HEADERS, Unit, included};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

/// The prefix of the macro that holds the number of the definition that is in force.
const NUMBER: &str = "ANYDEVICE_SHIELDED_";

/// The words of our headers that no macro is meant to replace.
static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let texts = HIP_HEADERS.iter().chain(STANDARD_HEADERS).map(|(_, text)| *text);
    let all: Vec<_> = texts.flat_map(tokens).collect();
    // Longer names in capitals are macros, by which a program may configure a header.
    let is_plain = |word: &&str| {
        is_identifier(word)
            && !word.starts_with('_')
            // `#define double float` is meant for the headers too.
            && !matches!(*word, "double" | "float" | "inline")
            && (word.len() < 3 || word.contains(char::is_lowercase))
    };
    let words: HashSet<_> = all.iter().map(|token| token.text).filter(is_plain).collect();
    &words - &lines(&all).filter_map(defined).collect()
});

/// The name of the macro that `line` defines.
fn defined<'a>(line: &[Token<'a>]) -> Option<&'a str> {
    line.get(2).filter(|_| [line[0].text, line[1].text] == ["#", "define"]).map(|name| name.text)
}

/// The header of ours that `line` includes, unless the preamble has brought it already.
fn our_header(line: &str) -> Option<&'static str> {
    let (name, _) = included(line)?;
    // The built-in kernels configure the headers of `detail` with macros.
    let needs_shield = name != "hip/hip_runtime.h" && !name.starts_with("anydevice/detail/");
    let mut ours = HIP_HEADERS.iter().chain(STANDARD_HEADERS).map(|(ours, _)| *ours);
    ours.find(|ours| needs_shield && *ours == name)
}

/// The headers that take the place of a program's directives.
#[derive(Default)]
struct Shields {
    /// The macros that the program saves itself, so that the numbers would not follow them.
    pushed: HashSet<String>,
    /// For each harmful macro, the text of the header of each of its definitions.
    definitions: BTreeMap<String, Vec<String>>,
    included: BTreeSet<&'static str>,
}

fn definition_file(name: &str, number: usize) -> String {
    format!("macro-{name}-{number}.h")
}

fn shield_file(header: &str) -> String {
    format!("shield-{}.h", header.replace('/', "-"))
}

impl Shields {
    /// The edits that move each harmful definition and each `#include` of ours into a header.
    fn take_from(&mut self, text: &str) -> Vec<Edit> {
        let mut edits = Vec::new();
        let (mut file, mut line_number, mut counted) = ("", 1usize, 0);
        for line in lines(&tokens(text)).filter(|line| line[0].text == "#") {
            let bytes = line[0].start..line[line.len() - 1].end();
            let directive = &text[bytes.clone()];
            line_number =
                line_number.saturating_add(text[counted..bytes.start].matches('\n').count());
            counted = bytes.start;
            let header = if let Some(name) =
                defined(line).filter(|name| WORDS.contains(name) && !self.pushed.contains(*name))
            {
                let all = self.definitions.entry(name.to_owned()).or_default();
                let number = all.len() + 1;
                all.push(format!(
                    "#undef {NUMBER}{name}\n#define {NUMBER}{name} {number}\n\
                     #line {line_number} {file}\n{directive}\n"
                ));
                definition_file(name, number)
            } else if let Some(header) = our_header(directive) {
                self.included.insert(header);
                shield_file(header)
            } else {
                if let [_, Token { text: "line", .. }, next, name @ ..] = line {
                    line_number = next.text.parse().map_or(0, |next: usize| next.saturating_sub(1));
                    file = name.first().map_or(file, |name| name.text);
                }
                continue;
            };
            let breaks: String = directive.matches('\n').collect();
            edits.push((bytes, format!("#include \"{header}\"{breaks}")));
        }
        edits
    }

    /// The text of the shield around `header`.
    fn around(&self, header: &str) -> String {
        let (mut before, mut after) = (String::new(), String::new());
        for (name, all) in &self.definitions {
            // A macro that the program has not defined, or has undefined, is left as it is.
            before += &format!(
                "#if defined({name}) && defined({NUMBER}{name})\n#undef {name}\n\
                 #else\n#undef {NUMBER}{name}\n#endif\n"
            );
            for number in 1..=all.len() {
                let file = definition_file(name, number);
                after += &format!("#if {NUMBER}{name} == {number}\n#include \"{file}\"\n#endif\n");
            }
        }
        format!("{before}#include <{header}>\n{after}")
    }
}

/// The program with a shield around each of our headers, if it has a macro that could harm one.
pub(crate) fn shielded<'a, 'b>(unit: &'b Unit<'a>) -> Cow<'b, Unit<'a>> {
    let texts = unit.sources.iter().chain(&unit.headers).map(|(_, text)| text);
    if texts.clone().flat_map(|text| text.lines()).all(|line| our_header(line).is_none()) {
        return Cow::Borrowed(unit);
    }
    let pushes = texts.flat_map(|text| text.split("push_macro").skip(1));
    let pushed = pushes.filter_map(|rest| Some(rest.split('"').nth(1)?.to_owned())).collect();
    let mut shields = Shields { pushed, ..Shields::default() };
    let mut shielded = unit.edited(|_, text| shields.take_from(text));
    for (name, all) in &shields.definitions {
        let files = (1..).map(|number| definition_file(name, number));
        shielded.headers.extend(files.zip(all.iter().cloned()));
    }
    let around = |header: &&str| (shield_file(header), shields.around(header));
    shielded.headers.extend(shields.included.iter().map(around));
    if shields.definitions.is_empty() { Cow::Borrowed(unit) } else { Cow::Owned(shielded) }
}
