//! Follows a kustomization to every file that kustomize would read, and to no other.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::built_in::{file_fields, is_built_in};
use super::fields::{FILE_NAMES, Fields, has_kustomization, is_inline};
use super::function::{Function, Listing};
use super::inputs::{Reader, Referrer, parse_settings};
use super::model::{Child, Decryption, Layer, Start, Tree};
use super::remote::{RemoteBase, is_web_address, marks_repository};
use super::sources::{FileId, Origin, Role, SourceFiles};
use super::walker::{Depth, Resolver, Walker};
use super::{guard, implicit};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::files;
use crate::krm::{Resource, annotation, resources_in};
use crate::sops::EncryptedFile;
use crate::yaml::{self, Layout, MAX_DEPTH, Node};

impl Walker<'_> {
    pub fn walk(self, start: Start) -> Result<Tree> {
        let reader = Reader {
            walker: self,
            files: SourceFiles::default(),
            checkouts: Vec::new(),
            has_skipped_remotes: false,
            faults: Report::default(),
        };
        let (layers, functions, visited, ancestors) = Default::default();
        let mut walk = Walk { reader, layers, functions, visited, ancestors };
        let top = walk.walk_top(&start)?;
        let Walk {
            reader: Reader { files, checkouts, has_skipped_remotes, faults, .. },
            layers,
            functions,
            ..
        } = walk;
        faults.without_repeats().or_ok(Tree {
            start,
            loader: self.loader.clone(),
            files,
            checkouts,
            layers,
            functions,
            has_skipped_remotes,
            decryption: Decryption::Everywhere,
            top,
        })
    }
}

/// What the resources of a kustomization are for.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Purpose {
    Output,
    /// A kustomization can stand under another's `generators` or `transformers`. Its resources are then configs.
    Configs(Owner),
}

/// The kustomization that lists a config, and the field in which it does.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Owner {
    folder: PathBuf,
    listing: Listing,
}

/// What an entry under `resources`, `components` or a list of configs names.
enum Entry {
    File(FileId),
    Folder(PathBuf),
    /// Something that this walk does not read.
    Skipped,
}

struct Walk<'a> {
    reader: Reader<'a>,
    layers: Vec<Layer>,
    functions: Vec<Function>,
    visited: HashSet<(PathBuf, Purpose)>,
    /// The folders of the kustomizations that lead to the current one.
    ancestors: Vec<PathBuf>,
}

