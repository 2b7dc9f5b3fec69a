//! A function that is not the last step of the build: what comes after it, and what it cannot see.

use crate::support::{FUNCTION, Sandbox, VALUES_ONLY, function_config, secret};

tests! {
    ciphertext_after_the_last_function_is_refused: ["sops", "kustomize"],
    a_component_covers_only_what_comes_before_it: ["sops", "kustomize"],
    ciphertext_that_a_patch_opts_out_may_follow: ["sops", "kustomize"],
    a_component_needs_to_know_its_host: ["sops", "kustomize"],
    a_type_that_depends_on_unknown_quotes_is_refused: ["kustomize", "helm"],
    a_charts_ciphertext_after_the_last_function_is_refused: ["sops", "kustomize", "helm"],
    a_list_in_a_configs_patch_is_refused_under_a_custom_schema: ["kustomize"],
}

/// `base` decrypts its own Secret. `wrapped` does so through a script.
fn base_with_function() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.program("wrapper", "unsops; exit");
    for (folder, program) in [("base", "unsops"), ("wrapped", "wrapper")] {
        sandbox.encrypt(&format!("{folder}/db.yaml"), secret("db"), VALUES_ONLY);
        sandbox.write(
            format!("{folder}/functions.yaml"),
            function_config("").replace("path: unsops", &format!("path: {program}")),
        );
        sandbox.write(
            format!("{folder}/kustomization.yaml"),
            "resources: [db.yaml]\ntransformers: [functions.yaml]",
        );
    }
    sandbox
}

fn ciphertext_after_the_last_function_is_refused() {
    let sandbox = base_with_function();
    sandbox.encrypt("patch.yaml", secret("db").replace("pw-db", "pw-prod"), VALUES_ONLY);
    sandbox.encrypt("other.yaml", secret("other"), VALUES_ONLY);
    sandbox.encrypt("app.env", "KEY=pw-env\n", "");
    sandbox.write("functions.yaml", function_config(""));
    sandbox.write("generator.yaml", function_config("resources: [other.yaml]"));
    sandbox.write(
        "late.yaml",
        "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: late}\npath: patch.yaml",
    );
    let annotate = "apiVersion: builtin\nkind: AnnotationsTransformer\nmetadata: {name: a}\nannotations: {token: pw-a}\n\
                    fieldSpecs: [{path: metadata/annotations, create: true}]";
    sandbox.encrypt("annotate.yaml", annotate, "--encrypted-regex '^token$'");
    let replacement =
        "sourceValue: pw-new\ntargets: [{select: {kind: Secret}, fieldPaths: [stringData.password]}]";
    sandbox.encrypt("replacement.yaml", replacement, "--encrypted-regex '^sourceValue$'");
    let embedded = format!("data: {{other.yaml: {:?}}}", sandbox.read("other.yaml"));
    sandbox
        .write("embeds.yaml", format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: m}}\n{embedded}"));
    let inline = format!("resources: [base]\npatches: [{{patch: {:?}}}]", sandbox.read("patch.yaml"));
    for (kustomization, file) in [
        ("resources: [base]\npatches: [{path: patch.yaml}]", "patch.yaml"),
        ("resources: [wrapped]\npatches: [{path: patch.yaml}]", "patch.yaml"),
        ("resources: [other.yaml, base]", "other.yaml"),
        ("resources: [base]\nsecretGenerator: [{name: app, envs: [app.env]}]", "app.env"),
        ("resources: [base]\ntransformers: [functions.yaml, late.yaml]", "patch.yaml"),
        ("resources: [patch.yaml]\ngenerators: [generator.yaml]", "patch.yaml"),
        ("resources: [base]\ntransformers: [annotate.yaml]", "annotate.yaml"),
        ("resources: [base]\nreplacements: [{path: replacement.yaml}]", "replacement.yaml"),
        ("resources: [base, embeds.yaml]", "embeds.yaml"),
        (&inline, "kustomization.yaml"),
    ] {
        sandbox.write("kustomization.yaml", kustomization);
        sandbox.sh(FUNCTION).refused(&[&format!("{file}: no function comes after"), "unsops build"]);
        assert!(sandbox.sh("unsops check").ok().contains(&format!("{file}: no function")), "{kustomization}");
        assert!(!sandbox.sh("unsops build").ok().contains("ENC["));
    }
    sandbox.write("kustomization.yaml", "resources: [base]\ntransformers: [late.yaml, functions.yaml]");
    assert!(sandbox.sh(FUNCTION).ok().contains("password: pw-prod"));
}

fn a_component_covers_only_what_comes_before_it() {
    let sandbox = Sandbox::new();
    sandbox.write("decrypt/kustomization.yaml", "kind: Component\ntransformers: [functions.yaml]");
    sandbox.write("decrypt/functions.yaml", function_config(""));
    sandbox.write("more/kustomization.yaml", "kind: Component\nresources: [more.yaml]");
    sandbox.encrypt("more/more.yaml", secret("more"), VALUES_ONLY);
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    sandbox.encrypt("patch.yaml", secret("db"), VALUES_ONLY);
    let build = |fields: &str| {
        sandbox.write("kustomization.yaml", format!("resources: [db.yaml]\n{fields}"));
        sandbox.sh(FUNCTION)
    };
    assert_eq!(build("components: [more, decrypt]").ok(), [secret("db"), secret("more")].join("---\n"));
    build("components: [decrypt, more]").refused(&["more.yaml", "no function comes after"]);
    build("components: [decrypt]\npatches: [{path: patch.yaml}]")
        .refused(&["patch.yaml", "no function comes after"]);
}

