//! Decides what stands at each path of the mirror, and fills the pipes as their files are decrypted.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::folder::{Placement, unless_it_exists};
use super::rewrite::Rewriter;
use super::stand_in::Content;
use crate::base::diagnostic::Result;
use crate::base::secret::SecretBytes;
use crate::base::warnings::Warnings;
use crate::kustomize::patch::SMALL_SCHEMA;
use crate::kustomize::plaintext;
use crate::kustomize::tree::{Decryption, EncryptedFiles, FileId, Role, SourceFile, Tree};
use crate::process::{HAS_MEMORY_FILES, make_pipe};
use crate::render::job::Job;
use crate::render::small_schema;
use crate::sops::Decrypted;
use crate::yaml::{self, Layout, Node};

/// Which schema the tree's top kustomization loads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Schema {
    AsWritten,
    Small,
}

/// Each path in a plan is the one in the repository, not the one in the mirror.
pub struct Plan<'a> {
    tree: &'a Tree,
    encrypted: &'a EncryptedFiles,
    copies: Vec<(PathBuf, &'a [u8])>,
    pipes: Vec<PathBuf>,
    /// What the pipes that have not been served yet are to give.
    waiting: Vec<(PathBuf, Content)>,
    /// The path of each stand-in, and the file that it stands for.
    stand_ins: Vec<(PathBuf, FileId)>,
}

impl<'a> Plan<'a> {
    pub fn new(
        job: &Job<'a>,
        encrypted: &'a EncryptedFiles,
        placement: &Placement,
        schema: Schema,
    ) -> Result<Self> {
        let tree = job.tree;
        let mut plan = Self {
            tree,
            encrypted,
            copies: Vec::new(),
            pipes: Vec::new(),
            waiting: Vec::new(),
            stand_ins: Vec::new(),
        };
        let mut rewriter = Rewriter::new(job, encrypted, placement);
        for file in tree.files.all() {
            let is_only_for_helm =
                file.roles.iter().all(|role| matches!(role, Role::Chart | Role::HelmValues));
            let rewritten = rewriter.rewrite(file)?;
            if schema == Schema::Small && file.id == tree.top().file {
                let mut documents = rewritten.unwrap_or_else(|| file.settings.clone());
                if let Some(kustomization) = documents.iter_mut().find(|document| document.is_map()) {
                    kustomization.set("openapi", small_schema::reference());
                }
                plan.waiting.insert(0, (file.path.clone(), text_of(&documents)));
                plan.copies.push((tree.top().folder.join(small_schema::FILE_NAME), SMALL_SCHEMA.as_bytes()));
            } else if let Some(documents) = rewritten {
                plan.waiting.push((file.path.clone(), text_of(&documents)));
            } else if !encrypted.contains(file.id) {
                plan.copies.push((file.path.clone(), &file.bytes));
            } else if !is_only_for_helm {
                plan.waiting.push((file.path.clone(), Content::File(file.id)));
            } else if !HAS_MEMORY_FILES && file.has_role(Role::Chart) && file.path.ends_with("values.yaml") {
                // Without memory files Helm cannot get a decrypted chart, so a stand-in gives it these values.
                plan.copies.push((file.path.clone(), b"{}\n"));
            } else {
                // Helm gets the plaintext from a stand-in, or in a decrypted copy of the chart.
                plan.copies.push((file.path.clone(), &file.bytes));
            }
            for stand_in in rewriter.take_stand_ins() {
                plan.stand_ins.push((stand_in.path.clone(), stand_in.stands_for));
                plan.waiting.push((stand_in.path, stand_in.content));
            }
        }
        plan.pipes.extend(plan.waiting.iter().map(|(path, _)| path.clone()));
        Ok(plan)
    }