impl Walk<'_> {
    /// Walks the whole tree, and returns the index of the top kustomization's layer.
    fn walk_top(&mut self, start: &Start) -> Result<usize> {
        let loader = self.reader.walker.loader;
        let target = match start {
            Start::Target(target) => target,
            Start::Kustomization { folder, kustomization } => {
                return self.walk_made_up(folder, kustomization);
            }
        };
        let listing = |resources: Vec<String>| {
            Node::map([("resources", Node::list(resources.into_iter().map(Node::string)))])
        };
        if let Some(address) = target.to_str().filter(|address| RemoteBase::parse(address).is_some()) {
            return self.walk_made_up(loader.working_dir(), &listing(vec![address.to_owned()]));
        }
        let folder = loader.resolve(target)?;
        if !folder.is_dir() {
            return Diagnostic::error(Code::Kustomization, "this is not a folder")
                .file(loader.name(target))
                .fix("name the folder that holds the kustomization")
                .refuse();
        }
        if !has_kustomization(&folder) {
            return self.walk_made_up(&folder, &listing(implicit::resources(&folder, loader)?));
        }
        let file = self.read_kustomization(&folder)?;
        self.walk_kustomization(&folder, file, &Purpose::Output)
    }

    /// Walks `kustomization` as if it stood in `folder`, in place of any that is there.
    fn walk_made_up(&mut self, folder: &Path, kustomization: &Node) -> Result<usize> {
        let name = FILE_NAMES.into_iter().find(|name| folder.join(name).exists()).unwrap_or(FILE_NAMES[0]);
        let (path, text) = (folder.join(name), yaml::emit(kustomization, Layout::Kustomize));
        let name = self.reader.walker.loader.name(&path);
        let file = self.reader.files.add(name, text.expose().as_bytes().to_vec(), path, Origin::MadeUp)?;
        self.walk_kustomization(folder, file, &Purpose::Output)
    }

    fn read_kustomization(&mut self, folder: &Path) -> Result<FileId> {
        let names: Vec<_> = FILE_NAMES.into_iter().filter(|name| folder.join(name).exists()).collect();
        if let [name] = names[..]
            && let Some(file) = self.reader.read(folder, name, Role::Settings)?
        {
            return Ok(file);
        }
        Diagnostic::error(Code::Kustomization, "this folder has no kustomization file, or more than one")
            .file(self.reader.loader(folder).name(folder))
            .fix("give it exactly one kustomization.yaml")
            .refuse()
    }

    /// Walks the kustomization in `folder`, unless that has been done for the same purpose.
    fn walk_folder(&mut self, folder: &Path, purpose: &Purpose) -> Result<()> {
        if self.ancestors.iter().any(|ancestor| ancestor == folder) || self.ancestors.len() >= MAX_DEPTH {
            let cause = "kustomizations form a cycle here, or nest deeper than 200 levels";
            return Diagnostic::error(Code::Kustomization, cause)
                .file(self.reader.loader(folder).name(folder))
                .fix("remove the entry that leads back")
                .refuse();
        }
        if self.visited.insert((folder.to_owned(), purpose.clone())) {
            let file = self.read_kustomization(folder)?;
            self.walk_kustomization(folder, file, purpose)?;
        }
        Ok(())
    }

    /// Walks one kustomization, and returns the index of its layer.
    fn walk_kustomization(&mut self, folder: &Path, file: FileId, purpose: &Purpose) -> Result<usize> {
        let root = self
            .reader
            .settings(file)?
            .into_iter()
            .find(|document| !document.is_null())
            .unwrap_or_else(Node::null);
        let source = &self.reader.files[file];
        let mut fields = Fields::of_kustomization(&root, &|name| source.shows(name))
            .map_err(|faults| faults.in_file(&source.name))?;
        let referrer = Referrer { folder, file };

        self.ancestors.push(folder.to_owned());
        let bases = self.walk_entries(referrer, fields.resources.iter().chain(&fields.bases), purpose);
        let components = self.walk_entries(referrer, fields.components.iter(), purpose);
        let mut config_lists = Vec::new();
        if self.reader.walker.depth != Depth::Outline {
            self.reader.read_inputs(referrer, &mut fields);
            config_lists = fields.config_lists();
        }
        let layer = self.layers.len();
        self.layers.push(Layer { folder: folder.to_owned(), file, fields, bases, components });
        for (listing, entry) in config_lists {
            let outcome = self.walk_configs(referrer, &entry, &Owner { folder: folder.to_owned(), listing });
            self.reader.collect(referrer, &entry, outcome);
        }
        self.ancestors.pop();
        Ok(layer)
    }

    /// Walks the entries of `resources` or `components`, and returns those that are folders.
    fn walk_entries<'e>(
        &mut self,
        referrer: Referrer<'_>,
        entries: impl Iterator<Item = &'e String>,
        purpose: &Purpose,
    ) -> Vec<Child> {
        let mut children = Vec::new();
        for entry in entries {
            if self.reader.walker.depth == Depth::UpToFirstDecrypt
                && self.functions.iter().any(|function| Function::is_decrypt(&function.config))
            {
                break;
            }
            let outcome = self.walk_entry(referrer.folder, entry, purpose);
            if let Some(Entry::Folder(folder)) = self.reader.collect(referrer, entry, outcome) {
                children.push(Child { entry: entry.clone(), folder });
            }
        }
        children
    }

    fn walk_entry(&mut self, folder: &Path, entry: &str, purpose: &Purpose) -> Result<Entry> {
        let role = if *purpose == Purpose::Output { Role::Resource } else { Role::Settings };
        let found = self.find_entry(folder, entry, role)?;
        match (&found, purpose) {
            (Entry::Folder(_), Purpose::Output) if self.reader.walker.depth == Depth::TopOnly => {}
            (Entry::Folder(folder), _) => self.walk_folder(folder, purpose)?,
            (&Entry::File(file), Purpose::Configs(owner)) => {
                let configs = self.reader.settings(file)?;
                self.add_configs(&configs, file, owner)
                    .map_err(|faults| faults.in_file(&self.reader.files[file].name))?;
            }
            (Entry::File(_) | Entry::Skipped, _) => {}
        }
        Ok(found)
    }

    /// Tries what kustomize tries, in its order: a file, a git repository, and a local folder.
    fn find_entry(&mut self, folder: &Path, entry: &str, role: Role) -> Result<Entry> {
        let is_local_file = || files::clean(&folder.join(entry)).is_file();
        let base = RemoteBase::parse(entry);
        if is_web_address(entry) || (base.is_some() && !is_local_file()) {
            let Some(resolver) = self.reader.resolver() else { return Ok(Entry::Skipped) };
            return self.find_remote_entry(resolver, folder, entry, base, role);
        }
        let written = self.reader.path(folder, entry)?;
        if written.is_dir() {
            return self.reader.files.resolve(&written, &self.reader.loader(folder)).map(Entry::Folder);
        }
        if self.reader.walker.depth == Depth::Outline {
            return Ok(Entry::Skipped);
        }
        Ok(self.reader.read(folder, entry, role)?.map_or(Entry::Skipped, Entry::File))
    }

    fn find_remote_entry(
        &mut self,
        resolver: &dyn Resolver,
        folder: &Path,
        entry: &str,
        base: Option<RemoteBase>,
        role: Role,
    ) -> Result<Entry> {
        let Some(base) = base else {
            return self.reader.download(resolver, folder, entry, role).map(Entry::File);
        };
        if !is_web_address(entry) || marks_repository(entry) {
            return self.reader.checkout(resolver, &base).map(Entry::Folder);
        }
        // The address could be a file's or a repository's. For a repository, a server sends a web page or an error.
        let download_faults = match resolver.download(entry) {
            Ok(bytes) if is_manifest(&bytes) => {
                return self.reader.download(resolver, folder, entry, role).map(Entry::File);
            }
            Ok(_) => Report::default(),
            // Nothing remote is allowed, so a repository would be refused for the same reason.
            Err(faults) if faults.iter().any(|fault| fault.code == Code::Unsupported) => return Err(faults),
            Err(faults) => faults,
        };
        let checkout = self.reader.checkout(resolver, &base);
        checkout.map(Entry::Folder).map_err(|faults| download_faults.into_iter().chain(faults).collect())
    }

    /// Walks an entry of `generators`, `transformers` or `validators`.
    fn walk_configs(&mut self, referrer: Referrer<'_>, entry: &str, owner: &Owner) -> Result<()> {
        if is_inline(entry) {
            self.reader.check_inline_entry(referrer.folder, entry)?;
            return self.add_configs(&parse_settings(entry)?, referrer.file, owner);
        }
        let (first_layer, first_function) = (self.layers.len(), self.functions.len());
        let Entry::Folder(folder) =
            self.walk_entry(referrer.folder, entry, &Purpose::Configs(owner.clone()))?
        else {
            return Ok(());
        };
        let edits_configs = self.layers[first_layer..]
            .iter()
            .any(|layer| !layer.fields.is_built_in && layer.fields.edits_resources());
        let (true, Some(resolver)) = (edits_configs, self.reader.walker.resolver) else { return Ok(()) };

        // The folder's kustomization may have changed which files its configs name. Only kustomize can tell.
        let stored = self.stored_configs(first_layer, first_function);
        let has_secret_edits = self.has_secret_edits(first_layer);
        if has_secret_edits && stored.iter().any(is_written_to_a_file) {
            let cause = "an encrypted file edits a config that kustomize would write to a temporary file";
            return Diagnostic::error(Code::Unsupported, cause)
                .file(self.reader.loader(&folder).name(&folder))
                .fix("keep the config plain, and its secrets in files that it names, such as `valuesFile`")
                .refuse();
        }
        let mut rendered = resolver.render_configs(&folder, &self.reader.loader(&folder))?;
        for config in &mut rendered {
            config.remove_annotations(annotation::is_hosts);
        }
        if rendered
            .iter()
            .all(|config| stored.iter().any(|stored| file_fields(stored).has_same_data(&file_fields(config))))
        {
            return Ok(());
        }
        // The mirror gets the rendered configs in place of the folder, so that kustomize reads what was walked.
        let is_secret = has_secret_edits
            || self.layers[first_layer..]
                .iter()
                .any(|layer| self.reader.files[layer.file].has_secret_settings);
        self.functions.truncate(first_function);
        let (name, path) =
            (self.reader.loader(&folder).name(&folder), self.reader.files.unused_path(referrer.folder));
        let file = self.reader.files.add_for_entry(
            referrer.folder,
            entry,
            name,
            Vec::new(),
            path,
            Origin::RenderedConfigs,
        )?;
        self.reader.files[file].has_secret_settings = is_secret;
        self.reader.files[file].settings.clone_from(&rendered);
        self.add_configs(&rendered, file, owner)
    }

    /// The configs that were met since the given layer and function, as their files have them.
    fn stored_configs(&self, first_layer: usize, first_function: usize) -> Vec<Node> {
        let built_in = self.layers[first_layer..].iter().filter(|layer| layer.fields.is_built_in);
        let documents = built_in.flat_map(|layer| &self.reader.files[layer.file].settings);
        let functions = self.functions[first_function..].iter().map(|function| &function.config);
        documents.flat_map(resources_in).chain(functions).cloned().collect()
    }

    /// Whether a kustomization since `first_layer` is encrypted, or has a patch or another input that is.
    fn has_secret_edits(&self, first_layer: usize) -> bool {
        let files = &self.reader.files;
        let mut kustomizations = self.layers[first_layer..].iter().filter(|layer| !layer.fields.is_built_in);
        kustomizations.any(|layer| {
            let inputs = layer.fields.paths().filter_map(|path| files.find(&layer.folder, &path));
            inputs.chain([layer.file]).any(|file| EncryptedFile::may_be_one(&files[file].bytes))
        })
    }

    fn add_configs(&mut self, documents: &[Node], file: FileId, owner: &Owner) -> Result<()> {
        let Owner { folder, listing } = owner;
        for config in documents.iter().flat_map(resources_in) {
            if let Some(marker) = guard::marker_of(config) {
                self.add_guard(marker, owner);
            } else if is_built_in(config) {
                let mut fields = Fields::of_built_in(config)?;
                self.reader.read_inputs(Referrer { folder, file }, &mut fields);
                self.layers.push(Layer {
                    folder: folder.clone(),
                    file,
                    fields,
                    bases: Vec::new(),
                    components: Vec::new(),
                });
            } else {
                let (config, folder, layers_before) = (config.clone(), folder.clone(), self.layers.len());
                self.functions.push(Function {
                    config,
                    file,
                    folder,
                    listing: *listing,
                    marker: None,
                    layers_before,
                });
            }
        }
        Ok(())
    }

    /// A guard changes no resource, so it is no layer. It belongs to the last `Decrypt` before it in the same list.
    fn add_guard(&mut self, marker: Node, owner: &Owner) {
        let guarded = self.functions.iter_mut().rfind(|function| {
            function.folder == owner.folder
                && function.listing == owner.listing
                && Function::is_decrypt(&function.config)
        });
        if let Some(function) = guarded {
            function.marker = Some(marker);
        }
    }
}

fn is_manifest(bytes: &[u8]) -> bool {
    let documents = files::text(bytes).and_then(|text| parse_settings(&text));
    let is_resource = |document: &Node| document.is_null() || !document.kind().is_empty();
    EncryptedFile::may_be_one(bytes) || documents.is_ok_and(|documents| documents.iter().all(is_resource))
}

/// kustomize hands a plugin its config in a file, and Helm its `valuesInline`.
fn is_written_to_a_file(config: &Node) -> bool {
    let is_plugin = !is_built_in(config) && !matches!(config.kind(), "Secret" | "ConfigMap");
    is_plugin || config.kind() == "HelmChartInflationGenerator"
}
