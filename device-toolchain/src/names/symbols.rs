//! How an image's symbols tell its kernels' names.
//!
//! A plain name is read from the kernel's own mangled symbol. Only a compiler can tell which
//! function `flux<real, N>` is, so such a name gets a marker: a variable template of one byte, whose
//! own name encodes the kernel's name and whose argument is the kernel's address. That instantiates
//! the kernel, and the marker's symbol then holds the kernel's mangled name. No address is stored,
//! so a driver has nothing to relocate.

use super::{Name, kernel_name};
use crate::tokens::is_identifier;
use crate::unit::line_directive;
use cpp_demangle::{DemangleOptions, Symbol};

pub(crate) const MARKER_PREFIX: &str = "anydevice_kernel_";
/// The start of each [`title`].
pub(crate) const TITLE: &str = "the kernel name ";

/// A name as part of an identifier. An identifier stays, and any other becomes `0` and its bytes in
/// hexadecimal.
pub(crate) fn encode(name: &str) -> String {
    if is_identifier(name) && name.is_ascii() { name.to_owned() } else { format!("0{}", hex(name)) }
}

fn hex(text: &str) -> String {
    text.bytes().flat_map(|byte| [byte >> 4, byte & 15]).map(|n| format!("{n:x}")).collect()
}

pub(crate) fn decode(text: &str) -> Option<String> {
    let Some(digits) = text.strip_prefix('0') else { return Some(text.to_owned()) };
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    String::from_utf8((0..digits.len()).step_by(2).map(byte).collect::<Option<_>>()?).ok()
}

/// What a compiler's messages call the code that is made for `name`.
pub(super) fn title(name: &Name) -> String {
    format!("{TITLE}{}", name.text())
}

/// The line that makes a compiler's messages about the code that follows it quote `name`.
pub(crate) fn heading(name: &Name) -> String {
    line_directive(1, &title(name))
}

/// The marker of `name`, which follows a source. `attribute` keeps it in the image.
pub(crate) fn marker(name: &Name, attribute: &str) -> String {
    let Name { path, arguments, parameters } = name;
    let variable = format!("{MARKER_PREFIX}0{}", hex(&name.text()));
    let parameter =
        if parameters.is_empty() { "auto".into() } else { format!("void (*){parameters}") };
    format!(
        "{}template <{parameter}> {attribute} __device__ char {variable};\n\
         template __device__ char {variable}<&::{path}{arguments}>;\n",
        heading(name)
    )
}

/// If `symbol` is a marker's, the name that it encodes, and its text from the kernel's symbol on.
pub(crate) fn read_marker(symbol: &str) -> Option<(String, &str)> {
    // The marker's name may also be part of what nvcc puts before a local symbol.
    let (name, rest) = symbol.rsplit_once(MARKER_PREFIX)?.1.split_once('I')?;
    Some((decode(name)?, &rest[rest.find("L_Z")? + 1..]))
}

/// A symbol without what nvcc and clang add to keep the local symbols of two sources apart.
fn mangled(symbol: &str) -> &str {
    let after_prefix = || {
        let (len, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
        rest.get(len.parse().ok()?..)?.strip_prefix('_')
    };
    after_prefix().unwrap_or(symbol).split('.').next().unwrap_or(symbol)
}

/// The name of the function behind `symbol`, as `Program::kernel` takes it.
pub fn readable(symbol: &str, has_parameters: bool) -> String {
    let (symbol, options) = (mangled(symbol), DemangleOptions::new().no_return_type());
    let options = if has_parameters { options } else { options.no_params() };
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten();
    match parsed.and_then(|parsed| parsed.demangle_with_options(&options).ok()) {
        Some(name) => kernel_name(&name.replace("(anonymous namespace)::", "")),
        None => symbol.to_owned(),
    }
}

/// The number of the back reference (`S_`, `S0_`, `S1_` and so on) that `text` starts with, and the
/// text after it.
fn back_reference(text: &[u8]) -> Option<(usize, &[u8])> {
    let rest = text.strip_prefix(b"S")?;
    let len = rest.iter().take_while(|c| c.is_ascii_digit() || c.is_ascii_uppercase()).count();
    let (digits, rest) = (str::from_utf8(&rest[..len]).ok()?, rest[len..].strip_prefix(b"_")?);
    let number = if len == 0 { 0 } else { usize::from(u16::from_str_radix(digits, 36).ok()?) + 1 };
    Some((number, rest))
}

/// How closely the text of a marker fits a kernel's symbol, if it does. The least is the best.
///
/// The two differ only in their back references, which the marker's own name moves up by a
/// constant. What looks like one and has not moved is part of an identifier, and is counted.
pub(crate) fn distance(marker: &str, symbol: &str) -> Option<usize> {
    let (mut theirs, mut ours) = (marker.as_bytes(), mangled(symbol).as_bytes());
    let (mut shift, mut unmoved) = (None, 0);
    while !ours.is_empty() {
        match back_reference(theirs).zip(back_reference(ours)) {
            Some(((moved, their_rest), (number, our_rest))) => {
                match moved.checked_sub(number)? {
                    0 => unmoved += 1,
                    step if *shift.get_or_insert(step) == step => {}
                    _ => return None,
                }
                (theirs, ours) = (their_rest, our_rest);
            }
            None => (theirs, ours) = (theirs.strip_prefix(&ours[..1])?, &ours[1..]),
        }
    }
    theirs.iter().all(|&byte| byte == b'E').then_some(unmoved)
}
