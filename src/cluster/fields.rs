//! Finds the fields of a spec that a front end does not know. Any of them may change the objects.

use crate::yaml::Node;

/// The path of each field below `node` that none of `lists` has.
///
/// A list holds paths, with white space between them. A path stands for a field and for all that lies below it, and the
/// items of a list have the path of the list.
pub fn unknown_fields(node: &Node, lists: &[&str]) -> Vec<String> {
    let known: Vec<&str> = lists.iter().flat_map(|list| list.split_whitespace()).collect();
    let mut unknown = Vec::new();
    find_unknown(node, "", &known, &mut unknown);
    unknown
}

/// `known` are the paths from `node` on, and `prefix` is the path that leads to it.
fn find_unknown(node: &Node, prefix: &str, known: &[&str], unknown: &mut Vec<String>) {
    for item in node.items() {
        find_unknown(item, prefix, known, unknown);
    }
    for entry in node.entries().iter().filter(|entry| !entry.node.is_null()) {
        let key = entry.key.text();
        if known.contains(&key) {
            continue;
        }
        let below: Vec<&str> =
            known.iter().filter_map(|path| path.strip_prefix(key)?.strip_prefix('.')).collect();
        if below.is_empty() {
            unknown.push(format!("{prefix}{key}"));
        } else {
            find_unknown(&entry.node, &format!("{prefix}{key}."), &below, unknown);
        }
    }
}
