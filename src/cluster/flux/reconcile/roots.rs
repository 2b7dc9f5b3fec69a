//! Finds the Kustomizations that a render starts from, and follows what the cluster makes of them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::base::warnings::Warnings;
use crate::cluster::flux::job::Job;
use crate::cluster::flux::spec::applied::Applied;
use crate::cluster::flux::spec::kinds::{self, BUCKET, GIT_REPOSITORY, OCI_REPOSITORY};
use crate::cluster::flux::spec::kustomization::Kustomization;
use crate::cluster::flux::spec::reference::flux_system;
use crate::cluster::supplied::Manifests;
use crate::cluster::{Name, Reference};
use crate::kustomize::tree::FILE_NAMES;
use crate::yaml::Node;

#[derive(Clone, Default)]
pub struct Roots {
    /// As the request's file has them. For a folder this is the stand-in, until the real root has been found.
    written: Vec<Arc<Kustomization>>,
    /// The request's folder, from the top of the checkout.
    folder: Option<PathBuf>,
    /// The specs that roots were given by rendered output. They stay if that output fails later.
    rendered: HashMap<Name, Arc<Kustomization>>,
    /// The file's other objects, and the sources of the roots as they were last rendered.
    pub objects: HashMap<Reference, Arc<Node>>,
    /// The name of the file, if redaction has left out an object of it.
    pub left_out: Option<String>,
}

impl Roots {
    pub fn read(checkout: &Path, job: Job<'_>, warnings: &Warnings) -> Result<Self> {
        let loader = job.run.loader;
        let path = loader.resolve(job.run.path)?;
        if path.is_dir() {
            let folder = path.strip_prefix(checkout).unwrap_or(&path).to_owned();
            let written = vec![Arc::new(Kustomization::stand_in(&as_spec_path(&folder)))];
            return Ok(Self { written, folder: Some(folder), ..Self::default() });
        }
        let (name, mut roots) = (loader.name(&path), Self::default());
        let manifests = Manifests::read(&name, &loader.read(&path)?, job.run.opener(warnings));
        let manifests = manifests.map_err(|faults| faults.in_file(&name))?;
        roots.left_out = manifests.is_incomplete.then(|| name.clone());
        for object in manifests.objects {
            if Kustomization::is_one(&object) {
                roots.written.push(Arc::new(Kustomization::read(&object, &flux_system().namespace, "")));
            } else if kinds::is_read_by_others(&object) {
                roots.objects.insert(Reference::to(&object, ""), Arc::new(object));
            }
        }
        if roots.written.is_empty() {
            let fix = if FILE_NAMES.iter().any(|name| path.ends_with(name)) {
                "this is kustomize's own file; name its folder instead"
            } else {
                "name a cluster's folder, or a file with `kind: Kustomization` of kustomize.toolkit.fluxcd.io"
            };
            return Diagnostic::error(Code::Config, "this file holds no Flux Kustomization")
                .file(name)
                .fix(fix)
                .refuse();
        }
        Ok(roots)
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Kustomization>> {
        self.written.iter().map(|root| self.current(root))
    }

    /// The spec that is in force for `kustomization`, which differs from it only for a root.
    pub fn current<'a>(&'a self, kustomization: &'a Arc<Kustomization>) -> &'a Arc<Kustomization> {
        self.rendered.get(&kustomization.name).unwrap_or(kustomization)
    }

    /// The one root of a folder, on which all else hangs.
    pub fn of_folder(&self) -> Option<&Name> {
        self.folder.as_ref().and(self.written.first()).map(|root| &root.name)
    }

    /// The sources that the checkout stands for.
    pub fn sources(&self) -> Vec<Reference> {
        let mut sources: Vec<Reference> = self.all().filter_map(|root| root.source()).collect();
        // The root that Flux's own set-up makes is in no file, and its source may be of any of these kinds.
        if self.folder.is_some() && self.all().all(|root| root.is_stand_in || root.name != flux_system()) {
            sources.extend(
                [GIT_REPOSITORY, OCI_REPOSITORY, BUCKET].map(|kind| Reference::new(kind, flux_system())),
            );
        }
        sources
    }

    /// Updates the roots and their sources with their namesakes in `applied`.
    ///
    /// If `may_name_root`, a Kustomization there that applies the user's folder takes the place of the stand-in.
    pub fn adopt(&mut self, applied: &Applied, may_name_root: bool) {
        if !applied.cluster.is_empty() {
            return;
        }
        let is_unnamed = self.all().all(|root| root.is_stand_in)
            && applied.children.iter().all(|child| child.name != flux_system());
        if let Some(real) = applied.children.iter().find(|child| self.points_at_cluster_folder(child))
            && may_name_root
            && is_unnamed
        {
            self.written = vec![Arc::clone(real)];
        }
        for child in
            applied.children.iter().filter(|child| self.written.iter().any(|root| root.name == child.name))
        {
            let root = match &self.folder {
                Some(folder) => Arc::new(child.with_path(&as_spec_path(folder))),
                None => Arc::clone(child),
            };
            self.rendered.insert(child.name.clone(), root);
        }
        // What a root's source includes is kept too, since a root that lacks it gives no output to find it in.
        let mut sources = self.sources();
        let of_roots =
            applied.read_by_others.iter().filter(|object| sources.contains(&Reference::to(object, "")));
        let included: Vec<Reference> = of_roots.flat_map(|object| included_by(object)).collect();
        sources.extend(included);
        for object in
            applied.read_by_others.iter().filter(|object| sources.contains(&Reference::to(object, "")))
        {
            self.objects.insert(Reference::to(object, ""), Arc::clone(object));
        }
    }

    /// Whether `kustomization` applies the folder that the user named to its own cluster.
    ///
    /// A path that names the top folder says too little, since Kustomizations of other sources often have it.
    fn points_at_cluster_folder(&self, kustomization: &Kustomization) -> bool {
        let path = files::clean(Path::new(kustomization.path().trim_start_matches('/')));
        self.folder.as_ref() == Some(&path)
            && !path.as_os_str().is_empty()
            && kustomization.target_cluster().is_empty()
    }
}

fn included_by(source: &Node) -> impl Iterator<Item = Reference> {
    let entries = source.get("spec").into_iter().flat_map(|spec| spec.items_at("include"));
    let names = entries.filter_map(|entry| entry.text_at(&["repository", "name"]));
    names.map(|name| Reference::new(GIT_REPOSITORY, Name::of(source, "").sibling(name)))
}

fn as_spec_path(folder: &Path) -> String {
    format!("./{}", folder.display())
}
