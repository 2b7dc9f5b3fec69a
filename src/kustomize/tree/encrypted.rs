//! Picks out and parses the files of a tree that are to be decrypted.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::model::{Decryption, Tree};
use super::sources::{FileId, Role, SourceFile};
use crate::base::diagnostic::{Report, Result};
use crate::base::parallel;
use crate::krm::Resource;
use crate::sops::{Decrypted, EncryptedFile, Syntax};
use crate::yaml::Node;

type OptsOut<'a> = dyn Fn(&Node) -> bool + Sync + 'a;

/// The default holds no file, so that all of a tree is taken as it is stored.
#[derive(Default)]
pub struct EncryptedFiles {
    by_id: BTreeMap<FileId, Arc<EncryptedFile>>,
    /// Encrypted patches that are written out in a kustomization.
    inline_patches: Vec<Arc<EncryptedFile>>,
}

impl EncryptedFiles {
    /// Manifests that opt out stay encrypted. Each file is parsed once, however often this is called.
    pub fn find(tree: &Tree) -> Result<Self> {
        let parse_once =
            |file: &SourceFile| file.encrypted.get_or_init(|| parse(tree, file, &|_| false)).clone();
        Self::collect(tree, parse_once, &|_| false)
    }

    /// As [`Self::find`], but the documents that `opts_out` picks stay encrypted too.
    pub fn find_except(tree: &Tree, opts_out: &OptsOut<'_>) -> Result<Self> {
        Self::collect(tree, |file| parse(tree, file, opts_out), opts_out)
    }

    fn collect(
        tree: &Tree,
        parse: impl Fn(&SourceFile) -> Result<Option<Arc<EncryptedFile>>> + Sync,
        opts_out: &OptsOut<'_>,
    ) -> Result<Self> {
        let (mut found, mut faults) = (Self::default(), Report::default());
        let files = tree.files.all();
        for (file, parsed) in files.iter().zip(parallel::map(files, parallel::cores(), parse)) {
            if let Some(encrypted) = faults.collect(parsed).flatten() {
                found.by_id.insert(file.id, encrypted);
            }
        }
        for layer in &tree.layers {
            for text in layer.fields.all_patches().filter_map(|patch| patch.patch) {
                let name = format!("{} (inline patch)", tree.files[layer.file].name);
                let parsed = EncryptedFile::parse_except(&name, text.expose().as_bytes(), opts_out);
                found.inline_patches.extend(faults.collect(parsed).flatten().map(Arc::new));
            }
        }
        faults.or_ok(found)
    }

    /// Those of these files that are among `opened`.
    pub fn only(mut self, opened: &[Arc<Decrypted>]) -> Self {
        let names: HashSet<&String> = opened.iter().map(|source| &source.file().name).collect();
        self.by_id.retain(|_, file| names.contains(&file.name));
        self
    }

    pub fn get(&self, file: FileId) -> Option<&Arc<EncryptedFile>> {
        self.by_id.get(&file)
    }

    pub fn contains(&self, file: FileId) -> bool {
        self.by_id.contains_key(&file)
    }

    pub fn has_inline_patch(&self, text: &str) -> bool {
        self.inline_patches.iter().any(|patch| patch.bytes == text.as_bytes())
    }

    /// All of them, in the order in which the walk met them.
    pub fn all(&self) -> Vec<Arc<EncryptedFile>> {
        self.by_id.values().chain(&self.inline_patches).cloned().collect()
    }
}

fn parse(tree: &Tree, file: &SourceFile, opts_out: &OptsOut<'_>) -> Result<Option<Arc<EncryptedFile>>> {
    // A chart's own files go to Helm as they are, whatever they hold.
    if file.roles.iter().all(|role| *role == Role::Chart) {
        return Ok(None);
    }
    let has_provider = tree.decryption == Decryption::AsFlux { has_provider: true };
    let says_so = if has_provider { Node::has_opt_out_annotation } else { Node::is_opted_out };
    let opts_out = |document: &Node| (file.is_manifest() && says_so(document)) || opts_out(document);
    let parsed = EncryptedFile::parse_except(&file.name, &file.bytes, &opts_out)?;
    let is_opened = |parsed: &EncryptedFile| match (tree.decryption, &file.generator_key) {
        (Decryption::AsFlux { .. }, Some(key)) if file.roles == [Role::File].into() => {
            // sops stores a binary file as JSON.
            parsed.syntax == Syntax::of_key_in_flux(key).unwrap_or(Syntax::Json)
        }
        _ => true,
    };
    Ok(parsed.filter(is_opened).map(Arc::new))
}
