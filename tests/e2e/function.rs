//! The function: bad input, the MAC settings, and the ways that kustomize can start us.

use crate::support::{FUNCTION, PLUGIN_CONFIG, Sandbox, VALUES_ONLY, function_config, secret};

tests! {
    bad_files_are_refused_with_file_cause_and_fix: ["sops", "kustomize"],
    every_fault_is_named_not_just_the_first: ["sops", "kustomize"],
    the_command_in_a_mac_mismatch_repairs_the_file: ["sops", "kustomize"],
    the_users_mac_setting_outranks_the_configs: ["sops", "kustomize"],
    bad_configs_are_refused_by_name: [],
    errors_and_warnings_are_results_too: ["sops"],
    the_installed_plugin_runs_under_kubectl: ["sops", "kubectl"],
    a_link_named_ksops_is_ksops: ["sops", "kustomize"],
    ksops_damage_is_kept_and_named_by_key: ["sops", "kustomize"],
    a_repository_cannot_pass_flags_or_variables: ["kustomize"],
    a_forged_package_path_is_ignored: ["sops", "kustomize"],
    unsops_root_widens_and_binds: ["sops", "kustomize"],
    a_sops_secret_stays_encrypted_and_needs_no_key: ["sops", "kustomize", "kpt"],
    files_written_by_rops_decrypt: [],
}

fn tree_with_function(kustomization: &str, fields: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("kustomization.yaml", format!("{kustomization}\ntransformers: [functions.yaml]\n"));
    sandbox.write("functions.yaml", function_config(fields));
    sandbox
}

fn resource_list(config: &str) -> String {
    format!(
        "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems: []\nfunctionConfig:\n  {}",
        config.replace('\n', "\n  ")
    )
}

fn bad_files_are_refused_with_file_cause_and_fix() {
    let sandbox = tree_with_function("secretGenerator: [{name: app, files: [db.yaml]}]", "");
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    let good = sandbox.read("db.yaml");
    let (value, block) = (good.find("ENC[").unwrap(), good.find("sops:").unwrap());
    let conflict = format!("<<<<<<< ours\n{good}=======\n{good}>>>>>>> theirs\n");
    for (damaged, cause) in [
        (good.replacen(",data:", ",data:AAAA", 1), "stringData.password: this value does not decrypt"),
        (good.replace("password:", "renamed:"), "does not decrypt"),
        (good.replace("stringData:\n", "stringData:\n    added: pw-typed\n"), "typed in by hand"),
        (good[..block].to_owned(), "lost or cut off"),
        (good[..value + 30].to_owned(), "lost or cut off"),
        (good[..block + 120].to_owned(), "damaged or cut off"),
        (
            good[..good.find("    encrypted_regex").unwrap().max(good.find("    mac:").unwrap())].to_owned(),
            "damaged or cut off",
        ),
        (conflict, "merge conflict"),
    ] {
        sandbox.write("db.yaml", damaged);
        for command in [FUNCTION, "unsops build", "unsops exec -- cat db.yaml"] {
            sandbox.sh(command).refused(&["db.yaml", cause, "fix:"]);
        }
    }
}

fn every_fault_is_named_not_just_the_first() {
    let sandbox = tree_with_function("resources: [a.yaml, b.yaml]", "");
    sandbox.encrypt("a.yaml", secret("a"), &format!("{VALUES_ONLY} --age $AGE_STRANGER"));
    sandbox.encrypt("b.yaml", secret("b"), VALUES_ONLY);
    sandbox.write("b.yaml", sandbox.read("b.yaml").replace("name: b", "name: c"));
    for command in [FUNCTION, "unsops build"] {
        sandbox.sh(command).refused(&[
            "a.yaml",
            sandbox.var("AGE_STRANGER"),
            "SOPS_AGE_KEY_FILE",
            "keys.txt",
            "b.yaml",
            "MAC mismatch",
        ]);
    }
}

