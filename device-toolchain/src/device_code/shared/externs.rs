//! Gives an `extern __shared__` variable of a known size its own memory, as nvcc does.

use super::{declarations, declared, is_open, lengths, without};
use crate::device_code::split::split;
use crate::device_code::text::Text;
use crate::unit::Unit;
use std::borrow::Cow;
use std::collections::HashMap;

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
