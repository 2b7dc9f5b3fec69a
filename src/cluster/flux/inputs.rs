//! Works out all that went into a Kustomization or a HelmRelease, once the cluster has settled.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::job::Strictness;
use super::makers::Made;
use super::reconcile::hierarchy::{Hierarchy, Member};
use super::reconcile::{Reconciler, State};
use super::releases::Plan;
use super::revision::Revision;
use super::sources::location::Location;
use super::spec::kinds::GIT_REPOSITORY;
use super::spec::kustomization::KIND;
use crate::base::files;
use crate::base::loader::Loader;
use crate::cluster::{Files, Inputs, MAKER_SPEC, Maker, Reference, Status};
use crate::secrecy::pieces::placeholders_below;
use crate::yaml::{Digest, Node};

const SPEC: &str = "its spec";
const VARIABLES: &str = "its variables";
const SOURCE: &str = "its source";
const READ_BY_A_SET: &str = "the objects that a ResourceSet reads";
const EXPRESSIONS: &str = "an expression that makes one of its inputs from a secret";

pub struct InputFinder<'a> {
    loader: &'a Loader,
    revision: &'a Revision<'a>,
    hierarchy: &'a Hierarchy,
    reconciler: &'a Reconciler<'a>,
    /// The files that redaction has left an object out of. Any object that is missing may be in one of them.
    left_out: Files,
}

impl<'a> InputFinder<'a> {
    pub fn new(
        loader: &'a Loader,
        revision: &'a Revision<'a>,
        hierarchy: &'a Hierarchy,
        reconciler: &'a Reconciler<'a>,
    ) -> Self {
        Self { loader, revision, hierarchy, reconciler, left_out: reconciler.left_out_files() }
    }

    pub fn of_unit(&self, member: &Member, state: &State<'_>) -> Inputs {
        let kustomization = &member.kustomization;
        let build = self.reconciler.builds.get(member.name());
        let mut inputs =
            Inputs { files: build.map(|build| build.files.clone()).unwrap_or_default(), ..Inputs::default() };
        let objects_read: Vec<Reference> = kustomization.inputs().map(|(reference, _)| reference).collect();
        if let State::Rendered(output) = state {
            let spec = kustomization.fields_for_objects();
            inputs.uses_a_secret = self.opens_a_file(member)
                || !output.secret_expressions.is_empty()
                || !placeholders_below(&spec).is_empty();
            if build.is_some_and(|build| build.put_off().is_some()) {
                // Only a build tells which variables are used, and what Flux would fail on. Until then, all of it counts.
                let post_build = self.reconciler.outputs.post_builds.get(member.name());
                let is_strict = post_build.is_some_and(|done| done.strictness == Strictness::Error);
                let all = Node::list([kustomization.node.clone(), Node::string(is_strict.to_string())]);
                inputs.settings.extend([(SPEC, all.digest()), (VARIABLES, self.digest(&objects_read))]);
            } else {
                inputs.settings.extend([(SPEC, spec.digest()), (VARIABLES, output.variables)]);
            }
            inputs.settings.extend(member.location().map(|location| (SOURCE, location.digest())));
            let expressions = output.secret_expressions.iter();
            inputs.secret_expressions =
                expressions.map(|(object, found)| (object.to_string(), found.clone())).collect();
        } else {
            let source = member.source.as_ref().map_or(&[][..], |source| &source.objects_read);
            inputs.settings.insert(SPEC, kustomization.node.digest());
            inputs.settings.extend([(VARIABLES, self.digest(&objects_read)), (SOURCE, self.digest(source))]);
            self.add_unread_folders(&mut inputs, member);
        }
        self.add_hidden(&mut inputs, &objects_read, self.origin_of_spec(member));
        inputs
    }

    /// The inputs of a ResourceSet or a FluxInstance, which has `made` something for `member`.
    pub fn of_set(&self, set: &Maker, made: &Made, member: &'a Member) -> Inputs {
        let mut inputs = Inputs {
            uses_a_secret: self.uses_a_secret(set, &made.objects_read, member),
            ..Inputs::default()
        };
        inputs
            .settings
            .extend([(MAKER_SPEC, set.object.digest()), (READ_BY_A_SET, self.digest(&made.objects_read))]);
        if made.output.is_err() {
            // It may have made a Kustomization for any folder.
            inputs.wider_folder = Some(self.checkout());
        }
        self.add_hidden(&mut inputs, &made.objects_read, Some((member, set.reference.clone())));
        inputs
    }

    /// Adds to the inputs of a `release` what only the whole cluster tells. `member` applies it.
    pub fn complete(&self, plan: &mut Plan, release: &Maker, member: &'a Member) {
        plan.inputs.uses_a_secret |= self.uses_a_secret(release, &plan.values_from, member);
        if let (Status::Skipped(_), Some(source)) = (&plan.status, &plan.missing_source) {
            plan.inputs.settings.insert(SOURCE, self.digest(std::slice::from_ref(source)));
            plan.inputs.wider_folder = self.folder_behind(source);
        }
        self.add_hidden(&mut plan.inputs, &plan.values_from, Some((member, release.reference.clone())));
    }

