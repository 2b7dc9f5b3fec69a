//! Finds what Flux would fail on or apply as ciphertext, though unsops could decrypt it.
//!
//! Before a build, Flux decrypts only the files under `patches` and `secretGenerator`. After the build, it decrypts
//! each object that still has its `sops` block.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::undecryptable;
use crate::base::diagnostic::{Diagnostic, Report};
use crate::base::secret::SecretString;
use crate::base::wording::wording;
use crate::cluster::Name;
use crate::cluster::flux::fault;
use crate::cluster::flux::spec::installation::Installation;
use crate::cluster::flux::spec::kustomization::Kustomization;
use crate::cluster::flux::spec::objects::Objects;
use crate::kustomize::generate::Kind;
use crate::kustomize::redact;
use crate::kustomize::tree::{Decryption, EncryptedFiles, Layer, Role, SourceFile, Tree};
use crate::sops::{Decrypted, Opener, Syntax};
use crate::yaml;

/// Flux refuses to look for ciphertext in a larger file.
const MAX_DECRYPTED_BYTES: usize = 5 << 20;

/// The faults of a tree that has rendered to `output`.
pub fn of_tree(tree: &Tree, encrypted: &EncryptedFiles, output: &SecretString, opener: Opener<'_>) -> Report {
    let (followed, mut faults) = (folders_that_flux_follows(tree), Report::default());
    for file in tree.files.all().iter().filter(|file| file.has_secret_settings) {
        faults.add(encrypted_settings(&file.name));
    }
    for layer in &tree.layers {
        let is_followed = followed.contains(layer.folder.as_path()) && !layer.fields.is_built_in;
        let inputs = Inputs { tree, encrypted, layer };
        faults.add(inputs.never_decrypted());
        faults.add(if is_followed { inputs.unreadable() } else { inputs.out_of_reach() });
    }
    faults.add(undecryptable::faults(tree, encrypted, output, opener));
    faults.without_repeats()
}

/// The names of those `opened` files that may have left a trace in `output`. A patch can delete all of a file's objects.
pub fn files_in(output: &SecretString, opened: &[Arc<Decrypted>], tree: &Tree) -> Vec<String> {
    let objects =
        if opened.is_empty() { Vec::new() } else { yaml::parse(output.expose()).unwrap_or_default() };
    let mut texts = HashSet::new();
    objects.iter().for_each(|object| object.visit(&mut |_, node| texts.extend(node.text())));
    let resources = tree.files.all().iter().filter(|file| file.roles == [Role::Resource].into());
    let resources: HashSet<&String> = resources.map(|file| &file.name).collect();
    let is_gone = |source: &Decrypted| {
        resources.contains(&source.file().name)
            && !redact::leaves_out_any(source.file())
            && source.values().iter().all(|pair| !texts.contains(pair.value.text()))
    };
    opened.iter().filter(|source| !is_gone(source)).map(|source| source.file().name.clone()).collect()
}

/// The fault of a Kustomization that has read `encrypted_files`, if its spec has Flux decrypt nothing.
pub fn of_spec(kustomization: &Kustomization, encrypted_files: &[String]) -> Report {
    // The real spec of a stand-in is not known.
    let ([first, others @ ..], false) =
        (encrypted_files, kustomization.is_stand_in || kustomization.decrypts())
    else {
        return Report::default();
    };
    let files = match others.len() {
        0 => "this file is".into(),
        count => wording("this file and {} more are", [count.into()]),
    };
    let cause = wording(
        "{} encrypted, but the Kustomization has no decryption.provider, so Flux decrypts nothing",
        [files],
    );
    fault::error(cause).file(first).fix("set `spec.decryption.provider: sops`").into()
}

/// The fault of a Kustomization whose source is in another namespace, if the Flux among `objects` forbids that.
pub fn of_source(kustomization: &Kustomization, objects: &Objects) -> Report {
    let Name { namespace, cluster, .. } = &kustomization.name;
    let is_foreign = kustomization.source().is_some_and(|source| source.name.namespace != *namespace);
    let fault = (is_foreign && Installation::of(cluster, objects).keeps_namespaces_apart()).then(|| {
        fault::error("its source is in another namespace, and this cluster's Flux is set up to refuse that")
            .field("spec.sourceRef")
            .fix("give it a source in its own namespace")
    });
    fault.into_iter().collect()
}

/// The fault for an encrypted kustomization, or another file that configures the build.
pub fn encrypted_settings(name: &str) -> Diagnostic {
    fault::error("Flux does not decrypt a file that configures kustomize")
        .file(name)
        .fix("move its secrets to a `secretGenerator`'s files, or to a patch")
}

