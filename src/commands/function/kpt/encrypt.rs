//! `kind: Encrypt`: encrypts again what `Decrypt` has opened, and lifts the guard, so that kpt can render in place.
//!
//! The two functions share no memory. The guard tells which items were decrypted, the package's files tell how they were
//! encrypted, and the [`twin`] tells what is secret.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::package::{GENERATED, Package};
use super::pairing;
use super::pipeline::Pipeline;
use super::place::{Place, Placed};
use super::stored::StoredFiles;
use super::twin::{self, Caller};
use super::write_guard;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};
use crate::base::files;
use crate::commands::Context;
use crate::commands::function::request::Request;
use crate::encrypt::folder::Folder;
use crate::encrypt::package::{self, Document};
use crate::encrypt::{EarlierFiles, Encrypter};
use crate::krm::{ItemTexts, Resource};
use crate::kustomize::scan;
use crate::render::config::{Config, Item};
use crate::secrecy::package::{Counterparts, Listing, PackageJudge};
use crate::sops::creation_rules::CreationRules;
use crate::sops::{Decrypted, Mac, Mode, Opener};
use crate::yaml::{self, Node, Options};

/// The resources of each file or package, each with its place.
type Grouped<'a> = BTreeMap<PathBuf, Vec<(Place, Document<'a>)>>;

/// An item, with what stands for it in the twin and in the stored files.
struct Paired<'a> {
    item: Node,
    placed: &'a Placed,
    twin: Option<&'a Placed>,
    origin: Option<&'a Placed>,
}

struct Sorted<'a> {
    /// The items that are written in clear.
    output: Vec<Item>,
    /// The resources that are still to be encrypted.
    by_file: Grouped<'a>,
    faults: Report,
}

/// What the package's files and its Kptfiles tell of the run so far.
struct Run<'a> {
    root: &'a Path,
    context: &'a Context,
    pipeline: Pipeline,
    stored: StoredFiles,
    /// The files of the items that `Decrypt` has changed.
    decrypted: HashSet<PathBuf>,
    /// The package's encrypted files that `Decrypt` has opened.
    sources: BTreeMap<PathBuf, Arc<Decrypted>>,
    /// Whether this is a subpackage in its parent's twin.
    is_in_twin: bool,
}

pub fn run(
    mut items: Vec<Node>,
    texts: &ItemTexts<'_>,
    package: &Package,
    request: Request<'_>,
) -> Result<Vec<Item>> {
    request.config.map(Config::check_encrypt).transpose()?;
    let root = package_root(package, request.context)?;
    items.retain(|item| !write_guard::is_carrier(item));
    let Some(list) = items.iter().map(|item| texts.of(item)).collect::<Option<String>>() else {
        let cause = "the items are not laid out as kpt writes them, so their comments cannot be checked";
        return Diagnostic::error(Code::Unsupported, cause).fix("run `kpt fn render`").refuse();
    };
    if let Some(caller) = Caller::of(request.parent) {
        caller.offer_items(root, &list)?;
        // This subpackage is part of its parent's twin. It holds only placeholders, so it is its own twin.
        return Run::read(&items, root, request)?.encrypt(items, texts, &list);
    }
    let run = Run::read(&items, root, request)?;
    let twin = match twin::render(root, run.sources_in_use(), request.parent, &request.context.supervisor) {
        Ok(twin) => twin,
        Err(faults) => {
            request.context.warnings.add(faults.map(|fault| fault.severity(Severity::Warning)));
            Default::default()
        }
    };
    run.encrypt(items, texts, &files::text(twin.expose())?)
}

impl<'a> Run<'a> {
    fn read(items: &[Node], root: &'a Path, request: Request<'a>) -> Result<Self> {
        let context = request.context;
        // `Decrypt` has verified each MAC, and has given the warnings.
        let opener = Opener { mac: Mac::Ignore, warnings: &Default::default(), ..context.opener(None) };
        let pipeline = Pipeline::read(items, root, opener, request)?;
        let stored = StoredFiles::read(root, &context.loader)?;
        let decrypted = files_of(items, root, write_guard::is_guarded);
        let with_tokens = files_of(items, root, |item| !scan::tokens_below(item).is_empty());
        // A mutator may have copied a value and then removed its resource, so the files without an item count too.
        let sources = stored.open(
            |file| {
                (decrypted.contains(file) || !with_tokens.contains(file)) && !pipeline.inputs.contains(file)
            },
            opener,
        )?;
        let is_in_twin = Caller::of(request.parent).is_some();
        Ok(Self { root, context, pipeline, stored, decrypted, sources, is_in_twin })
    }

