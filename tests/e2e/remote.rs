//! Remote bases and files. They go through the same walk and mirror as local ones.

use crate::support::mock::Mock;
use crate::support::{FUNCTION, Sandbox, VALUES_ONLY, function_config, secret, snapshot};

tests! {
    a_remote_base_renders_as_its_plaintext_does: ["sops", "kustomize", "git"],
    a_fetch_in_a_git_hook_leaves_the_users_repository_alone: ["sops", "kustomize", "git"],
    a_remote_base_has_its_macs_verified: ["sops", "kustomize", "git"],
    our_configs_work_in_a_remote_base: ["sops", "kustomize", "git"],
    a_remote_base_cannot_ride_on_our_plugin_flag: ["sops", "kustomize", "git"],
    a_file_on_the_web_is_downloaded_once: ["sops", "kustomize"],
    no_remote_bases_refuses_before_any_fetch: [],
}

/// Commits the folder `remote`, and returns the address of the base `folder` in it.
fn commit(sandbox: &Sandbox, folder: &str) -> String {
    sandbox.sh("cd remote; git init -q -b main; git add .; git commit -qm base").ok();
    format!("file://{}/remote//{folder}?ref=main", sandbox.dir.display())
}

/// A base that only plaintext can give: its Secret is encrypted whole, and is patched by another encrypted file.
fn patched_base(more_fields: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.encrypt("remote/base/db.yaml", secret("db"), "");
    sandbox.encrypt("remote/base/patch.yaml", secret("db").replace("password", "other"), "");
    sandbox.write(
        "remote/base/kustomization.yaml",
        format!("resources: [db.yaml]\npatches: [{{path: patch.yaml}}]\n{more_fields}"),
    );
    sandbox
}

fn a_remote_base_renders_as_its_plaintext_does() {
    let sandbox = patched_base("");
    let base = commit(&sandbox, "base");
    let fields = "namePrefix: a-\nbuildMetadata: [originAnnotations, transformerAnnotations]";
    sandbox.write("kustomization.yaml", format!("{fields}\nresources: ['{base}']"));
    let ours = sandbox.sh("unsops build").ok();
    assert!(sandbox.tmp_is_empty());
    sandbox
        .sh("cd remote/base; sops decrypt -i db.yaml; sops decrypt -i patch.yaml; git commit -qam plain")
        .ok();
    assert!(ours.contains("io/origin:") && ours.contains("other: pw-db"), "{ours}");
    assert_eq!(ours, sandbox.sh("kustomize build").ok());
}

fn a_fetch_in_a_git_hook_leaves_the_users_repository_alone() {
    let sandbox = patched_base("");
    let base = commit(&sandbox, "base").replace("/remote//", "/moved//");
    sandbox.write("app/kustomization.yaml", format!("resources: ['{base}']"));
    sandbox.sh("cd app; git init -q; git add .; git commit -qm app").ok();
    let before = snapshot(&sandbox.dir.join("app"));
    let of_hook = "GIT_DIR=$git GIT_WORK_TREE=$git/.. GIT_INDEX_FILE=$git/index GIT_COMMON_DIR=$git \
                   GIT_OBJECT_DIRECTORY=$git/objects GIT_QUARANTINE_PATH=$git/objects GIT_NAMESPACE=other";
    // Only this setting leads git to the repository, so the user's settings must still reach git.
    let of_user = "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$top/remote.insteadOf \
                   GIT_CONFIG_VALUE_0=file://$top/moved";
    let top = sandbox.dir.display();
    let built = sandbox.sh(&format!("top='{top}'; git=$top/app/.git; {of_hook} {of_user} unsops build app"));
    assert!(built.ok().contains("other: pw-db"));
    assert_eq!(snapshot(&sandbox.dir.join("app")), before);
}

