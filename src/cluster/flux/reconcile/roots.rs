//! Finds the Kustomizations that a render starts from, and follows what the cluster makes of them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::supplied::Manifests;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::base::warnings::Warnings;
use crate::cluster::Name;
use crate::cluster::flux::job::Job;
use crate::cluster::flux::post_build::Output;
use crate::cluster::flux::spec::kustomization::Kustomization;
use crate::cluster::flux::spec::objects::Objects;
use crate::cluster::flux::spec::reference::{Reference, flux_system};
use crate::kustomize::tree::FILE_NAMES;
use crate::yaml::Node;

#[derive(Clone, Default)]
pub struct Roots {
    /// As the request's file has them, or the stand-in for the request's folder.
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
                roots.written.push(Arc::new(Kustomization::read(&object, &flux_system().namespace)));
            } else if Objects::is_read_by_others(&object) {
                roots.objects.insert(Reference::to(&object), Arc::new(object));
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

    /// Whether the path of `kustomization` is the folder that the user named. Then it is the cluster's real root, whatever its name.
    ///
    /// A path that names the top folder says too little, since Kustomizations of other sources often have it.
    pub fn points_at_cluster_folder(&self, kustomization: &Kustomization) -> bool {
        let path = files::clean(Path::new(kustomization.path().trim_start_matches('/')));
        self.folder.as_ref() == Some(&path) && !path.as_os_str().is_empty()
    }

    /// Takes over what `owner` applies to a root, or to a root's source.
    pub fn adopt(&mut self, owner: &Kustomization, output: &Output) {
        for child in &output.children {
            let is_a_root = self.written.iter().any(|root| root.name == child.name);
            if is_a_root || (child.name == owner.name && self.points_at_cluster_folder(owner)) {
                let root = match &self.folder {
                    Some(folder) => Arc::new(child.with_path(&as_spec_path(folder))),
                    None => Arc::clone(child),
                };
                self.rendered.insert(child.name.clone(), root);
            }
        }
        let sources: Vec<Reference> =
            self.written.iter().chain(self.rendered.values()).filter_map(|root| root.source()).collect();
        for object in output.read_by_others.iter().filter(|object| sources.contains(&Reference::to(object))) {
            self.objects.insert(Reference::to(object), Arc::clone(object));
        }
    }
}

fn as_spec_path(folder: &Path) -> String {
    format!("./{}", folder.display())
}
