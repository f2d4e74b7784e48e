//! Tells whether a macro's text may change which template a kernel gets.
//!
//! A specialisation, an overload or a deduction guide has to stay, since a kernel would otherwise
//! compile with another template.

/// Whether the words after `template <` define a member outside its class, as `T> int A<T>::f(` do.
fn define_a_member(words: &[&str]) -> bool {
    let end = words.iter().position(|word| ["(", "=", ";", "{"].contains(word));
    let head = &words[..end.unwrap_or(0)];
    matches!(head, [.., ">", "::", _])
}

/// Whether `words` do more with templates than instantiate classes and define their members.
pub(super) fn may_specialise(words: &[&str]) -> bool {
    (0..words.len()).any(|at| match &words[at..] {
        ["template", "class" | "struct", ..] => false,
        ["template", "<", "class" | "typename" | "int" | "unsigned" | "bool", rest @ ..] => {
            !define_a_member(rest)
        }
        ["template", ..] => !matches!(words[..at], [.., "." | "::"] | [.., "-", ">"]),
        _ => false,
    })
}
