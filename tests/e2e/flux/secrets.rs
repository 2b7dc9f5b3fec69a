//! Encrypted files in a cluster: what is rendered, what Flux would fail on, and what a message may show.

use serde_json::json;

use super::hierarchy::cluster;
use super::judge::agreed;
use super::{
    DECRYPTION, app, checkout, config_map, find, kustomization, names, parse, rendered,
    rendered_with_messages, rendered_with_warning, secret, variables_from,
};
use crate::support::{VALUES_ONLY, function_config};

tests! {
    what_flux_decrypts_renders_without_a_warning: ["flux", "kustomize", "sops"],
    what_flux_would_not_decrypt_is_refused: ["kustomize", "sops"],
    ciphertext_that_flux_never_applies_is_no_fault: ["kustomize", "sops"],
    an_embedded_file_is_printed_in_the_format_of_its_key: ["kustomize", "sops"],
    an_embedded_file_is_opened_only_under_a_secrets_data: ["kustomize", "sops"],
    supplied_objects_stand_for_those_outside_git: ["kustomize", "sops"],
    no_message_shows_a_secret_variable: ["kustomize", "sops"],
    a_warning_shows_no_secret_name_or_prefix: ["kustomize", "sops"],
    a_message_names_no_file_in_a_secret_folder: ["kustomize", "sops"],
    a_sops_secret_is_opened_only_where_flux_would: ["kustomize", "sops"],
    redaction_needs_no_key: ["kustomize", "sops"],
    the_mac_is_checked_unless_it_is_waived: ["kustomize", "sops"],
}

fn what_flux_decrypts_renders_without_a_warning() {
    let top = "resources: [db.yaml, base.yaml]\npatches: [{path: patch.yaml}]\n\
               secretGenerator: [{name: generated, envs: [a.env], files: [values.yaml]}]";
    let spec = format!("{DECRYPTION}\ntargetNamespace: shop\npostBuild: {{substitute: {{USER: shop}}}}");
    let sandbox =
        app(&spec, &[("app/kustomization.yaml", top), ("app/base.yaml", &secret("base", "{a: b}"))]);
    sandbox.encrypt("app/db.yaml", secret("db", "{url: 'pw-${USER}'}"), VALUES_ONLY);
    sandbox.encrypt("app/patch.yaml", secret("base", "{c: pw-c}"), VALUES_ONLY);
    sandbox.encrypt("app/a.env", "TOKEN=pw-token\n", "");
    sandbox.encrypt("app/values.yaml", "key: pw-key\n", "");
    let objects = agreed(&sandbox, "root.yaml");
    assert_eq!(objects, rendered(&sandbox, "root.yaml"));
    assert_eq!(find(&objects, "db")["stringData"]["url"], "pw-shop");
    assert_eq!(find(&objects, "base")["stringData"], json!({"a": "b", "c": "pw-c"}));
}

