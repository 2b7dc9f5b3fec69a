//! Help, man pages, completions and `install`.

use crate::support::{LINUX, Sandbox};

tests! {
    help_shows_an_example_for_each_command: [],
    wrong_usage_exits_with_2: [],
    a_terminal_on_stdin_gets_help: ["script", LINUX],
    install_copies_without_a_shell: ["kustomize"],
    install_keeps_a_real_ksops: [],
}

fn help_shows_an_example_for_each_command() {
    let sandbox = Sandbox::new();
    sandbox.sh("unsops man pages").ok();
    for command in
        ["build", "flux", "diff", "exec", "check", "argocd-plugin", "install", "schema", "completions", "man"]
    {
        for help in [format!("unsops {command} --help"), "unsops --help".to_owned()] {
            let text = sandbox.sh(&help).ok();
            let examples = text.rsplit_once("\n\nExample").unwrap().1;
            assert!(
                examples.contains(&format!("  unsops {command}")) && !examples.contains("\n\n"),
                "{help}"
            );
        }
        let page = sandbox.read(format!("pages/unsops-{command}.1"));
        let examples = page.split_once(".SH EXAMPLE").unwrap().1.replace(r"\-", "-");
        assert!(examples.contains(&format!("  unsops {command}")));
    }
    sandbox.sh("unsops man pages/unsops.1").refused(&["pages/unsops.1", "cannot be written"]);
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
