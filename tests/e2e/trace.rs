//! `unsops trace`, and what `diff` says of a secret's origin and readers.

use serde_json::{Value, json};

use crate::argocd::{application, repository};
use crate::diff::{commit, set, shown};
use crate::flux::releases::{release, write_chart};
use crate::flux::{DECRYPTION, checkout, config_map, kustomization, secret, variables_from};
use crate::support::{Sandbox, VALUES_ONLY};

tests! {
    each_value_leads_to_its_fields_and_their_readers: ["git", "sops", "kustomize", "helm"],
    one_secret_is_found_where_it_is_hashed: ["git", "sops", "kustomize", "helm"],
    only_what_nothing_reads_is_unused: ["git", "sops", "kustomize", "helm"],
    applications_and_plain_builds_are_traced_too: ["git", "sops", "kustomize"],
    a_diff_names_the_secret_and_what_will_not_restart: ["git", "sops", "kustomize", "helm"],
}

/// A Deployment in the namespace of the other objects. `container` holds the fields of its one container.
pub fn deployment(name: &str, annotations: &str, container: &str) -> String {
    format!(
        "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}, namespace: flux-system, annotations: {{{annotations}}}}}\n\
         spec: {{template: {{spec: {{containers: [{{name: a, {container}}}]}}}}}}\n"
    )
}

pub fn reading(secret: &str, key: &str) -> String {
    format!("env: [{{name: A, valueFrom: {{secretKeyRef: {{name: {secret}, key: {key}}}}}}}]")
}

fn cluster() -> Sandbox {
    let spec = format!("{DECRYPTION}\n{}", variables_from("Secret", "variables"));
    let objects = deployment("web", "", &reading("db", "password"))
        + &deployment("worker", "reloader.stakater.com/auto: 'true'", &reading("db", "password"))
        + &config_map("hosts", "{host: 'shop.${DOMAIN}', cut: 'x${SALT:2}'}")
        + &release("chart", "valuesFrom: [{kind: Secret, name: db, valuesKey: token, targetPath: token}]")
        + "---\napiVersion: example.com/v1\nkind: Backup\nmetadata: {name: nightly, namespace: flux-system}\nspec: {login: backup}\n";
    let sandbox = checkout(&[
        ("root.yaml", &(kustomization("app", &spec) + &kustomization("settings", DECRYPTION))),
        ("app/objects.yaml", &objects),
    ]);
    write_chart(&sandbox, "chart", "c", "1.0.0");
    sandbox.write(
        "chart/templates/printer.yaml",
        config_map("hashed", "{sum: x{{ sha256sum .Values.token }} }"),
    );
    for (path, content) in [
        ("app/db.yaml", secret("db", "{password: pw-db, token: pw-token, old: pw-old}")),
        ("app/backup.yaml", secret("backup", "{key: pw-backup}")),
        (
            "settings/variables.yaml",
            secret("variables", "{DOMAIN: pw-domain, OTHER: pw-other, SALT: pw-salt}"),
        ),
        ("forgotten.yaml", secret("forgotten", "{a: pw-forgotten}")),
    ] {
        sandbox.encrypt(path, content, VALUES_ONLY);
    }
    sandbox
}

/// What `unsops trace ARGUMENTS` prints with no key at hand.
#[track_caller]
fn traced(sandbox: &Sandbox, arguments: &str) -> String {
    let output = sandbox.sh(&format!("SOPS_AGE_KEY_FILE= unsops trace {arguments}")).ok();
    assert!(!["pw-", "cHct", "redacted"].iter().any(|mark| output.contains(mark)), "{output}");
    output
}

#[track_caller]
fn assert_has(output: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| output.contains(part)), "{parts:#?}\n{output}");
}

fn each_value_leads_to_its_fields_and_their_readers() {
    assert_has(
        &traced(&cluster(), "--flux root.yaml"),
        &[
            "├── stringData.password
│   └── Secret flux-system/db (Kustomization flux-system/app): stringData.password
│       ├── read by Deployment flux-system/web: env
│       └── read by Deployment flux-system/worker: env
",
            "read by HelmRelease flux-system/chart: valuesFrom",
            "mentioned by Backup flux-system/nightly: spec.login",
            "ConfigMap flux-system/hosts (Kustomization flux-system/app): data.host",
        ],
    );
}

