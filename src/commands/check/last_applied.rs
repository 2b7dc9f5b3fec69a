//! Finds secrets that are copied, in clear, into kubectl's last-applied annotation.
//!
//! `kubectl apply` keeps the whole manifest there as JSON, so a file from `kubectl get` holds its values twice. The usual
//! rule encrypts only `data` and `stringData`.

use std::collections::HashSet;
use std::ptr;

use super::allowed;
use super::findings::Findings;
use super::remedy::{self, Remedy};
use super::subject::Subject;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::krm::{Resource, resources_in};
use crate::kustomize::scan;
use crate::sops::{EncryptedFile, Syntax, mentions_token};
use crate::yaml::{Node, Step, field_name};

const ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";
const CHANGE_SECRETS: &str = ", and if the file was committed, change its secrets";

/// An annotation that holds a secret.
struct Leak<'a> {
    document: &'a Node,
    resource: &'a Node,
    /// The path from the document.
    path: Vec<Step<'a>>,
    line: u32,
}

pub fn check_plain(subject: &Subject<'_>, findings: &mut Findings) {
    let Some(text) = subject.text.filter(|text| text.contains("last-applied-configuration")) else { return };
    if allowed::is_safe_file(subject.path, text) {
        return;
    }
    let syntax = Syntax::of_content(text);
    let documents = allowed::parse_uncommented(text, syntax).unwrap_or_default();
    for leak in documents.iter().flat_map(leaks_in) {
        let fix = format!(
            "delete the annotation{CHANGE_SECRETS}; if it holds none, {}",
            allowed::how_to_allow(Some(syntax))
        );
        findings.add(leak.finding(subject).severity(Severity::Warning).fix(fix));
    }
}

pub fn check_encrypted(subject: &Subject<'_>, file: &EncryptedFile, findings: &mut Findings) {
    let Some(text) = subject.text.filter(|text| text.contains("last-applied-configuration")) else { return };
    for leak in allowed::uncommented(&file.documents, text, file.syntax).into_iter().flat_map(leaks_in) {
        // `sops unset` reaches only a file's first document.
        let is_in_first = file.documents.first().is_some_and(|first| ptr::eq(first, leak.document));
        match sops_index(&leak.path).filter(|_| is_in_first) {
            Some(index) => {
                let remedy = Remedy::for_encrypted(
                    file,
                    vec![remedy::Step::Unset(index)],
                    subject.sops_config.clone(),
                );
                findings.add_with_remedy(leak.finding(subject), remedy.then(CHANGE_SECRETS));
            }
            None => findings.add(
                leak.finding(subject).fix(format!("delete the annotation with `sops edit`{CHANGE_SECRETS}")),
            ),
        }
    }
}

impl Leak<'_> {
    fn finding(&self, subject: &Subject<'_>) -> Diagnostic {
        Diagnostic::error(Code::NotEncrypted, "this annotation holds a copy of secret values, in clear")
            .file(subject.name)
            .line(self.line)
            .resource(self.resource.title())
            .field(field_name(&self.path))
    }
}

/// The annotation is looked for at any depth, since the template of a SealedSecret or the like may carry it over.
fn leaks_in(document: &Node) -> Vec<Leak<'_>> {
    let resources: HashSet<*const Node> = resources_in(document).into_iter().map(ptr::from_ref).collect();
    let mut resource = document;
    let mut leaks = Vec::new();
    document.visit(&mut |path, node| {
        if resources.contains(&ptr::from_ref(node)) {
            resource = node;
        }
        if path.last() == Some(&Step::Key(ANNOTATION))
            && node.text().is_some_and(|text| holds_secret(text, resource))
        {
            leaks.push(Leak { document, resource, path: path.to_vec(), line: node.line });
        }
    });
    leaks
}

/// Whether `annotation` is a Secret with values, or shows a field that is encrypted in `resource`.
fn holds_secret(annotation: &str, resource: &Node) -> bool {
    let Some(applied) = Syntax::Json.parse(annotation).ok().and_then(|mut documents| documents.pop()) else {
        // A copy that was cut off or edited may still show a Secret's values.
        return resource.kind() == "Secret" && is_in_clear(annotation.trim());
    };
    if applied.kind() == "Secret" && !allowed::is_safe_resource(&applied) {
        return true;
    }
    let encrypted: HashSet<_> = scan::encrypted_fields(resource).into_iter().map(|(path, _)| path).collect();
    let mut shows_one = false;
    applied.visit(&mut |path, node| {
        shows_one |= encrypted.contains(path) && node.text().is_some_and(is_in_clear)
    });
    shows_one
}

fn is_in_clear(value: &str) -> bool {
    !allowed::has_only_references(value) && !mentions_token(value.as_bytes())
}

/// `path` as `sops unset` takes it. sops has no escapes there, so some keys cannot be written.
fn sops_index(path: &[Step<'_>]) -> Option<String> {
    path.iter()
        .map(|step| match step {
            Step::Index(index) => Some(format!("[{index}]")),
            Step::Key(key) if key.contains(['[', ']', '"', '\'']) => None,
            Step::Key(key) => Some(format!("[\"{key}\"]")),
        })
        .collect()
}
