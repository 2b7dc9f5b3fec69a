//! `kind: Encrypt`: encrypts again what `Decrypt` has opened, and lifts the guard, so that kpt can render in place.
//!
//! The two functions share no memory. The guard tells which items were decrypted, and the package's files tell the rest.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::package::{GENERATED, Package};
use super::pipeline::Pipeline;
use super::stored::{Place, StoredFiles};
use super::write_guard;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::loader::Loader;
use crate::commands::Context;
use crate::commands::function::request::Request;
use crate::encrypt::Encrypter;
use crate::encrypt::package::{Document, SecretFinder};
use crate::krm::{ItemTexts, Resource};
use crate::kustomize::scan;
use crate::render::config::{Config, Item};
use crate::sops::creation_rules::CreationRules;
use crate::sops::{Decrypted, Mac, Mode, Opener};
use crate::yaml::Node;

/// An item without the host's annotations, which no file will hold.
struct Placed {
    resource: Node,
    place: Place,
}

/// The resources of each file.
type ByFile = BTreeMap<PathBuf, Vec<Placed>>;

pub fn run(
    items: Vec<Node>,
    texts: &ItemTexts<'_>,
    package: &Package,
    request: Request<'_>,
) -> Result<Vec<Item>> {
    request.config.map(Config::check_encrypt).transpose()?;
    let context = request.context;
    let root = package_root(package, context)?;
    let loader = &context.loader;
    // `Decrypt` has verified each MAC, and has given the warnings.
    let opener = Opener { mac: Mac::Ignore, warnings: &Default::default(), ..context.opener(None) };
    let pipeline = Pipeline::read(&items, root, opener, request)?;
    let stored = StoredFiles::read(root, loader)?;

    let decrypted = files_of(&items, root, write_guard::is_guarded);
    let with_tokens = files_of(&items, root, |item| !scan::tokens_below(item).is_empty());
    let is_still_encrypted = |file: &Path| with_tokens.contains(file) && !decrypted.contains(file);
    // A mutator may have copied a value and then removed its resource, so the files without an item count too.
    let sources = stored.open(|file| !is_still_encrypted(file) && !pipeline.inputs.contains(file), opener)?;
    let package_sources: Vec<_> = sources.values().cloned().collect();
    let finder = SecretFinder::new(&package_sources, &pipeline.sources, &stored.texts())?;

    let is_copied_from_disk = |file: &Path| {
        pipeline.patches.contains(file) || (pipeline.inputs.contains(file) && decrypted.contains(file))
    };
    let (mut output, mut faults) = (Vec::new(), Report::default());
    let (mut to_encrypt, mut generated) = (ByFile::new(), Vec::new());
    for item in items.into_iter().filter(|item| !write_guard::is_carrier(item)) {
        let placed = Placed { place: Place::of(&item, root), resource: Place::strip(item.clone()) };
        let file = placed.place.file();
        if write_guard::is_generated(&item) {
            generated.push(placed);
        } else if is_copied_from_disk(&file) {
            continue;
        } else if decrypted.contains(&file) && item.kind() != "Kptfile" {
            to_encrypt.entry(file).or_default().push(placed);
        } else {
            faults.collect(check_plain(
                &placed,
                texts.of(&item).unwrap_or_default(),
                &stored,
                &finder,
                loader,
            ));
            let is_guarded = write_guard::is_guarded(&item);
            output.push(if is_guarded { placed.place.put(placed.resource) } else { Item::untouched(item) });
        }
    }
    to_encrypt.extend(place_generated(generated, &finder)?);

    let rules = CreationRules::new(loader, &context.environment)?;
    for (file, resources) in to_encrypt {
        let encrypter =
            Encrypter { rules: &rules, cache: &context.cache, loader, start: file.parent().unwrap_or(root) };
        match encrypt_file(&file, resources, sources.get(&file), &stored, &finder, &encrypter) {
            Ok(encrypted) => output.extend(encrypted),
            Err(failure) => faults.add(failure.in_file(&loader.name(&file))),
        }
    }
    for file in pipeline.inputs.iter().filter(|file| is_copied_from_disk(file)) {
        output.extend(stored.items(file, &pipeline.packages));
    }
    faults.or_ok(output)
}

fn files_of(items: &[Node], root: &Path, is_wanted: impl Fn(&Node) -> bool) -> HashSet<PathBuf> {
    items.iter().filter(|item| is_wanted(item)).map(|item| Place::of(item, root).file()).collect()
}

/// Refuses a resource that will be written in clear if it holds a secret. `text` has its comments.
fn check_plain(
    Placed { resource, place }: &Placed,
    text: &str,
    stored: &StoredFiles,
    finder: &SecretFinder,
    loader: &Loader,
) -> Result<()> {
    let file = place.file();
    if stored.has(&file) {
        finder.check_plain(resource, text, None).map_err(|faults| faults.in_file(&loader.name(&file)))
    } else {
        // A mutator may have put a secret into a new path, so messages do not repeat one.
        finder.check_plain(resource, text, Some(&place.path)).map_err(|faults| faults.in_file("a new file"))
    }
}

/// Gives each generated resource a file of its own in its package.
fn place_generated(generated: Vec<Placed>, finder: &SecretFinder) -> Result<ByFile> {
    let mut by_package = BTreeMap::<PathBuf, Vec<Node>>::new();
    for Placed { resource, place } in generated {
        by_package.entry(place.package).or_default().push(resource);
    }
    let mut by_file = ByFile::new();
    for (package, resources) in by_package {
        let names = finder.file_names(&resources)?;
        for (resource, name) in resources.into_iter().zip(names) {
            let place = Place::new(package.clone(), format!("{GENERATED}/{name}"));
            by_file.insert(place.file(), vec![Placed { resource, place }]);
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

fn encrypt_file(
    file: &Path,
    mut resources: Vec<Placed>,
    source: Option<&Arc<Decrypted>>,
    stored: &StoredFiles,
    finder: &SecretFinder,
    encrypter: &Encrypter<'_>,
) -> Result<Vec<Item>> {
    resources.sort_by_key(|placed| placed.place.index.unwrap_or(usize::MAX));
    let is_generated = resources.iter().all(|placed| placed.place.is_generated_for(&placed.resource));
    let stored_documents = if is_generated { &[] } else { stored.documents(file)? };
    let plaintext = source.map_or(stored_documents, |opened| opened.documents());
    if plaintext.iter().any(|document| !document.is_opted_out() && !scan::tokens_below(document).is_empty()) {
        let cause = "a value here is a whole encrypted file, which `Decrypt` has opened and `Encrypt` cannot encrypt again";
        let fix = "annotate its resource with `unsops/decrypt: disabled`";
        return Diagnostic::error(Code::Unsupported, cause).fix(fix).refuse();
    }

    let document = |placed: &Placed| Document {
        resource: placed.resource.clone(),
        stored: placed.place.index.and_then(|index| stored_documents.get(index)),
    };
    let documents = resources.iter().map(document).collect();
    let written = match source {
        Some(opened) if !is_generated => encrypter.encrypt_with_stored_settings(documents, opened, finder)?,
        _ => {
            encrypter.encrypt_by_creation_rule(file, documents, source.map(|opened| opened.file()), finder)?
        }
    };
    let put = |(index, (placed, document)): (usize, (Placed, Node))| {
        Place { index: Some(index), ..placed.place }.put(document)
    };
    Ok(resources.into_iter().zip(written).enumerate().map(put).collect())
}
