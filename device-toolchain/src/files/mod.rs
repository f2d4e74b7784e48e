//! Turns a program of files and include folders into one that holds all of its text.
//!
//! Every `#include` is followed, whichever `#if` it is under, so the result serves any target and
//! needs no file. Its hash covers whatever was read, which is how the cache notices a change.

mod macros;
mod search;

use crate::program::{File, Flag, Recipe};
use crate::unit::{hash, header_name, line_directive};
use crate::{Error, Program, Result, settings};
use search::{Node, Place, Search};
use std::collections::BTreeSet;
use std::env;
use std::fmt::Write;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The size of the largest file that is read.
const MAX_MIB: u64 = 64;

/// The prefix of the macro that tells which definition of another macro is in force.
pub(crate) const DEFINITION_PREFIX: &str = "ANYDEVICE_DEFINITION_";

/// A file's text. A byte that is not UTF-8 becomes an octal escape, which leaves a comment a comment
/// and keeps the bytes of a string.
fn read(path: &Path) -> std::result::Result<String, String> {
    let (mut bytes, limit, name) = (Vec::new(), MAX_MIB << 20, path.display());
    let len = std::fs::File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read {name}: {error}"))?;
    if len as u64 > limit {
        return Err(format!("{name} is larger than {MAX_MIB} MiB, the most that is read"));
    }
    if bytes.contains(&0) {
        return Err(format!("{name} holds a NUL byte: save it as UTF-8"));
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\{byte:o}"));
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// A program that needs no file, and the files that went into it.
#[derive(Debug)]
pub struct Gathered {
    /// The program.
    pub program: Program,
    /// The files that were read.
    pub files: Vec<PathBuf>,
}

/// Reads the files of `program`. One that has neither files nor folders is returned as it is.
pub fn gather(program: &Program) -> Result<Gathered> {
    let recipe = &program.recipe;
    if !recipe.has_files() {
        return Ok(Gathered { program: program.clone(), files: Vec::new() });
    }
    if let Some(folder) = recipe.folders.iter().find(|folder| folder.is_file()) {
        return Err(Error::Program(format!("the include folder {} is a file", folder.display())));
    }
    let search = Search::run(recipe, &recipe.folders, false)?;
    let files = search.nodes.iter().filter_map(|node| node.path.clone()).collect();
    Ok(Gathered { program: Program { recipe: rewrite(recipe, search), embedded: &[] }, files })
}

/// The variables from which the vendors' compilers take further flags.
const FLAG_VARIABLES: [&str; 4] = [
    "HIPCC_COMPILE_FLAGS_APPEND",
    "HIPRTC_COMPILE_OPTIONS_APPEND",
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
];

/// The files that a compiler may find by itself for a gathered program, and a hash of their text.
/// They are those of absolute includes, of `-I` flags, of `CPATH` and of the system's folders.
pub fn outside_files(recipe: &Recipe) -> Result<(Vec<PathBuf>, String)> {
    let appended = Vec::from_iter(FLAG_VARIABLES.into_iter().filter_map(settings::text));
    let appended = appended.iter().flat_map(|flags| flags.split_whitespace());
    let flags = recipe.flags.iter().map(|flag| &*flag.text).chain(appended);
    let words = flags.map(|flag| flag.trim_start_matches("-isystem").trim_start_matches("-I"));
    let mut folders: Vec<_> = words.map(PathBuf::from).filter(|path| path.is_absolute()).collect();
    for list in ["CPATH", "CPLUS_INCLUDE_PATH"].into_iter().filter_map(env::var_os) {
        folders.extend(env::split_paths(&list));
    }
    // NVRTC also looks in the working folder.
    folders.extend(["/usr/local/include", "/usr/include", "."].map(PathBuf::from));
    let (mut files, mut hashes) = (Vec::new(), String::new());
    for Node { path, text, .. } in Search::run(recipe, &folders, true)?.nodes {
        if let Some(path) = path {
            let _ = write!(hashes, "{path:?} {}", hash(text.as_bytes()));
            files.push(path);
        }
    }
    Ok((files, hash(hashes.as_bytes())))
}

/// The recipe with the text of each file, and with each `#include` pointing at our name for it.
///
/// An `#include` of a macro becomes that of a header which chooses among its candidates. Each
/// definition that it depends on also defines a second macro, as its own number.
fn rewrite(recipe: &Recipe, search: Search) -> Recipe {
    let Search { mut nodes, macros, computed, .. } = search;
    let (sources, mut recipe) = (recipe.sources.len(), recipe.clone());
    let mut generated = Vec::new();
    let first_generated = nodes.len() - sources;
    // Moves a directive into a header of its own, so that the lines of its file keep their numbers.
    let mut move_out =
        |node: &mut Node, range: std::ops::Range<usize>, before: &str, after: &str| {
            let line =
                line_directive(1 + node.text[..range.start].matches('\n').count(), &node.name);
            let name = header_name(first_generated + generated.len());
            let text = format!("{before}{line}{}\n{after}", &node.text[range.clone()]);
            node.edits.push((range, format!("#include \"{name}\"")));
            generated.push(File::new(name, text));
        };
    let mut consulted = BTreeSet::new();
    for include in computed.iter().filter(|include| !include.candidates.is_empty()) {
        let mut branches = String::from("#if 0\n");
        for (choice, header) in &include.candidates {
            branches += "#elif 1";
            for (name, index) in choice {
                consulted.insert(name);
                let _ = match index.map(|index| index + 1) {
                    Some(n) => {
                        write!(branches, " && defined({name}) && {DEFINITION_PREFIX}{name} == {n}")
                    }
                    None => write!(branches, " && !defined({name})"),
                };
            }
            let _ = writeln!(branches, "\n#include \"{}\"", header_name(*header));
        }
        move_out(
            &mut nodes[include.node],
            include.range.clone(),
            &(branches + "#else\n"),
            "#endif",
        );
    }
    for name in consulted {
        let tag = format!("{DEFINITION_PREFIX}{name}");
        for (number, definition) in (1..).zip(&macros.0[name]) {
            match &definition.place {
                Place::Text(node, range) => {
                    let after = format!("#undef {tag}\n#define {tag} {number}");
                    move_out(&mut nodes[*node], range.clone(), "", &after);
                }
                Place::Define => recipe.defines.push((tag.clone().into(), number.to_string())),
                Place::Flag(index) => {
                    let text = format!("-D{tag}={number}").into();
                    recipe.flags.push(Flag { text, ..recipe.flags[*index].clone() });
                }
            }
        }
    }
    let mut files = nodes.into_iter().enumerate().map(|(index, node)| {
        let text = node.edited();
        match index.checked_sub(sources).filter(|_| node.path.is_some()) {
            Some(header) => File::new(header_name(header), line_directive(1, &node.name) + &text),
            None => File::new(node.name, text),
        }
    });
    recipe.sources = files.by_ref().take(sources).collect();
    recipe.headers = files.chain(generated).collect();
    recipe.folders.clear();
    recipe
}
