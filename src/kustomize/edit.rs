//! Opens a kustomization for editing, as a controller does before it builds one.

use super::tree::parse_settings;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::yaml::{self, Integers, Node};

pub fn parse(bytes: &[u8]) -> Result<Node> {
    let documents = parse_settings(&files::text(bytes)?)?;
    let mut top = documents.into_iter().find(|document| !document.is_null()).unwrap_or_else(Node::empty_map);
    if !top.is_map() {
        return Diagnostic::error(Code::Kustomization, "this is not a map of fields")
            .fix("list the folder's files under `resources`")
            .refuse();
    }
    yaml::through_json(&mut top, Integers::Exact)?;
    Ok(top)
}

pub fn append(top: &mut Node, name: &str, items: Vec<Node>) {
    let list = field(top, name);
    // A field of the wrong type is left for the walk to refuse.
    if list.is_null() {
        *list = Node::list(items);
    } else if let Some(listed) = list.items_mut() {
        listed.extend(items);
    }
}

/// The field of a kustomization, under the spelling that it has there. A missing field is added as null.
pub fn field<'a>(top: &'a mut Node, name: &str) -> &'a mut Node {
    let mut keys = top.entries().iter().map(|entry| entry.key.text());
    let spelling = keys.rfind(|key| yaml::is_go_field(key, name)).unwrap_or(name).to_owned();
    top.slot(&spelling)
}
