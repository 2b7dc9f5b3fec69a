//! A resource on its way through the function.

use crate::yaml::Node;

pub struct Item {
    pub node: Node,
    /// It may hold plaintext or placeholders now.
    pub changed: bool,
    /// The config brought it in.
    pub added: bool,
}

impl Item {
    pub fn new(node: Node, changed: bool, added: bool) -> Self {
        Self { node, changed: changed || added, added }
    }
}