    /// The encrypted files whose values the mutators have seen. `Decrypt` drops what an earlier run has generated.
    fn sources_in_use(&self) -> impl Iterator<Item = &Arc<Decrypted>> {
        let in_package = self.sources.iter().filter(|(file, _)| !self.is_earlier_output(file));
        in_package.map(|(_, source)| source).chain(&self.pipeline.sources)
    }

    /// The encrypted files that the last run has generated, in all packages.
    fn earlier_output(&self) -> Result<Folder> {
        let mut folder = Folder::read(self.root.join(GENERATED), &self.context.loader)?;
        // A twin skips them, since its placeholders would always differ from their real values.
        if !self.is_in_twin {
            let files = self.sources.keys().filter(|file| self.is_earlier_output(file));
            folder.earlier = files.map(|file| file.to_string_lossy().into_owned()).collect();
        }
        Ok(folder)
    }

    fn is_earlier_output(&self, file: &Path) -> bool {
        file.parent().is_some_and(|folder| folder.ends_with(GENERATED)) && !self.decrypted.contains(file)
    }

    /// Whether `file` is an input of a config that `Decrypt` has dropped or changed, and that must stay as it is.
    fn is_copied_from_disk(&self, file: &Path) -> bool {
        self.pipeline.patches.contains(file)
            || (self.pipeline.inputs.contains(file) && self.decrypted.contains(file))
    }

    /// `twin_list` has the twin's items. It is empty if there is no twin.
    fn encrypt(&self, items: Vec<Node>, texts: &ItemTexts<'_>, twin_list: &str) -> Result<Vec<Item>> {
        let mut placed = Vec::new();
        for item in &items {
            placed.push(Placed::of(texts.with_comments(item).unwrap_or_else(|| item.clone()), self.root));
        }
        let twin_items = yaml::parse_with(twin_list, Options::AS_GO_READS)?;
        let twin_items = twin_items.iter().flat_map(Node::items);
        let mut twins: Vec<_> = twin_items.map(|item| Placed::of(item.clone(), self.root)).collect();
        let Context { cache, loader, environment, .. } = self.context;
        let rules = CreationRules::new(loader, environment)?;
        let encrypter = Encrypter { rules: &rules, cache, loader, start: self.root, output: None };
        let earlier = EarlierFiles::read(&self.earlier_output()?, &encrypter);
        let sources: Vec<_> = self.sources_in_use().cloned().collect();
        pairing::use_public_suffixes(&mut placed, &mut twins, &earlier, &sources)?;
        let twin_files: HashSet<&Path> = twins.iter().map(|twin| &*twin.file).collect();
        let mut origins = self.stored.placed(&self.sources);
        origins.retain(|origin| !self.is_copied_from_disk(&origin.file));

        let twin = Listing { text: twin_list, documents: twins.iter().map(|twin| &twin.resource).collect() };
        let judge = PackageJudge::new(&sources, &self.stored.listings(), &twin);

        let counterparts =
            pairing::twins(&placed, &twins).into_iter().zip(pairing::origins(&placed, &origins));
        let paired = items.into_iter().zip(&placed).zip(counterparts);
        let paired = paired.map(|((item, placed), (twin, origin))| Paired { item, placed, twin, origin });
        let Sorted { mut output, by_file, mut faults } = self.sort(paired, texts, &twin_files, &judge);
        for (file, resources) in by_file {
            let encrypted = self.encrypt_file(&file, resources, &encrypter, &judge);
            output.extend(faults.collect(self.in_file(&file, encrypted)).unwrap_or_default());
        }
        for file in self.pipeline.inputs.iter().filter(|file| self.is_copied_from_disk(file)) {
            output.extend(self.stored.items(file, &self.pipeline.packages));
        }
        faults.or_ok(output)
    }

