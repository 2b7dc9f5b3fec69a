//! Finds plain files that should be encrypted.
//!
//! A rule says how to encrypt the files that it matches, and many rules match far more than anyone means to encrypt.
//! So the narrower a rule is, the more it is believed. A plain Secret is reported even without a rule.

use std::path::Path;

use super::{advice, allowed};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::base::loader::Loader;
use crate::krm::{Resource, resources_in};
use crate::sops::Syntax;
use crate::sops::creation_rules::CreationRule;
use crate::yaml::{self, Node, Options};

pub fn check(path: &Path, bytes: &[u8], rule: Option<&CreationRule>, loader: &Loader) -> Option<Diagnostic> {
    let text = files::decode(bytes).unwrap_or_default();
    if bytes.trim_ascii().is_empty()
        || (rule.is_none() && !text.contains("Secret"))
        || allowed::is_safe_file(path, &text)
    {
        return None;
    }
    let syntax = Syntax::of_name(&path.file_name()?.to_string_lossy());
    let documents = suspect_documents(&text, syntax)?;
    let secrets = || documents.iter().filter(|document| document.kind() == "Secret");
    let at = |finding: Diagnostic, secret: Option<&Node>| {
        finding.line(secret.map_or(1, |secret| secret.line)).resource(secret.and_then(Resource::title))
    };

    let silence = match syntax {
        Some(Syntax::Json) | None => "name it with `--exclude`".to_owned(),
        Some(_) => format!("add the comment `{}`", allowed::COMMENT),
    };
    if let Some(rule) = rule {
        let selected = secrets().find(|secret| rule.selection.selects_any(secret));
        if selected.is_some() || asks_for(rule, path, syntax, &documents) {
            let cause =
                format!("this file is not encrypted, though the rule at {} says it should be", rule.place);
            let command = advice::under_rule(&["sops encrypt --in-place".to_owned()], path, rule, loader);
            let fix = format!(
                "run `{command}`, and if the file was committed, change its secrets; if it holds none, narrow the rule \
                 or {silence}"
            );
            return Some(at(Diagnostic::error(Code::NotEncrypted, cause).fix(fix), selected));
        }
    }
    let secret = secrets().next()?;
    let cause = "this Secret has values in plaintext, and no creation rule would encrypt them";
    let fix = format!(
        "give the file a name that a rule in .sops.yaml matches, and encrypt it; if it holds no secret, {silence}"
    );
    Some(at(Diagnostic::warning(Code::NotEncrypted, cause).fix(fix), Some(secret)))
}

/// The file's documents and the items of its Lists, less the safe ones. Returns `None` if the whole file is safe.
fn suspect_documents(text: &str, syntax: Option<Syntax>) -> Option<Vec<Node>> {
    let parsed = match syntax {
        Some(Syntax::Yaml) => yaml::parse_with(text, Options::AS_GO_READS).ok(),
        _ => syntax.and_then(|syntax| syntax.parse(text).ok()),
    };
    let commented = allowed::commented_documents(text);
    let Some(mut documents) = parsed.filter(|_| syntax == Some(Syntax::Yaml) || commented.is_empty()) else {
        return commented.is_empty().then(Vec::new);
    };
    documents.iter_mut().for_each(Node::resolve_merge_keys);
    let is_commented = |document: &Node| {
        let next = commented.partition_point(|lines| lines.end <= document.line);
        commented.get(next).is_some_and(|lines| lines.contains(&document.line))
    };
    let mut suspects = Vec::new();
    for document in documents.iter().filter(|document| !document.is_null() && !is_commented(document)) {
        let parts = if document.is_map() { resources_in(document) } else { vec![document] };
        suspects.extend(parts.into_iter().filter(|part| !allowed::is_safe_resource(part)).cloned());
    }
    (!suspects.is_empty()).then_some(suspects)
}

/// Whether `rule` is narrow enough to mean this very file.
fn asks_for(rule: &CreationRule, path: &Path, syntax: Option<Syntax>, documents: &[Node]) -> bool {
    let asks_for_this_name =
        !rule.matches(&path.with_file_name("x").with_extension(path.extension().unwrap_or_default()));
    let matches_any_path = rule.matches(Path::new("x"));
    let is_manifest = documents.iter().any(|document| !document.kind().is_empty());
    let selects_values = match syntax {
        Some(_) => documents.iter().any(|document| rule.selection.selects_any(document)),
        None => !rule.selection.is_recorded(),
    };
    if is_manifest {
        asks_for_this_name && selects_values
    } else {
        asks_for_this_name || (!matches_any_path && selects_values)
    }
}
