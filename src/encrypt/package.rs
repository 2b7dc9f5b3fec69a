//! Encrypts one file of a kpt package, whose resources were decrypted and may since have been changed.

use std::path::Path;
use std::sync::Arc;

use super::comments::{self, Plaintexts};
use super::encrypter::Encrypter;
use super::names::{HIDDEN_STEM, Names};
use super::selection::has_secret_identity;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::krm::Resource;
use crate::secrecy::object::SecretFields;
use crate::secrecy::package::{Counterparts, PackageJudge, without_comment_items};
use crate::sops::{self, Decrypted, Earlier, EncryptedFile, METADATA_KEY, Settings, Syntax};
use crate::yaml::{Node, field_name};

pub use comments::check_movable;

/// A resource as the pipeline has left it, with its comments.
pub struct Document<'a> {
    pub resource: Node,
    pub others: Counterparts<'a>,
}

impl Document<'_> {
    /// Refuses a resource that is written as it is, if it holds a secret. `text` is what the host has sent for it.
    pub fn check_plain(&self, text: &str, judge: &PackageJudge<'_>) -> Result<()> {
        let mut resource = without_comment_items(self.resource.clone());
        // A subpackage's `Encrypt` writes a new `sops` block, which is different on each run.
        if self.others.twin.is_some_and(|twin| twin.at(&[METADATA_KEY, "mac"]).is_some()) {
            resource.remove(METADATA_KEY);
        }
        refuse_in_clear(judge.secret_fields(&resource, self.others)?)?;
        if !judge.has_public_marks(text) {
            return secret_text("an anchor or a tag").refuse();
        }
        if judge.has_public_comments(text) { Ok(()) } else { secret_text("a comment").refuse() }
    }

    /// The resource with the comments of its stored file, for a resource that holds no token.
    pub fn with_stored_comments(self, judge: &PackageJudge<'_>) -> Result<Node> {
        Ok(self.prepare(&Plaintexts::new(), Syntax::Yaml, judge)?.resource)
    }

    fn prepare(
        mut self,
        plaintexts: &Plaintexts<'_>,
        syntax: Syntax,
        judge: &PackageJudge<'_>,
    ) -> Result<Self> {
        if !comments::all(&self.resource).iter().all(|comment| judge.is_public_comment(comment.expose())) {
            return secret_text("a comment").refuse();
        }
        // Hosts move whole-line comments about, even into the next document. The stored files know where each belongs.
        comments::drop_lines(&mut self.resource, &|comment| judge.is_stored_comment(comment));
        if let Some(stored) = self.others.stored {
            comments::restore(&mut self.resource, stored, plaintexts)?;
        }
        // The host sorts the keys when it writes JSON, and the MAC depends on their order.
        if syntax == Syntax::Json {
            self.resource.sort_keys();
        }
        Ok(self)
    }
}

/// A name for the file of each of the generated `documents`.
pub fn file_names<'a>(
    documents: impl Iterator<Item = &'a Document<'a>> + Clone,
    judge: &PackageJudge<'_>,
) -> Result<Vec<String>> {
    let mut names = Names::for_resources(documents.clone().map(|document| &document.resource));
    let mut file_names = Vec::new();
    for Document { resource, others } in documents {
        let secret = judge.secret_fields(resource, *others)?;
        let suffix = if secret.is_empty() && resource.kind() != "Secret" { ".yaml" } else { ".sops.yaml" };
        let is_hidden = has_secret_identity(&secret);
        file_names.push(if is_hidden {
            names.unique(HIDDEN_STEM, suffix)
        } else {
            names.of(resource, suffix)
        });
    }
    Ok(file_names)
}

