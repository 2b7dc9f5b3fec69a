//! Follows a reference to a source, through all that the source includes or copies, to folders on this machine.

use std::collections::BTreeMap;

use super::Sources;
use super::generator::ArtifactGenerator;
use super::location::{Include, Location, SourceFolder};
use super::remote::{address_in, git_source, login_secret, oci_artifact};
use crate::base::diagnostic::{Code, Diagnostic, Report};
use crate::base::wording::{named, wording};
use crate::cluster::Reference;
use crate::cluster::flux::fault;
use crate::cluster::flux::spec::fields;
use crate::cluster::flux::spec::kinds::{
    ARTIFACT_GENERATOR, EXTERNAL_ARTIFACT, GIT_REPOSITORY, OCI_REPOSITORY,
};
use crate::cluster::flux::spec::objects::Objects;
use crate::cluster::remotes::RemoteSource;
use crate::git::address::repository_address;
use crate::oci::Form;
use crate::yaml::Node;

/// How many objects one source may lead to. This also ends a cycle.
const MAX_OBJECTS: usize = 200;
use crate::cluster::remotes::not_at_hand;

const WAYS_OUT: &str =
    "name a copy of the source with `--source NAMESPACE/NAME=DIR`, or go without by `--skip KUSTOMIZATION`";

#[derive(Clone)]
pub struct Located {
    pub location: Result<Location, Absence>,
    /// The objects that were looked for on the way, whether they are there or not.
    pub objects_read: Vec<Reference>,
}

/// Why a source is not on this machine.
#[derive(Clone)]
pub enum Absence {
    /// Nothing that has been rendered describes this source.
    Unknown(Reference),
    Unfetched(Box<RemoteSource>),
    Refused(Report),
}

pub struct Locator<'a> {
    pub sources: &'a Sources<'a>,
    pub objects: &'a Objects,
    /// The sources of the root Kustomizations, which the checkout stands for.
    pub of_roots: &'a [Reference],
}

