//! Lets a user's kernel start while the one before it is ending, from sm_90 on.
//!
//! Such a kernel has to wait for its predecessor by itself. We put that wait at the top of its PTX.
//! Whether it really comes first is read from the machine code later, and only that decides how the
//! kernel is launched.
//!
//! A load through the read-only cache assumes that nothing writes while the kernel is resident, so
//! each becomes a plain load. Where that could slow the kernel down, it is left as it is, and so is
//! a kernel that reads `__constant__` memory, whose cache the wait does not refresh.

use super::ptx::{Body, bodies, has_part, words};
use crate::image::WAITS_MARKER;
use std::collections::HashMap;

const WAIT: &str = "griddepcontrol.wait;";
/// The kernel of a user's function has this comment on every path, before its first access.
const PLACE: &str = "// anydevice: wait here";

fn is_read_only_load(word: &str) -> bool {
    word.starts_with("ld.") && has_part(word, "nc")
}

/// Whether an instruction reads through a cache that has no plain counterpart.
fn reads_stale_cache(word: &str) -> bool {
    has_part(word, "const")
        || ["ldu.", "tex.", "tld4.", "suld."].iter().any(|s| word.starts_with(s))
}

fn may_write_global(word: &str) -> bool {
    let is_private = [".shared", ".local", ".param"].iter().any(|space| word.contains(space));
    !is_private && ["st.", "atom.", "red."].iter().any(|start| word.starts_with(start))
}

/// Whether a read-only load can follow a store. The assembler may move such a load above the store,
/// which it cannot do with a plain one.
fn loads_after_storing(words: &[&str]) -> bool {
    let Some(mut reached) = words.iter().position(|word| may_write_global(word)) else {
        return false;
    };
    let labels: HashMap<_, _> = words
        .iter()
        .zip(0..)
        .filter_map(|(word, at)| Some((word.strip_suffix(':')?, at)))
        .collect();
    for (at, pair) in words.windows(2).enumerate().rev() {
        if at >= reached && pair[0].starts_with("bra") {
            reached = reached.min(labels.get(pair[1]).copied().unwrap_or(reached));
        }
    }
    words[reached..].iter().any(|word| is_read_only_load(word))
}

fn marker(kernel: &str) -> String {
    format!("\n.visible .global .b8 {WAITS_MARKER}{kernel};\n")
}

/// Adds the wait to the kernels of a program, of which each source has one text of PTX. A program
/// that has waits of its own is left as it is.
pub(super) fn add_waits(texts: &[String]) -> Vec<String> {
    let has = |text| texts.iter().any(|ptx| ptx.contains(text));
    if has("griddepcontrol.wait") {
        return texts.to_vec();
    }
    let is_unfit = |word| is_read_only_load(word) || reads_stale_cache(word);
    let has_unfit_function = texts.iter().any(|ptx| {
        let mut functions = bodies(ptx).into_iter().filter(|body| body.kernel.is_none());
        functions.any(|body| words(&ptx[body.range]).any(is_unfit))
    });
    // A variable may start as a pointer to a constant, which any load can then follow.
    let hides_constants = has("generic(") && has(".const ");
    let fits = |body: &str| {
        let words: Vec<_> = words(body).collect();
        let bars = |word: &&str| {
            reads_stale_cache(word) || (has_unfit_function && word.starts_with("call"))
        };
        !hides_constants && !words.iter().any(bars) && !loads_after_storing(&words)
    };
    let change = |ptx: &String| {
        let (mut changed, mut done, mut markers) = (String::new(), 0, String::new());
        for Body { kernel, range } in bodies(ptx) {
            let body = &ptx[range.clone()];
            let Some(name) = kernel.filter(|_| fits(body)) else { continue };
            changed += &ptx[done..range.start];
            done = range.end;
            // The compiler may have moved a read-only load above the comment.
            if body.contains(PLACE) && !words(body).any(is_read_only_load) {
                changed += &body.replace(PLACE, WAIT);
                markers += &marker(name);
                continue;
            }
            changed += WAIT;
            changed.extend(body.split_inclusive(char::is_whitespace).map(|word| {
                let is_load = self::words(word).any(is_read_only_load);
                if is_load { word.replace(".nc.", ".") } else { word.to_owned() }
            }));
        }
        changed + &ptx[done..] + &markers
    };
    let mut changed: Vec<_> = texts.iter().map(change).collect();
    changed[0] += &marker("");
    changed
}
