//! Finds the faults of one file that show without a key.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::findings::Findings;
use super::generators::Generators;
use super::subject::Subject;
use super::{advice, allowed, last_applied, recipients, selection, unencrypted};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::files;
use crate::base::parallel::OnceMap;
use crate::commands::Context;
use crate::encrypt::folder::Folder;
use crate::krm::Resource;
use crate::sops::creation_rules::{CreationRule, CreationRules};
use crate::sops::{Decrypted, EncryptedFile};
use crate::yaml::Node;

pub struct FileChecker<'a> {
    rules: &'a CreationRules<'a>,
    generators: &'a Generators,
    context: &'a Context,
    /// For each folder, the names of the files that `--encrypt` has written there.
    rendered_names: OnceMap<PathBuf, Arc<HashSet<String>>>,
}

impl<'a> FileChecker<'a> {
    pub fn new(rules: &'a CreationRules<'a>, generators: &'a Generators, context: &'a Context) -> Self {
        Self { rules, generators, context, rendered_names: OnceMap::default() }
    }

    /// Adds the file's faults to `findings`. Returns the file if it is encrypted and sound enough to have its MAC verified.
    pub fn check(&self, path: &Path, findings: &mut Findings) -> Result<Option<Arc<EncryptedFile>>> {
        let name = self.context.loader.name(path);
        let bytes = self.context.loader.read(path)?;
        let text = files::decode(&bytes);
        let rule = findings.collect(self.rules.find(path), &name).flatten();
        let sops_config = self.sops_config(path, rule.as_deref());
        let subject = Subject {
            path,
            name: &name,
            bytes: &bytes,
            text: text.as_deref(),
            rule: rule.as_deref(),
            sops_config,
        };
        findings.add(self.generators.plain_literals(path));
        match EncryptedFile::parse(&name, &bytes) {
            Ok(Some(file)) => self.check_encrypted(&subject, Arc::new(file), findings),
            Ok(None) => {
                unencrypted::check(&subject, self.generators.use_of(path), findings);
                last_applied::check_plain(&subject, findings);
                Ok(None)
            }
            // Such a file quotes tokens without being encrypted.
            Err(_) if allowed::is_prose_or_code(path) => Ok(None),
            // The fault does not count if it lies in a resource that opts out.
            Err(_) => EncryptedFile::parse_except(&name, &bytes, &Resource::is_opted_out).map(|_| None),
        }
    }

    fn check_encrypted(
        &self,
        subject: &Subject<'_>,
        file: Arc<EncryptedFile>,
        findings: &mut Findings,
    ) -> Result<Option<Arc<EncryptedFile>>> {
        let left_in_clear = selection::left_in_clear(subject, &file, self.is_rendered(subject.path));
        recipients::check(subject, &file, &left_in_clear, findings);
        selection::check(subject, &file, &left_in_clear, findings);
        last_applied::check_encrypted(subject, &file, findings);
        let redacted = self.context.keyless_opener().open(&file)?;
        file.metadata().filter_map(|metadata| metadata.damage()).collect::<Report>().or_ok(())?;
        if left_in_clear.is_empty() && encrypts_nothing(&redacted) {
            let cause = "this file has sops metadata, but its rule encrypts none of its values";
            let fix = "give it a creation rule of its own in .sops.yaml, and check again";
            findings.add(Diagnostic::warning(Code::NotEncrypted, cause).file(subject.name).fix(fix));
        }
        // A resource that opts out is for someone else to decrypt, with keys that we may not have.
        Ok(if file.documents.iter().all(Resource::is_opted_out) { None } else { Some(file) })
    }

    fn sops_config(&self, path: &Path, rule: Option<&CreationRule>) -> Option<String> {
        match rule {
            Some(rule) => (!self.rules.sops_finds(rule)).then(|| self.context.loader.name(rule.file())),
            None => advice::bypass(path, self.rules),
        }
    }

    /// Whether `--encrypt` has written the file.
    fn is_rendered(&self, path: &Path) -> bool {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return false };
        let names = self.rendered_names.get_or_init(folder.to_owned(), || {
            let output = Folder::read(folder.to_owned(), &self.context.loader);
            Arc::new(output.into_iter().flat_map(|output| output.earlier).collect())
        });
        names.contains(&*name.to_string_lossy())
    }
}

/// A manifest with nothing to encrypt is common where one rule covers a folder, so only other files count.
fn encrypts_nothing(file: &Decrypted) -> bool {
    let has_values = |document: &Node| document.any_scalar(&mut |scalar| !scalar.text().is_empty());
    file.values().is_empty()
        && file.documents().iter().all(|document| document.kind().is_empty() && has_values(document))
}