/// Flux looks for encrypted files in the local folders under `resources` and `components`, but not under `bases`.
fn folders_that_flux_follows(tree: &Tree) -> HashSet<&Path> {
    let mut followed = HashSet::from([tree.top().folder.as_path()]);
    // A layer comes after those that it builds on.
    for layer in tree.layers.iter().rev() {
        if followed.contains(layer.folder.as_path()) {
            let resources = layer.bases.iter().filter(|child| !layer.fields.bases.contains(&child.entry));
            let folders = resources.chain(&layer.components).map(|child| child.folder.as_path());
            followed.extend(folders.filter(|folder| !tree.is_remote(folder)));
        }
    }
    followed
}

/// The generator files and patches that one kustomization lists.
struct Inputs<'a> {
    tree: &'a Tree,
    encrypted: &'a EncryptedFiles,
    layer: &'a Layer,
}

impl Inputs<'_> {
    fn never_decrypted(&self) -> Report {
        let mut faults = self.stay_encrypted(
            self.of_generators(Kind::ConfigMap),
            "under configMapGenerator",
            "use a `secretGenerator`",
        );
        let old_envs =
            self.layer.fields.secret_generator.iter().filter_map(|generator| generator.env.as_deref());
        faults.add(self.stay_encrypted(old_envs, "under env", "list it under `envs`"));
        let old_patches = self.layer.fields.patches_strategic_merge.iter().map(SecretString::expose);
        faults.add(self.stay_encrypted(
            old_patches,
            "under patchesStrategicMerge",
            "list it under `patches`, as `- path: FILE`",
        ));
        faults
    }

    fn out_of_reach(&self) -> Report {
        self.stay_encrypted(
            self.of_generators(Kind::Secret).chain(self.patches()),
            "in a transformer's config, a remote base or a folder under bases",
            "list it in a local kustomization, and that under `resources`",
        )
    }

    /// The files that Flux finds, but that are too large for it or are not in the format that it expects.
    fn unreadable(&self) -> Report {
        let mut faults = Report::default();
        for file in self.of_generators(Kind::Secret).chain(self.patches()).filter_map(|path| self.file(path))
        {
            if file.bytes.len() > MAX_DECRYPTED_BYTES
                && self.tree.decryption == (Decryption::AsFlux { has_provider: true })
            {
                let fault = fault::error(
                    "with decryption on, Flux fails on a generator's file or a patch over 5 MiB",
                );
                faults.add(fault.file(&file.name).fix("split the file"));
            }
        }
        let generators = self.layer.fields.secret_generator.iter();
        let envs = generators.flat_map(|generator| &generator.envs);
        // Flux would decrypt any other format, but kustomize cannot read variables from it.
        let is_dotenv = |path: &str, syntax| {
            syntax == Syntax::Dotenv
                && Syntax::of_key_in_flux(path).is_none_or(|named| named == Syntax::Dotenv)
        };
        for path in envs {
            if let (Some(file), Some(syntax)) = (self.file(path), self.syntax(path))
                && !is_dotenv(path, syntax)
            {
                let fault = fault::error("Flux gets variables only from a file that is encrypted as dotenv");
                let fix = "call it NAME.env, and encrypt it with `--input-type dotenv --output-type dotenv`";
                faults.add(fault.file(&file.name).fix(fix));
            }
        }
        for path in self.patches() {
            if let (Some(file), Some(syntax)) = (self.file(path), self.syntax(path))
                && syntax != Syntax::of_key_in_flux(path).unwrap_or(Syntax::Json)
            {
                let fault = fault::error(
                    "Flux does not decrypt this patch, since its extension names another format",
                );
                faults.add(
                    fault.file(&file.name).fix("give it the extension of the format that it is encrypted in"),
                );
            }
        }
        faults
    }

    fn stay_encrypted<'p>(
        &self,
        paths: impl Iterator<Item = &'p str>,
        place: &'static str,
        fix: &str,
    ) -> Report {
        let cause = wording(
            "Flux does not decrypt this file before the build, since it is listed {}",
            [place.into()],
        );
        let files = paths.filter_map(|path| self.file(path)).filter(|file| self.encrypted.contains(file.id));
        files.map(|file| fault::error(cause.clone()).file(&file.name).fix(fix)).collect()
    }

    fn of_generators(&self, wanted: Kind) -> impl Iterator<Item = &str> {
        let generators = self.layer.fields.generator_sources().filter(move |(kind, _)| *kind == wanted);
        generators.flat_map(|(_, generator)| generator.paths())
    }

    fn patches(&self) -> impl Iterator<Item = &str> {
        self.layer.fields.patches.iter().filter_map(|patch| patch.path.as_deref())
    }

    fn file(&self, path: &str) -> Option<&SourceFile> {
        Some(&self.tree.files[self.tree.files.find(&self.layer.folder, path)?])
    }

    /// The syntax that the file is encrypted in, or `None` if it is plain.
    fn syntax(&self, path: &str) -> Option<Syntax> {
        Some(self.encrypted.get(self.file(path)?.id)?.syntax)
    }
}
