//! Finds the Secret generators of kustomizations, of built-in SecretGenerator configs and of Decrypt configs.
//!
//! This reads the files one by one and walks no tree. A walk stops at the first missing file, and a generator's `.env`
//! is often ignored by git, and so missing in CI.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::allowed;
use crate::base::diagnostic::{Code, Diagnostic, Report};
use crate::base::files;
use crate::base::loader::Loader;
use crate::krm::{Resource, resources_in};
use crate::kustomize::generate::key_and_path;
use crate::kustomize::tree::{FILE_NAMES, Function, is_built_in, is_inline};
use crate::sops::{Syntax, mentions_token};
use crate::yaml::{self, Node};

#[derive(Default)]
pub struct Generators {
    /// The findings about `literals`, by the file that holds them.
    plain_literals: HashMap<PathBuf, Report>,
    /// By the real path of each file that a generator reads.
    uses: HashMap<PathBuf, Use>,
}

/// How a generator uses a file.
pub struct Use {
    /// `Secret/NAME`, for messages.
    pub secret: Option<String>,
    /// Whether the file is listed under `envs`, and not under `files`.
    pub is_env: bool,
}

/// The real path of each entry under `generators` or `transformers`, and the folders of the kustomizations that list it.
type Listings<'a> = HashMap<PathBuf, Vec<&'a Path>>;

impl Generators {
    /// A file that cannot be read or parsed is passed over, since it generates nothing.
    pub fn read(paths: &[PathBuf], loader: &Loader) -> Self {
        let mut generators = Self::default();
        let mut listings = Listings::new();
        for path in paths.iter().filter(|path| is_kustomization(path)) {
            for kustomization in read_documents(path, loader) {
                generators.add_kustomization(&kustomization, path, &mut listings, loader);
            }
        }
        for path in paths.iter().filter(|path| !is_kustomization(path)) {
            let syntax = Syntax::of_name(&path.to_string_lossy());
            if matches!(syntax, Some(Syntax::Yaml | Syntax::Json)) || listings.contains_key(path) {
                generators.add_configs(path, &listings, loader);
            }
        }
        generators
    }

    pub fn plain_literals(&self, path: &Path) -> Report {
        self.plain_literals.get(path).cloned().unwrap_or_default()
    }

    pub fn use_of(&self, path: &Path) -> Option<&Use> {
        self.uses.get(path)
    }

    fn add_kustomization<'a>(
        &mut self,
        kustomization: &Node,
        file: &'a Path,
        listings: &mut Listings<'a>,
        loader: &Loader,
    ) {
        let folder = file.parent().unwrap_or(file);
        for generator in list(kustomization, "secretGenerator") {
            self.add(generator, file, &[folder], None, loader);
        }
        for entry in list(kustomization, "generators").iter().chain(list(kustomization, "transformers")) {
            let Some(text) = entry.text() else { continue };
            if is_inline(text) {
                for generator in
                    in_configs(&allowed::parse_uncommented(text, Syntax::Yaml).unwrap_or_default())
                {
                    self.add(generator, file, &[folder], Some(entry.line), loader);
                }
            } else if let Ok(real) = loader.resolve(&folder.join(text)) {
                listings.entry(real).or_default().push(folder);
            }
        }
    }

    /// The paths in a config start at the kustomization that lists its file or its folder, and otherwise beside it.
    fn add_configs(&mut self, file: &Path, listings: &Listings<'_>, loader: &Loader) {
        for generator in in_configs(&read_documents(file, loader)) {
            match file.ancestors().find_map(|entry| listings.get(entry)) {
                Some(folders) => self.add(generator, file, folders, None, loader),
                None => self.add(generator, file, file.parent().as_slice(), None, loader),
            }
        }
    }

    /// The generator's paths start at each of `folders`. One that is written inside a string has that string's `line`.
    fn add(&mut self, generator: &Node, file: &Path, folders: &[&Path], line: Option<u32>, loader: &Loader) {
        let name = field(generator, "name").and_then(Node::text).unwrap_or(generator.name());
        let secret = (!name.is_empty() && !mentions_token(name.as_bytes())).then(|| format!("Secret/{name}"));
        let mut literals = list(generator, "literals").iter().enumerate();
        if let Some((index, literal)) =
            literals.find(|(_, literal)| literal.text().is_some_and(has_plain_value))
        {
            let fix = format!(
                "move the secret ones to an encrypted file under `envs`, and if they were committed, change them; if \
                 none is secret, {}",
                allowed::how_to_allow(Syntax::of_name(&file.to_string_lossy()).or(Some(Syntax::Yaml)))
            );
            self.plain_literals.entry(file.to_owned()).or_default().add(
                Diagnostic::warning(
                    Code::NotEncrypted,
                    "this generator's literals put plaintext into a Secret",
                )
                .file(loader.name(file))
                .line(line.unwrap_or(literal.line))
                .resource(secret.clone())
                .field(format!("literals[{index}]"))
                .fix(fix),
            );
        }
        let envs = list(generator, "envs").iter().chain(field(generator, "env")).filter_map(Node::text);
        let whole =
            list(generator, "files").iter().filter_map(|entry| Some(key_and_path(entry.text()?).ok()?.1));
        for (entry, is_env) in envs.map(|entry| (entry, true)).chain(whole.map(|entry| (entry, false))) {
            for real in folders.iter().filter_map(|folder| loader.resolve(&folder.join(entry)).ok()) {
                self.uses.entry(real).or_insert_with(|| Use { secret: secret.clone(), is_env });
            }
        }
    }
}

