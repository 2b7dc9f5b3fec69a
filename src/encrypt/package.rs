//! Encrypts one file of a kpt package, whose resources were decrypted and may since have been changed.
//!
//! The mutators cannot be run again with placeholders, so there is no twin here. Secrets are found by their values.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::comments;
use super::encrypter::Encrypter;
use super::names::{HIDDEN, Names};
use super::search::{Search, raw_and_decoded};
use super::selection::has_secret_identity;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::secret::SecretBytes;
use crate::krm::Resource;
use crate::secrecy::object::{SecretFields, secret_key};
use crate::sops::{
    self, Decrypted, Earlier, EncryptedFile, METADATA_KEY, Settings, Syntax, Token, is_encrypted_comment,
};
use crate::yaml::{Node, Scalar, Step, field_name};

/// Tells which fields of a resource hold a decrypted value.
pub struct SecretFinder {
    search: Search,
    /// Each key, value and comment of the stored files.
    in_clear: HashSet<String>,
    /// The values of the config's own files, and each of those files whole. The config puts them into resources, so
    /// in what it has changed they count however short they are.
    config_values: HashSet<SecretBytes>,
}

impl SecretFinder {
    /// `stored` has the bytes and the documents of the package's files. What stands there in clear is no secret.
    pub fn new(
        package_sources: &[Arc<Decrypted>],
        config_sources: &[Arc<Decrypted>],
        stored: &[(&[u8], &[Node])],
    ) -> Result<Self> {
        let values =
            config_sources.iter().flat_map(|source| source.values()).map(|opened| opened.value.to_bytes());
        let wholes =
            config_sources.iter().filter(|source| !source.values().is_empty()).map(|source| source.bytes());
        let mut in_clear = HashSet::new();
        for (bytes, documents) in stored {
            in_clear.extend(comments_in(&String::from_utf8_lossy(bytes)).map(str::to_owned));
            for document in *documents {
                document.visit(&mut |path, node| {
                    in_clear.extend(
                        path.last()
                            .and_then(|step| step.key())
                            .into_iter()
                            .chain(node.text())
                            .map(str::to_owned),
                    );
                });
            }
        }
        let search =
            Search::new(&[package_sources, config_sources].concat(), stored.iter().map(|(bytes, _)| *bytes))?;
        Ok(Self { search, in_clear, config_values: values.chain(wholes).collect() })
    }

    /// Refuses a resource that was not decrypted if it holds a secret. `text` is the resource with its comments, and
    /// `new_path` is the path of its file if that does not exist yet.
    pub fn check_plain(&self, resource: &Node, text: &str, new_path: Option<&str>) -> Result<()> {
        refuse_copies(self.fields(resource, &|_, _| false)?.iter())?;
        if comments_in(text).any(|comment| self.finds(comment)) {
            return copied("a comment").refuse();
        }
        if new_path.is_some_and(|path| self.finds(path)) {
            return copied("the name of a file").refuse();
        }
        Ok(())
    }

    fn finds(&self, text: &str) -> bool {
        !self.in_clear.contains(text) && self.search.finds(text)
    }

    /// `stored` is what the package has in the resource's place, if anything.
    fn fields_of_changed<'a>(&self, resource: &'a Node, stored: Option<&Node>) -> Result<SecretFields<'a>> {
        let mut known = HashSet::new();
        if let Some(stored) = stored {
            stored.visit(&mut |path, node| known.extend(node.text().map(|text| (keys_of(path), text))));
        }
        self.fields(resource, &|path, text| {
            !known.contains(&(keys_of(path), text))
                && raw_and_decoded(text.as_bytes().into()).any(|bytes| self.config_values.contains(&bytes))
        })
    }

    fn fields<'a>(
        &self,
        resource: &'a Node,
        is_also_secret: &dyn Fn(&[Step<'a>], &'a str) -> bool,
    ) -> Result<SecretFields<'a>> {
        let (mut fields, mut fault) = (SecretFields::new(), None);
        resource.visit(&mut |path, node| {
            if let [above @ .., Step::Key(key)] = path
                && self.finds(key)
            {
                fault.get_or_insert_with(|| secret_key(above));
            }
            let text = node.text().filter(|text| !text.is_empty() && Token::parse(text).is_none());
            if text.is_some_and(|text| self.finds(text) || is_also_secret(path, text)) {
                fields.insert(path.to_vec());
            }
        });
        fault.map_or(Ok(fields), Diagnostic::refuse)
    }

    /// A name for the file of each of the generated `resources`.
    pub fn file_names(&self, resources: &[Node]) -> Result<Vec<String>> {
        let mut names = Names::for_resources(resources.iter());
        let mut name = |resource: &Node| {
            let secret = self.fields_of_changed(resource, None)?;
            let suffix =
                if secret.is_empty() && resource.kind() != "Secret" { ".yaml" } else { ".sops.yaml" };
            Ok(if has_secret_identity(&secret) {
                names.unique(HIDDEN, suffix)
            } else {
                names.of(resource, suffix)
            })
        };
        resources.iter().map(&mut name).collect()
    }
}

/// A resource, with the document of the stored file that it came from.
pub struct Document<'a> {
    pub resource: Node,
    pub stored: Option<&'a Node>,
}

