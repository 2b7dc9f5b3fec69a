//! Finds the references to a Secret, or to a key of one, that the cluster will not have.

use super::Finding;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::cluster::{Outcome, Part};
use crate::krm::{Resource, resources_in};
use crate::kustomize::redact;
use crate::review::references::made::{Keys, MadeSecrets};
use crate::review::references::uses::{Use, Way, uses_in};
use crate::secrecy::pieces::holds_placeholder;

/// Unless the cluster `is_whole`, what seems to be missing may be in a part that did not render.
pub fn check(outcome: &Outcome, is_whole: bool) -> Vec<Finding<'_>> {
    let (cluster, mut made) = (&outcome.cluster, MadeSecrets::default());
    cluster.supplied.iter().for_each(|object| made.add_supplied(object));
    for part in cluster.parts() {
        part.objects()
            .iter()
            .for_each(|object| made.add((&part.cluster, object), !has_left_something_out(part)));
    }
    let documents = outcome
        .sources
        .iter()
        .filter(|source| redact::leaves_out_any(source.file()))
        .flat_map(|source| &source.file().documents);
    let has_unnamed_manifests =
        documents.flat_map(resources_in).any(|resource| resource.hidden_identity().is_some());

    let mut findings = Vec::new();
    for (position, _, part) in cluster.placed_parts().filter(|(.., part)| part.is_selected) {
        for object in part.objects() {
            for wanted in uses_in(object).iter().filter(|wanted| is_checked(wanted)) {
                let diagnostic = match (made.find(&part.cluster, wanted), wanted.key) {
                    (None, _) => missing_secret(wanted, is_whole && !has_unnamed_manifests),
                    (Some(Keys::Exactly(keys)), Some(key))
                        if !keys.contains(key) && !keys.iter().any(|key| holds_placeholder(key)) =>
                    {
                        let known: Vec<&str> = keys.iter().take(20).map(String::as_str).collect();
                        let cause = format!(
                            "it needs the key `{key}`, which Secret {}/{} lacks",
                            wanted.namespace, wanted.name
                        );
                        Diagnostic::error(Code::BrokenReference, cause)
                            .fix(format!("add the key, or name one that is there: {}", known.join(", ")))
                    }
                    _ => continue,
                };
                findings.push(Finding {
                    diagnostic: diagnostic.field(&wanted.field),
                    part: position,
                    object: Some(object),
                });
            }
        }
    }
    findings
}

/// A Kustomization does not even render without its variables. A name that is secret cannot be looked up without a key.
fn is_checked(wanted: &Use<'_>) -> bool {
    wanted.kind == "Secret"
        && !wanted.is_optional
        && wanted.way != Way::SubstituteFrom
        && ![wanted.namespace, wanted.name, wanted.key.unwrap_or_default()].into_iter().any(holds_placeholder)
}

/// What redaction leaves out may be a patch or a file of variables, which would have added keys.
fn has_left_something_out(part: &Part) -> bool {
    part.messages.iter().any(|message| message.diagnostic.code == Code::Redacted)
}

fn missing_secret(wanted: &Use<'_>, is_proven: bool) -> Diagnostic {
    let doubt = if is_proven { "nothing in git makes" } else { "is not among what did render without a key" };
    Diagnostic::error(Code::BrokenReference, format!("it needs Secret {}/{}, which {doubt}", wanted.namespace, wanted.name))
        .severity(if is_proven { Severity::Warning } else { Severity::Note })
        .fix("correct the name; give one that is made elsewhere with `--supply FILE`, or add `--helm` if a HelmRelease makes it")
}
