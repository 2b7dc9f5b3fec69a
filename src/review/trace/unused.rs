//! Finds the values that nothing reads or mentions.
//!
//! A value that seems unused may be hashed or cut somewhere. So all such values are probed together, and a group that does
//! have an effect is halved until the values behind that are known.

use std::collections::HashSet;

use super::model::{File, Trace, Value};
use super::objects::Objects;
use super::probe::Probe;
use super::{NOWHERE, why_not_followed};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::warnings::Warnings;
use crate::sops::{Decrypted, EncryptedValue, placeholder_word};

/// Each probe renders the cluster again.
const MAX_PROBES: usize = 64;
const GAP_MAY_READ_IT: &str = "something that did not render may read it";
const CHART_MAY_READ_IT: &str =
    "a chart in its namespace may read it by a fixed name, and `--helm` would show that";

pub fn values(
    sources: &[&Decrypted],
    objects: &Objects<'_>,
    probe: &Probe<'_>,
    warnings: &Warnings,
) -> Trace {
    let hits = |value: &EncryptedValue<'_>| objects.holding(&placeholder_word(value.token.text));
    let has_gap = objects.has_gap;
    let mut suspects = Vec::new();
    for file in sources.iter().map(|source| source.file()) {
        let mut values = file.encrypted_values();
        // A value that is in no object may be in one that did not render, or inside a file that is encrypted whole.
        values.retain(|value| {
            !objects.is_used(hits(value))
                && (!hits(value).is_empty() || (!has_gap && why_not_followed(file, value).is_none()))
        });
        suspects.push((file, values));
    }
    let unused = confirmed(suspects.iter().flat_map(|(_, values)| values), objects, probe, warnings);
    let mut trace = Trace::default();
    for (file, values) in &suspects {
        let values = values.iter().filter(|value| unused.contains(value.token.text));
        let values: Vec<Value> = values
            .map(|value| {
                let found = Value::new(file, value, objects.places(hits(value)), NOWHERE);
                let doubt = || match has_gap {
                    true => Some(GAP_MAY_READ_IT),
                    false => objects.is_beside_an_unrendered_chart(hits(value)).then_some(CHART_MAY_READ_IT),
                };
                Value { note: found.note.or_else(doubt), ..found }
            })
            .collect();
        if !values.is_empty() {
            trace.files.push(File { name: file.name.clone(), values });
        }
    }
    trace
}

/// The tokens of those `suspects` that a probe shows to have no effect.
fn confirmed<'a>(
    suspects: impl Iterator<Item = &'a EncryptedValue<'a>>,
    objects: &Objects<'_>,
    probe: &Probe<'_>,
    warnings: &Warnings,
) -> HashSet<&'a str> {
    let (texts, others): (Vec<_>, Vec<_>) = suspects.partition(|value| value.token.kind == "str");
    // Most numbers and booleans are in use, and are suspects only because no search finds them. They lie at the bottom of
    // the stack, so that the texts get their probes first.
    let groups =
        [others, texts].map(|values| values.iter().map(|value| value.token.text).collect::<Vec<_>>());
    let mut stack: Vec<&[&str]> =
        groups.iter().map(Vec::as_slice).filter(|group| !group.is_empty()).collect();
    let mut unused = HashSet::new();
    for _ in 0..MAX_PROBES {
        let Some(group) = stack.pop() else { break };
        if !objects.is_used(&probe(group)) {
            unused.extend(group);
        } else if group.len() > 1 {
            stack.extend(<[_; 2]>::from(group.split_at(group.len() / 2)));
        }
    }
    if !stack.is_empty() {
        let count = stack.concat().len();
        let cause = format!(
            "{count} values are left out, since {MAX_PROBES} renders did not tell whether they are used"
        );
        warnings
            .add(Diagnostic::warning(Code::Limit, cause).fix("follow a file of them with `--secret FILE`"));
    }
    unused
}
