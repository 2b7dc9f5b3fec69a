//! Strips a file of what no render reads, so that an edit to a comment can be told from any other.

use std::path::Path;

use regex::regex;

use crate::base::files;
use crate::sops::{EncryptedFile, METADATA_KEY, is_encrypted_comment};
use crate::yaml::{self, Node, Options};

/// How a render reads a file. That decides which edits, such as those to comments, can have no effect.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reading {
    Yaml,
    Dotenv,
    Template,
    Verbatim,
    /// A chart holds the file, and no template can read it.
    NotAtAll,
}

/// What a render takes from a file, or `None` if that is not known to be less than all its bytes.
pub fn meaning(path: &Path, bytes: &[u8], reading: Reading) -> Option<Node> {
    let mut documents = match (EncryptedFile::parse("", bytes).ok()?, reading) {
        (_, Reading::NotAtAll) => Vec::new(),
        (Some(mut file), _) => {
            file.documents.iter_mut().for_each(|document| drop(document.remove(METADATA_KEY)));
            if matches!(reading, Reading::Template | Reading::Verbatim) {
                return Some(Node::string(file.syntax.print(&file.documents)));
            }
            file.documents
        }
        (None, Reading::Yaml) => yaml::parse_with(&files::decode(bytes)?, Options::AS_GO_READS).ok()?,
        (None, Reading::Dotenv) => {
            let text = files::decode(bytes)?;
            let lines =
                text.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with('#'));
            lines.map(Node::string).collect()
        }
        (None, Reading::Template) => {
            return Some(Node::string(without_comments(path, &files::decode(bytes)?)));
        }
        (None, Reading::Verbatim) => return None,
    };
    documents.retain(|document| !document.is_null());
    let mut all = Node::list(documents);
    drop_inner_comments(&mut all);
    Some(all)
}

/// Removes the comments that are data to a parser: those that sops has made items of a list, and those in inline patches.
fn drop_inner_comments(node: &mut Node) {
    if let Some(items) = node.items_mut() {
        items.retain(|item| !is_encrypted_comment(item));
    }
    if let Some(patch) = node.get_mut("patch")
        && let Some(Ok(documents)) = patch.text().map(yaml::parse)
    {
        *patch = Node::list(documents);
    }
    node.children_mut().for_each(drop_inner_comments);
}

/// The text of a chart's template, without the lines that are sure to be comments.
fn without_comments(path: &Path, template: &str) -> String {
    let text = regex!(r"(\{\{(?:- )?)/\*(?s:.*?)\*/((?: -)?\}\})").replace_all(template, "$1/**/$2");
    let is_go_comment = |line: &str| matches!(line.trim(), "{{/**/}}" | "{{- /**/}}" | "{{/**/ -}}");
    // A line that starts with `#` is text if it is inside a block scalar, and a defined template can end up in one.
    let is_included = text.contains("define ") || path.extension().is_none_or(|extension| extension == "tpl");
    let has_block_scalar = regex!(r"(?m)[|>][-+0-9]*\s*(#.*|\{\{.*)?$").is_match(&text);
    let is_yaml_comment = |line: &str| {
        let start = if has_block_scalar { line } else { line.trim_start() };
        !is_included && start.starts_with('#') && !line.contains("{{")
    };
    text.split_inclusive('\n').filter(|line| !is_go_comment(line) && !is_yaml_comment(line)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_edit_to_a_comment_is_without_effect() {
        for (reading, old, new, is_same) in [
            (Reading::Yaml, "a: 1", "# note\n---\na:   1 # note\n", true),
            (Reading::Yaml, "a: 1", "a: '1'", false),
            (Reading::Yaml, "patch: |\n  a: 1", "patch: |\n  # note\n  a: 1", true),
            (Reading::Yaml, "script: |\n  a", "script: |\n  # note\n  a", false),
            (Reading::Dotenv, "A=1\n", "# note\n\nA=1\r\n", true),
            (Reading::Dotenv, "A=1\n", "A=1 # note\n", false),
            (Reading::Template, "a: 1\n", "{{/* two\nlines */}}\n  # note\na: 1\n", true),
            (Reading::Template, "a: {{/* old */}}1\n", "a: {{/* new */}}1\n", true),
            (Reading::Template, "a: /*\nb: 1\n{{/* note */}}\n", "a: /*\nb: 2\n{{/* note */}}\n", false),
            (Reading::Template, "a: |\n  b\n", "# note\na: |\n  b\n", true),
            (Reading::Template, "a: |\n  b\n", "a: |\n  # text\n  b\n", false),
            (Reading::Template, "a: 1\n", "# {{ fail }}\na: 1\n", false),
            (
                Reading::Template,
                "{{ define \"a\" }}\n{{ end }}",
                "{{ define \"a\" }}\n# text\n{{ end }}",
                false,
            ),
        ] {
            let [first, second] =
                [old, new].map(|text| meaning(Path::new("a.yaml"), text.as_bytes(), reading).unwrap());
            assert_eq!(first.has_same_data(&second), is_same, "{new}");
        }
    }
}
