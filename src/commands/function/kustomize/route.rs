//! Finds the ways by which the host's build leads to the function.
//!
//! The function's own kustomization is not all that shapes its input. A Component also gets its parent's resources,
//! and `buildMetadata`, `openapi` and the namespace for Helm charts come down from above.

use std::path::{Path, PathBuf};

use crate::base::files;
use crate::kustomize::tree::{Layer, Start, Tree, field_mut};
use crate::yaml::Node;

/// A build that gives the function the input that the host's build gave it, and does little else.
#[derive(Clone)]
pub struct Route {
    /// The kustomization whose resources the function gets: its own, or the one that uses its Component.
    pub owner: PathBuf,
    pub start: Start,
    /// How often the function is called in this build before the call in question.
    pub earlier_calls: usize,
}

impl Route {
    /// The route that knows of nothing above `folder`.
    pub fn direct(folder: &Path) -> Self {
        Self { owner: folder.to_owned(), start: Start::Target(folder.to_owned()), earlier_calls: 0 }
    }

    /// Every route from the top of `outline` to the function in `folder`. A folder can be used more than once.
    pub fn all(outline: &Tree, folder: &Path) -> Vec<Self> {
        let mut search = Search { outline, folder, calls: 0, routes: Vec::new(), is_lost: false };
        let top =
            Owner { folder: &outline.top().folder, path: PathBuf::new(), namespace: "", calls_before: 0 };
        search.visit(outline.top(), Path::new(""), "", &top);
        if search.is_lost { Vec::new() } else { search.routes }
    }

    fn is_same_as(&self, other: &Self) -> bool {
        let same_start = match (&self.start, &other.start) {
            (
                Start::Kustomization { kustomization: first, .. },
                Start::Kustomization { kustomization, .. },
            ) => first.has_same_data(kustomization),
            (first, other) => matches!((first, other), (Start::Target(_), Start::Target(_))),
        };
        same_start && (&self.owner, self.earlier_calls) == (&other.owner, other.earlier_calls)
    }
}

/// A kustomization that collects resources, as the build reaches it.
struct Owner<'a> {
    folder: &'a Path,
    /// The entries that lead to it from the top, joined. `buildMetadata` puts this path into the output.
    path: PathBuf,
    /// The nearest `namespace` above it.
    namespace: &'a str,
    calls_before: usize,
}

/// Goes through a tree in kustomize's order, and counts the calls of the function.
struct Search<'a> {
    outline: &'a Tree,
    folder: &'a Path,
    calls: usize,
    routes: Vec<Route>,
    /// Whether a route could not be written as one path, since it goes through a link and then up.
    is_lost: bool,
}

impl<'a> Search<'a> {
    fn visit(&mut self, layer: &'a Layer, path: &Path, namespace: &'a str, owner: &Owner<'a>) {
        let namespace = if layer.fields.namespace.is_empty() { namespace } else { &layer.fields.namespace };
        for child in layer.bases.iter().chain(&layer.components) {
            let Some(child_layer) = self.outline.kustomization_in(&child.folder) else { continue };
            let path = path.join(&child.entry);
            let base = Owner {
                folder: &child_layer.folder,
                path: path.clone(),
                namespace,
                calls_before: self.calls,
            };
            self.visit(
                child_layer,
                &path,
                namespace,
                if child_layer.fields.is_component() { owner } else { &base },
            );
        }
        if layer.folder == self.folder {
            let route = Route {
                owner: owner.folder.to_owned(),
                start: self.start(owner),
                earlier_calls: self.calls - owner.calls_before,
            };
            if !self.routes.iter().any(|known| known.is_same_as(&route)) {
                self.routes.push(route);
            }
            self.calls += 1;
        }
    }

    /// The owner itself or, if anything comes down from above, a stand-in for the top that lists only the owner.
    fn start(&mut self, owner: &Owner<'_>) -> Start {
        let top = self.outline.top();
        let mut fields = Vec::new();
        for mut kustomization in self.outline.files[top.file].settings.iter().cloned() {
            for name in ["buildMetadata", "openapi"] {
                fields.extend(field_mut(&mut kustomization, name).map(|field| (name, field.clone())));
            }
        }
        if !owner.namespace.is_empty() {
            fields.push(("namespace", Node::string(owner.namespace)));
        }
        if fields.is_empty() || owner.folder == top.folder {
            return Start::Target(owner.folder.to_owned());
        }
        self.is_lost |= !files::clean(&top.folder.join(&owner.path))
            .canonicalize()
            .is_ok_and(|real| real == owner.folder);
        fields.push(("resources", Node::list([Node::string(owner.path.display().to_string())])));
        Start::Kustomization { folder: top.folder.clone(), kustomization: Node::map(fields) }
    }
}
