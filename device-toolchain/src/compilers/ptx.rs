//! Reads the PTX that NVIDIA's compilers make.

use crate::image::{READ_ONLY_TRAILER, is_compilers_own};
use std::collections::HashSet;
use std::ops::Range;

/// The body of a kernel or a device function, from the line after its opening brace.
pub(super) struct Body<'a> {
    /// Its name, if it is a kernel.
    pub kernel: Option<&'a str>,
    pub range: Range<usize>,
}

/// NVIDIA's compilers give the brace that opens a body a line of its own.
pub(super) fn bodies(ptx: &str) -> Vec<Body<'_>> {
    let (mut bodies, mut heading, mut depth, mut start, mut end) = (Vec::new(), None, 0, 0, 0);
    for line in ptx.split_inclusive('\n') {
        end += line.len();
        let code = without_comment(line);
        if depth > 0 {
            depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
            let closed = heading.take_if(|_| depth <= 0);
            bodies.extend(closed.map(|kernel| Body { kernel, range: start..end }));
        } else if code.trim() == "{" && heading.is_some() {
            (depth, start) = (1, end);
        } else if code.split_whitespace().any(|word| word == ".entry" || word == ".func") {
            let name = code.split_once(".entry").and_then(|(_, rest)| rest.split('(').next());
            heading = Some(name.map(str::trim));
        } else if code.trim_start().starts_with(".section") {
            heading = None;
        }
    }
    bodies
}

fn without_comment(line: &str) -> &str {
    line.split("//").next().unwrap_or_default()
}

/// The words of PTX, which include each instruction's name with all its modifiers.
pub(super) fn words(ptx: &str) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| c.is_whitespace() || ";,{}".contains(c);
    ptx.lines().flat_map(move |line| without_comment(line).split(is_gap)).filter(|w| !w.is_empty())
}

pub(super) fn has_part(word: &str, part: &str) -> bool {
    word.split('.').skip(1).any(|own| own == part)
}

/// Whether any code may write a variable. NVRTC makes a variable of every `constexpr` at namespace
/// scope, and a cubin does not tell those from the rest.
fn may_write_variables(texts: &[String]) -> bool {
    let mut variables = HashSet::new();
    // In relocatable code, a user's static variable gets a name of the compiler's.
    let is_users = |name: &str| !is_compilers_own(name) || name.starts_with("__nv_static");
    let is_gap = |c: char| !(c.is_alphanumeric() || "_$.".contains(c));
    let lines = || texts.iter().flat_map(|ptx| ptx.lines()).map(without_comment);
    let declares = |line: &str| words(line).take(2).any(|word| word == ".global");
    for line in lines().filter(|line| declares(line)) {
        let name =
            line.split(is_gap).find(|word| word.starts_with(|c: char| c != '.' && !c.is_numeric()));
        variables.extend(name.filter(|name| is_users(name)));
    }
    // Any mention but a direct load may take a variable's address.
    lines().any(|line| {
        let rest =
            if declares(line) { line.split_once('=').map_or("", |(_, value)| value) } else { line };
        let is_load = words(rest).next().is_some_and(|word| word.starts_with("ld.global"));
        !is_load && rest.split(is_gap).any(|word| variables.contains(word))
    })
}

/// Notes at the end of a cubin, where the driver does not look, if its PTX writes no variable.
pub(super) fn with_trailer(mut cubin: Vec<u8>, texts: &[String]) -> Vec<u8> {
    if !may_write_variables(texts) {
        cubin.extend(READ_ONLY_TRAILER);
    }
    cubin
}
