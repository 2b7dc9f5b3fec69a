//! Applies strategic merge and JSON6902 patches as kustomize applies its `patches`.

mod json6902;
mod merge;
mod merge_list;
mod openapi;
mod schema;

pub use json6902::retype_as_yaml_1_1;
pub use merge::{DIRECTIVE, merge_values};
pub use openapi::SMALL_SCHEMA;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretString;
use crate::krm::{NameIndex, Resource, Selector, Target, annotation, resources_in};
use crate::yaml::{Node, Scalar};

/// A strategic merge or JSON6902 patch. It, its target or both may be encrypted.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Patch")]
pub struct PatchEntry {
    /// The file that holds the patch.
    pub path: Option<String>,
    /// The patch itself, instead of `path`.
    #[schemars(with = "Option<String>")]
    pub patch: Option<SecretString>,
    /// JSON6902 needs one. Without one, a strategic merge patch names its own target.
    pub target: Option<Target>,
    pub options: PatchOptions,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PatchOptions {
    /// Let a strategic merge patch rename its target.
    pub allow_name_change: bool,
    /// Let a strategic merge patch change its target's kind.
    pub allow_kind_change: bool,
}

/// One entry of `patches`, with its content.
pub struct Patch {
    pub documents: Vec<Node>,
    pub target: Option<Selector>,
    pub options: PatchOptions,
}

impl Patch {
    /// Patches `resources` in place, and returns the indexes of those that it selected.
    ///
    /// A resource that the patch deletes is left as null, so that the indexes stay valid. `names` must know all
    /// the resources, and is kept up to date.
    pub fn apply(&self, resources: &mut [&mut Node], names: &mut NameIndex) -> Result<Vec<usize>> {
        match &self.target {
            Some(target) => self.apply_with_target(target, resources, names),
            None => self.apply_without_target(resources, names),
        }
    }

    /// Whether the patch can change a node's type, such as from a map to a list or a scalar.
    pub fn can_reshape(&self) -> bool {
        self.json6902_operations().is_some() || self.documents.iter().any(has_directive)
    }

    fn json6902_operations(&self) -> Option<&Node> {
        self.documents.iter().find(|document| document.is_list())
    }

    fn strategic_merge_patches(&self) -> Vec<&Node> {
        self.documents.iter().flat_map(resources_in).collect()
    }

    fn apply_with_target(
        &self,
        target: &Selector,
        resources: &mut [&mut Node],
        names: &mut NameIndex,
    ) -> Result<Vec<usize>> {
        let operations = self.json6902_operations();
        let patches = self.strategic_merge_patches();
        let candidates =
            target.exact_name().map_or_else(|| (0..resources.len()).collect(), |name| names.with_name(name));
        let selected = select(resources, candidates, |resource| target.matches(resource));
        for &index in &selected {
            match (operations, &patches[..]) {
                (Some(operations), []) => apply_json6902(resources[index], operations)?,
                (None, [patch]) => self.apply_strategic_merge(resources[index], patch)?,
                _ => {
                    let cause = "a patch with a `target` must be one map or one list of operations";
                    return Diagnostic::error(Code::Patch, cause)
                        .fix("give each document its own file and entry, or remove the `target`")
                        .refuse();
                }
            }
            names.add(index, resources[index]);
        }
        Ok(selected)
    }

    /// Applies each document to the one resource that has its `apiVersion`, kind, name and namespace.
    fn apply_without_target(&self, resources: &mut [&mut Node], names: &mut NameIndex) -> Result<Vec<usize>> {
        let patches = self.strategic_merge_patches();
        if patches.is_empty() || self.json6902_operations().is_some() {
            return Diagnostic::error(Code::Patch, "this patch is empty, or is JSON6902 without a `target`")
                .fix("add a `target` to its entry in `patches`")
                .refuse();
        }
        let mut selected = Vec::new();
        for patch in patches {
            let found = select(resources, names.with_id_of(patch), |resource| resource.answers_to(patch));
            let [index] = found[..] else {
                return no_single_target(found.len()).line(patch.line).refuse();
            };
            self.apply_strategic_merge(resources[index], patch)?;
            names.add(index, resources[index]);
            selected.push(index);
        }
        Ok(selected)
    }

