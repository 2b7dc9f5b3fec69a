//! Tells how the inputs of a part differ between two revisions: not at all, only in comments, or in what they say.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::regex;

use crate::base::files;
use crate::base::loader::Loader;
use crate::base::parallel::OnceMap;
use crate::cluster::{Inputs, Reading};
use crate::sops::{EncryptedFile, METADATA_KEY, is_encrypted_comment};
use crate::yaml::{self, Node, Options};

/// The files of the two revisions, each by its absolute path in the working tree.
pub struct Revisions<'a> {
    /// The base revision's, and the working tree's.
    pub loaders: [&'a Loader; 2],
    /// The files for which git cannot vouch that they are the same in both.
    pub touched: BTreeSet<PathBuf>,
    edits: OnceMap<(PathBuf, Reading), Edit>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edit {
    None,
    /// Comments, white space or sops's metadata differ, and a render reads none of those.
    WithoutEffect,
    Other,
}

impl<'a> Revisions<'a> {
    pub fn new(loaders: [&'a Loader; 2], touched: BTreeSet<PathBuf>) -> Self {
        Self { loaders, touched, edits: OnceMap::default() }
    }

    /// Whether all inputs are the same, byte for byte.
    pub(super) fn are_equal(&self, old: &Inputs, new: &Inputs) -> bool {
        old.settings == new.settings
            && old.files == new.files
            && new.files.iter().all(|(path, reading)| self.edit(path, *reading) == Edit::None)
    }

    /// The names of the inputs that differ in a way which may have an effect.
    pub(super) fn edited(&self, old: &Inputs, new: &Inputs) -> Vec<String> {
        let (mut edited, mut in_one_only) = (Vec::new(), Vec::new());
        for (path, reading) in old.files.iter().chain(&new.files) {
            if self.edit(path, *reading) == Edit::Other {
                edited.push(self.name(path));
            } else if old.files.get(path) != new.files.get(path) {
                in_one_only.push(self.name(path));
            }
        }
        for label in old.settings.keys().chain(new.settings.keys()) {
            edited.extend((old.settings.get(label) != new.settings.get(label)).then(|| (*label).to_owned()));
        }
        // An unedited file that only one revision reads is named only if nothing else explains why.
        if edited.is_empty() { in_one_only } else { edited }
    }

    /// Whether the file is encrypted in the base revision, and plain in the working tree.
    pub(super) fn is_decrypted(&self, path: &Path) -> bool {
        let is_encrypted = |bytes: &[u8]| matches!(EncryptedFile::parse("", bytes), Ok(Some(_)));
        self.touched.contains(path)
            && matches!(self.read(path), [Some(old), Some(new)]
                if is_encrypted(&old) && !new.is_empty() && !EncryptedFile::may_be_one(&new))
    }

    pub(super) fn name(&self, path: &Path) -> String {
        self.loaders[1].name(path)
    }

    /// The path of the file that messages call `name`.
    pub(super) fn path(&self, name: &str) -> PathBuf {
        files::clean(&self.loaders[1].working_dir().join(name))
    }

    fn edit(&self, path: &Path, reading: Reading) -> Edit {
        if !self.touched.contains(path) {
            return Edit::None;
        }
        self.edits.get_or_init((path.to_owned(), reading), || match self.read(path) {
            [Some(old), Some(new)] if old == new => Edit::None,
            [Some(old), Some(new)] => match (meaning(path, &old, reading), meaning(path, &new, reading)) {
                (Some(old), Some(new)) if old.has_same_data(&new) => Edit::WithoutEffect,
                _ => Edit::Other,
            },
            _ => Edit::Other,
        })
    }

    fn read(&self, path: &Path) -> [Option<Vec<u8>>; 2] {
        self.loaders.map(|loader| loader.read(&loader.resolve(&loader.in_export(path)?).ok()?).ok())
    }
}

/// What a render takes from a file, or `None` if that is not known to be less than all its bytes.
fn meaning(path: &Path, bytes: &[u8], reading: Reading) -> Option<Node> {
    let mut documents = match (EncryptedFile::parse("", bytes).ok()?, reading) {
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
    let text = regex!(r"/\*(?:[^*]|\*+[^*/])*\*+/( ?-?\}\})").replace_all(template, "/**/$1");
    let is_go_comment =
        |line: &str| matches!(line.trim(), "{{/**/}}" | "{{- /**/}}" | "{{- /**/ }}" | "{{/**/ -}}");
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
