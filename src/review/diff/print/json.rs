//! Prints a diff for a program.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::body;
use crate::base::text::printable_json;
use crate::review::diff::model::{Change, Diff, Entry, Subject};

pub fn json(diff: &Diff) -> String {
    let changes: Value = diff.entries.iter().map(|change| entry(change, diff.unit_kind)).collect();
    printable_json(&json!({ "base": diff.base, "partial": diff.is_partial, "changes": changes }))
}

fn entry(entry: &Entry, unit_kind: &str) -> Value {
    let Subject { kind, namespace, name, unit, file } = &entry.subject;
    json!({
        "change": code(entry.change),
        "kind": kind,
        "namespace": namespace,
        "name": name,
        unit_kind.to_lowercase(): unit,
        "file": file,
        "fields": fields(entry),
        "lines": body(entry).into_iter().map(|(_, line)| line).collect::<Value>(),
    })
}

/// Each field that has changed, once.
fn fields(entry: &Entry) -> Value {
    let (mut fields, mut positions) = (Vec::<(&String, Change, bool)>::new(), HashMap::new());
    let lines = entry.hunks.iter().flat_map(|hunk| &hunk.lines);
    for (line, field, change) in lines.filter_map(|line| Some((line, line.field.as_ref()?, line.change?))) {
        let position = *positions.entry(field).or_insert(fields.len());
        match fields.get_mut(position) {
            Some((_, earlier, is_secret)) => {
                *earlier = if *earlier == change { change } else { Change::Changed };
                *is_secret |= line.hides_something;
            }
            None => fields.push((field, change, line.hides_something)),
        }
    }
    let object =
        |(field, change, is_secret)| json!({ "field": field, "change": code(change), "secret": is_secret });
    fields.into_iter().map(object).collect()
}

fn code(change: Change) -> &'static str {
    if change == Change::MayHaveChanged { "re-encrypted" } else { change.words() }
}