impl Encrypter<'_> {
    /// Encrypts the resources of the file `opened`, with that file's recipients and rule.
    pub fn encrypt_with_stored_settings(
        &self,
        documents: Vec<Document<'_>>,
        opened: &Decrypted,
        judge: &PackageJudge<'_>,
    ) -> Result<Vec<Node>> {
        let file = opened.file();
        let [metadata] = file.metadata().collect::<Vec<_>>()[..] else {
            let cause =
                "this file was joined from files that were encrypted apart, so it cannot have one MAC";
            return Diagnostic::error(Code::Unsupported, cause).fix("split it again").refuse();
        };
        let plaintexts = opened.values().iter().map(|entry| (&*entry.token, &entry.value)).collect();
        let mut resources = Vec::new();
        for mut document in documents {
            // A resource that opts out was not decrypted, but the MAC is of the whole file's plaintext.
            if document.resource.is_opted_out() && document.resource.remove(METADATA_KEY).is_some() {
                document.resource = without_comment_items(document.resource);
                open_tokens(&mut document.resource, &plaintexts);
            }
            if document.resource.at(&[METADATA_KEY, "mac"]).is_some() {
                return Diagnostic::error(
                    Code::Config,
                    "`Decrypt` was given only some of this file's resources",
                )
                .fix("change its `selectors` or `exclude`, so that it gets all of them or none")
                .refuse();
            }
            // A rule may select by comments, so those come first.
            let Document { resource, others } = document.prepare(&plaintexts, file.syntax, judge)?;
            let values = without_comment_items(resource.clone());
            let mut in_clear = judge.secret_fields(&values, others)?;
            for path in metadata.rule.selected_fields(&values) {
                in_clear.remove(&path);
            }
            refuse_in_clear(in_clear)?;
            resources.push(resource);
        }
        let earlier = Some(Earlier::Source(file));
        Ok(sops::encrypt(
            resources,
            file.syntax,
            &Settings::from(metadata),
            earlier,
            sops::Comments::Kept,
            self.cache,
        )?
        .documents)
    }

    /// Encrypts a generated file, or a plain one that the config has patched, by the creation rule for `path`,
    /// unless it can stay plain.
    pub fn encrypt_by_creation_rule(
        &self,
        path: &Path,
        documents: Vec<Document<'_>>,
        earlier: Option<&Arc<EncryptedFile>>,
        judge: &PackageJudge<'_>,
    ) -> Result<Vec<Node>> {
        let syntax = Syntax::of_name(&path.to_string_lossy()).unwrap_or(Syntax::Yaml);
        let mut prepared = Vec::new();
        for document in documents {
            prepared.push(document.prepare(&Plaintexts::new(), syntax, judge)?);
        }
        let mut with_fields = Vec::new();
        for Document { resource, others } in &prepared {
            with_fields.push((resource, judge.secret_fields(resource, *others)?));
        }
        let encrypted = self.encrypt(path, &with_fields, earlier)?.map(|encrypted| encrypted.documents);
        Ok(encrypted.unwrap_or_else(|| prepared.into_iter().map(|document| document.resource).collect()))
    }
}

fn open_tokens(node: &mut Node, plaintexts: &Plaintexts<'_>) {
    match node.text().and_then(|text| plaintexts.get(text)) {
        Some(value) => *node = (*value).clone().into(),
        None => node.children_mut().for_each(|child| open_tokens(child, plaintexts)),
    }
}

fn refuse_in_clear(fields: SecretFields<'_>) -> Result<()> {
    let cause = "this value would be written in clear, and it is a Secret's, or a render with placeholders does not \
                 give it too";
    let fault = Diagnostic::error(Code::NotEncrypted, cause).fix(
        "keep secrets and random values out of this field, or encrypt the file with a rule that selects the field",
    );
    let mut names: Vec<String> = fields.iter().map(|path| field_name(path)).collect();
    names.sort();
    names.into_iter().map(|name| fault.clone().field(name)).collect::<Report>().or_ok(())
}

/// The refusal for a secret in a `place` that sops cannot encrypt.
pub fn secret_text(place: &str) -> Diagnostic {
    let cause =
        format!("{place} may come from a secret, since a render with placeholders does not give it too");
    Diagnostic::error(Code::NotEncrypted, cause).fix("change the mutator that writes it")
}