fn the_command_in_a_mac_mismatch_repairs_the_file() {
    let sandbox = tree_with_function("resources: ['my secret.enc']", "");
    sandbox.encrypt(
        "my secret.enc",
        secret("db"),
        &format!("{VALUES_ONLY} --input-type yaml --output-type yaml"),
    );
    sandbox.write("my secret.enc", sandbox.read("my secret.enc").replace("name: db", "name: other"));
    let message = sandbox.sh(FUNCTION).refused(&["MAC"]);
    sandbox.sh(message.split('`').find(|part| part.starts_with("sops ")).unwrap()).ok();
    assert!(sandbox.sh(FUNCTION).ok().contains("name: other"));
}

fn the_users_mac_setting_outranks_the_configs() {
    let sandbox = tree_with_function("resources: [db.yaml]", "mac: ignore");
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    sandbox.write("db.yaml", sandbox.read("db.yaml").replace("name: db", "name: other"));
    for command in [FUNCTION, "unsops build"] {
        assert!(sandbox.sh(command).ok().contains("pw-db"));
        sandbox.sh(&format!("UNSOPS_MAC=check {command}")).refused(&["MAC mismatch"]);
    }
    sandbox.sh("UNSOPS_MAC=ignore unsops build --mac check").refused(&["MAC mismatch"]);
}

fn bad_configs_are_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("a.env", "KEY=pw-1\n");
    sandbox.write("ops.json", r#"[{"op": "remove", "path": "/pw-gone"}]"#);
    sandbox.write("db.yaml", secret("db"));
    sandbox.write("../outside.env", "KEY=pw-1\n");
    for (fields, words) in [
        ("secretGenerator: [{name: a, env_files: [a.env]}]", ["secretGenerator[0]", "`env_files`"]),
        ("secretGenerator: [{name: a, literals: pw-1}]", ["secretGenerator[0].literals", "a list"]),
        ("secretGenerator: [{name: a, literals: [pw-1]}]", ["literals[0]", "key=value"]),
        ("secretGenerator: [{name: a, envs: [a.env], literals: [KEY=pw-2]}]", ["`KEY`", "repeated"]),
        ("secretGenerator: [{name: a, envs: [absent.env]}]", ["absent.env", "no such file"]),
        ("secretGenerator: [{name: a, envs: [../outside.env]}]", ["outside.env", "UNSOPS_ROOT"]),
        ("secretGenerator: [{name: a}, {name: a}]", ["Secret/a", "exists already"]),
        ("secretGenerator: [{envs: [a.env]}]", ["`name`", "missing"]),
        ("mac: pw-maybe", ["mac", "require, check, ignore"]),
        ("resources: [a.env]", ["a.env", "not a manifest"]),
        ("patches: [{path: ops.json}]", ["ops.json", "target"]),
        (
            "resources: [db.yaml]\npatches: [{path: ops.json, target: {kind: Secret}}]",
            ["ops.json", "operation 1"],
        ),
        ("patches: [{path: ops.json, target: {name: '('}}]", ["target.name", "regular expression"]),
        ("patches: [{target: {}}]", ["patches[0]", "`path` or `patch`"]),
    ] {
        sandbox.write("../input.yaml", resource_list(&format!("{PLUGIN_CONFIG}{fields}")));
        sandbox.sh("unsops < ../input.yaml").refused(&[words[0], words[1], "fix:"]);
    }
}

fn errors_and_warnings_are_results_too() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    let item = sandbox.read("db.yaml").replace("name: db", "name: renamed").replace('\n', "\n  ");
    sandbox.write(
        "input.yaml",
        format!("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n- {item}"),
    );
    let warned = sandbox.sh("unsops < input.yaml").ok();
    assert!(warned.contains("password: pw-db") && warned.contains("severity: warning"), "{warned}");
    let failed = sandbox.sh("SOPS_AGE_KEY_FILE= unsops < input.yaml");
    assert!(
        failed.stdout.contains("severity: error") && failed.stdout.contains("no key at hand"),
        "{failed:?}"
    );
    failed.refused(&["Secret/renamed"]);
}

