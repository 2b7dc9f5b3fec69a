//! Encrypts one new file by the creation rule that matches its path.

use std::path::Path;
use std::sync::Arc;

use super::selection;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::loader::Loader;
use crate::krm::Resource;
use crate::secrecy::object::SecretFields;
use crate::sops::creation_rules::CreationRules;
use crate::sops::{self, DecryptCache, Earlier, Encrypted, EncryptedFile, Settings, Syntax};
use crate::yaml::Node;

pub struct Encrypter<'a> {
    pub rules: &'a CreationRules<'a>,
    pub cache: &'a DecryptCache,
    pub loader: &'a Loader,
    /// The folder from which `.sops.yaml` is looked for first, as sops does from its working folder.
    pub start: &'a Path,
    /// The folder that holds all the files, for which one rule can be advised. A kpt package has none.
    pub output: Option<&'a Path>,
}

impl Encrypter<'_> {
    /// Returns `None` if the documents can stay as they are. `earlier` is the file that is at `path` now.
    pub(super) fn encrypt(
        &self,
        path: &Path,
        documents: &[(&Node, SecretFields<'_>)],
        earlier: Option<&Arc<EncryptedFile>>,
    ) -> Result<Option<Encrypted>> {
        let has_secrets = documents.iter().any(|(_, secret)| !secret.is_empty());
        if !has_secrets && documents.iter().all(|(document, _)| document.kind() != "Secret") {
            return Ok(None);
        }
        if documents.iter().any(|(document, secret)| document.is_opted_out() && !secret.is_empty()) {
            let cause =
                "this resource holds a secret, and opts out of decryption, so it could not be read back";
            return Diagnostic::error(Code::Unsupported, cause)
                .fix("remove its annotation, or the secret")
                .refuse();
        }
        let Some(creation_rule) = self.rules.find_from(self.start, path)? else {
            return if has_secrets { self.no_rule(path).refuse() } else { Ok(None) };
        };
        let Some(rule) = selection::choose(documents, &creation_rule.selection) else { return Ok(None) };
        let settings = Settings {
            key_groups: creation_rule.keys()?,
            rule,
            mac_only_encrypted: creation_rule.mac_only_encrypted,
            yaml_indent: creation_rule.yaml_indent()?,
        };
        let syntax = Syntax::of_name(&path.to_string_lossy()).unwrap_or(Syntax::Yaml);
        let plaintext = documents.iter().map(|(document, _)| (*document).clone()).collect();
        let earlier = earlier.map(|file| Earlier::Output(file));
        sops::encrypt(plaintext, syntax, &settings, earlier, sops::Comments::Kept, self.cache)
            .map(Some)
            .map_err(explain_missing_key)
    }

    fn no_rule(&self, path: &Path) -> Diagnostic {
        let (config, folder) =
            self.rules.place_for_rule(self.start, self.output.or(path.parent()).unwrap_or(path));
        let folder = regex::escape(&folder.to_string_lossy());
        let pattern = if folder.is_empty() { r"\.yaml$".to_owned() } else { format!("^{folder}/") };
        let fix = format!(
            "add a rule like this to {}:\ncreation_rules:\n  - path_regex: '{}'\n    encrypted_regex: ^(data|stringData)$\n    age: RECIPIENT",
            self.loader.name(&config),
            pattern.replace('\'', "''")
        );
        Diagnostic::error(
            Code::CreationRule,
            "this file would hold a secret, and no creation rule matches it",
        )
        .fix(fix)
    }
}

fn explain_missing_key(faults: Report) -> Report {
    faults.map(|fault| match fault.code {
        Code::MissingKey => fault.fix(
            "an earlier run wrote this file, and only its key tells what has changed; \
             add your own key to the creation rule and delete the file",
        ),
        _ => fault,
    })
}