impl Locator<'_> {
    pub fn locate(&self, source: &Reference) -> Located {
        let mut objects_read = Vec::new();
        Located { location: self.follow(source, &mut objects_read), objects_read }
    }

    /// What there is to pull for the OCIRepository `source`, which is `object`.
    pub fn remote_artifact(&self, source: &Reference, object: &Node, form: Form) -> RemoteSource {
        let spec = object.get("spec").unwrap_or(object);
        let login = login_secret(&source.name, spec)
            .filter(|secret| self.objects.get(secret).is_some() && self.sources.allows_login_of(object));
        RemoteSource::Oci { artifact: oci_artifact(spec, form), login }
    }

    fn follow(&self, source: &Reference, read: &mut Vec<Reference>) -> Result<Location, Absence> {
        if read.len() >= MAX_OBJECTS {
            let cause = "its source leads through more than the limit of 200 objects";
            return Err(Diagnostic::error(Code::Limit, cause)
                .fix("look for a source that includes itself")
                .into());
        }
        let mapped = self.sources.mapped_folder(&source.name);
        if source.kind == EXTERNAL_ARTIFACT && mapped.is_none() {
            return self.generated(source, read);
        }
        read.push(source.clone());
        let local_folder =
            mapped.or(self.of_roots.contains(source).then_some(&self.sources.checkout)).cloned();
        let Some(object) = self.objects.get(source) else {
            let root = local_folder.ok_or_else(|| Absence::Unknown(source.clone()))?;
            return Ok(Location::Folder(SourceFolder {
                root,
                ignore: Some(String::new()),
                ..SourceFolder::default()
            }));
        };
        if mapped.is_none() {
            fields::check_object(object)?;
        }
        let spec = object.get("spec").unwrap_or(object);
        let folder = match local_folder {
            Some(root) => SourceFolder { root, ..SourceFolder::default() },
            None => self.locate_non_root(source, object, read)?,
        };
        let mut includes = Vec::new();
        for entry in spec.items_at("include") {
            let name = entry.text_at(&["repository", "name"]).unwrap_or_default();
            includes.push(Include {
                source: self.follow(&Reference::new(GIT_REPOSITORY, source.name.sibling(name)), read)?,
                from_path: entry.text_at(&["fromPath"]).unwrap_or_default().to_owned(),
                to_path: entry
                    .text_at(&["toPath"])
                    .filter(|path| !path.is_empty())
                    .unwrap_or(name)
                    .to_owned(),
            });
        }
        // A layer that is copied is served as it is.
        let has_patterns =
            folder.revision.is_none() || spec.text_at(&["layerSelector", "operation"]) != Some("copy");
        Ok(Location::Folder(SourceFolder {
            ignore: has_patterns.then(|| spec.text_at(&["ignore"]).unwrap_or_default().to_owned()),
            sparse: spec
                .items_at("sparseCheckout")
                .iter()
                .filter_map(Node::text)
                .map(str::to_owned)
                .collect(),
            lacks_submodules: source.kind == GIT_REPOSITORY && !git_source(spec).has_submodules,
            includes,
            ..folder
        }))
    }

    /// The folder and revision of a source that is neither a root's nor named by `--source`.
    fn locate_non_root(
        &self,
        source: &Reference,
        object: &Node,
        read: &mut Vec<Reference>,
    ) -> Result<SourceFolder, Absence> {
        let spec = object.get("spec").unwrap_or(object);
        let working_tree = SourceFolder { root: self.sources.checkout.clone(), ..SourceFolder::default() };
        let remote = match &*source.kind {
            GIT_REPOSITORY => {
                let wanted = git_source(spec);
                let revisions_of_roots: Vec<_> =
                    self.roots_like(source, spec).map(|root| git_source(root).revision).collect();
                let clone = || Some(self.sources.local_clone()).filter(|clone| clone.has_remote(&wanted.url));
                // A root that Flux's own set-up has made is in no file, so the clone has to tell which ref it is on.
                let is_like_root = match &revisions_of_roots[..] {
                    [] => clone().is_some_and(|clone| clone.is_on(&wanted.revision)),
                    known => known.contains(&wanted.revision),
                };
                if is_like_root {
                    return Ok(working_tree);
                }
                let is_this_repository = !revisions_of_roots.is_empty() || clone().is_some();
                RemoteSource::Git {
                    source: wanted.clone(),
                    clone: is_this_repository.then(|| self.sources.top_of_clone()),
                }
            }
            OCI_REPOSITORY => {
                let wanted = oci_artifact(spec, Form::Unpacked);
                if self.roots_like(source, spec).any(|root| oci_artifact(root, Form::Unpacked) == wanted) {
                    return Ok(working_tree);
                }
                read.extend(login_secret(&source.name, spec));
                self.remote_artifact(source, object, Form::Unpacked)
            }
            _ => {
                let cause =
                    wording("its source, {}, is of a kind that unsops does not fetch", [named(source)]);
                return Err(fault::error(cause).fix(WAYS_OUT).into());
            }
        };
        let is_other_ref = matches!(remote, RemoteSource::Git { clone: Some(_), .. });
        let fetched = self.sources.remotes.outcome(&remote).ok_or(Absence::Unfetched(Box::new(remote)))?;
        let fetched = fetched.map_err(|faults| not_fetched(source, faults))?;
        let (root, revision) = (fetched.folder.path().to_owned(), Some(fetched.revision));
        Ok(SourceFolder { root, revision, is_other_ref, ..SourceFolder::default() })
    }

    /// The spec of each source that the checkout stands for, and that has the kind of `source` and the address in `spec`.
    fn roots_like(&self, source: &Reference, spec: &Node) -> impl Iterator<Item = &Node> {
        let (kind, address) = (source.kind.clone(), repository_address(address_in(spec)));
        let is_checkout = |root: &Reference| {
            self.sources.mapped_folder(&root.name).is_none_or(|folder| *folder == self.sources.checkout)
        };
        let roots = self.of_roots.iter().filter(move |root| root.kind == kind && is_checkout(root));
        let specs = roots.filter_map(|root| self.objects.get(root)?.get("spec"));
        specs.filter(move |spec| repository_address(address_in(spec)) == address)
    }

    fn generated(&self, artifact: &Reference, read: &mut Vec<Reference>) -> Result<Location, Absence> {
        let generators = self.objects.beside(ARTIFACT_GENERATOR, &artifact.name);
        for (holder, object) in
            generators.filter(|(_, object)| ArtifactGenerator::may_make(object, &artifact.name.name))
        {
            read.push(holder.clone());
            let generator = self.sources.generator(object)?;
            let searched = match generator.path_pattern() {
                Some(pattern) => Some(self.follow(&generator.source_in(pattern, &holder.name)?.1, read)?),
                None => None,
            };
            let Some(copies) = self.sources.plans(object, searched)?.get(&artifact.name.name).cloned() else {
                continue;
            };
            let mut sources = BTreeMap::new();
            for copy in &copies {
                let (alias, source) = generator.source_in(&copy.from, &holder.name)?;
                if !sources.contains_key(alias) {
                    sources.insert(alias.to_owned(), self.follow(&source, read)?);
                }
            }
            return Ok(Location::Generated { sources, copies });
        }
        read.push(artifact.clone());
        Err(Absence::Unknown(artifact.clone()))
    }
}

impl Absence {
    pub fn faults(&self) -> Report {
        let cause = match self {
            Self::Unknown(source) => wording(
                "its source, {}, is not this checkout, and nothing that has rendered describes it",
                [named(source)],
            ),
            Self::Unfetched(_) => {
                "the address of its source is new in this change and may hold a secret, so it is not asked"
                    .into()
            }
            Self::Refused(faults) => return faults.clone(),
        };
        fault::error(cause).fix(WAYS_OUT).into()
    }
}

impl<T: Into<Report>> From<T> for Absence {
    fn from(faults: T) -> Self {
        Self::Refused(faults.into())
    }
}

/// Adds to the faults of a fetch which `source` it was for, and how to do without it.
pub fn not_fetched(source: &Reference, faults: Report) -> Report {
    not_at_hand(source, WAYS_OUT, faults)
}
