//! Finds the references to a Secret, or to a key of one, that the cluster will not have.

use std::collections::BTreeSet;

use super::Finding;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::cluster::{Cluster, Part};
use crate::review::references::made::{Keys, MadeSecrets};
use crate::review::references::uses::{Use, Way, uses_in};
use crate::secrecy::pieces::holds_placeholder;

/// Unless the cluster `is_whole`, what seems to be missing may be in a part that did not render.
pub fn check(cluster: &Cluster, is_whole: bool) -> Vec<Finding<'_>> {
    let mut made = MadeSecrets::default();
    cluster.supplied.iter().for_each(|object| made.add_supplied(object));
    for (_, unit, part) in cluster.placed_parts() {
        let is_exact = is_exact(&unit.own) && is_exact(part);
        part.objects().iter().for_each(|object| made.add((&part.cluster, object), is_exact));
    }
    let mut findings = Vec::new();
    for (position, unit, part) in cluster.placed_parts().filter(|(.., part)| part.is_selected) {
        let is_exact = is_exact(&unit.own) && is_exact(part);
        for object in part.objects() {
            for wanted in uses_in(object).iter().filter(|wanted| is_checked(wanted)) {
                let diagnostic = match made.find(&part.cluster, wanted) {
                    None => Some(missing_secret(wanted, is_whole && is_exact)),
                    Some(Keys::Exactly(keys)) => missing_key(wanted, keys, is_exact),
                    Some(Keys::Unknown) => None,
                };
                findings.extend(diagnostic.map(|diagnostic| Finding {
                    diagnostic: diagnostic.field(&wanted.field),
                    part: position,
                    object: Some(object),
                }));
            }
        }
    }
    findings
}

/// A Secret that is missing for `substituteFrom` has failed the render already. A name that is secret cannot be looked
/// up without a key.
fn is_checked(wanted: &Use<'_>) -> bool {
    wanted.kind == "Secret"
        && !wanted.is_optional
        && wanted.way != Way::SubstituteFrom
        && ![wanted.namespace, wanted.name, wanted.key.unwrap_or_default()].into_iter().any(holds_placeholder)
}

/// Whether redaction has left nothing out. A patch or a file of values could have added a key, or changed a reference.
fn is_exact(part: &Part) -> bool {
    part.messages.iter().all(|message| message.diagnostic.code != Code::Redacted)
}

/// The reference `is_exact` if it is sure to be the same in a render with keys.
fn missing_key(wanted: &Use<'_>, keys: &BTreeSet<String>, is_exact: bool) -> Option<Diagnostic> {
    let key =
        wanted.key.filter(|key| !keys.contains(*key) && !keys.iter().any(|key| holds_placeholder(key)))?;
    let known: Vec<&str> = keys.iter().take(20).map(String::as_str).collect();
    let (start, severity) =
        if is_exact { ("", Severity::Error) } else { ("without its encrypted inputs, ", Severity::Note) };
    let cause =
        format!("{start}it needs the key `{key}`, which Secret {}/{} lacks", wanted.namespace, wanted.name);
    let fix = format!("add the key, or name one that is there: {}", known.join(", "));
    Some(Diagnostic::error(Code::BrokenReference, cause).severity(severity).fix(fix))
}

fn missing_secret(wanted: &Use<'_>, is_proven: bool) -> Diagnostic {
    let doubt = if is_proven { "nothing in git makes" } else { "is not among what did render without a key" };
    Diagnostic::error(Code::BrokenReference, format!("it needs Secret {}/{}, which {doubt}", wanted.namespace, wanted.name))
        .severity(if is_proven { Severity::Warning } else { Severity::Note })
        .fix("correct the name; give one that is made elsewhere with `--supply FILE`, or add `--helm` if a HelmRelease makes it")
}