fn what_flux_would_not_decrypt_is_refused() {
    let sandbox =
        app("", &[("app/plain.yaml", &secret("db", "{a: b}")), ("app/own.yaml", &function_config(""))]);
    sandbox.encrypt("app/db.yaml", secret("db", "{a: pw-base}"), VALUES_ONLY);
    sandbox.encrypt("app/patch.yaml", secret("db", "{b: pw-patch}"), VALUES_ONLY);
    sandbox.encrypt("app/a.env", "TOKEN=pw-token\n", "");
    sandbox.encrypt("app/whole.yaml", secret("whole", "{a: pw-whole}"), "");
    sandbox.encrypt("app/variables.yaml", "TOKEN: pw-token\n", "");
    sandbox.write("app/large.txt", "x".repeat(6 << 20));
    let patch = "{target: {kind: Secret}, patch: '- {op: add, path: /stringData/b, value: plain}'}";
    let plain_patch = format!("{DECRYPTION}\nnamePrefix: a-\npatches: [{patch}]");
    for (spec, top, words) in [
        ("", "resources: [db.yaml]", ["app/db.yaml", "no decryption.provider"]),
        (
            DECRYPTION,
            "resources: [db.yaml]\npatches: [{path: patch.yaml}]",
            ["app/patch.yaml", "both encrypted"],
        ),
        (&plain_patch, "resources: [db.yaml]", ["app/db.yaml", "the build changes a field"]),
        (
            &format!("{DECRYPTION}\ntargetNamespace: a"),
            "resources: [whole.yaml]",
            ["app/whole.yaml", "the build changes"],
        ),
        (DECRYPTION, "configMapGenerator: [{name: a, envs: [a.env]}]", ["app/a.env", "configMapGenerator"]),
        (
            DECRYPTION,
            "resources: [plain.yaml]\npatchesStrategicMerge: [patch.yaml]",
            ["app/patch.yaml", "patchesStrategicMerge"],
        ),
        (DECRYPTION, "resources: [db.yaml]\ntransformers: [own.yaml]", ["app/own.yaml", "Flux runs none"]),
        (
            DECRYPTION,
            "secretGenerator: [{name: a, envs: [variables.yaml]}]",
            ["app/variables.yaml", "as dotenv"],
        ),
        (DECRYPTION, "secretGenerator: [{name: a, env: a.env}]", ["app/a.env", "under `envs`"]),
        (DECRYPTION, "secretGenerator: [{name: a, files: [large.txt]}]", ["app/large.txt", "5 MiB"]),
    ] {
        sandbox.write("root.yaml", kustomization("app", spec));
        sandbox.write("app/kustomization.yaml", top);
        let said = sandbox.sh("unsops flux root.yaml").refused(&words);
        assert_eq!(said.matches("error").count(), 1, "{said}");
    }
}

fn ciphertext_that_flux_never_applies_is_no_fault() {
    let sandbox = app("", &[("app/map.yaml", &config_map("map", "{}"))]);
    sandbox.encrypt("app/db.yaml", secret("db", "{a: pw-a}"), VALUES_ONLY);
    let opt_out = "{kustomize.toolkit.fluxcd.io/decrypt: disabled}";
    for top in [
        "resources: [map.yaml, db.yaml]\npatches: [{target: {kind: Secret}, patch: '{$patch: delete, kind: Secret, metadata: {name: db}}'}]".to_owned(),
        format!("resources: [db.yaml]\ncommonAnnotations: {opt_out}"),
        format!("configMapGenerator: [{{name: a, files: [db.yaml], options: {{annotations: {opt_out}}}}}]"),
    ] {
        sandbox.write("app/kustomization.yaml", &top);
        let objects = rendered(&sandbox, "root.yaml");
        assert!(objects.len() == 1 && !objects[0].to_string().contains("pw-"), "{top}");
    }
}

fn an_embedded_file_is_printed_in_the_format_of_its_key() {
    let sandbox = app(DECRYPTION, &[]);
    sandbox.encrypt("app/login.yaml", "user: a\npassword: pw-a\n", "");
    for (key, format) in [(".dockerconfigjson", "json"), ("a.env", "dotenv"), ("a.yml", "yaml")] {
        sandbox.write(
            "app/kustomization.yaml",
            format!("secretGenerator: [{{name: s, files: ['{key}=login.yaml']}}]"),
        );
        let object = &rendered(&sandbox, "root.yaml")[0];
        let expected =
            sandbox.sh(&format!("sops decrypt --output-type {format} app/login.yaml | base64")).ok();
        assert_eq!(
            object["data"][key].as_str().unwrap().replace('\n', ""),
            expected.replace('\n', ""),
            "{key}"
        );

        // Flux opens a file of another format only after the build, so its ciphertext gives the hash.
        let on_ciphertext = &parse(&sandbox.sh("kustomize build app").ok())[0];
        assert_eq!(
            object["metadata"]["name"] == on_ciphertext["metadata"]["name"],
            format != "yaml",
            "{key}"
        );
        assert!(!sandbox.sh("unsops flux root.yaml --redact").ok().contains("cHct"));
    }
    sandbox.write("app/kustomization.yaml", "secretGenerator: [{name: s, files: [login=login.yaml]}]");
    sandbox.sh("unsops flux root.yaml").refused(&["data.login", "cannot be printed as binary"]);
}

