//! Plants secrets, moves them with replacements, variables and Helm, and changes some. `unsops diff` must show none of
//! them, and report each change. `unsops trace` must name each field that a change reaches.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use regex::Regex;
use serde_json::{Map, Value, json};

use super::{one_in, pick, rounds};
use crate::diff::{commit, set};
use crate::flux::releases::{release, write_chart};
use crate::flux::{DECRYPTION, checkout, kustomization, parse, secret, variables_from};
use crate::support::{Sandbox, VALUES_ONLY};

tests! {
    a_diff_shows_no_secret_and_reports_each_change: ["kustomize", "sops", "helm"],
    a_trace_names_each_field_that_changes_with_a_secret: ["kustomize", "sops", "helm"],
}

const SECRETS: usize = 15;
const ARGUMENTS: &str = "--flux root.yaml --helm";

#[derive(Clone, Copy, PartialEq)]
enum Carrier {
    Replacement,
    Variable,
    Helm,
}

/// The secret `kN` ends up in the field `spec.sinkN` of the object that is named after its carrier.
struct Planted {
    key: String,
    sink: String,
    carrier: Carrier,
    value: Value,
    /// What the sink holds in the repository.
    written: String,
    new_value: Option<Value>,
}

impl Carrier {
    /// The encrypted file, and the map in it that holds the secrets.
    fn place(self) -> (&'static str, &'static str) {
        match self {
            Self::Replacement => ("app/source.yaml", "spec"),
            Self::Variable => ("settings/variables.yaml", "stringData"),
            Self::Helm => ("app/values.yaml", "secrets"),
        }
    }
}

fn text(rng: &mut Rng) -> Value {
    format!("pw-{}", rng.u64(10_000_000_000..)).into()
}

/// Too long to be a placeholder, and short enough for Helm to print it without an exponent.
fn number(rng: &mut Rng) -> Value {
    rng.u32(100_000..1_000_000).into()
}

fn plant(rng: &mut Rng, index: usize) -> Planted {
    let carrier = [Carrier::Replacement, Carrier::Variable, Carrier::Helm][index % 3];
    let (key, flag) = (format!("k{index}"), rng.bool());
    let (mut value, mut other, functions): (Value, Value, &[&str]) = match rng.u8(..3) {
        0 => (
            text(rng),
            text(rng),
            &["quote", "b64enc", "sha256sum | quote", "upper", "substr 3 12 | quote", "toJson | b32enc"],
        ),
        1 => (
            number(rng),
            number(rng),
            &["int", "int | add 7", "toString | b64enc", "toString | sha1sum | quote"],
        ),
        _ => (flag.into(), (!flag).into(), &["toString", "not", "ternary \"a\" \"b\"", "toString | b64enc"]),
    };
    let written = match carrier {
        Carrier::Replacement => "unset".to_owned(),
        Carrier::Helm => format!("{{{{ .Values.secrets.{key} | {} }}}}", pick(rng, functions)),
        Carrier::Variable => {
            [value, other] = [value, other].map(|own| own.to_string().trim_matches('"').into());
            pick(rng, &["${V}", "a-${V}-b", "x${V^^}", "x${V:1}", "|\n    first\n    a ${V}\n    last"])
                .replace('V', &key)
        }
    };
    let new_value = one_in(rng, 3).then_some(other);
    Planted { key, sink: format!("sink{index}"), carrier, value, written, new_value }
}

