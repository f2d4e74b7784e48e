//! Replaces parts of the text of a program's files.

use crate::unit::Unit;
use std::ops::Range;

/// Some bytes of a file, and what takes their place.
pub(crate) type Edit = (Range<usize>, String);

pub(crate) fn insertion(offset: usize, text: impl Into<String>) -> Edit {
    (offset..offset, text.into())
}

pub(crate) fn blank(bytes: Range<usize>) -> Edit {
    (bytes, " ".into())
}

/// `text` with `edits`, which may be in any order. Of two that overlap, only the first is made.
fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    let (mut edited, mut end) = (String::new(), 0);
    for (bytes, instead) in edits {
        if bytes.start >= end {
            edited.extend([&text[end..bytes.start], &instead]);
            end = bytes.end;
        }
    }
    edited + &text[end..]
}

impl Unit<'_> {
    /// The program with the edits that `edits_of` gives for each file's index and text. The sources
    /// are counted first, and then the headers.
    pub(crate) fn edited(&self, mut edits_of: impl FnMut(usize, &str) -> Vec<Edit>) -> Self {
        let mut unit = self.clone();
        for (index, (_, text)) in unit.sources.iter_mut().chain(&mut unit.headers).enumerate() {
            *text = edited(text, edits_of(index, text));
        }
        unit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_are_made_in_the_order_of_the_text_and_one_that_overlaps_is_dropped() {
        let edits = vec![(4..6, "X".into()), blank(1..3), blank(2..4), insertion(4, "+")];
        assert_eq!(edited("abcdefg", edits), "a d+Xg");
    }
}
