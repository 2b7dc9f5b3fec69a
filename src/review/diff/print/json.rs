//! Prints a diff for a program.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::body;
use crate::base::diagnostic::{Diagnostic, Report};
use crate::base::text::printable_json;
use crate::review::diff::model::{Change, Diff, Entry, GapIn, ListedGap, Reader, Subject};
use crate::review::references::restart::Restart;
use crate::review::references::uses::Way;

pub fn json(diff: &Diff) -> String {
    printable_json(&json!({
        "base": diff.base,
        "partial": !diff.gaps.is_empty(),
        "warnings": messages(&diff.warnings),
        "gaps": diff.gaps.iter().map(|listed| gap(listed, diff.unit_kind)).collect::<Value>(),
        "images": diff.images().iter().map(|image| json!({ "old": image.old, "new": image.new })).collect::<Value>(),
        "advice": diff.advice,
        "changes": diff.entries.iter().map(|change| entry(change, diff.unit_kind)).collect::<Value>(),
    }))
}

fn messages(report: &Report) -> Value {
    let object = |Diagnostic { file, line, resource, field, cause, fix, .. }: &Diagnostic| json!({ "file": file, "line": line, "resource": resource, "field": field, "cause": cause, "fix": fix });
    report.iter().map(object).collect()
}

fn gap(ListedGap { gap, path, revision, is_touched }: &ListedGap, unit_kind: &str) -> Value {
    let revision = match revision {
        GapIn::Base => "base",
        GapIn::WorkingTree => "working-tree",
        GapIn::Both => "both",
    };
    json!({
        "path": path,
        unit_kind.to_lowercase(): gap.unit,
        "release": gap.maker,
        "revision": revision,
        "touched": is_touched,
        "accepted": gap.is_accepted,
        "reasons": messages(&gap.reasons()),
    })
}

fn entry(entry: &Entry, unit_kind: &str) -> Value {
    let Subject { kind, namespace, name, cluster, maker, unit, file } = &entry.subject;
    json!({
        "change": code(entry.change),
        "kind": kind,
        "namespace": namespace,
        "name": name,
        "cluster": cluster,
        "release": maker,
        unit_kind.to_lowercase(): unit,
        "file": file,
        "path": entry.path,
        "note": entry.note,
        "edited": entry.edited,
        "fields": fields(entry),
        "origins": entry.origins.iter().map(|origin| json!({ "field": origin.field, "old": origin.old, "new": origin.new })).collect::<Value>(),
        "readers": entry.readers.iter().map(reader).collect::<Value>(),
        "lines": body(&entry.hunks).into_iter().map(|(_, line)| line).collect::<Value>(),
    })
}

fn reader(Reader { title, way, restart }: &Reader) -> Value {
    json!({ "resource": title, "way": way.map(Way::words), "restarts": restart.map(|restart| restart != Restart::Manual) })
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
    match change {
        Change::Reencrypted => "re-encrypted",
        Change::MayHaveChanged => "may-have-changed",
        Change::Added | Change::Removed | Change::Changed => change.words(),
    }
}
