//! Which path the function takes, and with which program and rights it replays.

use crate::support::{
    FUNCTION, PLUGIN_CONFIG, Sandbox, VALUES_ONLY, find_tool, function_config, project, secret,
};

tests! {
    ordinary_trees_are_substituted: ["kustomize"],
    verbose_says_why_a_tree_is_replayed: ["sops", "kustomize"],
    the_replay_uses_the_hosts_program: ["sops", "kubectl"],
    the_replay_gets_no_more_rights_than_the_host: ["sops", "kustomize"],
    an_unknown_parent_gives_no_flag_that_runs_programs: ["sops", "kustomize"],
    each_use_of_a_component_gets_its_own_parents_resources: ["sops", "kustomize"],
    build_metadata_comes_from_the_top: ["sops", "kustomize"],
    an_order_that_cannot_be_kept_is_refused: ["sops", "kustomize"],
    a_folder_that_leads_back_to_itself_is_refused: ["kustomize"],
    an_unsops_inside_anothers_function_does_its_own_work: ["sops", "kustomize"],
}

/// A tree that must be replayed, since its Secret is encrypted whole.
fn whole_secret(transformers: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.encrypt("db.yaml", secret("db"), "");
    sandbox.write("functions.yaml", function_config(""));
    sandbox.write("kustomization.yaml", format!("resources: [db.yaml]\ntransformers: [{transformers}]"));
    sandbox
}

/// Writes `theirs.yaml`, the config of someone else's function that runs `script`.
fn write_their_function(sandbox: &Sandbox, script: &str) {
    sandbox.program("theirs", script);
    sandbox.write(
        "theirs.yaml",
        function_config("").replace("unsops/v1", "example.com/v1").replace("path: unsops", "path: theirs"),
    );
}

fn ordinary_trees_are_substituted() {
    let mut sandbox = Sandbox::new();
    sandbox.set("SOPS_AGE_KEY_FILE", project("examples/demo-age-key.txt").display().to_string());
    for example in ["base-and-patch/prod", "helmrelease/cluster", "generators"] {
        let folder = project("examples").join(example);
        let outcome = sandbox.sh(&format!("UNSOPS_VERBOSE=1 {FUNCTION} '{}'", folder.display()));
        assert!(
            outcome.succeeded()
                && outcome.stderr.contains("substituted")
                && !outcome.stderr.contains("replayed"),
            "{outcome:?}"
        );
    }
}

fn verbose_says_why_a_tree_is_replayed() {
    let sandbox = whole_secret("functions.yaml");
    assert_eq!(sandbox.sh(&format!("{FUNCTION} 2>&1")).ok(), secret("db"));
    let said = sandbox.sh(&format!("UNSOPS_VERBOSE=1 {FUNCTION}")).stderr;
    assert!(
        said.contains("db.yaml:1: apiVersion: replayed: kustomize may read this encrypted value"),
        "{said}"
    );
}

fn the_replay_uses_the_hosts_program() {
    let sandbox = whole_secret("functions.yaml");
    sandbox.write("functions.yaml", PLUGIN_CONFIG);
    sandbox.program("kustomize", "exit 1");
    assert_eq!(
        sandbox.sh("unsops install > /dev/null; kubectl kustomize --enable-alpha-plugins").ok(),
        secret("db")
    );
}

fn the_replay_gets_no_more_rights_than_the_host() {
    let sandbox = whole_secret("theirs.yaml, functions.yaml");
    sandbox.write("functions.yaml", PLUGIN_CONFIG);
    write_their_function(&sandbox, "touch $HOME/ran; sed 's/name: db$/name: renamed/'");
    assert_eq!(
        sandbox.sh("unsops install > /dev/null; kustomize build --enable-alpha-plugins").ok(),
        secret("db")
    );
    assert!(!sandbox.outside("home/ran").exists());
    assert!(sandbox.sh(FUNCTION).ok().contains("name: renamed"));
}

fn an_unknown_parent_gives_no_flag_that_runs_programs() {
    let sandbox = whole_secret("functions.yaml");
    sandbox.sh("cp $(command -v kustomize) ../other").ok();
    let unknown_host = FUNCTION.replace("kustomize", "../other");
    assert_eq!(sandbox.sh(&unknown_host).ok(), secret("db"));

    write_their_function(&sandbox, "echo once >> $HOME/ran; cat");
    sandbox.write("kustomization.yaml", "resources: [db.yaml]\ntransformers: [theirs.yaml, functions.yaml]");
    sandbox.sh(&unknown_host).refused(&["flags of the host are not known", "unsops build"]);
    assert_eq!(sandbox.read("../home/ran"), "once\n");
}

