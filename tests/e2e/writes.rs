//! Shows under strace that no process writes a secret to a file.

use regex::Regex;

use crate::examples::examples;
use crate::merge::branches;
use crate::support::{LINUX, Sandbox, TRACING, tracing_prefix};

tests! {
    no_process_writes_a_secret_to_a_file: ["kustomize", "helm", "kpt", "git", "strace", LINUX, TRACING],
    a_merge_writes_no_secret_anywhere: ["git", "sops", "strace", LINUX, TRACING],
    a_secret_that_unsops_writes_to_a_file_is_seen: ["strace", LINUX, TRACING],
}

/// The shell commands to trace in `examples/`. Each has a target that must show up in its trace, so that an
/// empty trace cannot pass.
const TRACED_COMMANDS: [(&str, Target); 11] = [
    ("unsops build generators", Target::NamedPipe),
    ("unsops build own-generators", Target::AnonymousPipe),
    ("unsops build --enable-helm helm-values", Target::NamedPipe),
    (
        "unsops exec -- helm template shop helm-values/charts/shop -f helm-values/secrets.sops.yaml",
        Target::MemoryFile,
    ),
    ("cd ..; unsops flux --helm examples/flux-cluster/cluster", Target::NamedPipe),
    ("unsops build generators --encrypt -o rendered/build", Target::NamedPipe),
    (
        "cd ..; unsops flux --helm examples/flux-cluster/cluster --encrypt -o examples/rendered/flux",
        Target::NamedPipe,
    ),
    ("unsops argocd argocd-apps --source https://example.com/cluster.git=..", Target::NamedPipe),
    (
        "unsops argocd argocd-apps --source https://example.com/cluster.git=.. --encrypt -o rendered/argocd",
        Target::AnonymousPipe,
    ),
    // This puts a secret among the options for kustomize.
    (
        "sed 's/stage: prod/stage: demo-stage/' argocd-apps/root.yaml | unsops argocd - --source https://example.com/cluster.git=..",
        Target::NamedPipe,
    ),
    ("kpt fn render --allow-exec kpt-in-place", Target::AnonymousPipe),
];

const TRACED_CALLS: &str = "write,writev,pwrite64,pwritev,pwritev2,sendfile,splice,copy_file_range,mknodat";

/// What a secret was written to.
#[derive(Debug, PartialEq)]
enum Target {
    AnonymousPipe,
    NamedPipe,
    MemoryFile,
    File(String),
}

/// Runs `command` under strace, and returns the target of each write that held a secret.
fn targets_of_secrets(sandbox: &Sandbox, command: &str) -> Vec<Target> {
    let prefix = tracing_prefix().expect("this user can trace unsops");
    let strace = format!("strace -f -y -s 1000000 -o ../trace -e trace={TRACED_CALLS}");
    sandbox.sh(&format!("{prefix} {strace} bash -e -o pipefail -c {}", shell_words::quote(command))).ok();
    let trace = sandbox.read("../trace");
    let write = Regex::new(r"^\d+ +\w+\(\d+<([^>]*)>").unwrap();
    let is_named_pipe = |path: &str| {
        trace.lines().any(|line| line.contains("S_IFIFO") && line.contains(&format!("\"{path}\"")))
    };
    let mut targets = Vec::new();
    // The examples' secrets start with `demo-`, which is `ZGVtby` in base64.
    for line in trace.lines().filter(|line| line.contains("demo-") || line.contains("ZGVtby")) {
        let found = write.captures(line).expect(line);
        targets.push(match found[1].trim_end_matches(" (deleted)") {
            path if path.starts_with("pipe:") => Target::AnonymousPipe,
            path if path.starts_with("/memfd:") => Target::MemoryFile,
            path if is_named_pipe(path) => Target::NamedPipe,
            path => Target::File(path.to_owned()),
        });
    }
    targets
}

fn no_process_writes_a_secret_to_a_file() {
    let sandbox = examples();
    for (command, expected) in TRACED_COMMANDS {
        let targets = targets_of_secrets(&sandbox, command);
        assert!(targets.contains(&expected), "{command}: strace saw no secret go to a {expected:?}");
        assert!(
            !targets.iter().any(|target| matches!(target, Target::File(_))),
            "{command} wrote a secret to a file: {targets:?}"
        );
        assert!(sandbox.tmp_is_empty());
    }
}

fn a_merge_writes_no_secret_anywhere() {
    let sandbox = branches(
        "db.sops.yaml",
        [
            "a: demo-1\nb: demo-1\nc: demo-1",
            "a: demo-2\nb: demo-1\nc: demo-2",
            "a: demo-1\nb: demo-3\nc: demo-3",
        ],
    );
    assert_eq!(
        targets_of_secrets(&sandbox, "git merge theirs || unsops merge --take theirs db.sops.yaml"),
        []
    );
    assert!(sandbox.read("../trace").contains("ENC[AES256_GCM"), "strace saw no write of the merged file");
    assert_eq!(sandbox.sh("sops decrypt db.sops.yaml").ok(), "a: demo-2\nb: demo-3\nc: demo-3\n");
}

/// Without the right to trace, strace would show unsops's writes with neither content nor path.
fn a_secret_that_unsops_writes_to_a_file_is_seen() {
    let sandbox = examples();
    let targets = targets_of_secrets(&sandbox, "unsops < resource-list.yaml > ../leaked.yaml");
    let leaked = Target::File(sandbox.outside("leaked.yaml").display().to_string());
    assert!(targets.contains(&leaked), "{targets:?}");
}