fn an_embedded_file_is_opened_only_under_a_secrets_data() {
    let sandbox = app(DECRYPTION, &[]);
    sandbox.encrypt("a.yaml", "password: pw-a\n", "");
    let (text, encoded) = (sandbox.read("a.yaml"), sandbox.sh("base64 < a.yaml | tr -d '\\n'").ok());
    sandbox.write(
        "app/a.yaml",
        config_map("a", &format!("{{a.yaml: {encoded}}}")).replace("ConfigMap", "Secret"),
    );
    assert_eq!(rendered(&sandbox, "root.yaml")[0]["data"]["a.yaml"], "cGFzc3dvcmQ6IHB3LWEK");

    let entries = json!({"a.yaml": text}).to_string();
    for manifest in [config_map("a", &entries), secret("a", &entries)] {
        sandbox.write("app/a.yaml", &manifest);
        sandbox.sh("unsops flux root.yaml").refused(&["only under a Secret's `data`", "decrypt: disabled"]);
        let opt_out = "{annotations: {kustomize.toolkit.fluxcd.io/decrypt: disabled}, name:";
        sandbox.write("app/a.yaml", manifest.replace("{name:", opt_out));
        assert!(rendered(&sandbox, "root.yaml")[0].to_string().contains("ENC["));
    }
}

fn supplied_objects_stand_for_those_outside_git() {
    let spec = variables_from("Secret", "by-hand");
    let sandbox = app(&spec, &[("app/a.yaml", &config_map("a", "{a: '${A}'}"))]);
    sandbox.sh("unsops flux root.yaml").refused(&[
        "root.yaml",
        "`Secret flux-system/by-hand`",
        "--supply FILE",
    ]);

    sandbox
        .write("../plain.yaml", secret("by-hand", "{A: pw-plain}").replace(", namespace: flux-system", ""));
    sandbox.encrypt("../encrypted.yaml", secret("by-hand", "{A: pw-encrypted}"), "");
    for (flags, value) in [
        ("--supply ../plain.yaml", "pw-plain"),
        ("--supply <(cat ../plain.yaml)", "pw-plain"),
        ("--supply ../plain.yaml --supply ../encrypted.yaml", "pw-encrypted"),
    ] {
        let objects = rendered(&sandbox, &format!("root.yaml {flags}"));
        assert_eq!((objects.len(), &objects[0]["data"]["a"]), (1, &json!(value)));
    }
    assert!(!sandbox.sh("unsops flux root.yaml --supply ../plain.yaml --redact").ok().contains("pw-"));
    sandbox.sh("unsops flux root.yaml --supply root.yaml").refused(&["no Secret or ConfigMap"]);
    sandbox.write("../plain.yaml", secret("by-hand", "{A: 'pw-a: b'}"));
    sandbox.sh("unsops flux root.yaml --supply ../plain.yaml").refused(&["`A`", "valid YAML"]);
}

fn no_message_shows_a_secret_variable() {
    let sandbox = cluster();
    let patch = "patches: [{target: {kind: ConfigMap}, patch: '- {op: remove, path: \"/${DOMAIN}/a\"}'}]";
    for (name, spec, word) in [
        ("child", "path: ./${DOMAIN}", "is not a folder"),
        ("'${DOMAIN}'", "path: ./gone", "`./gone`"),
        ("child", "path: ./blog\ncomponents: ['${DOMAIN}']", "component"),
        ("child", &format!("path: ./blog\n{}", variables_from("Secret", "'${DOMAIN}'")), "--supply"),
        ("child", "path: ./blog\npostBuild: {substitute: {'${DOMAIN}': a}}", "name of a variable"),
        (
            "child",
            "path: ./blog\npostBuild: {substituteFrom: [{kind: '${DOMAIN}', name: a}]}",
            "substituteFrom",
        ),
        ("child", &format!("path: ./blog\n{patch}"), "--unmask"),
    ] {
        sandbox.write("shop/child.yaml", kustomization(name, spec));
        let command = "unsops flux cluster --source shop-prod/flux-system=.";
        sandbox.sh(command).refused(&[word]);
        sandbox.sh(&format!("{command} --verbose --list")).refused(&[word]);
    }
    let unmasked = sandbox.sh("unsops flux cluster --source shop-prod/flux-system=. --unmask");
    assert!(unmasked.stderr.contains("pw-domain"), "{unmasked:?}");

    sandbox.write("shop/child.yaml", kustomization("a", "sourceRef: {kind: Bucket, name: '${DOMAIN}'}"));
    sandbox.sh("unsops flux cluster").refused(&["its source, `***`"]);
}

