//! Repeats a function template's qualifiers where a class names an instance of it as a friend.
//!
//! nvcc takes `friend T get<0>(Box);` for a `__device__` template, but clang finds no such template.

use super::declaration::{Declaration, Kind};
use super::split::split;
use super::text::Text;
use crate::edits::insertion;
use crate::unit::Unit;

/// The name of a function, with the first sign of an operator.
fn name<'a>(one: &Declaration<'a>) -> Option<(&'a str, &'a str)> {
    let sign =
        one.words[..one.head_len.min(one.words.len())].windows(2).find(|two| two[0] == "operator");
    Some((*one.names.last()?, sign.map_or("", |two| two[1])))
}

/// The program with each such friend qualified as the nearest template of its name is.
pub(crate) fn with_qualified_friends<'a>(unit: &Unit<'a>) -> Unit<'a> {
    let text = Text::new(unit);
    let all = split(&text);
    let (device, host) = (text.standing_for(&["__device__"]), text.standing_for(&["__host__"]));
    let is_device = |one: &Declaration| one.head.iter().any(|word| device.contains(word));
    let functions = all.iter().filter(|one| one.kind == Kind::Function);
    let templates: Vec<_> = functions
        .clone()
        .filter(|one| one.class.is_none() && one.has("template") && is_device(one))
        .collect();
    let names_an_instance = |one: &&Declaration| {
        one.head.first() == Some(&"friend")
            && !one.has_body
            && one.words.windows(2).any(|two| two == [">", "("])
    };
    let mut edits = vec![Vec::new(); text.files.len()];
    for friend in functions.filter(names_an_instance).filter(|one| !is_device(one)) {
        let distance = |one: &&&Declaration| {
            (one.file != friend.file, one.range.start.abs_diff(friend.range.start))
        };
        let namesakes = templates.iter().filter(|one| name(one) == name(friend));
        if let Some(template) = namesakes.min_by_key(distance) {
            let is_host = template.head.iter().any(|word| host.contains(word));
            let at = text.files[friend.file].words[friend.range.start].bytes.start;
            let qualifiers = if is_host { "__host__ __device__ " } else { "__device__ " };
            edits[friend.file].push(insertion(at, qualifiers));
        }
    }
    unit.edited(|file, _| std::mem::take(&mut edits[file]))
}