impl Use {
    /// The first line at which the file puts plaintext into the Secret. `text` is `None` if the file is not text.
    pub fn first_plain_line(&self, text: Option<&str>) -> Option<u32> {
        let Some(text) = text else { return Some(1) };
        if allowed::is_commented(text) {
            return None;
        }
        if !self.is_env {
            let is_safe = allowed::has_only_references(text.trim()) || allowed::has_only_public_blocks(text);
            return (!is_safe).then_some(1);
        }
        let mut lines = text.lines().map(str::trim_start).zip(1..);
        lines.find(|(line, _)| !line.starts_with('#') && has_plain_value(line)).map(|(_, number)| number)
    }
}

/// Whether the `key=value` of a literal or of a dotenv line has a value that is neither encrypted nor a reference.
fn has_plain_value(pair: &str) -> bool {
    let Some((_, value)) = pair.split_once('=') else { return false };
    !mentions_token(pair.as_bytes()) && !allowed::has_only_references(value.trim().trim_matches(['"', '\'']))
}

fn is_kustomization(path: &Path) -> bool {
    FILE_NAMES.iter().any(|name| path.ends_with(name))
}

/// The documents of a kustomization, or of a file that may hold a config with a Secret generator.
fn read_documents(path: &Path, loader: &Loader) -> Vec<Node> {
    let bytes = loader.read(path).unwrap_or_default();
    let text = files::decode(&bytes).unwrap_or_default();
    // Both `secretGenerator` and `SecretGenerator` end like this, and few other files need to be parsed.
    let may_hold_one = is_kustomization(path) || text.contains("ecretGenerator");
    if !may_hold_one || allowed::is_chart_template(path, &text) {
        return Vec::new();
    }
    allowed::parse_uncommented(&text, Syntax::Yaml).unwrap_or_default()
}

fn in_configs(documents: &[Node]) -> Vec<&Node> {
    let mut generators = Vec::new();
    for config in documents.iter().flat_map(resources_in) {
        if is_built_in(config) && config.kind() == "SecretGenerator" {
            generators.push(config);
        } else if Function::is_decrypt(config) {
            generators.extend(list(config, "secretGenerator"));
        }
    }
    generators
}

/// kustomize takes a field's name in any case.
fn field<'a>(map: &'a Node, name: &str) -> Option<&'a Node> {
    yaml::go_field(map, name).ok().flatten()
}

fn list<'a>(map: &'a Node, name: &str) -> &'a [Node] {
    field(map, name).map(Node::items).unwrap_or_default()
}