fn one_secret_is_found_where_it_is_hashed() {
    let sandbox = cluster();
    let trace: Value = serde_json::from_str(&traced(
        &sandbox,
        "--flux root.yaml --helm --secret app/db.yaml:token --format json",
    ))
    .unwrap();
    let places = trace["files"][0]["values"][0]["places"].as_array().unwrap();
    let fields: Value = places.iter().map(|place| json!([place["name"], place["field"]])).collect();
    assert_eq!(fields, json!([["db", "stringData.token"], ["hashed", "data.sum"]]));
    for (secret, words) in [
        ("app/db.yaml:typo", "stringData.password"),
        ("root.yaml", "not encrypted"),
        ("missing.yaml:a", "missing.yaml"),
    ] {
        sandbox.sh(&format!("unsops trace --flux root.yaml --secret {secret}")).refused(&[words]);
    }
}

fn only_what_nothing_reads_is_unused() {
    let trace: Value =
        serde_json::from_str(&traced(&cluster(), "--flux root.yaml --unused --format json")).unwrap();
    let values =
        trace["files"].as_array().unwrap().iter().flat_map(|file| file["values"].as_array().unwrap());
    let mut keys: Vec<&str> = values.map(|value| value["key"].as_str().unwrap()).collect();
    keys.sort_unstable();
    assert_eq!(keys, ["stringData.OTHER", "stringData.old"]);
    assert_eq!(trace["unrendered"], json!([{ "file": "forgotten.yaml", "near": false, "doubtful": false }]));

    let sandbox = cluster();
    sandbox.encrypt("app/extra.yaml", secret("extra", "{key: pw-extra}"), VALUES_ONLY);
    assert_has(
        &traced(&sandbox, "--flux root.yaml --unused"),
        &["stringData.key: a chart in its namespace may read it"],
    );
    assert_has(&traced(&sandbox, "--flux root.yaml --unused --helm"), &["stringData.key\n"]);
    sandbox.write("root.yaml", sandbox.read("root.yaml") + &kustomization("missing", ""));
    assert_has(
        &traced(&sandbox, "--flux root.yaml --unused --skip missing"),
        &["stringData.key: something that did not render"],
    );
}

fn applications_and_plain_builds_are_traced_too() {
    let generator = "[{name: db, namespace: flux-system, envs: [db.env], files: [key.pem]}]";
    let sandbox = repository(&[
        ("root.yaml", &application("web", "path: web")),
        ("web/kustomization.yaml", &format!("resources: [web.yaml]\nsecretGenerator: {generator}")),
        ("web/web.yaml", &deployment("web", "", &reading("db", "PASSWORD"))),
    ]);
    sandbox.encrypt("web/db.env", "PASSWORD=pw-db\n", "");
    sandbox.encrypt("web/key.pem", "pw-pem\n", "");
    for arguments in ["web", "--argocd root.yaml"] {
        assert_has(
            &traced(&sandbox, arguments),
            &["data.PASSWORD", "read by Deployment flux-system/web: env", "the file is encrypted whole"],
        );
        assert_has(
            &traced(&sandbox, &format!("{arguments} --secret web/db.env")),
            &["secretKeyRef.name, in a hash suffix"],
        );
    }
}

fn a_diff_names_the_secret_and_what_will_not_restart() {
    let sandbox = cluster();
    commit(&sandbox);
    set(&sandbox, "app/db.yaml", "stringData.password", "pw-new");
    sandbox.write("app/objects.yaml", sandbox.read("app/objects.yaml").replace("${DOMAIN}", "${OTHER}"));
    for mode in ["", "--redact"] {
        assert_has(
            &shown(&sandbox, &format!("--flux root.yaml {mode}")),
            &[
                "# read by Deployment flux-system/web (env), which will not restart by itself\n",
                "# read by Deployment flux-system/worker (env), which is restarted by Reloader\n",
                "# data.host was from settings/variables.yaml:stringData.DOMAIN, and is from settings/variables.yaml:stringData.OTHER\n",
            ],
        );
    }
}
