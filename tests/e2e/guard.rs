//! The guard, by which a build fails if kustomize has skipped the function.

use std::fs;

use crate::examples::examples;
use crate::support::{
    FUNCTION, GUARD, PLUGIN_CONFIG, Sandbox, VALUES_ONLY, function_config, project, secret,
};

tests! {
    no_example_is_skipped_silently: ["kustomize", "kubectl"],
    the_top_config_is_guarded_under_both_fields_and_as_a_plugin: ["sops", "kustomize", "kubectl"],
    guards_work_wherever_they_are_listed: ["sops", "kustomize"],
    a_config_without_a_guard_adds_no_marker: ["sops", "kustomize"],
    check_suggests_a_guard_that_works: ["sops", "kustomize"],
}

#[track_caller]
fn assert_fails_without_the_flag(sandbox: &Sandbox, target: &str) {
    for host in ["kustomize build", "kubectl kustomize"] {
        sandbox.sh(&format!("{host} --enable-alpha-plugins {target}")).refused(&["--enable-exec"]);
    }
}

fn one_secret() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    sandbox
}

fn no_example_is_skipped_silently() {
    let sandbox = examples();
    let folders = sandbox.sh("grep -rl functions.yaml --include kustomization.yaml | xargs dirname").ok();
    assert_eq!(folders.lines().count(), 4);
    folders.lines().for_each(|folder| assert_fails_without_the_flag(&sandbox, folder));
}

fn the_top_config_is_guarded_under_both_fields_and_as_a_plugin() {
    let sandbox = one_secret();
    let shipped = fs::read_to_string(project("functions.yaml")).unwrap();
    let generator = format!("{}resources: [db.yaml]\n", shipped.split_once("---\n").unwrap().0);
    for (config, kustomization) in [
        (&generator, "generators: [functions.yaml]"),
        (&shipped, "resources: [db.yaml]\ntransformers: [functions.yaml]"),
    ] {
        sandbox.write("functions.yaml", config);
        sandbox.write("kustomization.yaml", kustomization);
        assert_fails_without_the_flag(&sandbox, ".");
        for command in [FUNCTION, "unsops build"] {
            assert_eq!(sandbox.sh(command).ok(), secret("db"));
        }
        assert_eq!(sandbox.sh("unsops check --strict").ok(), "");
    }
    sandbox.write("functions.yaml", format!("{PLUGIN_CONFIG}{GUARD}"));
    assert_eq!(
        sandbox.sh("unsops install > /dev/null; kubectl kustomize --enable-alpha-plugins").ok(),
        secret("db")
    );
}

fn guards_work_wherever_they_are_listed() {
    let sandbox = Sandbox::new();
    let (config, guard) = (function_config(""), GUARD.trim_start_matches("---\n"));
    sandbox.write("configs/kustomization.yaml", "resources: [functions.yaml]\nnamePrefix: a-");
    sandbox.write("component/kustomization.yaml", "kind: Component\ntransformers: [functions.yaml]");
    for folder in [".", "configs", "component"] {
        sandbox.write(format!("{folder}/functions.yaml"), format!("{config}{GUARD}"));
    }
    let bases = [
        ("apart", "transformers: [config.yaml, guard.yaml]".to_owned(), VALUES_ONLY),
        ("folder", "transformers: [../configs]".to_owned(), VALUES_ONLY),
        ("inline", format!("transformers: [guard.yaml, {config:?}]"), VALUES_ONLY),
        ("parent", "components: [../component]".to_owned(), VALUES_ONLY),
        ("replayed", "transformers: [config.yaml, guard.yaml]".to_owned(), ""),
    ];
    for (name, fields, flags) in &bases {
        sandbox.encrypt(&format!("{name}/db.yaml"), secret(name), flags);
        sandbox.write(format!("{name}/config.yaml"), &config);
        sandbox.write(format!("{name}/guard.yaml"), guard);
        sandbox.write(format!("{name}/kustomization.yaml"), format!("resources: [db.yaml]\n{fields}"));
        sandbox.sh(&format!("kustomize build --enable-alpha-plugins {name}")).refused(&["--enable-exec"]);
    }
    sandbox.write("empty/kustomization.yaml", "components: [../component]");
    let names = bases.map(|(name, ..)| name);
    sandbox.write(
        "kustomization.yaml",
        format!("resources: [empty, {}]\ntransformers: [functions.yaml]", names.join(", ")),
    );
    for command in [FUNCTION, "unsops build"] {
        assert_eq!(sandbox.sh(command).ok(), names.map(secret).join("---\n"), "{command}");
    }
}

fn a_config_without_a_guard_adds_no_marker() {
    let sandbox = one_secret();
    sandbox.program("spy", "tee $HOME/seen");
    sandbox.write("spy.yaml", function_config("").replace("unsops", "spy"));
    sandbox.write("kustomization.yaml", "resources: [db.yaml]\ntransformers: [functions.yaml, spy.yaml]");
    for guard in ["", GUARD] {
        sandbox.write("functions.yaml", function_config(guard));
        assert_eq!(sandbox.sh(FUNCTION).ok(), secret("db"));
        assert!(!sandbox.read("../home/seen").contains("UnsopsDidNotRun"));
    }
}

fn check_suggests_a_guard_that_works() {
    let sandbox = one_secret();
    for (kustomization, fields, indent) in [
        ("resources: [db.yaml]\ntransformers: [functions.yaml]", "", ""),
        ("generators: [functions.yaml]", "resources: [db.yaml]\n", "    "),
    ] {
        sandbox.write("kustomization.yaml", kustomization);
        sandbox.write("functions.yaml", format!("{PLUGIN_CONFIG}{fields}"));
        assert_eq!(sandbox.sh("unsops check --strict").ok(), "", "a plugin is never skipped");

        sandbox.write("functions.yaml", function_config(fields));
        let finding = sandbox.sh("unsops check").ok();
        assert!(
            finding.starts_with("warning: functions.yaml") && finding.contains("--enable-exec"),
            "{finding}"
        );
        let advice = finding.lines().filter_map(|line| line.strip_prefix("  |   "));
        let guard: String = advice.map(|line| format!("{indent}{line}\n")).collect();
        sandbox.write("functions.yaml", function_config(&(guard + fields)));
        assert_eq!(sandbox.sh("unsops check --strict").ok(), "");
        assert_eq!(sandbox.sh(FUNCTION).ok(), secret("db"));
        sandbox.sh("kustomize build --enable-alpha-plugins").refused(&["--enable-exec"]);
    }
}