fn write(sandbox: &Sandbox, planted: &[Planted]) {
    let of = |carrier| planted.iter().filter(move |own| own.carrier == carrier);
    let values = |carrier| {
        Value::from(of(carrier).map(|own| (own.key.clone(), own.value.clone())).collect::<Map<_, _>>())
    };
    let thing = |name: &str, spec: &str| {
        format!("apiVersion: example.com/v1\nkind: Thing\nmetadata: {{name: {name}}}\nspec:{spec}\n")
    };
    let sinks =
        |carrier| of(carrier).map(|own| format!("\n  {}: {}", own.sink, own.written)).collect::<String>();

    let spec = format!("{DECRYPTION}\n{}", variables_from("Secret", "variables"));
    sandbox.write("root.yaml", kustomization("app", &spec) + &kustomization("settings", DECRYPTION));
    sandbox.encrypt(
        "settings/variables.yaml",
        secret("variables", &values(Carrier::Variable).to_string()),
        VALUES_ONLY,
    );
    sandbox.write("app/variable.yaml", thing("variable", &sinks(Carrier::Variable)));

    sandbox.encrypt(
        "app/source.yaml",
        thing("source", &format!(" {}", values(Carrier::Replacement))),
        "--encrypted-regex spec",
    );
    sandbox.write("app/replacement.yaml", thing("replacement", " {}"));
    let replacement = |own: &Planted| {
        let target = json!({"select": {"name": "replacement"}, "fieldPaths": [format!("spec.{}", own.sink)], "options": {"create": true}});
        json!({"source": {"name": "source", "fieldPath": format!("spec.{}", own.key)}, "targets": [target]})
    };

    sandbox.encrypt("app/values.yaml", format!("secrets: {}", values(Carrier::Helm)), "");
    sandbox.write("app/release.yaml", release("web", "valuesFrom: [{kind: Secret, name: values}]"));
    write_chart(sandbox, "chart", "c", "1.0.0");
    sandbox.write("chart/templates/printer.yaml", thing("helm", &sinks(Carrier::Helm)));
    let top = json!({
        "resources": ["variable.yaml", "source.yaml", "replacement.yaml", "release.yaml"],
        "secretGenerator": [{"name": "values", "namespace": "flux-system", "files": ["values.yaml"]}],
        "generatorOptions": {"disableNameSuffixHash": true},
        "replacements": of(Carrier::Replacement).map(replacement).collect::<Value>(),
    });
    sandbox.write("app/kustomization.yaml", top.to_string());
}

/// Each planted value and each value in a sink, if it is long enough not to turn up by chance.
fn telltales(sandbox: &Sandbox) -> Vec<String> {
    let objects = parse(&sandbox.sh("unsops flux root.yaml --helm").ok());
    let maps = objects
        .iter()
        .filter(|object| object["kind"] != "HelmRelease")
        .flat_map(|object| ["spec", "stringData", "data"].map(|map| &object[map]));
    let values = maps.filter_map(Value::as_object).flat_map(Map::values);
    let texts = values.map(|value| value.to_string().trim_matches('"').to_owned());
    texts
        .filter(|text| {
            text.len() >= 6 && !["true", "false"].iter().any(|word| text.to_lowercase().contains(&word[1..]))
        })
        .collect()
}

