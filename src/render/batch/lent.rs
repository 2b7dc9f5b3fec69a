//! Lends a namespace to a tree that has none, for as long as it is in a batch.

use crate::base::secret::SecretString;
use crate::kustomize::tree::{Role, Tree};
use crate::yaml::Node;

/// The namespace for the tree at `index` in its batch.
pub fn namespace(index: usize) -> String {
    format!("unsops-lent-{index}")
}

pub fn is_needed_by(tree: &Tree) -> bool {
    tree.top().fields.namespace.is_empty()
}

/// Whether the tree gives the same bytes once the namespace is taken back. Its resources must have none either.
pub fn changes_nothing_in(tree: &Tree) -> bool {
    // A resource that gets a namespace starts to answer to its current name. Where a base has a prefix or a suffix, a
    // reference could then pick that resource in place of the one that was renamed.
    let bases = tree.layers.iter().filter(|layer| !std::ptr::eq(*layer, tree.top()));
    let renames = bases
        .flat_map(|layer| &layer.fields.names)
        .any(|name| matches!(&**name, "namePrefix" | "nameSuffix"));
    let may_set_one =
        tree.files.all().iter().any(|file| !file.has_role(Role::Resource) && file.mentions("namespace"));
    !renames && !may_set_one
}

/// A kustomization that lends `namespace` to `base`. A resource that has its own keeps that, and so fails the batch.
pub fn kustomization(base: Node, namespace: &str) -> Node {
    let transformer = format!(
        "{{apiVersion: builtin, kind: NamespaceTransformer, metadata: {{name: lend, namespace: {namespace}}}, unsetOnly: true}}"
    );
    Node::map([("resources", Node::list([base])), ("transformers", Node::list([Node::string(transformer)]))])
}

/// `output` without `namespace`. Returns `None` unless each of its resources has that just once, in its metadata.
pub fn taken_back(output: &str, namespace: &str, resources: usize) -> Option<SecretString> {
    let line = format!("\n  namespace: {namespace}\n");
    let is_only_there = [&*line, namespace].iter().all(|text| output.matches(text).count() == resources);
    is_only_there.then(|| output.replace(&line, "\n").into())
}