    /// Checks the items that stay plain, and groups the others by the file that they are to be encrypted in.
    fn sort<'p>(
        &'p self,
        items: impl Iterator<Item = Paired<'p>>,
        texts: &ItemTexts<'_>,
        twin_files: &HashSet<&Path>,
        judge: &PackageJudge<'_>,
    ) -> Sorted<'p> {
        let mut output = Vec::new();
        let mut faults = Report::default();
        let mut by_file = Grouped::new();
        let mut generated = Grouped::new();
        for Paired { item, placed, twin, origin } in items {
            let Placed { file, place, .. } = placed;
            let stored = origin.and_then(|origin| self.stored.document(origin));
            let others = Counterparts { twin: twin.map(|twin| &twin.resource), stored };
            let document = Document { resource: placed.resource.clone(), others };
            if placed.is_generated {
                generated.entry(place.package.clone()).or_default().push((place.clone(), document));
                continue;
            }
            if self.is_copied_from_disk(file) {
                continue;
            }
            if !self.stored.has(file) && !twin_files.contains(&**file) {
                faults.add(package::secret_text("the name of a new file"));
                continue;
            }
            if let (Some(origin), Some(stored)) = (origin, stored)
                && origin.is_decrypted
                && (origin.file != *file || !self.decrypted.contains(file))
            {
                faults.collect(self.in_file(&origin.file, package::check_movable(stored)));
            }
            if self.decrypted.contains(file) && item.kind() != "Kptfile" {
                by_file.entry(file.clone()).or_default().push((place.clone(), document));
                continue;
            }
            faults.collect(
                self.in_file(file, document.check_plain(texts.of(&item).unwrap_or_default(), judge)),
            );
            if placed.is_decrypted {
                output
                    .extend(faults.collect(document.with_stored_comments(judge)).map(|node| place.put(node)));
            } else {
                output.push(Item::untouched(item));
            }
        }
        by_file.extend(faults.collect(place_generated(generated, judge)).unwrap_or_default());
        Sorted { output, by_file, faults }
    }

    fn encrypt_file(
        &self,
        file: &Path,
        mut resources: Vec<(Place, Document<'_>)>,
        encrypter: &Encrypter<'_>,
        judge: &PackageJudge<'_>,
    ) -> Result<Vec<Item>> {
        resources.sort_by_key(|(place, _)| place.index.unwrap_or(usize::MAX));
        let source = self.sources.get(file);
        let is_generated =
            resources.iter().all(|(place, document)| place.is_generated_for(&document.resource));
        let stored = if is_generated { &[] } else { self.stored.documents(file)? };
        let plaintext = source.map_or(stored, |opened| opened.documents());
        if plaintext
            .iter()
            .any(|document| !document.is_opted_out() && !scan::tokens_below(document).is_empty())
        {
            let cause = "a value here is a whole encrypted file, which `Decrypt` has opened and `Encrypt` cannot encrypt again";
            let fix = "annotate its resource with `unsops/decrypt: disabled`";
            return Diagnostic::error(Code::Unsupported, cause).fix(fix).refuse();
        }

        let encrypter = Encrypter { start: file.parent().unwrap_or(self.root), ..*encrypter };
        let (places, documents): (Vec<_>, Vec<_>) = resources.into_iter().unzip();
        let written = match source {
            Some(opened) if !is_generated => {
                encrypter.encrypt_with_stored_settings(documents, opened, judge)?
            }
            _ => encrypter.encrypt_by_creation_rule(
                file,
                documents,
                source.map(|opened| opened.file()),
                judge,
            )?,
        };
        let mut items = Vec::new();
        for (place, document) in places.into_iter().zip(written) {
            items.push(Place { index: Some(items.len()), ..place }.put(document));
        }
        Ok(items)
    }

    fn in_file<T>(&self, file: &Path, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|faults| faults.in_file(&self.context.loader.name(file)))
    }
}

fn files_of(items: &[Node], root: &Path, is_wanted: impl Fn(&Node) -> bool) -> HashSet<PathBuf> {
    items.iter().filter(|item| is_wanted(item)).map(|item| Place::of(item, root).file()).collect()
}

/// Gives each generated resource a file of its own in its package.
fn place_generated<'a>(by_package: Grouped<'a>, judge: &PackageJudge<'_>) -> Result<Grouped<'a>> {
    let mut by_file = Grouped::new();
    for (package, resources) in by_package {
        let names = package::file_names(resources.iter().map(|(_, document)| document), judge);
        let names = names.map_err(|faults| faults.in_file(GENERATED))?;
        for ((_, document), name) in resources.into_iter().zip(names) {
            let place = Place::new(package.clone(), format!("{GENERATED}/{name}"));
            by_file.insert(place.file(), vec![(place, document)]);
        }
    }
    Ok(by_file)
}

fn package_root<'a>(package: &'a Package, context: &Context) -> Result<&'a Path> {
    if context.mode != Mode::Plaintext {
        let cause = "with redaction, `Encrypt` would write placeholders over the secrets";
        return Diagnostic::error(Code::Config, cause).fix("unset UNSOPS_REDACT").refuse();
    }
    match &package.root {
        Some(root) if package.is_annotated => Ok(root),
        _ => Diagnostic::error(Code::Config, "`Encrypt` needs the package's files and its Kptfile")
            .fix("list it as the last mutator there, and run `kpt fn render`")
            .refuse(),
    }
}
