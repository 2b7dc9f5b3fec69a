//! Does what Flux does to kustomize's output: substitutes variables, reads the objects back, and labels them.

pub mod envsubst;

mod variables;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use self::variables::{Substituted, Variables};
use super::build::Build;
use super::fault;
use super::job::Strictness;
use super::spec::applied::Applied;
use super::spec::kustomization::{GROUP, Kustomization};
use super::spec::metadata;
use crate::base::diagnostic::{Diagnostic, Report, Result};
use crate::base::warnings::Warnings;
use crate::base::wording::{named, wording};
use crate::cluster::{Name, Reference};
use crate::krm::{Resource, annotation, resources_in};
use crate::sops::Mode;
use crate::yaml::{self, Digest, Integers, Node, Options, Scalar};

const SUBSTITUTE: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// The object that each entry of `substituteFrom` names, if it is there.
pub type Inputs = Vec<Option<Arc<Node>>>;

/// One run of these steps, with all that it depended on.
pub struct PostBuild {
    kustomization: Arc<Kustomization>,
    build: Arc<Build>,
    inputs: Inputs,
    pub strictness: Strictness,
    pub output: Result<Output>,
    pub warnings: Report,
}

/// What a Kustomization applies.
#[derive(Default)]
pub struct Output {
    pub applied: Applied,
    /// `Kind/name` of each object as kustomize printed it.
    pub titles: Vec<String>,
    /// Stands for the values of the variables that the objects use.
    pub variables: Digest,
    /// Each object that a variable has given a placeholder, with the expressions that cut, count or change one.
    pub secret_expressions: HashMap<Reference, Vec<String>>,
}

impl PostBuild {
    pub fn run(
        kustomization: &Arc<Kustomization>,
        build: &Arc<Build>,
        inputs: Inputs,
        strictness: Strictness,
        mode: Mode,
    ) -> Self {
        let warnings = Warnings::default();
        let output = Steps { kustomization, strictness, mode, warnings: &warnings }.run(build, &inputs);
        let (kustomization, build) = (Arc::clone(kustomization), Arc::clone(build));
        Self { kustomization, build, inputs, strictness, output, warnings: warnings.report() }
    }

    pub fn is_for(&self, kustomization: &Kustomization, build: &Arc<Build>) -> bool {
        Arc::ptr_eq(&self.build, build) && self.kustomization.has_same_spec(kustomization)
    }

    pub fn has_inputs(&self, inputs: &Inputs) -> bool {
        self.inputs.iter().zip(inputs).all(|pair| match pair {
            (Some(used), Some(now)) => Arc::ptr_eq(used, now) || used.has_same_data(now),
            (used, now) => used.is_none() && now.is_none(),
        })
    }
}

struct Steps<'a> {
    kustomization: &'a Kustomization,
    strictness: Strictness,
    mode: Mode,
    warnings: &'a Warnings,
}

