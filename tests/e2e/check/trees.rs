//! Which files are checked, and the faults of a kustomization as a whole.

use super::{assert_finds, headlines, with_rules};
use crate::support::{GUARD, Sandbox, VALUES_ONLY, function_config, secret};

tests! {
    trees_that_only_build_renders_are_notes: ["sops"],
    a_folder_is_checked_with_what_it_reaches: ["sops"],
    a_file_that_no_function_decrypts: ["sops"],
    what_is_not_checked_is_named: [],
    ciphertext_in_rendered_output: ["sops", "kustomize"],
}

fn trees_that_only_build_renders_are_notes() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("a/one.env", "A=pw-a\n", "");
    sandbox.encrypt("a/two.env", "B=pw-b\n", "");
    sandbox.write("a/kustomization.yaml", "secretGenerator: [{name: a, envs: [one.env, two.env]}]");
    sandbox.encrypt("b/db.yaml", secret("db"), "--encrypted-regex '^(name|stringData)$'");
    sandbox.write("b/kustomization.yaml", "resources: [db.yaml, ../a]\nnamespace: b");
    assert_finds(
        &sandbox,
        0,
        &[
            "note a/two.env:null a generator's second",
            "note b/db.yaml:null kustomize needs the kind and name",
        ],
    );
}

fn a_folder_is_checked_with_what_it_reaches() {
    let sandbox = with_rules("- {path_regex: 'secret', age: $A}");
    sandbox.sh("git init -q; echo ignored-secret.env > .gitignore").ok();
    sandbox.write(
        "base/kustomization.yaml",
        "secretGenerator: [{name: a, envs: [secret.env, ignored-secret.env]}]",
    );
    for name in ["secret.env", "ignored-secret.env", "unlisted-secret.env"] {
        sandbox.write(format!("base/{name}"), "A=pw-a\n");
    }
    sandbox.write("prod/kustomization.yaml", "resources: [../base, 'https://git.example/org/repo//base']");
    assert_eq!(headlines(&sandbox, "prod", 1), ["error base/secret.env:1"]);
    assert!(sandbox.sh("unsops check prod base").stdout.contains("1 more:\n  |   base/unlisted-secret.env"));
    sandbox.sh("git add -f base/ignored-secret.env").ok();
    assert!(sandbox.sh("unsops check prod").stdout.contains("base/ignored-secret.env"));
    sandbox.write("prod/kustomization.yaml", "resources: [../gone]");
    assert_eq!(headlines(&sandbox, "prod", 0), ["warning gone"]);
}

fn a_file_that_no_function_decrypts() {
    let sandbox = Sandbox::new();
    for folder in ["base", "prod"] {
        sandbox.encrypt(&format!("{folder}/db.yaml"), secret(folder), VALUES_ONLY);
        sandbox.write(format!("{folder}/function.yaml"), function_config(GUARD));
    }
    let (plain, decrypting) = ("resources: [db.yaml]", "resources: [db.yaml]\ntransformers: [function.yaml]");
    for (base, prod, expected) in [(plain, plain, 0), (plain, decrypting, 0), (decrypting, plain, 1)] {
        sandbox.write("base/kustomization.yaml", base);
        sandbox.write("prod/kustomization.yaml", prod.replace("[db.yaml", "[../base, db.yaml"));
        assert_eq!(headlines(&sandbox, "--strict", expected).len(), expected as usize);
        assert_eq!(
            headlines(&sandbox, "prod --strict", expected),
            ["warning prod/db.yaml"][..expected as usize]
        );
    }
}

fn what_is_not_checked_is_named() {
    let sandbox = with_rules("- {path_regex: sops, age: $A}");
    for name in ["film", "large.sops.yaml"] {
        std::fs::File::create(sandbox.dir.join(name)).unwrap().set_len(65 << 20).unwrap();
    }
    assert_eq!(headlines(&sandbox, "", 0), ["note film", "warning large.sops.yaml"]);
    assert_eq!(headlines(&sandbox, "--strict --exclude 'large*'", 0), ["note film"]);
    assert_eq!(headlines(&sandbox, "- <<< '---'", 1), ["error stdin"]);
}

fn ciphertext_in_rendered_output() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("a.txt", "pw-a", "");
    sandbox.write("kustomization.yaml", "secretGenerator: [{name: a, files: [a.txt]}]");
    assert_eq!(sandbox.sh("unsops build | unsops check -").ok(), "");
    let outcome = sandbox.sh("kustomize build | unsops check -");
    assert!(
        outcome.status == Some(1)
            && outcome.stdout.contains("stdin:3: Secret/a-")
            && outcome.stdout.contains("data.a.txt"),
        "{outcome:?}"
    );
    sandbox.sh("echo 'commonAnnotations: {unsops/decrypt: disabled}' | cat - kustomization.yaml > k; mv k kustomization.yaml; kustomize build | unsops check -").ok();
}