    fn apply_strategic_merge(&self, resource: &mut Node, patch: &Node) -> Result<()> {
        let Some(mut merged) = merge::merge_resource(resource, &self.prepare_for_merge(patch))? else {
            *resource = Node::null();
            return Ok(());
        };
        restore_id_fields(resource, &mut merged);
        restore_host_annotations(kind_and_metadata(resource), &mut merged);
        *resource = merged;
        Ok(())
    }

    /// Copies `patch`, without the fields that only name its target and so must not be merged into it.
    fn prepare_for_merge(&self, patch: &Node) -> Node {
        let mut patch = patch.clone();
        patch.remove("apiVersion");
        if !self.options.allow_kind_change {
            patch.remove("kind");
        }
        if let Some(metadata) = patch.get_mut("metadata") {
            metadata.remove("namespace");
            if self.target.is_some() {
                stringify_labels_and_annotations(metadata);
            }
            if !self.options.allow_name_change {
                metadata.remove("name");
            }
        }
        patch
    }
}

/// The `candidates` whose resources pass `test`. Resources that a patch has deleted are skipped.
fn select(resources: &[&mut Node], candidates: Vec<usize>, test: impl Fn(&Node) -> bool) -> Vec<usize> {
    candidates.into_iter().filter(|&index| resources[index].is_map() && test(resources[index])).collect()
}

fn has_directive(node: &Node) -> bool {
    node.get(DIRECTIVE).is_some() || node.children().any(has_directive)
}

fn apply_json6902(resource: &mut Node, operations: &Node) -> Result<()> {
    let original = kind_and_metadata(resource);
    json6902::apply(resource, operations)?;
    // kustomize applies such a patch to JSON, and makes YAML of that again.
    resource.drop_needless_quotes();
    restore_host_annotations(original, resource);
    Ok(())
}

/// kustomize does this to a patch that has a `target`. Even a null becomes a string, and so deletes nothing.
fn stringify_labels_and_annotations(metadata: &mut Node) {
    for field in ["labels", "annotations"] {
        let Some(map) = metadata.remove(field).filter(|map| !map.entries().is_empty()) else { continue };
        let as_string = |node: &Node| Node::string(node.as_scalar().map_or("", Scalar::text));
        let entries = map.entries().iter().map(|entry| (entry.key.text(), as_string(&entry.node)));
        metadata.set(field, Node::map(entries));
    }
}

/// Puts back the fields that identify a resource, which `$patch: replace` removes with everything else.
fn restore_id_fields(original: &Node, patched: &mut Node) {
    const ID_FIELDS: [&[&str]; 4] =
        [&["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
    for path in ID_FIELDS {
        if let Some(value) = original.at(path)
            && patched.at(path).is_none()
        {
            let slot = path.iter().fold(&mut *patched, |node, key| node.slot(key));
            *slot = value.clone();
        }
    }
}

/// Copies the parts of a resource that [`restore_host_annotations`] needs, and none of its data.
fn kind_and_metadata(resource: &Node) -> Node {
    Node::map(
        ["kind", "metadata"].map(|field| (field, resource.get(field).cloned().unwrap_or_else(Node::null))),
    )
}

/// Puts back the annotations by which kustomize or kpt tracks a resource, in case the patch changed them.
///
/// If the patch renamed a resource that came from kustomize, the annotations also record the old name.
fn restore_host_annotations(mut original: Node, patched: &mut Node) {
    if original.id() != patched.id() && original.annotation(annotation::KUSTOMIZE_ID).is_some() {
        original.record_previous_id();
    }
    for (name, value) in original.metadata_map("annotations") {
        if annotation::is_hosts(&name) {
            patched.annotate(&name, &value);
        }
    }
}

/// The patch's kind and name may have been encrypted, so the message does not quote them.
fn no_single_target(found: usize) -> Diagnostic {
    let resources = if found == 0 { "no resource has" } else { "several resources have" };
    Diagnostic::error(
        Code::Patch,
        format!("this patch has no target: {resources} its apiVersion, kind, name and namespace"),
    )
    .fix("correct those in the patch, or add a `target` to its entry in `patches`")
}
