//! Carries out a config's own fields: `resources`, the generators and `patches`.

use super::inputs::OpenConfig;
use super::item::Item;
use super::stage::Stage;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::krm::{NameIndex, Resource, Selector, annotation, resources_in};
use crate::kustomize::generate::{Behavior, Generator, absorb, key_and_path};
use crate::kustomize::patch::{Patch, PatchEntry};
use crate::kustomize::redact;
use crate::sops::Decrypted;
use crate::yaml::Node;

/// What one patch did.
#[derive(Default)]
struct Patched {
    selected: Vec<usize>,
    can_reshape: bool,
}

impl OpenConfig<'_> {
    /// Returns the host's items, followed by the manifests under `resources` or under KSOPS's `files`.
    pub(super) fn add_resources(&self, from_host: Vec<Node>) -> Result<Vec<Item>> {
        let mut items: Vec<Item> = from_host.into_iter().map(Item::untouched).collect();
        let mut faults = Report::default();
        for path in &self.config.resources {
            let documents = faults.collect(self.manifests(path)).unwrap_or_default();
            // The host would refuse such a document too, but would quote it.
            if !documents.iter().all(is_manifest) {
                let cause = "this is not a manifest: a document has no `kind` or `metadata.name`";
                let fix = "correct it, or list the file under a generator's `files`";
                faults.add(Diagnostic::error(Code::Config, cause).file(self.name(path)).fix(fix));
            }
            items.extend(documents.iter().flat_map(resources_in).cloned().map(Item::added));
        }
        faults.or_ok(items)
    }

    /// Runs the generators, and then applies the patches.
    pub(super) fn generate_and_patch(&self, mut items: Vec<Item>, stage: Stage<'_>) -> Result<Vec<Item>> {
        let mut names = NameIndex::default();
        if !self.config.generators.is_empty() || !self.config.patches.is_empty() {
            names = NameIndex::of(items.iter().map(|item| &item.node));
        }
        self.generate(&mut items, &mut names, stage)?;
        stage.check_additions(self.config, &items)?;

        let (mut patched, mut faults) = (Vec::new(), Report::default());
        let mut resources: Vec<&mut Node> = items.iter_mut().map(|item| &mut item.node).collect();
        for (index, entry) in self.config.patches.iter().enumerate() {
            let outcome = self.patch(entry, &self.config.patch_source(index), &mut resources, &mut names);
            patched.extend(faults.collect(outcome));
        }
        for Patched { selected, can_reshape } in patched {
            for index in selected {
                items[index].mark_changed();
                if can_reshape {
                    items[index].drop_ids();
                }
            }
        }
        // A patch leaves null in place of a resource that it deletes.
        items.retain(|item| item.node.is_map());
        faults.or_ok(items)
    }

    fn generate(&self, items: &mut Vec<Item>, names: &mut NameIndex, stage: Stage<'_>) -> Result<()> {
        let mut faults = Report::default();
        for secret in &self.config.secrets_from {
            let Some(mut resource) = faults.collect(secret.generate(self, self.opener.warnings)) else {
                continue;
            };
            let entries = secret.envs.iter().chain(&secret.files).chain(&secret.binary_files);
            redact::annotate_generated(&mut resource, self.encrypted_among(entries));
            items.push(Item::added(resource));
        }
        for (kind, generator) in &self.config.generators {
            let Some(mut resource) = faults.collect(generator.generate(*kind, self)) else { continue };
            let entries = generator.envs.iter().chain(&generator.env).chain(&generator.files);
            redact::annotate_generated(&mut resource, self.encrypted_among(entries));
            faults.collect(add_generated(resource, generator, stage, items, names));
        }
        faults.or_ok(())
    }

    /// The encrypted files that a generator's `entries` name, each as `path` or `key=path`.
    fn encrypted_among<'e>(
        &self,
        entries: impl Iterator<Item = &'e String>,
    ) -> impl Iterator<Item = &Decrypted> {
        entries.filter_map(|entry| self.source(key_and_path(entry).map_or(entry, |(_, path)| path)))
    }

    fn patch(
        &self,
        entry: &PatchEntry,
        source: &str,
        resources: &mut [&mut Node],
        names: &mut NameIndex,
    ) -> Result<Patched> {
        let documents = self.manifests(source)?;
        if redact::has_left_out_all(self.source(source), &documents) {
            return Ok(Patched::default());
        }
        let target = entry.target.as_ref().map(Selector::new).transpose()?;
        let patch = Patch { documents, target, options: entry.options };
        let selected = match patch.apply(resources, names) {
            Ok(selected) => selected,
            Err(faults) => {
                // In a patch that is encrypted as one value, even the names of fields are secret.
                let hides_fields = self.source(source).is_some_and(|patch| patch.file().is_envelope());
                let faults = faults
                    .map(|fault| if hides_fields { Diagnostic { field: None, ..fault } } else { fault });
                redact::excuse_patch(
                    self.source(source),
                    faults.in_file(self.name(source)),
                    self.opener.warnings,
                )?;
                return Ok(Patched::default());
            }
        };
        if selected.is_empty() {
            let cause = "this patch's `target` selects no resource, so it does nothing";
            let warning = Diagnostic::warning(Code::Patch, cause).file(self.name(source));
            self.opener.warnings.add(warning.fix("correct the target, or remove the patch"));
        }
        Ok(Patched { selected, can_reshape: patch.can_reshape() })
    }
}

fn is_manifest(document: &Node) -> bool {
    let is_named = |resource: &&Node| !resource.kind().is_empty() && !resource.name().is_empty();
    document.is_null() || (document.is_map() && resources_in(document).iter().all(is_named))
}

/// Adds a generated resource. kustomize is asked to add the hash suffix and to carry out the behavior where it can.
fn add_generated(
    mut resource: Node,
    generator: &Generator,
    stage: Stage<'_>,
    items: &mut Vec<Item>,
    names: &mut NameIndex,
) -> Result<()> {
    let existing =
        names.with_id_of(&resource).into_iter().find(|&index| items[index].node.answers_to(&resource));
    if !generator.options.disable_name_suffix_hash {
        match stage {
            Stage::Generator => resource.annotate(annotation::NEEDS_HASH, "true"),
            Stage::Transformer(_) => resource.annotate(annotation::NEEDS_HASH_SUFFIX, "enabled"),
            Stage::Standalone => {}
        }
    }
    match (stage, existing, generator.behavior.unwrap_or_default()) {
        // A generator does not see the resource that it merges into, so that is left to kustomize.
        (Stage::Generator, None, Behavior::Merge) => resource.annotate(annotation::BEHAVIOR, "merge"),
        (Stage::Generator, None, Behavior::Replace) => resource.annotate(annotation::BEHAVIOR, "replace"),
        (_, _, behavior) => resource = absorb(resource, behavior, existing.map(|index| &items[index].node))?,
    }
    match existing {
        Some(index) => {
            items[index].node = resource;
            items[index].mark_changed();
        }
        None => {
            names.add(items.len(), &resource);
            items.push(Item::added(resource));
        }
    }
    Ok(())
}
