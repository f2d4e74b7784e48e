//! What a graph remembers of its tasks.

use super::Footprint;
use super::branches::Placement;
use std::fmt::Write;

/// The tasks of a graph, and all that they touch.
#[derive(Debug)]
pub struct Outline {
    pub(super) tasks: Vec<(String, Placement)>,
    pub(crate) footprint: Footprint,
}

impl Outline {
    /// The outline of a capture whose caller has declared nothing.
    pub(crate) fn unknown() -> Self {
        let tasks = vec![("work in stream order".into(), Placement::default())];
        Self { tasks, footprint: Footprint::opaque() }
    }

    /// The tasks and their edges in Graphviz's language, with a colour for each branch.
    pub fn to_dot(&self) -> String {
        let mut text =
            "digraph {\n  node [shape=box, style=filled, colorscheme=pastel19];\n".to_owned();
        for (task, (name, Placement { branch, after })) in self.tasks.iter().enumerate() {
            // Graphviz reads escapes and HTML's entities in a label.
            let name = name.replace('&', "&amp;").replace('\\', r"\\").replace('"', "&quot;");
            let (name, colour) = (name.replace(char::is_control, " "), branch % 9 + 1);
            let _ = writeln!(text, "  {task} [label=\"{name}\", fillcolor={colour}];");
            after.iter().for_each(|earlier| _ = writeln!(text, "  {earlier} -> {task};"));
        }
        text + "}\n"
    }
}
