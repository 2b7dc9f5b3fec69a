//! Makes random edits to random clusters. `unsops diff` must report just what differs between two whole renders, and
//! without keys it must name every Kustomization that it names with them.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::Value;

use super::{one_in, pick, rounds};
use crate::diff::{commit, set};
use crate::flux::releases::{release, write_chart};
use crate::flux::{DECRYPTION, checkout, config_map, kustomization, parse, secret, source};
use crate::support::{Sandbox, VALUES_ONLY, snapshot};

tests! {
    a_diff_equals_two_whole_renders: ["kustomize", "sops", "helm"],
}

const ARGUMENTS: &str = "cluster --helm --supply supplied.yaml --source flux-system/vendor=vendor";
const COMMITS: usize = 3;

/// Each `v0` in a file is a value that an edit can change. So is each expression on a secret variable.
const VALUE: &str = "v0";
const EXPRESSIONS: [&str; 7] =
    ["v0", "${PLAIN}", "${DOMAIN}", "${MADE}", "${GIVEN}", "${INLINE}", "${LATE:=v0}"];

const TEMPLATE: &str = "apiVersion: v1
kind: ConfigMap
metadata: {name: '{{ .Release.Name }}-out', namespace: {{ .Release.Namespace }}}
data:
  fixed: v0
  values: {{ omit .Values \"switch\" | toJson | sha256sum }}
  generated: x{{ randAlphaNum 12 }}
  {{- if .Values.switch }}
  switched: v0
  {{- end }}
";

/// What has happened to each object, with the fields that differ as far as the first list.
type Changes = BTreeMap<String, (String, BTreeSet<String>)>;

fn random_cluster(rng: &mut Rng) -> Sandbox {
    let from_secrets = "postBuild: {substituteFrom: [{kind: Secret, name: secrets}]}";
    let sandbox = checkout(&[
        ("cluster/settings.yaml", &kustomization("settings", DECRYPTION)),
        ("cluster/made.yaml", &kustomization("made", from_secrets)),
        ("cluster/vendor.yaml", &source("HelmRepository", "vendor", "url: https://charts.invalid")),
        ("settings/plain.yaml", &config_map("plain", "{PLAIN: v0, UNUSED: v0}")),
        ("settings/values.yaml", &config_map("values", "{values.yaml: 'shared: v0'}")),
        ("made/a.yaml", &config_map("made", "{MADE: '${DOMAIN}', OTHER: v0}")),
        ("supplied.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: given}, data: {GIVEN: v0}}"),
        ("base/kustomization.yaml", "resources: [a.yaml]"),
        ("base/a.yaml", &config_map("base", "{a: v0}")),
    ]);
    sandbox.encrypt("settings/secrets.yaml", secret("secrets", "{DOMAIN: pw-a.example}"), VALUES_ONLY);
    sandbox.encrypt("settings/switch.yaml", secret("switch", "{values.yaml: 'switch: true'}"), VALUES_ONLY);
    for chart in ["chart", "vendor/c"] {
        write_chart(&sandbox, chart, "c", "1.0.0");
        sandbox.write(format!("{chart}/templates/printer.yaml"), TEMPLATE);
        sandbox.write(format!("{chart}/values.yaml"), "default: v0");
    }
    for number in 0..rng.usize(2..5) {
        let parent = if number > 0 && one_in(rng, 2) {
            format!("app{}", rng.usize(..number))
        } else {
            "cluster".to_owned()
        };
        add_app(&sandbox, &format!("app{number}"), &parent, rng);
    }
    sandbox
}

/// An app's folder has no kustomization, so that a file can be added or removed by itself.
fn add_app(sandbox: &Sandbox, name: &str, parent: &str, rng: &mut Rng) {
    let inputs = "{kind: ConfigMap, name: plain}, {kind: Secret, name: secrets}, {kind: ConfigMap, name: made}, \
                  {kind: ConfigMap, name: given}, {kind: ConfigMap, name: late, optional: true}";
    let inline = if parent == "cluster" { VALUE } else { pick(rng, &EXPRESSIONS) };
    let mut spec = format!("postBuild: {{substitute: {{INLINE: '{inline}'}}, substituteFrom: [{inputs}]}}");
    if one_in(rng, 2) {
        spec +=
            "\npatches: [{target: {kind: ConfigMap}, patch: '- {op: add, path: /data/patched, value: v0}'}]";
    }
    sandbox.write(format!("{parent}/{name}.yaml"), kustomization(name, &spec));
    let data = format!("{{a: '{}', b: '{}'}}", pick(rng, &EXPRESSIONS), pick(rng, &EXPRESSIONS));
    sandbox.write(format!("{name}/own.yaml"), config_map(name, &data));
    if one_in(rng, 2) {
        let generator = "{name: env, envs: [a.env], options: {disableNameSuffixHash: true}}";
        let overlay =
            format!("namePrefix: {name}-\nresources: [../../base]\nconfigMapGenerator: [{generator}]\n");
        sandbox.write(format!("{name}/overlay/kustomization.yaml"), overlay);
        sandbox.write(format!("{name}/overlay/a.env"), "A=v0\n");
    }
    if !one_in(rng, 3) {
        let chart =
            pick(rng, &["", "chart: {spec: {chart: c, sourceRef: {kind: HelmRepository, name: vendor}}}\n"]);
        let from = pick(rng, &["", "{kind: ConfigMap, name: values}", "{kind: Secret, name: switch}"]);
        let spec = format!("{chart}values: {{own: '{}'}}\nvaluesFrom: [{from}]", pick(rng, &EXPRESSIONS));
        sandbox.write(format!("{name}/release.yaml"), release(name, &spec));
    }
}

/// Returns what it has done.
fn edit(sandbox: &Sandbox, rng: &mut Rng) -> String {
    let word = format!("w{}", rng.u16(..));
    let run = |command: String| sandbox.sh(&command).ok() + &command;
    let app = format!("app{}", rng.usize(..2));
    match rng.u8(..16) {
        0 => {
            set(sandbox, "settings/secrets.yaml", "stringData.DOMAIN", format!("pw-{word}.example"));
            "a secret variable".to_owned()
        }
        1 => {
            let values = format!("switch: {}", rng.bool());
            run(format!("sops set settings/switch.yaml '[\"stringData\"][\"values.yaml\"]' '\"{values}\"'"))
        }
        2 | 3 => replace_one(sandbox, "${DOMAIN}", "${DOMAIN/./-}", rng),
        4 => replace_one(sandbox, "switched: v0", &format!("switched: {word}"), rng),
        5 => replace_one(sandbox, "kind: ConfigMap\n", "# A note.\nkind: ConfigMap\n", rng),
        6 => {
            sandbox.write(format!("{app}/late.yaml"), config_map(&word, "{a: v0}"));
            format!("a file in {app}")
        }
        7 => {
            sandbox.write("settings/late.yaml", config_map("late", &format!("{{LATE: {word}}}")));
            "an optional object".to_owned()
        }
        8 => {
            run(format!("rm -rf {app}/{}", pick(rng, &["release.yaml", "overlay", "late.yaml", "app2.yaml"])))
        }
        9 => {
            add_app(sandbox, &word, &app, rng);
            format!("a child of {app}")
        }
        _ => replace_one(sandbox, VALUE, &word, rng),
    }
}

/// Replaces `old` in one place of a plain file.
fn replace_one(sandbox: &Sandbox, old: &str, new: &str, rng: &mut Rng) -> String {
    let mut places = Vec::new();
    for (file, bytes) in snapshot(&sandbox.dir) {
        let text = String::from_utf8_lossy(&bytes).into_owned();
        if !file.iter().any(|step| step == ".git") && !text.contains("ENC[") {
            places.extend(text.match_indices(old).map(|(start, _)| (file.clone(), start)));
        }
    }
    let Some((file, start)) = rng.choice(places) else { return String::new() };
    let mut text = sandbox.read(&file);
    text.replace_range(start..start + old.len(), new);
    sandbox.write(&file, text);
    format!("{}: {old} -> {new}", file.display())
}

fn a_diff_equals_two_whole_renders() {
    let mut reported = 0;
    for (seed, mut rng) in rounds(4) {
        let sandbox = random_cluster(&mut rng);
        let mut old = whole_render(&sandbox);
        for _ in 0..COMMITS {
            commit(&sandbox);
            let edits: Vec<String> = (0..rng.usize(1..4)).map(|_| edit(&sandbox, &mut rng)).collect();
            let new = whole_render(&sandbox);
            let [with_keys, without_keys] = ["", "--redact"].map(|flag| {
                let printed =
                    sandbox.sh(&format!("unsops diff --flux {ARGUMENTS} --format json {flag}")).ok();
                assert!(!printed.contains("pw-"), "seed {seed}: {printed}");
                serde_json::from_str::<Value>(&printed).unwrap()
            });
            assert_eq!(reported_changes(&with_keys), changes_between(&old, &new), "seed {seed}: {edits:#?}");
            assert!(
                units(&with_keys).is_subset(&units(&without_keys)),
                "seed {seed}: {edits:#?}\n{without_keys:#}"
            );
            reported += reported_changes(&with_keys).len();
            old = new;
        }
    }
    assert!(reported > 10, "the edits have changed only {reported} objects");
}

fn title(kind: &Value, namespace: &Value, name: &Value) -> String {
    format!("{kind} {namespace} {name}")
}

fn whole_render(sandbox: &Sandbox) -> BTreeMap<String, Value> {
    let objects = parse(&sandbox.sh(&format!("unsops flux {ARGUMENTS}")).ok()).into_iter();
    let titled = |object: Value| {
        (title(&object["kind"], &object["metadata"]["namespace"], &object["metadata"]["name"]), object)
    };
    objects.map(titled).collect()
}

fn changes_between(old: &BTreeMap<String, Value>, new: &BTreeMap<String, Value>) -> Changes {
    let mut changes = Changes::new();
    for title in old.keys().chain(new.keys()) {
        let mut fields = BTreeSet::new();
        let change = match (old.get(title), new.get(title)) {
            (Some(old), Some(new)) => {
                add_differing_fields(old, new, "", &mut fields);
                "changed"
            }
            (None, _) => "added",
            (_, None) => "removed",
        };
        if change != "changed" || !fields.is_empty() {
            changes.insert(title.clone(), (change.to_owned(), fields));
        }
    }
    changes
}

fn add_differing_fields(old: &Value, new: &Value, field: &str, fields: &mut BTreeSet<String>) {
    if let (Some(old_map), Some(new_map)) = (old.as_object(), new.as_object()) {
        for key in old_map.keys().chain(new_map.keys()).filter(|key| *key != "generated") {
            add_differing_fields(
                &old[key],
                &new[key],
                format!("{field}.{key}").trim_start_matches('.'),
                fields,
            );
        }
    } else if old != new {
        fields.insert(field.to_owned());
    }
}

fn reported_changes(diff: &Value) -> Changes {
    let mut changes = Changes::new();
    // Each release here has a generated value, so an edit without any effect is reported too.
    for entry in
        diff["changes"].as_array().unwrap().iter().filter(|entry| entry["change"] != "may-have-changed")
    {
        let change = entry["change"].as_str().unwrap().to_owned();
        let fields = entry["fields"].as_array().unwrap().iter().filter(|_| change == "changed");
        let fields = fields.filter_map(|field| field["field"].as_str()?.split('[').next());
        // The twin does not see the switch, so it lacks that key.
        let fields = fields.map(|field| field.replace("<secret keys>", "switched")).collect();
        changes.insert(title(&entry["kind"], &entry["namespace"], &entry["name"]), (change, fields));
    }
    changes
}

fn units(diff: &Value) -> BTreeSet<&str> {
    diff["changes"].as_array().unwrap().iter().filter_map(|entry| entry["kustomization"].as_str()).collect()
}