    /// Whether `maker`, which `member` applies, or one of the objects that it has `read` may come from a secret.
    fn uses_a_secret(&self, maker: &Maker, read: &[Reference], member: &Member) -> bool {
        let is_secret = |reference: &Reference| {
            let owner = self.hierarchy.owner(reference).map(|position| &self.hierarchy.members[position]);
            let has_placeholders = |object| !placeholders_below(object).is_empty();
            reference.kind == "Secret"
                || owner.is_some_and(|owner| self.opens_a_file(owner))
                || self.hierarchy.objects.get(reference).is_some_and(|object| has_placeholders(object))
        };
        // An encrypted boolean or number leaves no placeholder that could be recognised, so its file has to tell.
        read.iter().any(is_secret)
            || self.opens_a_file(member)
            || !placeholders_below(&maker.object).is_empty()
    }

    /// Adds the inputs whose effect placeholders hide from a part that reads `objects`, and is described by `spec`.
    fn add_hidden(&self, inputs: &mut Inputs, objects: &[Reference], spec: Option<(&'a Member, Reference)>) {
        if !self.left_out.is_empty()
            && objects.iter().any(|object| self.hierarchy.objects.get(object).is_none())
        {
            inputs.files.extend(self.left_out.clone());
            inputs.uses_a_secret = true;
        }
        // `${DOMAIN/./-}` leaves a placeholder as it is, so an edit to it would not show in the objects that are read.
        let mut open: Vec<_> = objects.iter().filter_map(|object| self.origin(object)).chain(spec).collect();
        let (mut seen, mut expressions) = (HashSet::new(), Vec::new());
        while let Some((owner, object)) = open.pop() {
            let output = self.reconciler.outputs.of_unit(owner.name());
            if let Some(found) = output.and_then(|output| output.secret_expressions.get(&object))
                && seen.insert(object)
            {
                expressions.extend(found.iter().map(|expression| Node::string(&**expression)));
                open.extend(owner.kustomization.inputs().filter_map(|(object, _)| self.origin(&object)));
                open.extend(self.origin_of_spec(owner));
            }
        }
        if !expressions.is_empty() {
            inputs.settings.insert(EXPRESSIONS, Node::list(expressions).digest());
            inputs.uses_a_secret = true;
        }
    }

    /// `object`, with the member that applies it.
    fn origin(&self, object: &Reference) -> Option<(&'a Member, Reference)> {
        Some((&self.hierarchy.members[self.hierarchy.owner(object)?], object.clone()))
    }

    fn origin_of_spec(&self, member: &Member) -> Option<(&'a Member, Reference)> {
        Some((
            &self.hierarchy.members[member.parent?],
            member.made_by.clone().unwrap_or_else(|| Reference::new(KIND, member.name().clone())),
        ))
    }

    fn opens_a_file(&self, member: &Member) -> bool {
        let build = self.reconciler.builds.get(member.name());
        build.is_some_and(|build| build.output.as_ref().is_ok_and(|built| built.has_opened_a_file))
    }

    fn digest(&self, objects: &[Reference]) -> Digest {
        self.hierarchy.objects.listed(objects).digest()
    }

    /// Adds where a Kustomization that did not render may have further inputs.
    fn add_unread_folders(&self, inputs: &mut Inputs, member: &Member) {
        let path = Path::new(member.kustomization.path().trim_start_matches('/'));
        match member.location() {
            Some(Location::Folder(folder)) if folder.includes.is_empty() => {
                let root = self.loader.in_working_tree(&folder.root);
                inputs.own_folder = Some(files::clean(&root.join(path)));
                let inventory = self.revision.inventories.of_member(member);
                inputs.wider_folder =
                    inventory.is_none_or(|inventory| inventory.has_children()).then_some(root);
            }
            // The files of such an artifact may come from anywhere in the checkout.
            Some(_) => inputs.wider_folder = Some(self.checkout()),
            None => {
                let root = member.kustomization.source().and_then(|source| self.folder_behind(&source));
                // The top of an artifact need not be the top of this checkout.
                let folder = root.as_ref().map(|root| files::clean(&root.join(path)));
                inputs.own_folder = folder.filter(|folder| root.as_ref() != Some(folder));
                inputs.wider_folder = root;
            }
        }
    }

    /// An OCI artifact or a bucket may be built from this checkout, so any file may be its input.
    fn folder_behind(&self, source: &Reference) -> Option<PathBuf> {
        (source.kind != GIT_REPOSITORY).then(|| self.checkout())
    }

    fn checkout(&self) -> PathBuf {
        self.loader.in_working_tree(&self.revision.sources.checkout)
    }
}
