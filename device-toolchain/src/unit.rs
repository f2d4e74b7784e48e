//! A program as every compiler is given it.
//!
//! Users' names never become paths or arguments. Their files get plain names of ours, and `#line`
//! directives put the users' names back into the compilers' messages.

use crate::debugger::SOURCE_FOLDER;
use crate::image::PROGRAM_PREFIX;
use crate::names::{Name, functions};
use crate::preamble::preamble;
use crate::program::{File, Recipe};
use crate::{Error, Result};
use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;
use std::{fs, io};

/// `<hip/hip_runtime.h>` and the other headers of `include/`, which every compiler is given.
pub(crate) const HIP_HEADERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/include.rs"));

/// The standard headers of `standard/`, for the run-time compilers, which have none of their own.
pub(crate) const STANDARD_HEADERS: &[(&str, &str)] =
    include!(concat!(env!("OUT_DIR"), "/standard.rs"));

const DEFINES: &str = "defines.h";

/// A program's files, by our names for them.
#[derive(Clone, Debug)]
pub(crate) struct Unit<'a> {
    pub recipe: &'a Recipe,
    /// Of all that the recipe says, in hexadecimal.
    pub hash: String,
    /// The kernels that the recipe names.
    pub names: Vec<Name>,
    pub sources: Vec<(String, String)>,
    pub headers: Vec<(String, String)>,
    /// Whether a file includes another by an absolute path.
    pub includes_a_path: bool,
    /// Whether a file includes anything but the HIP header and the program's own.
    pub includes_other_headers: bool,
}

impl<'a> Unit<'a> {
    pub fn new(recipe: &'a Recipe) -> Result<Self> {
        let names = recipe.kernels().map(Name::parse).collect::<Result<_>>()?;
        if let Some(flag) = recipe.flags.iter().find(|flag| flag.text.contains('\0')) {
            return Err(Error::Program(format!("the flag {:?} holds a NUL", flag.text)));
        }
        let mut headers = vec![(DEFINES.to_owned(), defines(recipe)?)];
        for (index, header) in recipe.headers.iter().enumerate() {
            headers.push((header_name(index), relocate(header, recipe)?));
        }
        let mut own: Vec<_> =
            recipe.sources.iter().map(|source| relocate(source, recipe)).collect::<Result<_>>()?;
        for name in &recipe.functions {
            own[0] += &functions::definition(&Name::parse(name)?);
        }
        let files: Vec<_> =
            headers.iter().map(|(_, text)| text).chain(&own).map(String::as_str).collect();
        let mut lines = files.iter().flat_map(|text| text.lines());
        let includes_a_path =
            lines.clone().any(|line| included(line).is_some_and(|(name, _)| name.starts_with('/')));
        let includes_other_headers = !lines.all(stays_inside);
        let is_closed = recipe.flags.is_empty() && !includes_other_headers;
        let mut preamble = preamble(&files, is_closed);
        if !recipe.functions.is_empty() {
            preamble += "#include <anydevice/detail/apply.h>\n";
        }
        let (hash, mut sources) = (hash(format!("{recipe:?}").as_bytes()), Vec::new());
        for (index, source) in own.iter().enumerate() {
            let mut text = format!("{preamble}#include \"{DEFINES}\"\n");
            if index == 0 {
                // This tells a profiler's or a debugger's user which saved sources an image has.
                let _ =
                    writeln!(text, "extern \"C\" {{ __device__ char {PROGRAM_PREFIX}{hash}; }}");
            }
            sources.push((format!("source-{index}.cpp"), text + source));
        }
        Ok(Self { recipe, hash, names, sources, headers, includes_a_path, includes_other_headers })
    }

    /// The same, with each source between two directives that the HIP header does not see.
    pub fn between(&self, before: &str, after: &str) -> Self {
        let mut unit = self.clone();
        for (_, text) in &mut unit.sources {
            let defines = format!("#include \"{DEFINES}\"");
            *text = text.replacen(&defines, &format!("{before}\n{defines}"), 1) + after + "\n";
        }
        unit
    }

    /// Defines a macro after the program's own defines, unless one of them has that name.
    pub fn define_if_absent(&mut self, name: &str, parameters: &str, body: &str) {
        self.headers[0].1 +=
            &format!("#ifndef {name}\n#define {name}{parameters} {body}\n#endif\n");
    }

    /// Includes a header before each source's own text.
    pub fn include_first(&mut self, name: &str) {
        self.put_first(&format!("#include <{name}>"));
    }

    /// Puts a line before each source's own text.
    pub fn put_first(&mut self, line: &str) {
        self.headers[0].1.insert_str(0, &format!("{line}\n"));
    }

