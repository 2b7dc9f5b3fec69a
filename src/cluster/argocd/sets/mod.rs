//! Generates the Applications of an ApplicationSet.
//!
//! Each of its [`generators`] gives sets of [`parameters`], and the [`filler`] puts each of those into the template.

mod clusters;
mod filler;
mod generators;
mod git;
mod parameters;

use self::filler::Filler;
use self::generators::Generators;
use self::parameters::Parameters;
use super::fault;
use super::product::{Product, Reader};
use super::pruning::FINALIZER;
use super::repositories::locator::Locator;
use super::spec::definition::{API_VERSION, APPLICATION, Definition};
use super::spec::source::is_empty;
use super::spec::{fields, merge_patch};
use crate::base::diagnostic::{Diagnostic, Report, Result, Severity};
use crate::base::wording::{named, wording};
use crate::helm::values;
use crate::sops::mentions_token;
use crate::yaml::Node;

pub fn generate(set: &Definition, locator: Locator<'_>) -> Product {
    let mut reader = Reader::new(set, locator);
    let applications = applications(set, &mut reader);
    reader.finish(applications)
}

fn applications(set: &Definition, reader: &mut Reader<'_>) -> Result<Vec<Node>> {
    let spec = set.spec();
    fields::check(spec, "spec", &fields::SET)?;
    let filler = Filler::for_set(spec)?;
    let (mut applications, mut faults) = (Vec::new(), Report::default());
    for generator in spec.items_at("generators") {
        let Some(all_parameters) = faults.collect(Generators { filler: &filler, reader }.run(generator, 0))
        else {
            continue;
        };
        let mut template = generator
            .children()
            .find_map(|settings| settings.get("template"))
            .cloned()
            .unwrap_or_else(Node::null);
        fill_empty_fields(&mut template, spec.get("template").unwrap_or(&Node::null()));
        for parameters in &all_parameters {
            applications.push(application(set, &template, parameters, &filler)?);
        }
        fault::check_count(applications.len())?;
    }
    if applications.is_empty() && faults.iter().next().is_none() {
        let note = fault::error("its generators give no Application").fix("check their paths and selectors");
        reader.warnings.add(note.severity(Severity::Note));
    }
    faults.or_ok(applications)
}

/// Gives a generator's `own` template each field of the set's that it leaves empty.
fn fill_empty_fields(own: &mut Node, of_set: &Node) {
    if is_empty(own) {
        *own = of_set.clone();
    } else if own.is_map() {
        for entry in of_set.entries() {
            // Argo CD keeps `valuesObject` as raw JSON, so the generator's replaces the whole of the set's.
            if entry.key.text() != "valuesObject" || own.get("valuesObject").is_none() {
                fill_empty_fields(own.slot(entry.key.text()), &entry.node);
            }
        }
    }
}

fn application(set: &Definition, template: &Node, parameters: &Parameters, filler: &Filler) -> Result<Node> {
    let spec = set.spec();
    let in_field = |field| move |faults: Report| faults.map(|fault: Diagnostic| fault.field(field));
    let mut application = template.clone();
    if !parameters.is_empty() {
        application = filler.fill(template, parameters).map_err(in_field("spec.template"))?;
        let finalizers = application.slot("metadata").slot("finalizers");
        if is_empty(finalizers)
            && spec.text_at(&["syncPolicy", "preserveResourcesOnDeletion"]) != Some("true")
        {
            *finalizers = Node::list([Node::string(FINALIZER)]);
        }
    }
    if let Some(patch) = spec.get("templatePatch").filter(|patch| !patch.is_null()) {
        apply_patch(&mut application, patch, parameters, filler).map_err(in_field("spec.templatePatch"))?;
    }
    application.set("apiVersion", Node::string(API_VERSION));
    application.set("kind", Node::string(APPLICATION));
    application.slot("metadata").set("namespace", Node::string(&*set.name.namespace));
    if application.any_scalar(&mut |scalar| mentions_token(scalar.text().as_bytes())) {
        return fault::error("an Application would get ciphertext, since Argo CD reads the files of a generator as they are")
            .fix("have the template name the encrypted file under `helm.valueFiles`, in place of reading its values")
            .refuse();
    }
    Ok(application)
}

fn apply_patch(application: &mut Node, patch: &Node, parameters: &Parameters, filler: &Filler) -> Result<()> {
    let text = patch.text().map(|patch| filler.fill_text(patch, parameters)).transpose()?;
    let patch = text.and_then(|text| values::parse(text.expose())).ok_or_else(|| {
        fault::error("this is not a text that gives a YAML map")
            .fix("start it with `|`, and check the indentation of what it gives")
    })?;
    check_values_can_be_patched(application, &patch)?;
    let project = application.at(&["spec", "project"]).cloned().unwrap_or_else(Node::null);
    let earlier_finalizers = application.slot("metadata").items_at("finalizers").to_vec();
    merge_patch::apply(application, &patch);
    // This is the only list that Argo CD merges.
    if let Some(added) = patch.at(&["metadata", "finalizers"]).filter(|added| added.is_list()) {
        let kept = earlier_finalizers
            .into_iter()
            .filter(|earlier| !added.items().iter().any(|new| new.has_same_data(earlier)));
        application.slot("metadata").set("finalizers", Node::list(added.items().iter().cloned().chain(kept)));
    }
    application.slot("spec").set("project", project);
    Ok(())
}

/// Argo CD's patch needs a Go type for each map and list that it merges, and those below `valuesObject` have none.
fn check_values_can_be_patched(application: &Node, patch: &Node) -> Result<()> {
    let path = ["spec", "source", "helm", "valuesObject"];
    let (Some(old), Some(new)) = (application.at(&path), patch.at(&path)) else { return Ok(()) };
    for entry in new.entries() {
        let needs_merging =
            |old: &Node| (old.is_map() && entry.node.is_map()) || (old.is_list() && entry.node.is_list());
        if old.get(entry.key.text()).is_some_and(needs_merging) {
            return fault::error(wording(
                "Argo CD cannot merge {} into the one that the template's `valuesObject` has",
                [named(entry.key.text())],
            ))
            .fix("set it in only one of the two")
            .refuse();
        }
    }
    Ok(())
}
