//! Describes what a pipe of the mirror will give, before anything is decrypted.

use std::path::PathBuf;

use crate::base::diagnostic::Result;
use crate::base::secret::SecretBytes;
use crate::kustomize::patch::{merge_values, retype_as_yaml_1_1};
use crate::kustomize::plaintext::parse_manifests;
use crate::kustomize::tree::{FileId, ValuesMerge};
use crate::yaml::{self, Layout, Node, Scalar, Typed, Value};

pub enum Content {
    /// Text that unsops wrote, such as a kustomization with changed paths.
    Text(SecretBytes),
    /// A file as `sops decrypt` prints it, or as it is if it is plain.
    File(FileId),
    /// A chart's `valuesFile`, if it has one, merged with its `valuesInline`.
    Values(Option<FileId>, InlineValues),
}

impl Content {
    /// The file that the content is made from.
    pub fn file(&self) -> Option<FileId> {
        match self {
            Self::Text(_) => None,
            Self::File(file) => Some(*file),
            Self::Values(file, _) => *file,
        }
    }
}

/// A pipe under a name that the real tree does not have.
pub struct StandIn {
    pub path: PathBuf,
    pub content: Content,
    /// The file that messages are to name in its place.
    pub stands_for: FileId,
}

pub struct InlineValues {
    pub values: Option<Node>,
    pub merge: ValuesMerge,
}

impl InlineValues {
    pub fn merge_with(&self, file: SecretBytes) -> Result<SecretBytes> {
        let Some(mut inline) = self.values.clone() else { return Ok(file) };
        // kustomize reads its own file as YAML 1.1, but the values file as YAML 1.2.
        retype_as_yaml_1_1(&mut inline);
        let mut file =
            parse_manifests(file.expose())?.into_iter().find(Node::is_map).unwrap_or_else(Node::empty_map);
        keep_strings(&mut file);
        let merged = match self.merge {
            ValuesMerge::Override => merge_values(&file, &inline)?,
            ValuesMerge::Merge => merge_values(&inline, &file)?,
            ValuesMerge::Replace => inline,
        };
        Ok(yaml::emit(&merged, Layout::Kustomize).into_bytes())
    }
}

/// Helm reads YAML 1.1, so what kustomize took for a string, such as `yes` or a date, must be written as one.
fn keep_strings(node: &mut Node) {
    if let Value::Scalar(scalar) = &mut node.value {
        match scalar.typed() {
            Typed::String if scalar.as_bool_in_yaml_1_1().is_some() => {
                *scalar = Scalar::string(scalar.text())
            }
            Typed::Time(time) => *scalar = Scalar::string(time.to_rfc_3339()),
            _ => {}
        }
    }
    node.children_mut().for_each(keep_strings);
}
