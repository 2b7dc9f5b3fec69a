//! Finds the faults of one file that show without a key.

use std::path::Path;
use std::sync::Arc;

use super::{allowed, recipients, unencrypted};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::commands::Context;
use crate::krm::Resource;
use crate::sops::creation_rules::CreationRules;
use crate::sops::{Decrypted, EncryptedFile};
use crate::yaml::Node;

/// Adds the file's faults to `findings`. Returns the file if it is encrypted and sound enough to have its MAC verified.
pub fn check(
    path: &Path,
    rules: &CreationRules<'_>,
    context: &Context,
    findings: &mut Report,
) -> Result<Option<Arc<EncryptedFile>>> {
    let (name, bytes) = (context.loader.name(path), context.loader.read(path)?);
    let rule = findings.collect(rules.find(path)).flatten();
    let file = match EncryptedFile::parse(&name, &bytes) {
        Ok(Some(file)) => Arc::new(file),
        Ok(None) => {
            let finding = unencrypted::check(path, &bytes, rule.as_deref(), &context.loader);
            return finding.map_or(Ok(None), Diagnostic::refuse);
        }
        // Such a file quotes tokens without being encrypted.
        Err(_) if allowed::is_prose_or_code(path) => return Ok(None),
        // The fault does not count if it lies in a resource that opts out.
        Err(_) => return EncryptedFile::parse_except(&name, &bytes, &Resource::is_opted_out).map(|_| None),
    };
    if let Some(rule) = rule {
        findings.add(recipients::check(&file, path, &rule, &context.loader).in_file(&name));
    }
    let redacted = context.keyless_opener().open(&file)?;
    file.metadata().filter_map(|metadata| metadata.damage()).collect::<Report>().or_ok(())?;
    if encrypts_nothing(&redacted) {
        let cause = "this file has sops metadata, but its rule encrypts none of its values";
        let fix = "give it a creation rule of its own in .sops.yaml, and encrypt it again";
        findings.add(Diagnostic::warning(Code::NotEncrypted, cause).file(&name).fix(fix));
    }
    // A resource that opts out is for someone else to decrypt, with keys that we may not have.
    Ok(if file.documents.iter().all(Resource::is_opted_out) { None } else { Some(file) })
}

/// A manifest with nothing to encrypt is common where one rule covers a folder, so only other files count.
fn encrypts_nothing(file: &Decrypted) -> bool {
    let has_values = |document: &Node| document.any_scalar(&mut |scalar| !scalar.text().is_empty());
    file.values().is_empty()
        && file.documents().iter().all(|document| document.kind().is_empty() && has_values(document))
}
