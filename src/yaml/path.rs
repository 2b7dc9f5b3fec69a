//! Paths from a document's root to its nodes, and a walk that visits each node with its path.

use super::node::Node;

/// One step of a path: a key in a map, or an index in a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl<'a> Step<'a> {
    pub fn key(self) -> Option<&'a str> {
        match self {
            Self::Key(key) => Some(key),
            Self::Index(_) => None,
        }
    }
}

/// Formats a path for messages, as in `spec.containers[0].image`.
pub fn field_name(path: &[Step<'_>]) -> String {
    let mut name = String::new();
    for step in path {
        match step {
            Step::Key(key) if name.is_empty() => name.push_str(key),
            Step::Key(key) => name.extend([".", key]),
            Step::Index(index) => name.push_str(&format!("[{index}]")),
        }
    }
    name
}

impl Node {
    /// Calls `visitor` with this node and every node below it, parents first.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&[Step<'a>], &'a Self)) {
        self.visit_from(&mut Vec::new(), visitor);
    }

    fn visit_from<'a>(&'a self, path: &mut Vec<Step<'a>>, visitor: &mut impl FnMut(&[Step<'a>], &'a Self)) {
        visitor(path, self);
        for (index, (key, child)) in self.keyed_children().enumerate() {
            path.push(key.map_or(Step::Index(index), Step::Key));
            child.visit_from(path, visitor);
            path.pop();
        }
    }
}
