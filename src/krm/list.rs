//! Reads and writes the `ResourceList` that is a KRM function's input and output.

use super::Resource;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};
use crate::base::secret::SecretString;
use crate::yaml::{self, Layout, Node, Value};

#[derive(Clone)]
pub struct ResourceList {
    pub items: Vec<Node>,
    pub function_config: Option<Node>,
}

impl ResourceList {
    /// Whether `document` is a `ResourceList`.
    pub fn is_one(document: &Node) -> bool {
        document.kind() == "ResourceList"
    }

    pub fn read(mut document: Node) -> Result<Self> {
        let items = match document.remove("items") {
            None => Vec::new(),
            Some(node) if node.is_null() => Vec::new(),
            Some(Node { value: Value::List(items), .. }) if items.iter().all(Node::is_map) => items,
            Some(_) => {
                return Diagnostic::error(
                    Code::Syntax,
                    "the ResourceList's `items` is not a list of resources",
                )
                .fix("correct the input")
                .refuse();
            }
        };
        let function_config = document.remove("functionConfig").filter(|config| !config.entries().is_empty());
        Ok(Self { items, function_config })
    }

    /// Prints a function's output: its `items`, and its diagnostics as `results`. An item may come with its own text.
    pub fn write<'a>(
        items: impl ExactSizeIterator<Item = (Node, Option<&'a str>)>,
        results: &Report,
    ) -> SecretString {
        let empty = if items.len() == 0 { " []" } else { "" };
        let mut text = format!("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:{empty}\n");
        for (item, own_text) in items {
            match own_text {
                Some(as_sent) => text += as_sent,
                None => text += yaml::emit(&Node::list([item]), Layout::Kustomize).expose(),
            }
        }
        if !results.is_empty() {
            let results = Node::map([("results", Node::list(results.grouped().iter().map(to_result)))]);
            text += yaml::emit(&results, Layout::Kustomize).expose();
        }
        text.into()
    }
}

/// Converts a diagnostic to an entry of `results`. The specification calls a note `info`.
fn to_result(diagnostic: &Diagnostic) -> Node {
    let severity = if diagnostic.severity == Severity::Note { "info" } else { diagnostic.severity.name() };
    let mut result =
        Node::map([("message", Node::string(diagnostic.message())), ("severity", Node::string(severity))]);
    if let Some(field) = &diagnostic.field {
        result.set("field", Node::map([("path", Node::string(field.as_str()))]));
    }
    if let Some(file) = &diagnostic.file {
        result.set("file", Node::map([("path", Node::string(file.as_str()))]));
    }
    result
}