fn a_remote_base_has_its_macs_verified() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("remote/db.yaml", secret("db"), VALUES_ONLY);
    sandbox.write("remote/kustomization.yaml", "resources: [db.yaml]\nnamePrefix: a-");
    sandbox.write("functions.yaml", function_config("mac: require"));
    sandbox.write(
        "kustomization.yaml",
        format!("resources: ['{}']\ntransformers: [functions.yaml]", commit(&sandbox, "")),
    );
    for command in ["unsops build", FUNCTION] {
        assert_eq!(
            sandbox.sh(&format!("{command} 2>&1")).ok(),
            secret("db").replace("name: db", "name: a-db")
        );
    }
    sandbox.sh("cd remote; sed -i.bak 's/name: db/name: edited/' db.yaml; git commit -qam edited").ok();
    for command in ["unsops build", FUNCTION] {
        sandbox.sh(command).refused(&["remote//db.yaml", "MAC mismatch"]);
    }
}

fn our_configs_work_in_a_remote_base() {
    let sandbox = patched_base("transformers: [functions.yaml]\ngenerators: [ksops.yaml]");
    sandbox.write("remote/base/functions.yaml", function_config(""));
    sandbox.write(
        "remote/base/ksops.yaml",
        "apiVersion: viaduct.ai/v1\nkind: ksops-exec\nmetadata: {name: a}\nfiles: [more.yaml]",
    );
    sandbox.encrypt("remote/base/more.yaml", secret("more"), "");
    let rendered = sandbox.sh(&format!("unsops build '{}'", commit(&sandbox, "base"))).ok();
    assert!(
        ["password: pw-db", "other: pw-db", "pw-more"].iter().all(|text| rendered.contains(text)),
        "{rendered}"
    );
}

fn a_remote_base_cannot_ride_on_our_plugin_flag() {
    let sandbox = Sandbox::new();
    sandbox.program("docker", "touch $HOME/ran");
    sandbox.write("remote/kustomization.yaml", "generators: [theirs.yaml]");
    let theirs = function_config("").replace("unsops/v1", "example.com/v1");
    sandbox.write("remote/theirs.yaml", theirs.replace("exec: {path: unsops}", "container: {image: x}"));
    sandbox.write("ours.yaml", function_config(""));
    sandbox.write(
        "kustomization.yaml",
        format!("resources: ['{}']\ntransformers: [ours.yaml]", commit(&sandbox, "")),
    );
    sandbox.sh("unsops build").refused(&["theirs.yaml", "--enable-alpha-plugins"]);
    assert!(!sandbox.outside("home/ran").exists());
}

fn a_file_on_the_web_is_downloaded_once() {
    let sandbox = Sandbox::new();
    sandbox.encrypt("db.yaml", secret("db"), "");
    let stored = sandbox.read("db.yaml");
    let server = Mock::start(move |_| (200, stored.clone()).into());
    sandbox.write("kustomization.yaml", format!("resources: ['{}/db.yaml']", server.url));
    assert_eq!(sandbox.sh("unsops build").ok(), secret("db"));
    assert_eq!(server.requests().len(), 1);
}

fn no_remote_bases_refuses_before_any_fetch() {
    let sandbox = Sandbox::new();
    let server = Mock::start(|_| (404, String::new()).into());
    for program in ["git", "kustomize"] {
        sandbox.program(program, "touch $HOME/ran");
    }
    let url = server.url.replace("://", "://user:pw-token@");
    for fields in [
        format!("resources: ['{url}/org/repo.git//base?ref=main']"),
        format!("components: ['file://{}?ref=main']", sandbox.dir.display()),
        format!("resources: ['{url}/db.yaml']"),
        format!("resources: ['{url}/could/be/a/repository.yaml']"),
        format!("configMapGenerator: [{{name: a, files: ['{url}/a.txt']}}]"),
    ] {
        sandbox.write("kustomization.yaml", fields);
        let message = sandbox.sh("unsops build --no-remote-bases").refused(&["--no-remote-bases"]);
        assert_eq!(message.matches("error:").count(), 1, "{message}");
    }
    assert!(server.requests().is_empty() && !sandbox.outside("home/ran").exists());
}
