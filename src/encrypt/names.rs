//! Names the file of each resource as `kustomize build -o` does.

use std::collections::HashSet;
use std::path::Path;

use crate::krm::{Resource, scope};
use crate::yaml::Node;

/// What a file or folder is called in place of a name that is secret.
pub const HIDDEN_STEM: &str = "hidden";
/// A file system takes 255 bytes. This leaves room for a number and the suffix.
const MAX_STEM_BYTES: usize = 230;

/// Gives out the names in one folder, each once.
#[derive(Default)]
pub struct Names {
    has_several_namespaces: bool,
    taken: HashSet<String>,
}

impl Names {
    pub fn for_resources<'a>(resources: impl Iterator<Item = &'a Node>) -> Self {
        let namespaces: HashSet<&str> = resources.filter_map(namespace).collect();
        Self { has_several_namespaces: namespaces.len() > 1, taken: HashSet::new() }
    }

    pub fn of(&mut self, resource: &Node, suffix: &str) -> String {
        let gvk = resource.gvk();
        let namespace = if self.has_several_namespaces { namespace(resource) } else { None };
        let parts = [namespace.unwrap_or_default(), &gvk.group, &gvk.version, &gvk.kind, resource.name()];
        self.unique(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_"), suffix)
    }

    /// Returns whether `name` was still free.
    pub fn take(&mut self, name: &str) -> bool {
        self.taken.insert(name.to_owned())
    }

    /// A name that stays in its folder, whatever `stem` holds.
    pub fn unique(&mut self, stem: &str, suffix: &str) -> String {
        let safe = |c: char| if c.is_alphanumeric() || "-_.:@+".contains(c) { c } else { '_' };
        let mut stem: String = stem.to_lowercase().trim_start_matches(['.', '-']).chars().map(safe).collect();
        stem.truncate(stem.floor_char_boundary(MAX_STEM_BYTES));
        let mut name = format!("{stem}{suffix}");
        let mut number = 1;
        while name == "kustomization.yaml" || name.is_empty() || !self.take(&name) {
            number += 1;
            name = format!("{stem}_{number}{suffix}");
        }
        name
    }
}

/// Whether the file at `path` has a name that [`Names`] may have given to `resource`.
pub fn may_be_given_to(path: &Path, resource: &Node) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(HIDDEN_STEM) || name.contains(&format!("_{}_", resource.kind().to_lowercase()))
}

fn namespace(resource: &Node) -> Option<&str> {
    (!scope::is_cluster_wide_for_kustomize(resource)).then(|| resource.id().namespace)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    #[test]
    fn each_name_is_new_and_stays_in_its_folder() {
        let mut names = Names::default();
        for (stem, expected) in [
            ("v1_Secret_db", "v1_secret_db.yaml"),
            ("v1_secret_DB", "v1_secret_db_2.yaml"),
            ("../../etc/a b", "_.._etc_a_b.yaml"),
            ("--flag", "flag.yaml"),
            ("Kustomization", "kustomization_2.yaml"),
        ] {
            assert_eq!(names.unique(stem, ".yaml"), expected);
        }
        assert!(names.unique(&"é".repeat(200), ".yaml").len() < 250);
    }

    #[test]
    fn a_namespace_is_named_only_if_there_are_several() {
        let role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}}";
        let secret = |namespace| {
            format!("{{apiVersion: v1, kind: Secret, metadata: {{name: s, namespace: {namespace}}}}}")
        };
        for (other, expected) in [
            (role.to_owned(), ["v1_secret_s", "rbac.authorization.k8s.io_v1_clusterrole_r"]),
            (secret("b"), ["a_v1_secret_s", "b_v1_secret_s"]),
        ] {
            let resources = [secret("a"), other].map(|text| yaml::parse(&text).unwrap().remove(0));
            let mut names = Names::for_resources(resources.iter());
            assert_eq!(resources.each_ref().map(|resource| names.of(resource, "")), expected);
        }
    }
}