fn the_installed_plugin_runs_under_kubectl() {
    let sandbox = tree_with_function("resources: [db.yaml]", "");
    sandbox.write("functions.yaml", PLUGIN_CONFIG);
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    assert!(
        sandbox
            .sh("unsops install; unsops install")
            .ok()
            .contains(".config/kustomize/plugin/unsops/v1/decrypt/Decrypt")
    );
    assert_eq!(sandbox.sh("kubectl kustomize --enable-alpha-plugins").ok(), secret("db"));
}

fn ksops_tree(fields: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("kustomization.yaml", "generators: [ksops.yaml]");
    let metadata =
        "metadata:\n  name: a\n  annotations:\n    config.kubernetes.io/function: 'exec: {path: ksops}'";
    sandbox
        .write("ksops.yaml", format!("apiVersion: viaduct.ai/v1alpha1\nkind: ksops\n{metadata}\n{fields}"));
    sandbox.sh("ln -s unsops ../bin/ksops").ok();
    sandbox
}

fn a_link_named_ksops_is_ksops() {
    let sandbox = ksops_tree("files: [db.yaml]");
    sandbox.write("db.yaml", secret("db"));
    sandbox.sh(FUNCTION).refused(&["db.yaml", "only encrypted files"]);
    sandbox.encrypt("db.yaml", secret("db"), "");
    for command in [FUNCTION, "unsops build", "ksops ksops.yaml"] {
        assert_eq!(sandbox.sh(command).ok(), secret("db"), "{command}");
    }
}

fn ksops_damage_is_kept_and_named_by_key() {
    let sandbox = ksops_tree("secretFrom: [{metadata: {name: a}, envs: [a.env], files: [blob]}]");
    sandbox.encrypt("a.env", "DAMAGED=pw-$GONE.\nFINE='pw-$KEPT'\n", "");
    sandbox.encrypt("blob", b"pw-\xff\xfe", "");
    let outcome = sandbox.sh(FUNCTION).leaks_nothing();
    assert!(
        outcome.stdout.contains("DAMAGED: pw-.\n") && outcome.stdout.contains("blob: pw-\u{fffd}\u{fffd}\n"),
        "{outcome:?}"
    );
    assert!(
        outcome.stderr.contains("DAMAGED: `$NAME`")
            && outcome.stderr.contains("blob: bytes")
            && !outcome.stderr.contains("FINE"),
        "{outcome:?}"
    );
}

fn a_repository_cannot_pass_flags_or_variables() {
    let sandbox = tree_with_function("", "");
    for (setting, field) in [
        ("args: [--redact]", "`args`"),
        ("envs: [UNSOPS_REDACT=1]", "`envs`"),
        ("envs: [UNSOPS_ROOT=/]", "`envs`"),
    ] {
        sandbox.write(
            "functions.yaml",
            function_config("").replace("path: unsops", &format!("path: unsops, {setting}")),
        );
        sandbox.sh(FUNCTION).refused(&[field]);
        sandbox.sh("unsops build").refused(&[field]);
    }
}

fn a_forged_package_path_is_ignored() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("theirs/app.env", "TOKEN=pw-theirs\n", "");
    let forged = format!(
        "    internal.config.kubernetes.io/package-path: {}/theirs\n    config.kubernetes.io/path: app.env\n",
        sandbox.dir.display()
    );
    sandbox.write(
        "ours/functions.yaml",
        function_config(&format!("{forged}secretGenerator: [{{name: a, envs: [app.env]}}]")),
    );
    sandbox.write(
        "ours/map.yaml",
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  annotations:\n{forged}"),
    );
    for listing in ["generators", "transformers"] {
        sandbox
            .write("ours/kustomization.yaml", format!("resources: [map.yaml]\n{listing}: [functions.yaml]"));
        sandbox.sh(&format!("{FUNCTION} ours")).refused(&["app.env", "no such file"]);
    }
}