fn a_diff_shows_no_secret_and_reports_each_change() {
    let shown_value = Regex::new(r"(?:sink|k)\d+: ([^\n\x22]*)").unwrap();
    let hidden_value = Regex::new(r"^(\|-?|(a-|x)?<secret[a-z, -]*>(-b)?)$").unwrap();
    for (seed, mut rng) in rounds(5) {
        let (sandbox, planted) =
            (checkout(&[]), (0..SECRETS).map(|index| plant(&mut rng, index)).collect::<Vec<_>>());
        write(&sandbox, &planted);
        commit(&sandbox);
        let mut telltales = self::telltales(&sandbox);
        let mut expected = BTreeSet::new();
        for own in &planted {
            let (file, map) = own.carrier.place();
            if let Some(value) = &own.new_value {
                set(&sandbox, file, &format!("{map}.{}", own.key), value.clone());
                expected.insert(format!("spec.{}", own.sink));
            }
        }
        telltales.extend(self::telltales(&sandbox));
        assert!(telltales.len() > SECRETS);

        for mode in ["", "--redact"] {
            let [text, markdown, json] = ["text", "markdown", "json"]
                .map(|format| sandbox.sh(&format!("unsops diff {ARGUMENTS} {mode} --format {format}")).ok());
            for output in [&text, &markdown, &json] {
                // The commit's hash is made of digits too.
                let output = output.split_once("changes").or(output.split_once('\n')).unwrap_or_default().1;
                assert!(!telltales.iter().any(|secret| output.contains(secret)), "seed {seed}:\n{output}");
                for found in shown_value.captures_iter(output) {
                    assert!(hidden_value.is_match(&found[1]), "seed {seed}: {}\n{output}", &found[0]);
                }
            }
            let diff: Value = serde_json::from_str(&json).unwrap();
            let fields = diff["changes"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|change| change["fields"].as_array().unwrap());
            let names = fields.map(|field| field["field"].as_str().unwrap().to_owned());
            assert_eq!(
                names.filter(|name| name.contains("sink")).collect::<BTreeSet<_>>(),
                expected,
                "seed {seed} {mode}:\n{text}"
            );
            for output in [&text, &markdown] {
                assert!(
                    output.matches("<secret changed>").count() >= expected.len(),
                    "seed {seed}:\n{output}"
                );
            }
        }
    }
}

/// Each scalar of a render with keys, by the position of its object and its field.
fn scalars(sandbox: &Sandbox) -> BTreeMap<(usize, String), Value> {
    fn collect(value: &Value, position: usize, field: &str, all: &mut BTreeMap<(usize, String), Value>) {
        match value {
            Value::Object(map) => map.iter().for_each(|(key, child)| {
                collect(child, position, format!("{field}.{key}").trim_start_matches('.'), all)
            }),
            Value::Array(items) => (0..)
                .zip(items)
                .for_each(|(index, item)| collect(item, position, &format!("{field}[{index}]"), all)),
            _ => drop(all.insert((position, field.to_owned()), value.clone())),
        }
    }
    let mut all = BTreeMap::new();
    for (position, object) in parse(&sandbox.sh("unsops flux root.yaml --helm").ok()).iter().enumerate() {
        collect(object, position, "", &mut all);
    }
    all
}

fn a_trace_names_each_field_that_changes_with_a_secret() {
    let mut traced = 0;
    for (seed, mut rng) in rounds(4) {
        let (sandbox, planted) =
            (checkout(&[]), (0..SECRETS).map(|index| plant(&mut rng, index)).collect::<Vec<_>>());
        write(&sandbox, &planted);
        let mut before = scalars(&sandbox);
        for own in planted.iter().filter(|own| own.new_value.is_some()) {
            let (file, map) = own.carrier.place();
            let command = format!(
                "SOPS_AGE_KEY_FILE= unsops trace {ARGUMENTS} --secret {file}:{} --format json",
                own.key
            );
            let trace: Value = serde_json::from_str(&sandbox.sh(&command).ok()).unwrap();
            let places = trace["files"][0]["values"][0]["places"].as_array().unwrap();
            let named: BTreeSet<String> = places
                .iter()
                .map(|place| format!("{} {} {}", place["kind"], place["name"], place["field"]))
                .collect();

            set(&sandbox, file, &format!("{map}.{}", own.key), own.new_value.clone().unwrap());
            let after = scalars(&sandbox);
            let of_object = |position: usize, field: &str| &after[&(position, field.to_owned())];
            let changed: BTreeSet<String> = after
                .iter()
                .filter(|(place, value)| before.get(place) != Some(value))
                .map(|((position, field), _)| {
                    format!(
                        "{} {} {field:?}",
                        of_object(*position, "kind"),
                        of_object(*position, "metadata.name")
                    )
                })
                .collect();
            assert!(
                !changed.is_empty() && changed == named,
                "seed {seed}, {}:\n{changed:#?}\n{named:#?}",
                own.written
            );
            (before, traced) = (after, traced + 1);
        }
    }
    assert!(traced > 0);
}
