//! Splits C++ text into tokens, so that nothing in a comment or a string is taken for code.

/// A word, a number, a literal or a sign. Each sign is one character, except `::` and `##`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    /// Its offset in the text.
    pub start: usize,
    /// Whether space or a comment comes before it.
    pub is_spaced: bool,
    /// Whether it is the first of its line. A backslash joins two lines into one.
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn bytes(&self) -> std::ops::Range<usize> {
        self.start..self.end()
    }
}

pub(crate) fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$' || (!c.is_ascii() && c.is_alphanumeric())
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_word_character)
}

/// The length of the line that `text` starts with, and of those that backslashes join to it.
fn line_len(text: &str) -> usize {
    let mut ends = text.match_indices('\n').map(|(end, _)| end);
    ends.find(|&end| !text[..end].trim_end_matches('\r').ends_with('\\')).unwrap_or(text.len())
}

/// The length of the literal that `text` starts with. One that is not closed ends with its line.
fn quoted_len(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\n' => return at,
            b'\\' => at += 2,
            _ if byte == bytes[0] => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}

/// The length of the raw string that `text` starts with, from its quote on.
fn raw_len(text: &str) -> Option<usize> {
    let (delimiter, _) = text.strip_prefix('"')?.split_once('(')?;
    let closing = format!("){delimiter}\"");
    Some(text.find(&closing)? + closing.len())
}

fn token_len(text: &str, first: char) -> usize {
    if first.is_ascii_digit() {
        text.find(|c| !is_word_character(c) && c != '.' && c != '\'').unwrap_or(text.len())
    } else if is_word_character(first) {
        let len = text.find(|c| !is_word_character(c)).unwrap_or(text.len());
        let may_be_raw = matches!(&text[..len], "R" | "LR" | "uR" | "UR" | "u8R");
        len + may_be_raw.then(|| raw_len(&text[len..])).flatten().unwrap_or(0)
    } else if first == '"' || first == '\'' {
        quoted_len(text)
    } else if text.starts_with("::") || text.starts_with("##") {
        2
    } else {
        first.len_utf8()
    }
}

pub(crate) fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut start, mut is_spaced, mut starts_line) = (Vec::new(), 0, false, true);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let gap = match first {
            '/' if rest.starts_with("//") => line_len(rest),
            '/' if rest.starts_with("/*") => rest[2..].find("*/").map_or(rest.len(), |at| at + 4),
            '\\' if rest.starts_with("\\\n") => 2,
            '\\' if rest.starts_with("\\\r\n") => 3,
            _ if first.is_whitespace() || first == '\u{feff}' => first.len_utf8(),
            _ => 0,
        };
        if gap > 0 {
            (start, is_spaced, starts_line) = (start + gap, true, starts_line || first == '\n');
        } else {
            let text = &rest[..token_len(rest, first)];
            tokens.push(Token { text, start, is_spaced, starts_line });
            (start, is_spaced, starts_line) = (start + text.len(), false, false);
        }
    }
    tokens
}

/// The tokens of each line that has any. A directive's first one is `#`.
pub(crate) fn lines<'a, 'b>(tokens: &'b [Token<'a>]) -> impl Iterator<Item = &'b [Token<'a>]> {
    tokens.chunk_by(|_, next| !next.starts_line)
}

/// The text of the token at `at`, which is empty past the end.
pub(crate) fn word<'a>(all: &[Token<'a>], at: usize) -> &'a str {
    all.get(at).map_or("", |token| token.text)
}

/// The offset of the body of the macro that `line` defines.
pub(crate) fn start_of_body(line: &[Token]) -> Option<usize> {
    let rest = line.get(3..).filter(|_| [line[0].text, line[1].text] == ["#", "define"])?;
    let has_parameters = rest.first()?.text == "(" && !rest[0].is_spaced;
    let len = if has_parameters { 1 + rest.iter().position(|one| one.text == ")")? } else { 0 };
    Some(rest.get(len)?.start)
}

/// Joins tokens in one spelling: with a space after a comma, and before a word that follows a word,
/// a `*` or a `&`.
pub(crate) fn spell<'a>(tokens: impl IntoIterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for token in tokens {
        let follows_type = text.ends_with(|c| is_word_character(c) || c == '*' || c == '&');
        if text.ends_with(',') || (follows_type && token.starts_with(is_word_character)) {
            text.push(' ');
        }
        text += token;
    }
    text
}
