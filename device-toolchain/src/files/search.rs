//! Follows a program's includes, as a C++ compiler would look for them.

use super::macros::{Choice, Macros, Piece, pieces};
use super::read;
use crate::program::Recipe;
use crate::tokens::{Token, lines, tokens};
use crate::unit::{HIP_HEADERS, STANDARD_HEADERS, header_name, quoted};
use crate::{Error, Result};
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A source or a header.
#[derive(Default)]
pub(super) struct Node {
    /// What messages call it.
    pub name: String,
    pub text: String,
    /// Where it was read, unless it was given as text.
    pub path: Option<PathBuf>,
    /// The include folder at which its `#include_next` starts.
    next_folder: usize,
    /// Parts of the text, and what takes their place.
    pub edits: Vec<(Range<usize>, String)>,
}

impl Node {
    /// The text with its edits. Each line keeps its number.
    pub fn edited(&self) -> String {
        let mut edits: Vec<_> = self.edits.iter().collect();
        edits.sort_by_key(|(range, _)| range.start);
        let (mut text, mut end) = (String::new(), 0);
        for (range, replacement) in edits {
            // An edit inside a directive that was replaced as a whole is dropped.
            let Some(between) = self.text.get(end..range.start) else { continue };
            text += between;
            text += replacement;
            text += &" \\\n".repeat(self.text[range.clone()].matches('\n').count());
            end = range.end;
        }
        text + &self.text[end..]
    }
}

/// Where a macro is defined.
pub(super) enum Place {
    /// By the directive at these bytes of a node.
    Text(usize, Range<usize>),
    /// By `Program::define`.
    Define,
    /// By the flag of this index.
    Flag(usize),
}

/// An `#include` whose operand is a macro.
pub(super) struct Computed {
    pub node: usize,
    pub range: Range<usize>,
    operand: Vec<Piece>,
    /// The headers that it may name, each with the definitions under which it does.
    pub candidates: Vec<(Choice, usize)>,
}

pub(super) struct Search<'a> {
    recipe: &'a Recipe,
    folders: &'a [PathBuf],
    /// Whether the folders' standard headers are passed over, as parts of the compiler.
    skips_standard: bool,
    /// The sources, and then the headers.
    pub nodes: Vec<Node>,
    /// The header of each file, by its canonical path, so that two spellings give one header.
    headers: HashMap<PathBuf, usize>,
    pub macros: Macros<Place>,
    pub computed: Vec<Computed>,
}

/// The name in the `"name"` or `<name>` that `text` starts with.
fn header_operand(text: &str) -> Option<&str> {
    let closing = if text.starts_with('"') { '"' } else { '>' };
    Some(text.strip_prefix(['"', '<'])?.lines().next()?.split_once(closing)?.0)
}

impl<'a> Search<'a> {
    pub fn run(recipe: &'a Recipe, folders: &'a [PathBuf], skips_standard: bool) -> Result<Self> {
        let (nodes, headers, computed) = Default::default();
        let macros = Macros(HashMap::new());
        let mut search = Self { recipe, folders, skips_standard, nodes, headers, macros, computed };
        for file in recipe.sources.iter().chain(&recipe.headers) {
            let (name, path) = (file.name.to_string(), file.path.clone());
            let text = match &path {
                Some(path) => read(path).map_err(Error::Program)?,
                None => file.text.to_string(),
            };
            search.nodes.push(Node { name, text, path, ..Node::default() });
        }
        for (name, value) in &recipe.defines {
            search.macros.define(&tokens(&format!("{name} {value}")), Place::Define);
        }
        for (index, flag) in recipe.flags.iter().enumerate() {
            if let Some(definition) = flag.text.strip_prefix("-D") {
                let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
                search.macros.define(&tokens(&format!("{name} {value}")), Place::Flag(index));
            }
        }
        // A header that a macro names may bring more definitions, and so more candidates.
        let mut scanned = 0;
        while scanned < search.nodes.len() {
            while scanned < search.nodes.len() {
                search.scan(scanned);
                scanned += 1;
            }
            (0..search.computed.len()).for_each(|index| search.find_candidates(index));
        }
        Ok(search)
    }

