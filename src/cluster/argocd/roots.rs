//! Reads the Applications and sets that a render starts from: those in a file, below a folder, or on stdin.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regex::regex;

use super::fault;
use super::installation::{SetupObject, USUAL_NAMESPACE};
use super::job::Job;
use super::repositories::checkout::{Checkout, is_manifest_file};
use super::revision::Revision;
use super::spec::definition::{Definition, namespace_of};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::files;
use crate::base::loader::read_regular;
use crate::base::warnings::Warnings;
use crate::cluster::Place;
use crate::cluster::supplied::{Manifests, SuppliedObjects, Wanted};
use crate::krm::scope::is_crd;
use crate::krm::{Resource, resources_as_json};
use crate::kustomize::tree::{
    Depth, FILE_NAMES, LoadRestrictor, SIGNATURE, Start, Walker, has_kustomization,
};
use crate::sops::{EncryptedFile, Mode, Opener};
use crate::yaml::Node;

const SUPPLIED: Wanted = Wanted {
    is_read: |object| matches!(object.kind(), "Secret" | "ConfigMap") || is_crd(object),
    is_public: SetupObject::is_public,
};

#[derive(Clone)]
pub struct Root {
    pub definition: Definition,
    pub place: Place,
    /// Whether it comes from an encrypted file.
    pub may_be_secret: bool,
}

pub struct Roots {
    pub all: Vec<Root>,
    /// The namespace that Argo CD is taken to run in, until `argocd-cm` tells.
    pub namespace: String,
    /// The objects of `--supply`.
    pub supplied: Vec<Arc<Node>>,
    /// The other objects in the files of the roots.
    pub beside: Vec<Arc<Node>>,
}

/// The objects of one file or kustomization.
struct Found {
    /// What messages call it.
    name: String,
    objects: Vec<Node>,
    is_built: bool,
    may_be_secret: bool,
}

struct Finder<'a> {
    checkout: &'a Checkout,
    job: Job<'a>,
    warnings: &'a Warnings,
}

impl Roots {
    pub fn read(revision: &Revision<'_>, job: Job<'_>, warnings: &Warnings) -> Result<Self> {
        let finder = Finder { checkout: &revision.repositories.working_tree, job, warnings };
        let (found, supplied) = Report::both(
            finder.find(),
            SuppliedObjects::read(&revision.supplied, &SUPPLIED, job.run.opener(warnings)),
        )?;
        let namespaces = found
            .iter()
            .flat_map(|found| &found.objects)
            .filter(|object| Definition::is_application_or_set(object));
        let namespace = namespaces
            .map(|object| namespace_of(object).unwrap_or(USUAL_NAMESPACE))
            .min_by_key(|namespace| *namespace != USUAL_NAMESPACE);
        let Some(namespace) = namespace.map(str::to_owned) else { return finder.nothing_found().refuse() };
        let mut roots = Self { all: Vec::new(), namespace, supplied: supplied.objects, beside: Vec::new() };
        for Found { name, objects, is_built, may_be_secret } in found {
            for object in objects.into_iter().map(Arc::new) {
                if Definition::is_application_or_set(&object) {
                    let place = Place {
                        file: name.clone(),
                        line: if is_built || may_be_secret { 0 } else { object.line },
                    };
                    roots.all.push(Root {
                        definition: Definition::new(&object, &roots.namespace, ""),
                        place,
                        may_be_secret,
                    });
                } else {
                    roots.beside.push(object);
                }
            }
        }
        fault::check_count(roots.all.len())?;
        Ok(roots)
    }
}