fn ciphertext_that_a_patch_opts_out_may_follow() {
    let sandbox = base_with_function();
    sandbox.encrypt("theirs.yaml", secret("theirs"), &format!("{VALUES_ONLY} --age $AGE_STRANGER"));
    let patch =
        "{apiVersion: v1, kind: Secret, metadata: {name: theirs, annotations: {unsops/decrypt: disabled}}}";
    sandbox.write(
        "kustomization.yaml",
        format!("resources: [base, theirs.yaml]\npatches: [{{patch: '{patch}'}}]"),
    );
    let output = sandbox.sh(FUNCTION).ok();
    assert!(output.contains("pw-db") && output.contains("password: ENC["), "{output}");
}

fn a_component_needs_to_know_its_host() {
    let sandbox = base_with_function();
    sandbox.write("wrapped/kustomization.yaml", "kind: Component\ntransformers: [functions.yaml]");
    let pod =
        "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{name: app, image: 'app:1'}]}\n";
    sandbox.encrypt("pod/pod.yaml", pod, "--encrypted-regex '^image$'");
    sandbox.write("pod/kustomization.yaml", "resources: [pod.yaml]\nimages: [{name: app, newTag: '2'}]");
    sandbox.write("kustomization.yaml", "resources: [pod]\ncomponents: [wrapped]");
    assert!(sandbox.sh(FUNCTION).ok().contains("image: app:2"));
    let renamed = FUNCTION.replace("kustomize", "cp $(command -v kustomize) ../other; ../other");
    sandbox.sh(&renamed).refused(&["Component", "cannot be found", "unsops build"]);
}

fn a_type_that_depends_on_unknown_quotes_is_refused() {
    let sandbox = Sandbox::new();
    let map = |workers: &str| {
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: app}}\ndata: {{workers: {workers}}}\n")
    };
    sandbox.write("base/charts/app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n");
    sandbox.write("base/charts/app/values.yaml", "{}");
    sandbox.write("base/charts/app/templates/map.yaml", map("'auto'"));
    sandbox.write("base/functions.yaml", function_config(""));
    sandbox.write("base/kustomization.yaml", "helmCharts: [{name: app}]\ntransformers: [functions.yaml]");
    sandbox.write("kustomization.yaml", "resources: [base]\npatches: [{path: patch.yaml}]");
    sandbox.write("patch.yaml", map("3"));
    sandbox.sh(&format!("{FUNCTION} --enable-helm")).refused(&["patch.yaml", "put the new value in quotes"]);
    assert!(sandbox.sh("unsops build --enable-helm").ok().contains("workers: \"3\""));
    sandbox.write("patch.yaml", map("'3'"));
    assert!(sandbox.sh(&format!("{FUNCTION} --enable-helm")).ok().contains("workers: \"3\""));

    sandbox.write("base/charts/app/templates/map.yaml", map("'auto'") + "binaryData:\n");
    sandbox.sh(&format!("{FUNCTION} --enable-helm")).refused(&["patch.yaml", "`null` or an empty value"]);
}

fn a_charts_ciphertext_after_the_last_function_is_refused() {
    let sandbox = base_with_function();
    sandbox.write("charts/app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n");
    sandbox.write("charts/app/values.yaml", "{}");
    sandbox.encrypt("charts/app/templates/mail.yaml", secret("mail"), VALUES_ONLY);
    sandbox.write("kustomization.yaml", "resources: [base]\nhelmCharts: [{name: app}]");
    sandbox
        .sh(&format!("{FUNCTION} --enable-helm"))
        .refused(&["templates/mail.yaml: no function comes after"]);
}

fn a_list_in_a_configs_patch_is_refused_under_a_custom_schema() {
    let sandbox = Sandbox::new();
    let app =
        |spec: &str| format!("apiVersion: example.com/v1\nkind: App\nmetadata: {{name: a}}\nspec: {spec}\n");
    sandbox.write("base/app.yaml", app("{users: [{name: ann}]}"));
    sandbox.write("schema.json", r#"{"definitions": {}}"#);
    sandbox.write("kustomization.yaml", "resources: [base]\nopenapi: {path: schema.json}");
    for (kustomization, resources) in [
        ("resources: [app.yaml]\ntransformers: [functions.yaml]", "[]"),
        ("generators: [functions.yaml]", "[app.yaml]"),
    ] {
        sandbox.write("base/kustomization.yaml", kustomization);
        sandbox.write(
            "base/functions.yaml",
            function_config(&format!("resources: {resources}\npatches: [{{path: patch.yaml}}]")),
        );
        for command in [FUNCTION, "unsops build"] {
            sandbox.write("base/patch.yaml", app("{users: [{name: bob}]}"));
            sandbox.sh(command).refused(&["patch.yaml", "`openapi`"]);
            sandbox.write("base/patch.yaml", app("{owner: bob}"));
            assert!(sandbox.sh(command).ok().contains("owner: bob"));
        }
    }
}