impl Steps<'_> {
    fn run(&self, build: &Build, inputs: &Inputs) -> Result<Output> {
        let spec = self.kustomization.spec.as_ref().map_err(Clone::clone)?;
        let text = build.output.as_ref().map_err(Clone::clone)?.text.expose();
        let mut entries = spec.post_build.substitute_from.iter().zip(inputs);
        // Without a required object, unset variables are to be expected.
        let is_guess = entries.any(|(entry, input)| input.is_none() && !entry.optional);
        let strictness = if is_guess { Strictness::Warning } else { self.strictness };
        let variables = Variables::of(&spec.post_build, inputs.iter().flatten(), strictness)?;

        let (mut output, mut faults, mut ids) = (Output::default(), Report::default(), HashSet::new());
        let (cluster, mut objects, mut used) =
            (self.kustomization.target_cluster(), Vec::new(), BTreeSet::new());
        for piece in yaml::split_documents(text) {
            let Some(built) = yaml::parse_with(piece, Options::AS_GO_READS)?.pop() else { continue };
            // Messages call an object what it is called in git, since its name may hold a secret variable.
            let title = built.title();
            output.titles.extend(title.clone());
            let warnings = Warnings::default();
            let outcome = self.substitute(built, piece, variables.as_ref()).and_then(|substituted| {
                warnings.add(substituted.warnings);
                used.extend(substituted.names);
                for mut object in read_back(substituted.object, &warnings) {
                    if !ids.insert((object.api_version().to_owned(), Reference::to(&object, &cluster))) {
                        return fault::error(
                            "with the variables put in, another object has the same kind and name",
                        )
                        .fix("give them different names")
                        .refuse();
                    }
                    warnings.add(metadata::read_as_strings(&mut object, "labels"));
                    if !spec.common_metadata.annotations.is_empty() {
                        warnings.add(metadata::read_as_strings(&mut object, "annotations"));
                    }
                    metadata::add_owner(&mut object, GROUP, &self.kustomization.name);
                    metadata::add_common(&mut object, &spec.common_metadata);
                    if let Some(expressions) = &substituted.secret_expressions {
                        output
                            .secret_expressions
                            .insert(Reference::to(&object, &cluster), expressions.clone());
                    }
                    self.check_namespace(&object);
                    objects.push(object);
                }
                Ok(())
            });
            let about_object = |diagnostic: Diagnostic| diagnostic.resource(title.clone());
            self.warnings.add(warnings.report().map(about_object));
            faults.collect(outcome.map_err(|faults| faults.map(about_object)));
        }
        output.variables = variables.map_or(Node::empty_map().digest(), |variables| variables.digest(&used));
        output.applied = Applied::new(objects, &self.kustomization.name.namespace, cluster);
        faults.or_ok(output)
    }

    /// `text` is how kustomize printed `object`.
    fn substitute(&self, mut object: Node, text: &str, variables: Option<&Variables>) -> Result<Substituted> {
        let is_disabled = |map| object.text_at(&["metadata", map, SUBSTITUTE]) == Some("disabled");
        let Some(variables) = variables.filter(|_| !is_disabled("labels") && !is_disabled("annotations"))
        else {
            yaml::through_json(&mut object, Integers::Exact)?;
            let (names, secret_expressions, warnings) = Default::default();
            return Ok(Substituted { object, names, secret_expressions, warnings });
        };
        let mut substituted = variables.substitute(text)?;
        if substituted.secret_expressions.is_some() && self.mode != Mode::Plaintext {
            substituted.object.annotate(annotation::REDACTED, "true");
        }
        Ok(substituted)
    }

    fn check_namespace(&self, object: &Node) {
        if Kustomization::is_one(object) && Name::of(object, "").namespace.is_empty() {
            let cause = wording(
                "the Kustomization {} has no namespace, so Flux cannot apply it",
                [named(object.name())],
            );
            // The real root may set a `targetNamespace`, which its stand-in lacks.
            let fault =
                if self.kustomization.is_stand_in { fault::warning(cause) } else { fault::error(cause) };
            self.warnings.add(fault.fix("set its `metadata.namespace`"));
        }
    }
}

/// The objects that Flux finds in a document.
fn read_back(document: Node, warnings: &Warnings) -> Vec<Node> {
    let mut objects = if document.is_list_of_resources() {
        resources_in(&document).into_iter().cloned().collect()
    } else {
        vec![document]
    };
    objects.retain(|object| {
        let is_set = |keys: &[&str]| {
            object
                .at(keys)
                .and_then(Node::as_scalar)
                .is_some_and(|text: &Scalar| text.is_string() && !text.text().is_empty())
        };
        if !(is_set(&["apiVersion"]) && is_set(&["kind"]) && is_set(&["metadata", "name"])) {
            let cause = "Flux drops this without a word, since its name or kind is empty or is not a string";
            warnings.add(
                fault::warning(cause).fix("set the variable in the name, and start the name with a letter"),
            );
            return false;
        }
        !(object.kind() == "Kustomization" && object.gvk().group == "kustomize.config.k8s.io")
    });
    objects
}