impl Finder<'_> {
    fn find(&self) -> Result<Vec<Found>> {
        let loader = self.job.run.loader;
        if let Some(stdin) = &self.job.argo_cd.stdin {
            return Ok(vec![self.parse(&stdin.name, stdin.bytes.expose())?]);
        }
        match loader.resolve(self.job.run.path)? {
            file if !file.is_dir() => Ok(vec![self.parse(&loader.name(&file), &loader.read(&file)?)?]),
            folder if has_kustomization(&folder) => Ok(vec![self.build(&folder)?]),
            folder => self.below(&folder),
        }
    }

    /// A kustomization that lists a root stands for its whole folder. Hidden folders, charts and the output of
    /// `--encrypt` are left out.
    fn below(&self, top: &Path) -> Result<Vec<Found>> {
        let (loader, mut faults) = (self.job.run.loader, Report::default());
        if is_chart(top) {
            return Ok(Vec::new());
        }
        let enters = |folder: &Path| {
            !is_chart(folder)
                && !is_written_by_unsops(folder)
                && !folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        let mut paths = BTreeSet::new();
        for path in self.checkout.list(top, loader, enters)?.into_iter().filter(|path| is_manifest_file(path))
        {
            if may_hold_a_root(&self.checkout.read(&path, &loader.unrecorded())?) {
                paths.insert(path);
            }
        }
        let holders: BTreeSet<&Path> = paths
            .iter()
            .flat_map(|path| path.ancestors().skip(1).take_while(|folder| *folder != top))
            .collect();
        let mut built = BTreeSet::new();
        for folder in holders.into_iter().filter(|folder| has_kustomization(folder)) {
            if !folder.ancestors().any(|outer| built.contains(outer)) && self.lists_any(folder, &paths) {
                built.insert(folder);
            }
        }
        let (mut found, mut done) = (Vec::new(), BTreeSet::new());
        for path in &paths {
            let read = match path.ancestors().find(|folder| built.contains(folder)) {
                Some(folder) if done.insert(folder) => self.build(folder),
                Some(_) => continue,
                None => {
                    self.checkout.read(path, loader).and_then(|bytes| self.parse(&loader.name(path), &bytes))
                }
            };
            found.extend(faults.collect(read));
        }
        faults.or_ok(found)
    }

    /// Whether the kustomization in `folder` reads one of `paths`. A faulty one may, and its build says what is wrong.
    fn lists_any(&self, folder: &Path, paths: &BTreeSet<PathBuf>) -> bool {
        let (loader, warnings) = (&self.job.run.loader.unrecorded(), Warnings::default());
        let opener = Opener { mode: Mode::Redacted, ..self.job.run.opener(&warnings) };
        let tree = Walker::local(loader, opener, Depth::Everything).walk(Start::Target(folder.to_owned()));
        tree.map_or(true, |tree| {
            tree.files.all().iter().any(|file| paths.contains(&file.path) && holds_a_root(&file.bytes))
        })
    }

    fn parse(&self, name: &str, bytes: &[u8]) -> Result<Found> {
        let manifests = Manifests::read(name, bytes, self.job.run.opener(self.warnings))
            .map_err(|faults| faults.in_file(name))?;
        Ok(Found {
            name: name.to_owned(),
            objects: manifests.objects,
            is_built: false,
            may_be_secret: EncryptedFile::may_be_one(bytes),
        })
    }

    fn build(&self, folder: &Path) -> Result<Found> {
        let (run, mut options) = (
            self.job.run,
            self.job.render_options(LoadRestrictor::None, self.job.capabilities("--helm-", "", &[])),
        );
        // No twin will judge this build's messages, so the renderer has to hide the secrets in them.
        options.unmask = run.unmask;
        let tree =
            run.renderer.walk(Start::Target(folder.to_owned()), run.loader, &options, self.warnings)?;
        let rendered = run.renderer.render(&tree, &options);
        self.warnings.add(
            rendered.warnings.into_iter().filter(|warning| warning.code != Code::Program).collect::<Report>(),
        );
        let objects = resources_as_json(&files::text(rendered.output?.expose())?)?;
        Ok(Found {
            name: tree.files[tree.top().file].name.clone(),
            objects,
            is_built: true,
            may_be_secret: !rendered.has_opened_nothing,
        })
    }

    fn nothing_found(&self) -> Diagnostic {
        let (loader, path) = (self.job.run.loader, self.job.run.path);
        let fix = if is_chart(path) {
            "this is a chart; name the Application that renders it, or pipe `helm template` into `unsops argocd -`"
        } else {
            "name a file or a folder with `kind: Application` or `kind: ApplicationSet` of argoproj.io"
        };
        let name =
            self.job.argo_cd.stdin.as_ref().map_or_else(|| loader.name(path), |stdin| stdin.name.clone());
        Diagnostic::error(Code::Config, "this holds no Application and no ApplicationSet").file(name).fix(fix)
    }
}

fn is_chart(folder: &Path) -> bool {
    folder.join("Chart.yaml").is_file() && !has_kustomization(folder)
}

fn is_written_by_unsops(folder: &Path) -> bool {
    read_regular(&folder.join(FILE_NAMES[0]))
        .is_ok_and(|bytes| files::decode_lossy(&bytes).starts_with(SIGNATURE))
}

/// Whether a file is worth reading. Any other may be a template, or need a key that the user lacks.
fn may_hold_a_root(bytes: &[u8]) -> bool {
    holds_a_root(bytes) || files::decode_lossy(bytes).contains("argocd.argoproj.io/secret-type")
}

/// Where the kind is encrypted too, only the keys can tell.
fn holds_a_root(bytes: &[u8]) -> bool {
    let text = files::decode_lossy(bytes);
    let has_kind =
        text.contains("argoproj.io/") && regex!(r#"kind"?\s*:\s*["']?Application(Set)?\b"#).is_match(&text);
    has_kind
        || (regex!(r#"kind"?:\s*"?ENC\["#).is_match(&text)
            && text.contains("destination")
            && text.contains("repoURL"))
}
