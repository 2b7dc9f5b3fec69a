//! Prints a trace as a tree, or for a program. All text in it comes from the repository.

use std::collections::HashSet;

use serde_json::{Value as Json, json};

use super::model::{Effect, Place, Title, Trace, Value};
use super::unrendered::Unrendered;
use crate::base::text::{printable, printable_json};

const UNRENDERED: &str = "Encrypted files that nothing renders";
const PERHAPS_IN_A_GAP: &str = "Encrypted files that only something which did not render may use";
const ELSEWHERE: &str = "Encrypted files elsewhere in the checkout, which another cluster or tool may use";

/// A line, and the lines that hang below it.
struct Branch(String, Vec<Branch>);

pub fn text(trace: &Trace) -> String {
    let mut trees: Vec<Branch> = Vec::new();
    for heading in [UNRENDERED, PERHAPS_IN_A_GAP, ELSEWHERE] {
        let files = trace.unrendered.iter().filter(|file| heading_for(file) == heading);
        let files: Vec<Branch> = files.map(|file| Branch(file.name.clone(), Vec::new())).collect();
        if !files.is_empty() {
            trees.push(Branch(format!("{heading}:"), files));
        }
    }
    for file in &trace.files {
        let repeats_keys =
            file.values.iter().map(|value| &value.key).collect::<HashSet<_>>().len() < file.values.len();
        trees.push(Branch(
            file.name.clone() + if file.values.is_empty() { ": it has no encrypted value" } else { "" },
            file.values.iter().map(|value| value_branch(value, repeats_keys, trace)).collect(),
        ));
    }
    let mut text = String::new();
    for Branch(line, below) in &trees {
        text += &format!("{}\n", printable(line));
        draw(below, "", &mut text);
    }
    text
}

fn heading_for(file: &Unrendered) -> &'static str {
    match file {
        Unrendered { may_be_in_a_gap: true, .. } => PERHAPS_IN_A_GAP,
        Unrendered { is_near: true, .. } => UNRENDERED,
        _ => ELSEWHERE,
    }
}

fn draw(branches: &[Branch], indent: &str, text: &mut String) {
    for (index, Branch(line, below)) in branches.iter().enumerate() {
        let (mark, further) =
            if index + 1 < branches.len() { ("├── ", "│   ") } else { ("└── ", "    ") };
        *text += &format!("{indent}{mark}{}\n", printable(line));
        draw(below, &format!("{indent}{further}"), text);
    }
}

fn value_branch(Value { key, line, places, note }: &Value, needs_line: bool, trace: &Trace) -> Branch {
    let line = if needs_line { format!(" (line {line})") } else { String::new() };
    let note = note.map(|note| format!(": {note}")).unwrap_or_default();
    Branch(format!("{key}{line}{note}"), places.iter().map(|place| place_branch(place, trace)).collect())
}

fn place_branch(Place { object, field, effect, readers, mentions }: &Place, trace: &Trace) -> Branch {
    let what = match effect {
        Effect::Value if field.is_empty() => "the whole object".to_owned(),
        Effect::Value => field.clone(),
        Effect::HashSuffix => format!("{field}, in a hash suffix"),
        Effect::Generated => format!("perhaps {field}, which is new in each render"),
        Effect::Neighbours => "which other objects come with it".to_owned(),
    };
    let owner =
        object.maker.clone().or_else(|| Some(format!("{} {}", trace.unit_kind, object.unit.as_ref()?)));
    let owner = owner.map(|owner| format!(" ({owner})")).unwrap_or_default();
    let readers = readers.iter().map(|reader| format!("read by {}: {}", reader.object.short(), reader.way));
    let mut lines: Vec<String> = readers
        .chain(mentions.iter().map(|(object, field)| format!("mentioned by {}: {field}", object.short())))
        .collect();
    let mut seen = HashSet::new();
    lines.retain(|line| seen.insert(line.clone()));
    Branch(
        format!("{}{owner}: {what}", object.short()),
        lines.into_iter().map(|line| Branch(line, Vec::new())).collect(),
    )
}

pub fn json(trace: &Trace) -> String {
    let object = |Title { kind, namespace, name, cluster, unit, maker }: &Title, field: &str| {
        let cluster = Some(cluster).filter(|cluster| !cluster.is_empty());
        json!({ "kind": kind, "namespace": namespace, "name": name, "cluster": cluster, trace.unit_kind.to_lowercase(): unit, "release": maker, "field": field })
    };
    let place = |place: &Place| {
        let mut json = object(&place.object, &place.field);
        json["effect"] = json!(match place.effect {
            Effect::Value => "value",
            Effect::HashSuffix => "hash-suffix",
            Effect::Generated => "generated",
            Effect::Neighbours => "other-objects",
        });
        let readers = place.readers.iter().map(|reader| {
            let mut json = object(&reader.object, &reader.field);
            json["way"] = json!(reader.way);
            json
        });
        json["readers"] = readers.collect();
        json["mentions"] = place.mentions.iter().map(|(title, field)| object(title, field)).collect();
        json
    };
    let value = |Value { key, line, places, note }: &Value| json!({ "key": key, "line": line, "note": note, "places": places.iter().map(place).collect::<Json>() });
    printable_json(&json!({
        "partial": trace.is_partial,
        "files": trace.files.iter().map(|file| json!({ "file": file.name, "values": file.values.iter().map(value).collect::<Json>() })).collect::<Json>(),
        "unrendered": trace.unrendered.iter().map(|file| json!({ "file": file.name, "near": file.is_near, "doubtful": file.may_be_in_a_gap })).collect::<Json>(),
    }))
}
