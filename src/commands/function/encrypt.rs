//! `kind: Encrypt`: encrypts again what `Decrypt` has opened, and lifts the guard, so that kpt can render in place.
//!
//! The two functions share no memory. The guard tells which items were decrypted, and the package's files tell the rest.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::guard;
use super::package::{GENERATED, Package};
use super::pipeline::Pipeline;
use super::stored::{Place, StoredFiles};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::commands::Context;
use crate::encrypt::Encrypter;
use crate::encrypt::package::{Document, Secrets};
use crate::krm::{ItemTexts, Resource};
use crate::render::config::{Item, RenderFolder};
use crate::render::scan;
use crate::sops::creation_rules::CreationRules;
use crate::sops::{Decrypted, Mac, Mode, Opener};
use crate::yaml::Node;

/// An item without the host's annotations, which no file will hold.
struct Placed {
    resource: Node,
    place: Place,
}

pub fn run(
    items: Vec<Node>,
    texts: &ItemTexts<'_>,
    package: &Package,
    render_folder: &RenderFolder<'_>,
    context: &Context,
) -> Result<Vec<Item>> {
    let root = check_setting(package, context)?;
    let loader = &context.loader;
    // `Decrypt` has verified each MAC, and has given the warnings.
    let opener = Opener { mac: Mac::Ignore, warnings: &Default::default(), ..context.opener(None) };
    let pipeline = Pipeline::read(&items, root, opener, render_folder, loader)?;
    let stored = StoredFiles::read(root, loader)?;

    let place_of = |item: &Node| Place::of(item, root);
    let still_encrypted =
        items.iter().filter(|item| !guard::is_guarded(item) && !scan::tokens_below(item).is_empty());
    let mut closed: HashSet<PathBuf> = still_encrypted.map(|item| place_of(item).file()).collect();
    let opened: HashSet<PathBuf> =
        items.iter().filter(|item| guard::is_guarded(item)).map(|item| place_of(item).file()).collect();
    closed.retain(|file| !opened.contains(file));
    // A mutator may have copied a value and then removed its resource, so the files without an item count too.
    let sources = stored.open(|file| !closed.contains(file) && !pipeline.inputs.contains(file), opener)?;
    let of_package: Vec<_> = sources.values().cloned().collect();
    let secrets = Secrets::new(&of_package, &pipeline.sources, &stored.texts())?;

    let (mut output, mut faults) = (Vec::new(), Report::default());
    let (mut by_file, mut generated) =
        (BTreeMap::<PathBuf, Vec<Placed>>::new(), BTreeMap::<PathBuf, Vec<Placed>>::new());
    let is_restored = |file: &Path| {
        pipeline.patches.contains(file) || (pipeline.inputs.contains(file) && opened.contains(file))
    };
    for item in items.into_iter().filter(|item| !guard::is_carrier(item)) {
        let (place, resource) = (place_of(&item), Place::strip(item.clone()));
        let file = place.file();
        if guard::is_generated(&item) {
            generated.entry(place.package.clone()).or_default().push(Placed { resource, place });
        } else if is_restored(&file) {
            continue;
        } else if opened.contains(&file) && item.kind() != "Kptfile" {
            by_file.entry(file).or_default().push(Placed { resource, place });
        } else {
            // A mutator may have put a secret into a new path, so messages do not repeat one.
            let (name, new_path) = if stored.has(&file) {
                (loader.name(&file), None)
            } else {
                ("a new file".to_owned(), Some(&*place.path))
            };
            let checked = secrets.check_plain(&resource, texts.of(&item).unwrap_or_default(), new_path);
            faults.collect(checked.map_err(|own| own.in_file(&name)));
            output.push(if guard::is_guarded(&item) { place.put(resource) } else { Item::untouched(item) });
        }
    }
    for (package, resources) in generated {
        let names = secrets.file_names(&resources.iter().map(|own| &own.resource).collect::<Vec<_>>())?;
        for (Placed { resource, .. }, name) in resources.into_iter().zip(names) {
            let place = Place::new(package.clone(), format!("{GENERATED}/{name}"));
            by_file.insert(place.file(), vec![Placed { resource, place }]);
        }
    }

    let rules = CreationRules::new(loader, &context.environment)?;
    for (file, resources) in by_file {
        let encrypter =
            Encrypter { rules: &rules, cache: &context.cache, loader, start: file.parent().unwrap_or(root) };
        let encrypted = encrypt_file(&file, resources, sources.get(&file), &stored, &secrets, &encrypter);
        output.extend(
            faults.collect(encrypted.map_err(|own| own.in_file(&loader.name(&file)))).unwrap_or_default(),
        );
    }
    for file in pipeline.inputs.iter().filter(|file| is_restored(file)) {
        output.extend(stored.items(file, &pipeline.packages));
    }
    faults.or_ok(output)
}

fn check_setting<'a>(package: &'a Package, context: &Context) -> Result<&'a Path> {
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
    secrets: &Secrets,
    encrypter: &Encrypter<'_>,
) -> Result<Vec<Item>> {
    resources.sort_by_key(|own| own.place.index.unwrap_or(usize::MAX));
    let is_generated = resources.iter().all(|own| own.place.is_generated());
    let stored_documents = if is_generated { &[] } else { stored.documents(file)? };
    let plaintext = source.map_or(stored_documents, |opened| opened.documents());
    if plaintext.iter().any(|document| !document.is_opted_out() && !scan::tokens_below(document).is_empty()) {
        let cause =
            "a value here is a whole encrypted file, which `Decrypt` has opened and `Encrypt` cannot close";
        let fix = "annotate its resource with `unsops/decrypt: disabled`";
        return Diagnostic::error(Code::Unsupported, cause).fix(fix).refuse();
    }

    let document = |own: &Placed| Document {
        resource: own.resource.clone(),
        stored: own.place.index.and_then(|index| stored_documents.get(index)),
    };
    let documents = resources.iter().map(document).collect();
    let written = match source {
        Some(opened) if !is_generated => encrypter.encrypt_again(documents, opened, secrets)?,
        _ => encrypter.encrypt_anew(file, documents, source.map(|opened| opened.file()), secrets)?,
    };
    let put = |(index, (own, document)): (usize, (Placed, Node))| {
        Place { index: Some(index), ..own.place }.put(document)
    };
    Ok(resources.into_iter().zip(written).enumerate().map(put).collect())
}