impl Encrypter<'_> {
    /// Encrypts the resources of the file `opened`, with that file's recipients and rule.
    pub fn encrypt_with_stored_settings(
        &self,
        documents: Vec<Document<'_>>,
        opened: &Decrypted,
        finder: &SecretFinder,
    ) -> Result<Vec<Node>> {
        let file = opened.file();
        let [metadata] = file.metadata().collect::<Vec<_>>()[..] else {
            let cause =
                "this file was joined from files that were encrypted apart, so it cannot have one MAC";
            return Diagnostic::error(Code::Unsupported, cause).fix("split it again").refuse();
        };
        let plaintexts = opened.values().iter().map(|entry| (&*entry.token, &entry.value)).collect();
        let mut resources = Vec::new();
        for Document { mut resource, stored } in documents {
            // A resource that opts out was not decrypted, but the MAC is of the whole file's plaintext.
            if resource.is_opted_out() && resource.remove(METADATA_KEY).is_some() {
                open_tokens(&mut resource, &plaintexts);
            }
            prepare(&mut resource, stored, &plaintexts, file.syntax);
            let selected: SecretFields<'_> = metadata.rule.selected_fields(&resource).into_iter().collect();
            let mut secret = finder.fields_of_changed(&resource, stored)?;
            secret.extend(stored.into_iter().flat_map(|stored| moved_fields(&resource, stored, &plaintexts)));
            refuse_copies(secret.difference(&selected))?;
            resources.push(resource);
        }
        let earlier = Some(Earlier::Source(file));
        Ok(sops::encrypt(resources, file.syntax, &Settings::from(metadata), earlier, self.cache)?.documents)
    }

    /// Encrypts a generated file, or a plain one that the config has patched, by the creation rule for `path`,
    /// unless it can stay plain.
    pub fn encrypt_by_creation_rule(
        &self,
        path: &Path,
        mut documents: Vec<Document<'_>>,
        earlier: Option<&Arc<EncryptedFile>>,
        finder: &SecretFinder,
    ) -> Result<Vec<Node>> {
        let syntax = Syntax::of_name(&path.to_string_lossy()).unwrap_or(Syntax::Yaml);
        for Document { resource, stored } in &mut documents {
            prepare(resource, *stored, &HashMap::new(), syntax);
        }
        let mut with_fields = Vec::new();
        for Document { resource, stored } in &documents {
            with_fields.push((resource, finder.fields_of_changed(resource, *stored)?));
        }
        let encrypted = self.encrypt(path, &with_fields, earlier)?.map(|encrypted| encrypted.documents);
        Ok(encrypted.unwrap_or_else(|| documents.into_iter().map(|document| document.resource).collect()))
    }
}

/// The fields that are new in `resource`, and have the key and the value of an encrypted field that has gone from it.
/// So a value that is too short to search for is still found when a mutator moves it.
fn moved_fields<'a>(
    resource: &'a Node,
    stored: &Node,
    plaintexts: &HashMap<&str, &Scalar>,
) -> SecretFields<'a> {
    let mut paths_now = HashSet::new();
    resource.visit(&mut |path, _| {
        paths_now.insert(keys_of(path));
    });
    let (mut paths_before, mut gone) = (HashSet::new(), HashSet::new());
    stored.visit(&mut |path, node| {
        let keys = keys_of(path);
        if let Some(value) = node.text().and_then(|text| plaintexts.get(text))
            && !paths_now.contains(&keys)
        {
            gone.insert((keys.last().copied(), value.text()));
        }
        paths_before.insert(keys);
    });
    let mut moved = SecretFields::new();
    resource.visit(&mut |path, node| {
        let keys = keys_of(path);
        if node.text().is_some_and(|text| gone.contains(&(keys.last().copied(), text)))
            && !paths_before.contains(&keys)
        {
            moved.insert(path.to_vec());
        }
    });
    moved
}

fn prepare(resource: &mut Node, stored: Option<&Node>, plaintexts: &HashMap<&str, &Scalar>, syntax: Syntax) {
    if let Some(stored) = stored {
        comments::restore(resource, stored, plaintexts);
        // The last comments of an encrypted document stand above its `sops` block.
        if let Some(comments) = stored.get(METADATA_KEY).and_then(Node::comments) {
            resource.comment_below(comments.above.clone());
        }
    }
    // The host sorts the keys when it writes JSON, and the MAC depends on their order.
    if syntax == Syntax::Json {
        resource.sort_keys();
    }
}

fn open_tokens(node: &mut Node, plaintexts: &HashMap<&str, &Scalar>) {
    if let Some(items) = node.items_mut() {
        items.retain(|item| !is_encrypted_comment(item));
    }
    match node.text().and_then(|text| plaintexts.get(text)) {
        Some(value) => *node = (*value).clone().into(),
        None => node.children_mut().for_each(|child| open_tokens(child, plaintexts)),
    }
}

/// What follows a `#` in each line.
fn comments_in(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| Some(line.split_once('#')?.1.trim()))
}

fn keys_of<'a>(path: &[Step<'a>]) -> Vec<&'a str> {
    path.iter().filter_map(|step| step.key()).collect()
}

fn refuse_copies<'a>(fields: impl Iterator<Item = &'a Vec<Step<'a>>>) -> Result<()> {
    let mut names: Vec<String> = fields.map(|path| field_name(path)).collect();
    names.sort();
    names.into_iter().map(|name| copied("this field").field(name)).collect::<Report>().or_ok(())
}

fn copied(place: &str) -> Diagnostic {
    Diagnostic::error(
        Code::NotEncrypted,
        format!("a decrypted value was put into {place}, where it would be written in clear"),
    )
    .fix("change the mutator or the patch, or encrypt this file with a rule that selects the field")
}
