//! Merges random edits of an encrypted file. The real sops must open the result to the three-way merge of the plaintext.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::{one_in, rounds};
use crate::support::Sandbox;

tests! {
    sops_opens_a_merge_to_the_merge_of_the_plaintext: ["sops"],
}

fn random_value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 3 } else { 9 }) {
        0..3 => format!("pw-{}", rng.u8(..3)).into(),
        3 => json!([rng.u8(..2), "pw-item"]),
        4 => {
            [json!(rng.bool()), json!(rng.u8(..3)), json!(1.5), json!(""), json!("pw-a\nb: c\n"), json!("1")]
                [rng.usize(..6)]
            .clone()
        }
        _ => random_map(rng, depth - 1),
    }
}

fn random_map(rng: &mut Rng, depth: usize) -> Value {
    (0..4).map(|index| (format!("k{index}"), random_value(rng, depth))).collect::<Map<_, _>>().into()
}

fn edited(rng: &mut Rng, value: &Value, depth: usize) -> Value {
    let mut map = Map::new();
    for (key, child) in value.as_object().unwrap() {
        match rng.u8(..12) {
            0 if key != "k0" => None,
            1 => map.insert(key.clone(), random_value(rng, depth)),
            _ if child.is_object() => map.insert(key.clone(), edited(rng, child, depth - 1)),
            _ => map.insert(key.clone(), child.clone()),
        };
    }
    if one_in(rng, 3) {
        map.insert(format!("new{}", rng.u8(..3)), random_value(rng, 0));
    }
    map.into()
}

/// Takes ours for each field that both have changed, and adds that to `conflicts`.
fn three_way(
    [base, ours, theirs]: [Option<&Value>; 3],
    field: &str,
    conflicts: &mut Vec<String>,
) -> Option<Value> {
    if let (Some(Value::Object(first)), Some(Value::Object(second))) = (ours, theirs) {
        let keys = first.keys().chain(second.keys().filter(|key| !first.contains_key(*key)));
        let merged = keys.filter_map(|key| {
            let children = [base, ours, theirs].map(|value| value?.get(key));
            Some((
                key.clone(),
                three_way(children, format!("{field}.{key}").trim_start_matches('.'), conflicts)?,
            ))
        });
        return Some(merged.collect::<Map<_, _>>().into());
    }
    if base != ours && base != theirs && ours != theirs {
        conflicts.push(field.to_owned());
    }
    if base == ours { theirs } else { ours }.cloned()
}

fn sops_opens_a_merge_to_the_merge_of_the_plaintext() {
    let (sandbox, mut outcomes) = (Sandbox::new(), [0, 0]);
    for ((seed, mut rng), extension) in rounds(40).zip(["yaml", "json", "yaml", "env"].into_iter().cycle()) {
        let depth = if extension == "env" { 0 } else { 2 };
        let base = random_map(&mut rng, depth);
        let [ours, theirs] = [(); 2].map(|()| edited(&mut rng, &base, depth));
        let format = extension.replace("env", "dotenv");
        for (name, value) in [("base", &base), ("ours", &ours), ("theirs", &theirs)] {
            sandbox.write("plain.json", value.to_string());
            sandbox.sh(&format!("sops encrypt --age $AGE_A --output-type {format} plain.json > {name}")).ok();
        }
        let mut conflicts = Vec::new();
        let expected = three_way([&base, &ours, &theirs].map(Some), "", &mut conflicts).unwrap();

        let outcome = sandbox.sh(&format!("unsops merge base ours theirs file.{extension}")).leaks_nothing();
        let mut named: Vec<&str> =
            outcome.stderr.lines().filter_map(|line| line.strip_prefix("  |   ")).collect();
        named.sort_unstable();
        conflicts.sort();
        assert!(
            named == conflicts && outcome.succeeded() == conflicts.is_empty(),
            "seed {seed}: {conflicts:?}\n{outcome:?}"
        );
        let opened = sandbox.sh(&format!("sops decrypt --input-type {format} --output-type json ours")).ok();
        assert_eq!(serde_json::from_str::<Value>(&opened).unwrap(), expected, "seed {seed}");
        outcomes[usize::from(conflicts.is_empty())] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 0), "conflicts and clean merges: {outcomes:?}");
}