    fn scan(&mut self, node: usize) {
        let text = self.nodes[node].text.clone();
        for line in lines(&tokens(&text)) {
            let [Token { text: "#", start, .. }, directive, first, ..] = line else { continue };
            let (range, operand) = (*start..line[line.len() - 1].end(), &line[2..]);
            match directive.text {
                "include" if !first.text.starts_with(['"', '<']) => {
                    let (operand, candidates) = (pieces(operand), Vec::new());
                    self.computed.push(Computed { node, range, operand, candidates });
                }
                "include" | "include_next" => {
                    let is_next = directive.text == "include_next";
                    if let Some(header) = self.find(node, &text[first.start..], is_next) {
                        let replacement = format!("#include \"{}\"", header_name(header));
                        self.nodes[node].edits.push((range, replacement));
                    }
                }
                "define" => self.macros.define(operand, Place::Text(node, range)),
                "if" | "elif" => self.answer_has_include(node, &text, operand),
                _ => {}
            }
        }
    }

    /// Replaces each `__has_include` of one of the program's files by 1.
    fn answer_has_include(&mut self, node: usize, text: &str, condition: &[Token]) {
        for (at, window) in condition.windows(3).enumerate() {
            if [window[0].text, window[1].text] == ["__has_include", "("]
                && let Some(closing) = condition[at..].iter().find(|token| token.text == ")")
                && self.find(node, &text[window[2].start..], false).is_some()
            {
                self.nodes[node].edits.push((window[0].start..closing.end(), " 1 ".into()));
            }
        }
    }

    fn find_candidates(&mut self, index: usize) {
        let Computed { node, ref operand, .. } = self.computed[index];
        let expansions = self.macros.expansions(operand).into_iter();
        let found =
            expansions.filter_map(|(choice, text)| Some((choice, self.find(node, &text, false)?)));
        self.computed[index].candidates = found.collect();
    }

    /// The header that `operand` names in `node`, unless the compiler has to find it.
    fn find(&mut self, node: usize, operand: &str, is_next: bool) -> Option<usize> {
        let (name, is_quoted) = (header_operand(operand)?, operand.starts_with('"') && !is_next);
        if name.starts_with('/') {
            return self.open(name.into(), 0);
        }
        let includer = &self.nodes[node];
        let beside = includer.path.as_deref().and_then(Path::parent).filter(|_| is_quoted);
        let (beside, next_folder) = (beside.map(|folder| folder.join(name)), includer.next_folder);
        let given = self.recipe.header_for(&includer.name, name, is_quoted).filter(|_| !is_next);
        if let Some(header) = beside.and_then(|path| self.open(path, next_folder)).or(given) {
            return Some(header);
        }
        // A vendor's folder among the include folders must not replace the portable headers.
        let standard = if self.skips_standard { STANDARD_HEADERS } else { &[] };
        if HIP_HEADERS.iter().chain(standard).any(|(own, _)| *own == name) {
            return None;
        }
        let mut folders = self.folders.iter().zip(1..).skip(if is_next { next_folder } else { 0 });
        folders.find_map(|(folder, next)| self.open(folder.join(name), next))
    }

    fn open(&mut self, path: PathBuf, next_folder: usize) -> Option<usize> {
        let canonical = path.is_file().then(|| path.canonicalize().ok())??;
        let next = self.nodes.len() - self.recipe.sources.len();
        let header = *self.headers.entry(canonical).or_insert(next);
        if header == next {
            // A file that cannot be read is an error only if the compiler reaches its `#include`.
            let text = read(&path).unwrap_or_else(|cause| format!("#error {}", quoted(&cause)));
            let (name, path) = (path.display().to_string(), Some(path));
            self.nodes.push(Node { name, text, path, next_folder, edits: Vec::new() });
        }
        Some(header)
    }
}
