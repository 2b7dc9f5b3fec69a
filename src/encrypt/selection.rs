//! Chooses the rule by which a file is encrypted.
//!
//! sops selects by the names of keys, wherever in a file they stand. So a key that covers a secret may cover public
//! values too, and the choice is of the keys that cover the fewest.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::krm::Resource;
use crate::secrecy::object::SecretFields;
use crate::sops::Rule;
use crate::yaml::{Node, Step};

/// The keys above each field that tells which resource this is.
const IDENTITY: [&[&str]; 4] =
    [&["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
/// Encrypting the identity of a resource costs as much as encrypting this many other values.
const COST_OF_IDENTITY: usize = 1 << 30;

struct Leaf<'a> {
    /// The keys above the value, the outermost first.
    keys: Vec<&'a str>,
    must_be_encrypted: bool,
    is_selected_by_rule: bool,
    is_identity: bool,
}

/// A rule that covers each document's secret fields, and all that `rule` selects in a Secret apart from its identity.
/// Returns `None` if there is nothing to cover.
pub fn choose(documents: &[(&Node, SecretFields<'_>)], rule: &Rule) -> Option<Rule> {
    let leaves: Vec<Leaf<'_>> =
        documents.iter().flat_map(|(document, secret)| leaves(document, secret, rule)).collect();
    if !leaves.iter().any(|leaf| leaf.must_be_encrypted) {
        return None;
    }
    // With the creation rule's own selection, `sops edit` treats a field that is added later as the user expects.
    if !rule.matcher().by_comment
        && leaves.iter().all(|leaf| leaf.must_be_encrypted == leaf.is_selected_by_rule)
    {
        return Some(rule.clone());
    }
    let mut costs = HashMap::<&str, usize>::new();
    for leaf in leaves.iter().filter(|leaf| !leaf.must_be_encrypted) {
        for key in leaf.keys.iter().collect::<HashSet<_>>() {
            let cost = costs.entry(key).or_default();
            *cost = cost.saturating_add(if leaf.is_identity { COST_OF_IDENTITY } else { 1 });
        }
    }
    let mut chosen = BTreeSet::new();
    for leaf in leaves.iter().filter(|leaf| leaf.must_be_encrypted) {
        if !leaf.keys.iter().any(|key| chosen.contains(key)) {
            // Of keys that cost the same, the outermost is taken, so that the rule seldom changes.
            chosen.extend(leaf.keys.iter().copied().min_by_key(|key| costs.get(key)));
        }
    }
    Some(Rule::of_keys(chosen))
}

fn leaves<'a>(document: &'a Node, secret: &SecretFields<'a>, rule: &Rule) -> Vec<Leaf<'a>> {
    let is_secret_kind = document.kind() == "Secret" && !document.is_opted_out();
    let selected: HashSet<Vec<Step<'_>>> = rule.selected_fields(document).into_iter().collect();
    let mut leaves = Vec::new();
    document.visit(&mut |path, node| {
        if node.text().is_some_and(|text| !text.is_empty()) {
            let keys: Vec<&str> = path.iter().filter_map(|step| step.key()).collect();
            let is_identity = IDENTITY.contains(&&keys[..]);
            let is_selected_by_rule = selected.contains(path);
            let must_be_encrypted =
                secret.contains(path) || (is_secret_kind && is_selected_by_rule && !is_identity);
            leaves.push(Leaf { keys, must_be_encrypted, is_selected_by_rule, is_identity });
        }
    });
    leaves
}

pub fn has_secret_identity(secret: &SecretFields<'_>) -> bool {
    IDENTITY.iter().any(|keys| secret.contains(&keys.iter().map(|key| Step::Key(key)).collect::<Vec<_>>()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    #[test]
    fn the_rule_covers_each_secret_and_as_little_else_as_it_can() {
        let values_only = Rule::of_keys(["data", "stringData"]);
        for (text, expected) in [
            ("{kind: Service, spec: {port: 80}}", None),
            ("{kind: Secret, metadata: {name: a}, stringData: {a: pw}}", Some(&["data", "stringData"][..])),
            ("{kind: ConfigMap, data: {a: pw, b: open}}", Some(&["a"])),
            ("{kind: Ingress, spec: {class: a, rules: [{host: pw}, {host: pw}]}}", Some(&["rules"])),
            (
                "{kind: Pod, metadata: {name: a}, spec: {image: a, env: [{name: pw, value: open}]}}",
                Some(&["env"]),
            ),
            (
                "{kind: Secret, metadata: {name: a, labels: {b: pw, c: open}}, data: {a: open}}",
                Some(&["b", "data"]),
            ),
        ] {
            let (document, mut secret) = (&yaml::parse(text).unwrap()[0], SecretFields::new());
            document
                .visit(&mut |path, node| secret.extend((node.text() == Some("pw")).then(|| path.to_vec())));
            let (chosen, expected) = (
                choose(&[(document, secret)], &values_only),
                expected.map(|keys| Rule::of_keys(keys.iter().copied())),
            );
            assert_eq!(chosen.as_ref().map(Rule::setting), expected.as_ref().map(Rule::setting), "{text}");
        }
    }
}
