//! Help, completions, `install`, and the files for Argo CD.

use std::fs;

use crate::examples::examples;
use crate::support::{LINUX, ROOT, Sandbox, project};

tests! {
    help_shows_an_example_for_each_command: [],
    wrong_usage_exits_with_2: [],
    a_terminal_on_stdin_gets_help: ["script", LINUX],
    install_copies_without_a_shell: ["kustomize"],
    install_keeps_a_real_ksops: [],
    the_argo_cd_plugin_runs_as_argo_cd_runs_it: ["kustomize", "helm", "setpriv", ROOT],
    the_argo_cd_component_patches_the_repo_server: ["kustomize"],
}

fn help_shows_an_example_for_each_command() {
    let sandbox = Sandbox::new();
    for command in ["build", "exec", "check", "install", "schema", "completions"] {
        for help in [format!("unsops {command} --help"), "unsops --help".to_owned()] {
            assert!(
                sandbox
                    .sh(&help)
                    .ok()
                    .split("Example")
                    .nth(1)
                    .unwrap()
                    .contains(&format!("  unsops {command}")),
                "{help}"
            );
        }
    }
    sandbox.sh("unsops completions bash > script; source ./script; complete -p unsops").ok();
    assert!(sandbox.sh("unsops completions zsh").ok().contains("enable-helm"));
}

fn wrong_usage_exits_with_2() {
    let sandbox = Sandbox::new();
    for command in [
        "unsops bild",
        "unsops build --frobnicate",
        "unsops exec",
        "unsops --mac maybe",
        "UNSOPS_REDACT=maybe unsops",
        "unsops check --verify --redact",
    ] {
        assert_eq!(sandbox.sh(command).status, Some(2), "{command}");
    }
}

fn a_terminal_on_stdin_gets_help() {
    assert!(Sandbox::new().sh("script -qec unsops /dev/null").stdout.contains("Usage: unsops"));
}

fn install_copies_without_a_shell() {
    let sandbox = Sandbox::new();
    sandbox.sh("ln -s $(command -v kustomize) ../bin; ln -s unsops ../bin/ksops; export PATH=../bin; unsops install a; ksops install --with-kustomize b").ok();
    assert_eq!(
        sandbox.sh("find . -type f -perm -555 | sort").ok(),
        "./a/unsops\n./b/ksops\n./b/kustomize\n./b/unsops\n"
    );
    sandbox.sh("a/unsops --version; b/kustomize version").ok();
}

fn install_keeps_a_real_ksops() {
    let sandbox = Sandbox::new();
    sandbox.write("plugins/viaduct.ai/v1/ksops/ksops", "the real one");
    sandbox.sh("KUSTOMIZE_PLUGIN_HOME=plugins unsops install --ksops; plugins/viaduct.ai/v1/ksops/ksops --version").ok();
    assert_eq!(sandbox.read("plugins/viaduct.ai/v1/ksops/ksops.bak"), "the real one");
}

/// As user 999, in a tree that it cannot write to, with no HOME.
fn the_argo_cd_plugin_runs_as_argo_cd_runs_it() {
    let sandbox = examples();
    let definition = fs::read_to_string(project("deploy/argocd/plugin.yaml")).unwrap();
    let (_, script) = definition.split_once("      - sh\n      - -ec\n      - |\n").unwrap();
    sandbox.write("../generate", script);
    sandbox.write("escape/kustomization.yaml", "resources: [../../other]");
    sandbox.sh("cp -R generators ../other; unsops install --with-kustomize ../tools; cp $(command -v helm) ../tools; chmod -R a+rX,a-w . ; chmod -R a+rX ..").ok();
    let generate = |path: &str| {
        let variables = format!(
            "PATH=$OLDPWD/../tools:/bin SOPS_AGE_KEY_FILE=$SOPS_AGE_KEY_FILE ARGOCD_APP_SOURCE_PATH={path} ARGOCD_ENV_UNSOPS_ROOT=/"
        );
        sandbox.sh(&format!("cd {path}; setpriv --reuid 999 --regid 999 --clear-groups env -i {variables} sh -ec \"$(cat $OLDPWD/../generate)\""))
    };
    for (path, expected) in [
        ("base-and-patch/prod", "demo-prod-password"),
        ("./ksops/", "demo-api-token"),
        ("helm-values", "ZGVtby1wcm9kLXRva2Vu"),
    ] {
        assert!(generate(path).ok().contains(expected), "{path}");
    }
    generate("escape").refused(&["UNSOPS_ROOT"]);
}

fn the_argo_cd_component_patches_the_repo_server() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("cp -R '{}' .", project("deploy/argocd").display())).ok();
    let containers = "[{name: argocd-repo-server, image: 'argocd:v3'}]";
    sandbox.write("server.yaml", format!("apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: argocd-repo-server}}\nspec: {{template: {{spec: {{containers: {containers}}}}}}}"));
    sandbox.write(
        "kustomization.yaml",
        "resources: [server.yaml]\ncomponents: [argocd]\nimages: [{name: unsops, newName: mine}]",
    );
    let output = sandbox.sh("kustomize build").ok();
    assert_eq!(output.matches("image: argocd:v3").count(), 2);
    assert!(
        output.contains("image: mine")
            && output.contains("kind: ConfigManagementPlugin")
            && output.matches("name: unsops-plugin-").count() == 2,
        "{output}"
    );
}
