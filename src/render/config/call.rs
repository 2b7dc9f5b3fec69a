//! Carries out a config once, in the same way under every host.

use std::sync::Arc;

use super::inputs::OpenConfig;
use super::item::Item;
use super::patches::{Manifests, PatchDocument};
use super::stage::{Site, Stage};
use super::styles;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::kustomize::tree::Tree;
use crate::render::substitute::{Stream, substitute};
use crate::sops::Decrypted;
use crate::yaml::Node;

/// Returns the tree of the host's whole build. It is lazy, because it may read every file.
pub type WholeBuild<'a> = dyn Fn() -> Result<&'a Tree> + 'a;

/// What a host hands to a config.
pub struct Call<'a> {
    pub items: Vec<Node>,
    /// The encrypted files that the items came from, decrypted.
    pub sources: Vec<Arc<Decrypted>>,
    /// Whether the host read the files as they are stored. In a mirror, it has read their plaintext.
    pub holds_ciphertext: bool,
    pub stage: Stage<'a>,
    /// `None` where there is no kustomization to read.
    pub whole_build: Option<&'a WholeBuild<'a>>,
}

impl OpenConfig<'_> {
    pub fn carry_out(&self, call: Call<'_>) -> Result<Vec<Item>> {
        let Call { items, mut sources, holds_ciphertext, stage, whole_build } = call;
        sources.extend(self.sources().cloned());
        let mut items = self.add_resources(items)?;
        if holds_ciphertext {
            let stream = match stage {
                Stage::Transformer(None) => Stream::UnseenBuild,
                _ => Stream::KnownTree,
            };
            for index in
                substitute(items.iter_mut().map(|item| &mut item.node), &sources, stream, self.opener)?
            {
                items[index].mark_changed();
            }
        }

        let patches = self.patch_documents();
        if let Some(whole_build) = whole_build {
            refuse_lists_under_custom_schema(&patches, whole_build)?;
        }
        let (Stage::Transformer(Some(site)), Some(whole_build)) = (stage, whole_build) else {
            return self.generate_and_patch(items, stage);
        };
        if !patches.is_empty() || !site.is_last() {
            restore_styles(&mut items, &patches, site, &sources, whole_build)?;
        }
        let mut items = self.generate_and_patch(items, stage)?;
        // A mirror has no guards, and so needs no marker.
        if holds_ciphertext && let Some(marker) = site.function().and_then(|function| function.marker.clone())
        {
            items.push(Item::added(marker));
        }
        Ok(items)
    }

    /// A patch that cannot be read is left out here, and is reported when it is applied.
    fn patch_documents(&self) -> Vec<PatchDocument> {
        let mut patches = Vec::new();
        for (index, entry) in self.config.patches.iter().enumerate() {
            let source = self.config.patch_source(index);
            patches.extend(PatchDocument::split(
                entry,
                self.name(&source),
                &self.manifests(&source).unwrap_or_default(),
            ));
        }
        patches
    }
}

/// Restores styles from the source files. Refuses a patch, of the config or of a later step, whose result depends on a
/// style that could not be restored.
fn restore_styles(
    items: &mut [Item],
    patches: &[PatchDocument],
    site: Site<'_>,
    sources: &[Arc<Decrypted>],
    whole_build: &WholeBuild<'_>,
) -> Result<()> {
    let doubts = styles::restore(items, site, sources);
    doubts.check(items, patches)?;
    if doubts.is_empty() || site.is_last() {
        return Ok(());
    }
    let tree = whole_build()?;
    doubts.check(items, &Manifests::new(tree, sources).patches(Site { tree, ..site }.later_layers()))
}

/// An `openapi` schema says which lists kustomize merges, and by which keys. The config's patches know only the built-in one.
fn refuse_lists_under_custom_schema(patches: &[PatchDocument], whole_build: &WholeBuild<'_>) -> Result<()> {
    let Some(patch) = patches.iter().find(|patch| patch.document.is_map() && has_list(&patch.document))
    else {
        return Ok(());
    };
    let tree = whole_build()?;
    let Some(layer) = tree.layers.iter().find(|layer| layer.fields.openapi.path.is_some()) else {
        return Ok(());
    };
    let cause = format!(
        "this patch has a list, and a config's patches cannot merge lists by the `openapi` schema that {} names",
        tree.files[layer.file].name
    );
    Diagnostic::error(Code::Patch, cause)
        .file(&patch.file)
        .fix("list it under a kustomization's `patches`; if kustomize stops on it there, render with `unsops build`")
        .refuse()
}

fn has_list(node: &Node) -> bool {
    node.is_list() || node.children().any(has_list)
}
