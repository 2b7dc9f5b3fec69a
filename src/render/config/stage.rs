//! Describes where in a pipeline a config runs, and refuses resources that would be added too late.

use std::collections::HashSet;
use std::path::Path;

use super::item::{Item, State};
use super::model::Config;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::krm::{Resource, Selector, Target, annotation};
use crate::kustomize::generate::Behavior;
use crate::kustomize::tree::{Fields, Function, Layer, Tree};
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub enum Stage<'a> {
    /// Under a kustomization's `generators`.
    Generator,
    /// Under a kustomization's `transformers`, after that kustomization's own fields have been applied. In a container,
    /// the function cannot see that kustomization.
    Transformer(Option<Site<'a>>),
    /// Under kpt or another host, where nothing follows that would add hash suffixes.
    Standalone,
}

/// The place in a tree at which a transformer is listed.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// A tree that holds all the sources of the transformer's input.
    pub tree: &'a Tree,
    /// The folder of the kustomization that lists the config.
    pub folder: &'a Path,
    pub config: &'a Node,
    /// Whether `tree` is known to be all that the host builds.
    pub is_whole_build: bool,
}

impl<'a> Site<'a> {
    pub fn function(self) -> Option<&'a Function> {
        self.tree.transformer(self.folder, self.config)
    }

    /// The layers and functions of the tree that kustomize applies before this transformer.
    pub(super) fn earlier_steps(self) -> (&'a [Layer], &'a [Function]) {
        self.tree.before(self.function())
    }

    /// The layers of the tree that kustomize may apply after this transformer.
    ///
    /// A tree lists a Component only where it is first used, so each Component but the transformer's own counts too.
    pub(super) fn later_layers(self) -> impl Iterator<Item = &'a Layer> {
        let (earlier, later) =
            self.tree.layers.split_at(self.function().map_or(0, |function| function.layers_before));
        let is_other_component =
            move |layer: &&Layer| layer.fields.is_component() && layer.folder != self.folder;
        earlier.iter().filter(is_other_component).chain(later)
    }

    /// Whether kustomize has no more fields or built-in configs to apply after this transformer.
    pub(super) fn is_last(self) -> bool {
        self.is_whole_build && self.earlier_steps().0.len() == self.tree.layers.len()
    }
}

impl Stage<'_> {
    /// A generator gets no items, or only its own config. A transformer of an empty kustomization looks the same,
    /// so the caller must read the kustomization to tell.
    pub fn may_be_generator(items: &[Node], config: &Node) -> bool {
        let is_own_config = |item: &Node| item.kind() == config.kind() && item.name() == config.name();
        items.iter().all(|item| is_own_config(item) && item.annotation(annotation::KUSTOMIZE_ID).is_none())
    }

    /// Refuses what `config` added to `items`, if a field of the kustomization should have applied to it.
    pub(super) fn check_additions(self, config: &Config, items: &[Item]) -> Result<()> {
        if let Self::Transformer(Some(site)) = self
            && config.adds_resources()
            && let Some(kustomization) = site.tree.kustomization_in(site.folder)
            && let Some(field) = missed_field(&kustomization.fields, config, items)
        {
            let cause = format!(
                "under `transformers:`, the resources that this config adds would miss the kustomization's `{field}`"
            );
            return Diagnostic::error(Code::Config, cause)
                .file(&site.tree.files[kustomization.file].name)
                .resource(config.title.clone())
                .fix("list the config under `generators:`")
                .refuse();
        }
        Ok(())
    }
}

/// A field that has been applied already, and would have changed or read what the config adds.
fn missed_field(fields: &Fields, config: &Config, items: &[Item]) -> Option<&'static str> {
    let merges = config
        .generators
        .iter()
        .any(|(_, generator)| generator.behavior.unwrap_or_default() != Behavior::Create);
    let generated: HashSet<(&str, &str)> =
        config.generators.iter().map(|(kind, generator)| (kind.name(), generator.name.as_str())).collect();
    let is_generated = |item: &Item| item.node.ids().iter().any(|id| generated.contains(&(id.kind, id.name)));
    let selects_addition = |target: &Target| {
        let mut additions =
            items.iter().filter(|item| item.state == State::Added || (merges && is_generated(item)));
        Selector::new(target).is_ok_and(|selector| additions.any(|item| selector.matches(&item.node)))
    };
    let adds_manifests = !config.resources.is_empty();
    let mut replacement_targets = fields.replacements.iter().flat_map(|replacement| &replacement.targets);
    let candidates = [
        ("namespace", !fields.namespace.is_empty()),
        ("namePrefix", !fields.name_prefix.is_empty()),
        ("nameSuffix", !fields.name_suffix.is_empty()),
        ("labels", !fields.labels.is_empty()),
        ("commonLabels", !fields.common_labels.is_empty()),
        ("commonAnnotations", !fields.common_annotations.is_empty()),
        ("images", adds_manifests && !fields.images.is_empty()),
        ("replicas", adds_manifests && !fields.replicas.is_empty()),
        ("components", !fields.components.is_empty()),
        ("patches", fields.all_patches().any(|patch| patch.target.as_ref().map_or(merges, selects_addition))),
        ("replacements", replacement_targets.any(|target| selects_addition(&target.select))),
    ];
    candidates.into_iter().find(|(_, is_missed)| *is_missed).map(|(field, _)| field)
}
