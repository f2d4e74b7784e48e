//! Reads where a compiler's or a linker's errors are, in the formats of GCC, clang and NVIDIA.

/// A file's name and a line, as a compiler's message gives them.
pub(crate) type Place<'a> = (&'a str, usize);

/// An error, with the place of the code that has to go for the error to go.
pub(crate) struct Complaint<'a> {
    pub place: Place<'a>,
    /// The place of the error itself.
    pub own_place: Place<'a>,
    /// The line of the log that states it.
    pub text: &'a str,
    /// Whether the place is not the error's own, but that of the code that instantiated it.
    pub is_indirect: bool,
}

impl Complaint<'_> {
    pub fn is_the_linkers(&self) -> bool {
        self.text.contains("undefined reference to")
    }

    /// Whether it only says that a function has no body. A compiler says so of an inline one.
    pub fn is_about_a_missing_body(&self) -> bool {
        let phrases = ["function body not available", "was referenced but not defined"];
        self.is_the_linkers() || phrases.iter().any(|phrase| self.text.contains(phrase))
    }

    pub fn is_about_a_missing_file(&self) -> bool {
        let phrases = ["No such file", "file not found", "open source file"];
        phrases.iter().any(|phrase| self.text.contains(phrase))
    }

    pub fn is_a_redefinition(&self) -> bool {
        let phrases = ["redefinition of", "has already been defined", "already has a body"];
        phrases.iter().any(|phrase| self.text.contains(phrase))
    }
}

/// The place that a line starts with, as `name:12:` or `name(12):`, and the rest of the line.
fn leading_place(line: &str) -> Option<(Place<'_>, &str)> {
    line.match_indices([':', '(']).find_map(|(at, sign)| {
        let (number, rest) = line[at + 1..].split_once(if sign == ":" { ":" } else { "):" })?;
        // The linker puts its own name first.
        Some(((line[..at].rsplit(": ").next()?, number.parse().ok()?), rest))
    })
}

/// The place that NVIDIA's `at line 12 of name` gives. It leaves out the name `current`.
fn trailing_place<'a>(line: &'a str, current: &'a str) -> Option<Place<'a>> {
    let rest = line.rsplit_once(" at line ")?.1;
    let (number, name) = rest.split_once(" of ").unwrap_or((rest, current));
    Some((name.trim_end(), number.trim_end().parse().ok()?))
}

pub(crate) fn complaints(log: &str) -> Vec<Complaint<'_>> {
    let mut found = Vec::<Complaint>::new();
    // GCC names the instantiating code before a message, and the others after it.
    let (mut origin, mut is_in_an_error) = (None, false);
    for text in log.lines() {
        let mut later_origin = None;
        match leading_place(text) {
            Some((place, rest)) if rest.ends_with("required from here") => origin = Some(place),
            Some((place, rest)) => {
                let rest =
                    rest.trim_start_matches(|c: char| c.is_ascii_digit() || ": ".contains(c));
                let starts = ["error", "fatal error", "catastrophic error", "undefined reference"];
                if starts.iter().any(|start| rest.starts_with(start)) {
                    let (own_place, is_indirect) = (place, origin.is_some());
                    let place = origin.take().unwrap_or(place);
                    found.push(Complaint { place, own_place, text, is_indirect });
                    is_in_an_error = true;
                } else if rest.starts_with("warning") {
                    (origin, is_in_an_error) = (None, false);
                } else if rest.ends_with("requested here") {
                    later_origin = Some(place);
                } else if rest.contains("in expansion of macro")
                    && let Some(last) =
                        found.last_mut().filter(|last| is_in_an_error && !last.is_indirect)
                {
                    // GCC puts the error itself in the macro's definition.
                    last.place = place;
                }
            }
            None => later_origin = found.last().and_then(|last| trailing_place(text, last.place.0)),
        }
        if let Some((last, place)) = found.last_mut().filter(|_| is_in_an_error).zip(later_origin) {
            (last.place, last.is_indirect) = (place, true);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(log: &str) -> Vec<(&str, usize, bool)> {
        complaints(log).iter().map(|one| (one.place.0, one.place.1, one.is_indirect)).collect()
    }

    #[test]
    fn each_compilers_errors_lead_to_the_outermost_code_and_its_warnings_to_none() {
        let gcc = "a.cu:30:9:   required from here
a.h:3:1: warning: unused
a (1).h:4:2: error: bad
a.cu:20:9:   required from here
a.h:5:1: error: bad
a.h:1:8: error: bad
a.h:6:2: note: in expansion of macro 'FAIL'";
        let clang = "a (1).h:4:2: error: bad
a.h:3:1: warning: unused
a.cu:30:9: note: in instantiation of function template specialization 'g<int>' requested here
a.h:5:1: error: bad
a.h:9:1: note: in instantiation of function template specialization 'f<int>' requested here
a.cu:20:9: note: in instantiation of function template specialization 'g<int>' requested here
a.h:6:2: fatal error: bad";
        let nvidia = "a (1).h(4): error: bad
a.h(3): warning #177-D: unused
          detected during instantiation of \"g\" at line 30 of a.cu
a.h(5): error: bad
            instantiation of \"f\" at line 9
            instantiation of \"g\" at line 20 of a.cu
a.h(6): catastrophic error: bad";
        for log in [gcc, clang, nvidia] {
            assert_eq!(places(log), [("a (1).h", 4, false), ("a.cu", 20, true), ("a.h", 6, false)]);
        }
        let linker = "/usr/bin/ld: ./a.cu:7: undefined reference to `f'";
        assert_eq!(places(linker), [("./a.cu", 7, false)]);
    }
}
