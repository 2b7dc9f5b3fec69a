//! `unsops check --flux` and `--argocd`.

use serde_json::Value;

use crate::argocd::{application, repository};
use crate::flux::{DECRYPTION, checkout, config_map, kustomization, secret};
use crate::support::{Sandbox, VALUES_ONLY};
use crate::trace::{deployment, reading};

tests! {
    each_broken_reference_is_found_and_can_be_silenced: ["git", "sops", "kustomize"],
    a_secret_that_something_will_make_is_not_missing: ["git", "kustomize"],
    what_only_a_key_would_show_is_no_error: ["git", "sops", "kustomize"],
    applications_are_checked_too: ["git", "sops"],
}

/// Each finding as `severity code file`, in that order. No key is at hand.
#[track_caller]
fn findings(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let outcome =
        sandbox.sh(&format!("SOPS_AGE_KEY_FILE= unsops check {arguments} --format json")).leaks_nothing();
    let all: Vec<Value> = serde_json::from_str(&outcome.stdout).unwrap();
    let mut found: Vec<String> = all
        .iter()
        .map(|finding| ["severity", "code", "file"].map(|key| finding[key].as_str().unwrap()).join(" "))
        .collect();
    found.sort();
    assert_eq!(outcome.succeeded(), !found.iter().any(|finding| finding.starts_with("error")), "{outcome:?}");
    found
}

fn each_broken_reference_is_found_and_can_be_silenced() {
    let sandbox = checkout(&[
        (
            "root.yaml",
            &(kustomization("app", DECRYPTION)
                + &kustomization("other", "dependsOn: [{name: app}, {name: typo}]")),
        ),
        ("app/kustomization.yaml", "resources: [db.yaml, key.yaml, name.yaml, fine.yaml, map.yaml]"),
        ("app/key.yaml", &deployment("key", "", &reading("db", "pasword"))),
        ("app/name.yaml", &deployment("name", "", &reading("bd", "password"))),
        ("app/fine.yaml", &deployment("fine", "", &reading("db", "spare, optional: true"))),
        ("app/map.yaml", &config_map("map", "{}")),
        ("other/map.yaml", &config_map("map", "{}")),
    ]);
    sandbox.encrypt("app/db.yaml", secret("db", "{password: pw-db}"), VALUES_ONLY);
    sandbox.encrypt("app/old.yaml", secret("old", "{password: pw-old}"), VALUES_ONLY);
    let expected = [
        "error broken-reference app/key.yaml",
        "error broken-reference root.yaml",
        "warning applied-twice other/map.yaml",
        "warning broken-reference app/name.yaml",
        "warning unused app/old.yaml",
    ];
    assert_eq!(findings(&sandbox, "--flux root.yaml"), expected);
    assert_eq!(findings(&sandbox, "--flux root.yaml --exclude app/"), [expected[1], expected[2]]);
    for finding in expected {
        let [_, code, file] = finding.split(' ').collect::<Vec<_>>()[..] else { unreachable!() };
        sandbox.write(file, format!("{}# unsops:allow-{code}\n", sandbox.read(file)));
    }
    assert_eq!(findings(&sandbox, "--flux root.yaml"), [""; 0]);
}

fn a_secret_that_something_will_make_is_not_missing() {
    let mut objects = String::new();
    for (name, api_version, kind, spec) in [
        ("a", "external-secrets.io/v1", "ExternalSecret", "dataFrom: [{extract: {key: a}}]"),
        ("b", "bitnami.com/v1alpha1", "SealedSecret", "encryptedData: {key: AgB}"),
        ("c", "cert-manager.io/v1", "Certificate", "secretName: c"),
    ] {
        objects += &format!(
            "---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: flux-system}}\nspec: {{{spec}}}\n"
        );
    }
    objects.extend(["a", "b", "c", "d"].map(|name| deployment(name, "", &reading(name, "key"))));
    let sandbox = checkout(&[
        ("root.yaml", &kustomization("app", "")),
        ("app/all.yaml", &objects),
        ("../supplied.yaml", &secret("d", "{key: pw-d}")),
    ]);
    assert_eq!(findings(&sandbox, "--flux root.yaml"), ["warning broken-reference app/all.yaml"]);
    assert_eq!(findings(&sandbox, "--flux root.yaml --supply ../supplied.yaml"), [""; 0]);
}

fn what_only_a_key_would_show_is_no_error() {
    let root = kustomization("db", DECRYPTION)
        + &kustomization("more", DECRYPTION)
        + &kustomization("app", &format!("{DECRYPTION}\ndependsOn: [{{name: hidden}}]"));
    let sandbox = checkout(&[
        ("root.yaml", &root),
        ("app/kustomization.yaml", "resources: [web.yaml]\npatches: [{path: patch.yaml}]"),
        ("app/web.yaml", &deployment("web", "", &reading("db", "default"))),
    ]);
    sandbox.encrypt("app/patch.yaml", deployment("web", "", &reading("db", "password")), "");
    sandbox.encrypt("db/db.yaml", secret("db", "{password: pw-db}"), VALUES_ONLY);
    sandbox.encrypt("more/hidden.yaml", kustomization("hidden", ""), "");
    let found = findings(&sandbox, "--flux root.yaml");
    for expected in ["note broken-reference app/web.yaml", "warning broken-reference root.yaml"] {
        assert!(found.iter().any(|finding| finding == expected), "{found:?}");
    }
}

fn applications_are_checked_too() {
    let sandbox = repository(&[
        ("root.yaml", &(application("web", "path: web") + &application("db", "path: db"))),
        ("web/web.yaml", &deployment("web", "", &reading("db", "pasword"))),
    ]);
    sandbox.encrypt("db/db.yaml", secret("db", "{password: pw-db}"), VALUES_ONLY);
    assert_eq!(findings(&sandbox, "--argocd root.yaml"), ["error broken-reference web/web.yaml"]);
}
