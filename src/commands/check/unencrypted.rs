//! Finds plain files that should be encrypted.
//!
//! A rule says how to encrypt the files that it matches, and many rules match far more than anyone means to encrypt.
//! So the narrower a rule is, the more it is believed. A plain Secret, and a plain file that a generator
//! puts into one, are reported even without a rule.

use std::path::Path;

use serde::de::IgnoredAny;

use super::allowed;
use super::findings::Findings;
use super::generators::Use;
use super::remedy::{Remedy, Step};
use super::subject::Subject;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::krm::{Resource, resources_in};
use crate::sops::Syntax;
use crate::sops::creation_rules::CreationRule;
use crate::yaml::Node;

const NO_RULE: &str = "give the file a name that a rule in .sops.yaml matches, and encrypt it";

/// `generator` says how a Secret generator uses the file, if one does.
pub fn check(subject: &Subject<'_>, generator: Option<&Use>, findings: &mut Findings) {
    let named = Syntax::of_name(&subject.path.file_name().unwrap_or_default().to_string_lossy());
    let documents = suspect_documents(subject, named);
    // kustomize reads a file under `envs` as dotenv, whatever its name.
    let syntax =
        if generator.is_some_and(|generator| generator.is_env) { Some(Syntax::Dotenv) } else { named };
    let mut secrets = documents.iter().flatten().filter(|document| document.kind() == "Secret");

    if let (Some(rule), Some(documents)) = (subject.rule, &documents) {
        let selected = secrets.clone().filter(|secret| rule.selection.selects_any(secret));
        let (selected, asks) = (
            selected.min_by_key(|secret| allowed::has_a_variable_in_each_value(secret)),
            asks_for(rule, subject.path, named, documents),
        );
        if selected.is_some() || asks {
            let cause =
                format!("this file is not encrypted, though the rule at {} says it should be", rule.place);
            // The text around a variable is mostly no secret, as in `${BUCKET}/backups`.
            let is_doubtful = !asks && selected.is_some_and(allowed::has_a_variable_in_each_value);
            let severity = if is_doubtful { Severity::Warning } else { Severity::Error };
            let finding = at(Diagnostic::error(Code::NotEncrypted, cause).severity(severity), selected);
            return add_with_fix(finding, subject, syntax, "narrow the rule or ", findings);
        }
    }
    if let Some(generator) = generator
        && let Some(line) = generator.first_plain_line(subject.text)
    {
        let cause = "a generator puts this file's plaintext into a Secret";
        let finding =
            Diagnostic::warning(Code::NotEncrypted, cause).line(line).resource(generator.secret.clone());
        return add_with_fix(finding, subject, syntax, "", findings);
    }
    if let Some(secret) = secrets.next() {
        let cause = "this Secret has values in plaintext, and no creation rule would encrypt them";
        let finding = at(Diagnostic::warning(Code::NotEncrypted, cause), Some(secret));
        let fix = format!("{NO_RULE}; if it holds no secret, {}", allowed::how_to_allow(syntax));
        findings.add(finding.file(subject.name).fix(fix));
    }
}

fn at(finding: Diagnostic, secret: Option<&Node>) -> Diagnostic {
    finding.line(secret.map_or(1, |secret| secret.line)).resource(secret.and_then(Resource::title))
}

/// Suggests `sops encrypt` where that would clear the finding, and otherwise says what must come first.
fn add_with_fix(
    finding: Diagnostic,
    subject: &Subject<'_>,
    syntax: Option<Syntax>,
    alternative: &str,
    findings: &mut Findings,
) {
    let finding = finding.file(subject.name);
    let silence = allowed::how_to_allow(syntax);
    if let Some(first) = obstacle(subject, syntax) {
        return findings.add(finding.fix(format!("{first}; if it holds no secret, {alternative}{silence}")));
    }
    let has_usual_name = syntax == Syntax::of_name(subject.name);
    let tidy = syntax.and_then(|syntax| Step::tidy(subject.bytes, syntax));
    let remedy = Remedy {
        steps: tidy.into_iter().chain([Step::Encrypt]).collect(),
        format: syntax.filter(|_| !has_usual_name).map(Syntax::name),
        config: subject.sops_config.clone(),
        condition: "",
        then: ", and if the file was committed, change its secrets",
        otherwise: Some(format!("if it holds none, {alternative}{silence}")),
    };
    findings.add_with_remedy(finding, remedy);
}

/// What must change before sops can encrypt the file's values, if anything. sops takes a file of no syntax whole.
fn obstacle(subject: &Subject<'_>, syntax: Option<Syntax>) -> Option<String> {
    let Some(rule) = subject.rule else { return Some(NO_RULE.to_owned()) };
    if rule.keys().is_err() {
        return Some(format!("give the rule at {} keys that sops can use, and encrypt the file", rule.place));
    }
    let syntax = syntax?;
    if syntax != Syntax::Yaml && str::from_utf8(subject.bytes).is_err() {
        return Some("save it as UTF-8, and encrypt it".to_owned());
    }
    // Our parser also takes what is only nearly JSON, such as a comma after the last member.
    let text = subject
        .text
        .filter(|text| syntax != Syntax::Json || serde_json::from_str::<IgnoredAny>(text).is_ok());
    match text.and_then(|text| syntax.parse(text).ok()) {
        Some(documents) if documents.iter().all(|document| document.is_map() || document.is_null()) => {
            let selects_any = documents.iter().any(|document| rule.selection.selects_any(document));
            (!selects_any).then(|| {
                format!(
                    "the rule at {} selects none of its values, so give it one that does, and encrypt it",
                    rule.place
                )
            })
        }
        _ => Some(format!(
            "sops cannot read it as a map in {}, so correct it, or give it a name with another ending, and encrypt it",
            syntax.name()
        )),
    }
}

/// The file's documents and the items of its Lists, less the safe ones. Returns `None` if the whole file is safe.
fn suspect_documents(subject: &Subject<'_>, syntax: Option<Syntax>) -> Option<Vec<Node>> {
    let text = subject.text.unwrap_or_default();
    if subject.text.is_some_and(|text| text.trim_ascii().is_empty())
        || (subject.rule.is_none() && !text.contains("Secret"))
        || allowed::is_safe_file(subject.path, text)
    {
        return None;
    }
    let Some(documents) = syntax.and_then(|syntax| allowed::parse_uncommented(text, syntax)) else {
        return (!allowed::is_commented(text)).then(Vec::new);
    };
    let mut suspects = Vec::new();
    for document in &documents {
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