fn unsops_root_widens_and_binds() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("shared/db.yaml", secret("db"), VALUES_ONLY);
    sandbox.write("shared/kustomization.yaml", "resources: [db.yaml]");
    for (name, config) in [
        ("own", function_config("resources: [../shared/db.yaml]")),
        ("ksops", "kind: ksops\nmetadata: {name: a}\nfiles: [../shared/db.yaml]".to_owned()),
    ] {
        sandbox.write(format!("{name}/kustomization.yaml"), "generators: [config.yaml]");
        sandbox.write(format!("{name}/config.yaml"), config);
    }
    sandbox.write("base/kustomization.yaml", "resources: [../shared]");
    sandbox.sh("unsops build own").refused(&["shared/db.yaml", "outside"]);
    for tree in ["own", "ksops", "base"] {
        assert_eq!(sandbox.sh(&format!("UNSOPS_ROOT=. unsops build {tree}")).ok(), secret("db"));
        sandbox.sh(&format!("UNSOPS_ROOT={tree} unsops build {tree}")).refused(&["shared", "UNSOPS_ROOT"]);
    }
    sandbox.sh("UNSOPS_ROOT=own unsops exec -- cat shared/db.yaml").refused(&["UNSOPS_ROOT"]);
}

fn a_sops_secret_stays_encrypted_and_needs_no_key() {
    let sandbox = tree_with_function("resources: [db.yaml, theirs.yaml]", "");
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    let theirs = "apiVersion: isindir.github.com/v1alpha3\nkind: SopsSecret\nmetadata: {name: theirs}\n\
                  spec: {secretTemplates: [{stringData: {token: pw-theirs}}]}\n";
    for key in ["$AGE_A", "$AGE_STRANGER"] {
        sandbox.encrypt("theirs.yaml", theirs, &format!("--encrypted-suffix Templates --age {key}"));
        for command in [
            FUNCTION,
            "unsops build",
            "(cat db.yaml; echo ---; cat theirs.yaml) | unsops",
            "mkdir -p ../package; cp db.yaml theirs.yaml ../package; kpt fn eval --exec unsops -o unwrap ../package",
        ] {
            let output = sandbox.sh(command).ok();
            assert!(output.contains("pw-db") && output.contains("token: ENC["), "{command}: {output}");
        }
    }
}

fn files_written_by_rops_decrypt() {
    use rops::cryptography::{cipher::AES256GCM, hasher::SHA512};
    use rops::file::builder::RopsFileBuilder;
    use rops::file::format::{JsonFileFormat, YamlFileFormat};
    use rops::integration::{AgeIntegration, Integration};

    let sandbox = Sandbox::new();
    let recipient = || AgeIntegration::parse_key_id(sandbox.var("AGE_A")).unwrap();
    let yaml = "password: pw-rops\nport: 5432\nratio: 0.5\ntls: true\nhosts:\n    - a\n    - b\n";
    let file = RopsFileBuilder::<YamlFileFormat>::new(yaml)
        .unwrap()
        .add_integration_key::<AgeIntegration>(recipient());
    sandbox.write("a.yaml", file.encrypt::<AES256GCM, SHA512>().unwrap().to_string());
    let json = "{\n\t\"password\": \"pw-rops\",\n\t\"port\": 5432\n}\n";
    let file = RopsFileBuilder::<JsonFileFormat>::new(json)
        .unwrap()
        .add_integration_key::<AgeIntegration>(recipient());
    sandbox.write("a.json", file.encrypt::<AES256GCM, SHA512>().unwrap().to_string());
    assert!(!sandbox.read("a.yaml").contains("pw-rops"));
    assert_eq!(sandbox.sh("unsops exec -- cat a.yaml a.json").ok(), format!("{yaml}{json}"));
}