    /// Makes the folders, links, copies and pipes for the paths that `is_wanted` picks.
    pub fn write_to(&self, placement: &Placement, is_wanted: impl Fn(&Path) -> bool) -> io::Result<()> {
        let copies: Vec<_> = self.copies.iter().filter(|(path, _)| is_wanted(path)).collect();
        let pipes: Vec<&Path> =
            self.pipes.iter().map(PathBuf::as_path).filter(|path| is_wanted(path)).collect();
        let parents = copies
            .iter()
            .map(|(path, _)| path.as_path())
            .chain(pipes.iter().copied())
            .filter_map(Path::parent);
        let layers =
            self.tree.layers.iter().map(|layer| layer.folder.as_path()).filter(|folder| is_wanted(folder));
        let ancestors = parents.chain(layers).flat_map(Path::ancestors);
        let folders: BTreeSet<&Path> =
            ancestors.filter(|folder| folder.starts_with(&placement.real)).collect();

        // A folder sorts before the folders inside it.
        for folder in &folders {
            unless_it_exists(fs::create_dir(placement.path(folder)))?;
        }
        for written in self.tree.files.linked_paths().filter(|path| is_wanted(path)) {
            placement.repeat_links(written)?;
        }
        for (path, bytes) in copies {
            fs::write(placement.path(path), bytes)?;
        }
        for path in pipes {
            make_pipe(&placement.path(path))?;
        }
        // Someone else's function may want any file of the tree, its own program included.
        if self.tree.has_other_functions() {
            for folder in &folders {
                placement.link_the_rest(folder)?;
            }
        }
        Ok(())
    }

    /// Takes out the pipes that need no encrypted file but those in `opened`, and returns their contents.
    pub fn take_ready(
        &mut self,
        opened: &[Arc<Decrypted>],
        warnings: &Warnings,
    ) -> Result<Vec<(PathBuf, SecretBytes)>> {
        let (files, encrypted, decryption) = (&self.tree.files, self.encrypted, self.tree.decryption);
        let by_name: HashMap<&str, &Decrypted> =
            opened.iter().map(|source| (source.file().name.as_str(), &**source)).collect();
        let source = |file: FileId| by_name.get(files[file].name.as_str());
        let is_ready = |(_, content): &mut (PathBuf, Content)| {
            content.file().is_none_or(|file| !encrypted.contains(file) || source(file).is_some())
        };
        let bytes = |file: FileId| match source(file) {
            Some(source) => as_used(&files[file], source, decryption, warnings),
            None => Ok(files[file].bytes.as_slice().into()),
        };
        let mut ready = Vec::new();
        for (path, content) in self.waiting.extract_if(.., is_ready) {
            let content = match content {
                Content::Text(text) => text,
                Content::File(file) => bytes(file)?,
                Content::Values(file, inline) => {
                    let name = file.map_or("valuesInline", |file| &files[file].name);
                    inline
                        .merge_with(file.map(bytes).transpose()?.unwrap_or_default())
                        .map_err(|faults| faults.in_file(name))?
                }
            };
            ready.push((path, content));
        }
        Ok(ready)
    }

    /// The path of each stand-in, and that of the file which messages are to name in its place.
    pub fn stand_in_names(&self) -> impl Iterator<Item = (String, String)> {
        let shown = |path: &Path| path.display().to_string();
        self.stand_ins.iter().map(move |(path, file)| (shown(path), shown(&self.tree.files[*file].path)))
    }
}

fn text_of(documents: &[Node]) -> Content {
    Content::Text(yaml::emit_stream(documents, Layout::Kustomize).into_bytes())
}

/// The plaintext of `file`, in the form that its role calls for.
fn as_used(
    file: &SourceFile,
    source: &Decrypted,
    decryption: Decryption,
    warnings: &Warnings,
) -> Result<SecretBytes> {
    Ok(if file.is_manifest() {
        plaintext::manifest_text(source, warnings)
    } else if file.has_role(Role::Env) {
        plaintext::dotenv(source, warnings)?
    } else if let Some(key) = &file.generator_key {
        match decryption {
            Decryption::Everywhere => plaintext::embedded(source, key, warnings),
            Decryption::AsFlux { .. } => plaintext::embedded_by_flux(source, key, warnings)?,
        }
    } else if file.has_role(Role::HelmValues) {
        plaintext::helm_values(source)
    } else {
        source.bytes()
    })
}