/// Asserts that the function gives what kustomize gives once `files` are decrypted and the function does nothing.
#[track_caller]
fn assert_equals_plaintext(sandbox: &Sandbox, files: &str) {
    let ours = sandbox.sh(&format!("{FUNCTION} 2>&1")).ok();
    let (kustomize, cat) = (find_tool("kustomize").unwrap(), find_tool("cat").unwrap());
    let reference = format!(
        "for file in {files}; do sops decrypt -i $file; done; mkdir ../idle; ln -s {} ../idle/unsops; PATH=$PWD/../idle {}",
        cat.display(),
        FUNCTION.replacen("kustomize", &kustomize.display().to_string(), 1),
    );
    assert!(ours.contains("pw-"), "{ours}");
    assert_eq!(ours, sandbox.sh(&reference).ok());
}

fn each_use_of_a_component_gets_its_own_parents_resources() {
    for flags in ["", VALUES_ONLY] {
        let sandbox = Sandbox::new();
        sandbox.write("decrypt/kustomization.yaml", "kind: Component\ntransformers: [functions.yaml]");
        sandbox.write("decrypt/functions.yaml", function_config(""));
        sandbox.encrypt("base/db.yaml", secret("db"), flags);
        sandbox.write("base/kustomization.yaml", "resources: [db.yaml]");
        sandbox.encrypt("c/own.yaml", secret("own"), flags);
        for (name, resources) in
            [("a", "../base"), ("b", "../base"), ("c", "../base, own.yaml"), ("d", "../c")]
        {
            let generator =
                format!("configMapGenerator: [{{name: map-{}, literals: [from={name}]}}]", name == "d");
            let fields =
                format!("resources: [{resources}]\ncomponents: [../decrypt]\nnamespace: {name}\n{generator}");
            sandbox.write(format!("{name}/kustomization.yaml"), fields);
        }
        sandbox.write("kustomization.yaml", "resources: [a, b, c, d]");
        assert_equals_plaintext(&sandbox, "base/db.yaml c/own.yaml");
    }
}

fn build_metadata_comes_from_the_top() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("apps/db/db.yaml", secret("db"), "");
    sandbox.write("apps/db/functions.yaml", function_config(""));
    let fields = "resources: [db.yaml]\ncommonAnnotations: {a: b}\nsecretGenerator: [{name: b}]\ntransformers: [functions.yaml]";
    sandbox.write("apps/db/kustomization.yaml", fields);
    sandbox.write("apps/kustomization.yaml", "resources: [db]");
    sandbox.write(
        "kustomization.yaml",
        "resources: [apps]\nbuildMetadata: [originAnnotations, transformerAnnotations]",
    );
    assert_equals_plaintext(&sandbox, "apps/db/db.yaml");
}

fn an_order_that_cannot_be_kept_is_refused() {
    let sandbox = whole_secret("");
    sandbox.write("plain.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}");
    let fields = "sortOptions: {order: fifo}\ntransformers: [functions.yaml]";
    sandbox.write("kustomization.yaml", format!("resources: [db.yaml, plain.yaml]\n{fields}"));
    sandbox.sh(FUNCTION).refused(&["db.yaml", "unsorted output", "unsops build"]);
    sandbox.write("kustomization.yaml", format!("resources: [plain.yaml, db.yaml]\n{fields}"));
    assert_equals_plaintext(&sandbox, "db.yaml");
}

fn a_folder_that_leads_back_to_itself_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("kustomization.yaml", "generators: [functions.yaml]");
    sandbox.write("back/kustomization.yaml", "resources: [../../work]");
    for folder in [".", "back"] {
        sandbox.write("functions.yaml", function_config(&format!("resources: [{folder}]")));
        for command in [FUNCTION, "unsops build"] {
            sandbox.sh(command).refused(&["cycle"]);
        }
    }
}

fn an_unsops_inside_anothers_function_does_its_own_work() {
    let sandbox = whole_secret("theirs.yaml");
    sandbox.encrypt("../other/other.yaml", secret("other"), VALUES_ONLY);
    sandbox.write("../other/functions.yaml", function_config(""));
    sandbox.write("../other/kustomization.yaml", "resources: [other.yaml]\ntransformers: [functions.yaml]");
    write_their_function(
        &sandbox,
        &format!("{FUNCTION} '{}' > $HOME/other; cat", sandbox.outside("other").display()),
    );
    assert_eq!(sandbox.sh("unsops build --enable-alpha-plugins --enable-exec").ok(), secret("db"));
    assert_eq!(sandbox.read("../home/other"), secret("other"));
}