fn redaction_needs_no_key() {
    let mut sandbox = cluster();
    let real = rendered(&sandbox, "cluster");
    sandbox.unset("SOPS_AGE_KEY_FILE");
    sandbox.sh("unsops flux cluster").refused(&["settings/a.yaml", "no key"]);

    let redacted = rendered(&sandbox, "cluster --redact");
    assert_eq!(names(&redacted), names(&real));
    let hosts = find(&redacted, "hosts");
    assert!(hosts["data"]["host"].as_str().unwrap().starts_with("shop.redacted"), "{hosts}");
    assert_eq!(hosts["metadata"]["annotations"]["unsops/redacted"], "true");
    assert_eq!(find(&redacted, "posts"), find(&real, "posts"));

    sandbox.encrypt("settings/a.yaml", secret("settings", "{DOMAIN: pw-domain}"), "");
    let guessed = rendered_with_warning(&sandbox, "cluster --redact", &["redaction may have left out"]);
    assert_eq!(find(&guessed, "hosts")["data"]["host"], "shop.${DOMAIN}");
}

fn the_mac_is_checked_unless_it_is_waived() {
    let sandbox = cluster();
    sandbox.write("settings/a.yaml", sandbox.read("settings/a.yaml") + "type: Opaque\n");
    sandbox.sh("unsops flux cluster").refused(&["flux-system/settings", "settings/a.yaml", "--mac ignore"]);
    let (objects, _) = rendered_with_messages(&sandbox, "cluster --mac ignore");
    assert_eq!(find(&objects, "hosts")["data"]["host"], "shop.pw-domain");
}

fn a_sops_secret_is_opened_only_where_flux_would() {
    let manifest = "apiVersion: isindir.github.com/v1alpha3\nkind: SopsSecret\nmetadata: {name: a}\nspec: {token: pw-a}\n";
    for (spec, start) in [("", "ENC["), (DECRYPTION, "pw-a")] {
        let sandbox = app(spec, &[]);
        sandbox.encrypt("app/a.yaml", manifest, "--encrypted-regex '^spec$'");
        let objects = rendered(&sandbox, "root.yaml");
        assert!(find(&objects, "a")["spec"]["token"].as_str().unwrap().starts_with(start), "{spec}");
    }
}

fn a_warning_shows_no_secret_name_or_prefix() {
    let tenant = kustomization(
        "'app-${TENANT}'",
        "path: ./tenant\nnamePrefix: ${TENANT}-\npostBuild: {substitute: {A: b}}",
    );
    let files = [("app/tenant.yaml", &*tenant), ("tenant/map.yaml", &config_map("map", "{a: 'x${UNSET}'}"))];
    let sandbox = app(&format!("{DECRYPTION}\n{}", variables_from("Secret", "variables")), &files);
    sandbox.encrypt("variables.yaml", secret("variables", "{TENANT: pw-acme}"), VALUES_ONLY);
    rendered_with_warning(
        &sandbox,
        "root.yaml --supply variables.yaml",
        &["`UNSET` is not set", "flux-system/***"],
    );
}

fn a_message_names_no_file_in_a_secret_folder() {
    let sandbox = checkout(&[
        ("cluster/middle.yaml", &kustomization("middle", &variables_from("Secret", "vars"))),
        ("middle/app.yaml", &kustomization("app", "components: ['${FOLDER}']")),
        ("app/kustomization.yaml", "namePrefix: a-"),
        ("app/pw-folder/kustomization.yaml", "kind: Component\nresources: [db.yaml]"),
    ]);
    sandbox.encrypt("cluster/vars.yaml", secret("vars", "{FOLDER: pw-folder}"), VALUES_ONLY);
    sandbox.encrypt("app/pw-folder/db.yaml", secret("db", "{a: pw-a}"), VALUES_ONLY);
    assert!(!sandbox.sh("unsops flux cluster --verbose").stderr.contains("pw-"));
    sandbox.sh("sed -i 's/name: db/name: other/' app/pw-folder/db.yaml").ok();
    sandbox.sh("unsops flux cluster").refused(&["MAC mismatch", "--unmask"]);
}