    /// The text of a source, with each of the program's headers at its first `#include`.
    pub fn text_of(&self, source: usize) -> String {
        let mut unseen: HashMap<_, _> =
            self.headers.iter().map(|(name, text)| (&**name, text)).collect();
        let (mut text, mut open) = (String::new(), vec![self.sources[source].1.lines()]);
        while let Some(lines) = open.last_mut() {
            let Some(line) = lines.next() else {
                open.pop();
                continue;
            };
            text.extend([line, "\n"]);
            open.extend(included(line).and_then(|(name, _)| Some(unseen.remove(name)?.lines())));
        }
        text
    }

    /// Whether the lanes of a warp may work together, as far as the program's text tells.
    pub fn may_use_warps(&self) -> bool {
        let stems = ["shfl", "ballot", "__any", "__all", "activemask", "__match", "__reduce"];
        let stems = stems.into_iter().chain(["warp_", "syncwarp", "cooperative_groups", "##"]);
        let texts = self.recipe.sources.iter().chain(&self.recipe.headers).map(|file| &*file.text);
        let texts = texts.chain(self.recipe.defines.iter().map(|(_, value)| value.as_str()));
        !self.recipe.flags.is_empty()
            || stems.into_iter().any(|stem| texts.clone().any(|text| text.contains(stem)))
    }

    /// Every header, for a compiler that has no standard library.
    pub fn run_time_headers(&self) -> impl Iterator<Item = (&str, &str)> {
        let own = self.headers.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        HIP_HEADERS.iter().chain(STANDARD_HEADERS).copied().chain(own)
    }

    /// Writes the sources and the program's own headers into `folder`.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        self.sources
            .iter()
            .chain(&self.headers)
            .try_for_each(|(name, text)| fs::write(folder.join(name), text))
    }

    pub fn rejected(&self, compiler: &str, log: &str) -> Error {
        let program = self.recipe.name().to_owned();
        Error::Rejected {
            compiler: compiler.into(),
            program,
            // The linker takes its file names from the line tables.
            log: log.trim_end_matches(['\0', '\n']).replace(&*SOURCE_FOLDER, "."),
        }
    }
}

/// Writes `<hip/hip_runtime.h>` and its parts under `folder`.
pub(crate) fn write_hip_headers(folder: &Path) -> io::Result<()> {
    HIP_HEADERS.iter().try_for_each(|(name, text)| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)
    })
}

pub(crate) fn hash(bytes: &[u8]) -> String {
    format!("{:032x}", twox_hash::XxHash3_128::oneshot(bytes))
}

pub(crate) fn header_name(index: usize) -> String {
    format!("header-{index}.h")
}

/// `text` as a C string on one line.
pub(crate) fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace(char::is_control, " "))
}

/// The directive that gives the next line this number and this file's name.
pub(crate) fn line_directive(line: usize, name: &str) -> String {
    format!("#line {line} {}\n", quoted(name))
}

fn check_macro_name(name: &str) -> Result<()> {
    let is_letter = |c: char| c.is_ascii_alphabetic() || c == '_';
    if name.starts_with(is_letter) && name.chars().all(|c| is_letter(c) || c.is_ascii_digit()) {
        return Ok(());
    }
    Err(Error::Program(format!("the macro name {name:?} is not a C identifier")))
}

fn defines(program: &Recipe) -> Result<String> {
    let mut text = String::from("\n");
    for (name, value) in &program.defines {
        check_macro_name(name)?;
        let value = value.trim();
        if value.contains(['\n', '\r', '\0']) || value.ends_with('\\') {
            return Err(Error::Program(format!("the value of {name} is not one line: {value:?}")));
        }
        let _ = writeln!(text, "#define {name} {value}");
    }
    Ok(text)
}

/// The file's text under its own name, with its includes pointing at our names for the headers.
fn relocate(file: &File, program: &Recipe) -> Result<String> {
    if file.text.contains('\0') {
        return Err(Error::Program(format!("{} holds a NUL byte: save it as UTF-8", file.name)));
    }
    let mut text = line_directive(1, &file.name);
    for line in file.text.trim_start_matches('\u{feff}').lines() {
        let header = included(line).and_then(|(name, rest)| {
            let is_quoted = line[..line.len() - rest.len()].ends_with('"');
            Some((program.header_for(&file.name, name, is_quoted)?, rest))
        });
        let _ = match header {
            Some((index, rest)) => writeln!(text, "#include \"{}\"{rest}", header_name(index)),
            None => writeln!(text, "{line}"),
        };
    }
    // A blank line ends a last line that a backslash continues.
    Ok(text + "\n")
}

/// Whether `line` includes nothing but the HIP header or one of the program's own.
fn stays_inside(line: &str) -> bool {
    match included(line) {
        Some((name, _)) => name == "hip/hip_runtime.h" || name.starts_with("header-"),
        None => !(line.contains('#') && line.contains("include")),
    }
}

/// The name in an `#include` line, and what follows it.
pub(crate) fn included(line: &str) -> Option<(&str, &str)> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    let operand = directive.strip_prefix("include")?.trim_start();
    match operand.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"'),
        None => operand.strip_prefix('<')?.split_once('>'),
    }
}
