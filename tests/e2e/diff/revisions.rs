//! Which revision is compared, and what happens where git has none to give.

use super::{NONE, changes, commit, failed, set, shown};
use crate::flux::{checkout, config_map, secret};
use crate::support::{Sandbox, VALUES_ONLY, find_tool, snapshot};

tests! {
    the_merge_base_is_compared_and_nothing_is_written: ["kustomize", "sops"],
    a_path_may_be_new_gone_or_a_link: ["kustomize"],
    links_and_submodules_are_those_of_the_revision: ["kustomize"],
    a_missing_revision_is_explained: ["kustomize"],
    line_endings_are_those_that_git_would_store: ["kustomize"],
    an_ignored_file_is_left_out_or_named: ["kustomize"],
    an_uncommitted_file_is_copied_only_if_it_is_read: ["kustomize"],
    a_sparse_and_partial_clone_gives_the_same_diff: ["kustomize", "sops"],
    a_removed_submodule_is_a_change: ["kustomize"],
    the_root_binds_both_revisions: ["kustomize"],
    the_flags_of_build_and_flux_do_not_mix: [],
}

fn with_value(value: &str) -> String {
    config_map("a", &format!("{{a: {value}}}"))
}

fn committed() -> Sandbox {
    let sandbox = checkout(&[("app/a.yaml", &with_value("first"))]);
    commit(&sandbox);
    sandbox
}

fn the_merge_base_is_compared_and_nothing_is_written() {
    let sandbox = committed();
    sandbox.encrypt("app/db.yaml", secret("db", "{a: pw-a}"), VALUES_ONLY);
    // `git archive` would leave these files out.
    sandbox.write(".gitattributes", "*.yaml export-ignore");
    commit(&sandbox);
    sandbox.sh("git branch topic; git branch -M trunk").ok();
    sandbox.write("app/later.yaml", config_map("later", "{}"));
    commit(&sandbox);
    sandbox.sh("git checkout -q topic").ok();
    sandbox.write("app/a.yaml", with_value("second"));
    commit(&sandbox);
    sandbox.write("app/a.yaml", with_value("third"));

    let before = snapshot(&sandbox.dir);
    assert_eq!(changes(&sandbox, "app")[1..], ["- a: second", "+ a: third"]);
    assert_eq!(changes(&sandbox, "app --base trunk")[1..], ["- a: first", "+ a: third"]);
    let from_outside = sandbox.sh("cd ..; ln -s work link; unsops diff link/app").ok();
    assert_eq!(sandbox.sh("cd app; unsops diff").ok(), from_outside);
    assert!(snapshot(&sandbox.dir) == before && sandbox.tmp_is_empty());
}

fn a_path_may_be_new_gone_or_a_link() {
    let sandbox = committed();
    sandbox.sh("mv app moved").ok();
    assert_eq!(changes(&sandbox, "moved")[0], "=== ConfigMap flux-system/a: added");
    assert_eq!(changes(&sandbox, "app")[0], "=== ConfigMap flux-system/a: removed");
    sandbox.write("other/a.yaml", with_value("second"));
    sandbox.sh("ln -s moved current").ok();
    commit(&sandbox);
    sandbox.sh("ln -sfn other current").ok();
    assert_eq!(changes(&sandbox, "current")[1..], ["- a: first", "+ a: second"]);
    sandbox.sh("unsops diff never").refused(&["never", "no such file"]);
}

fn links_and_submodules_are_those_of_the_revision() {
    let sandbox = checkout(&[
        ("base/kustomization.yaml", "resources: [a.yaml]"),
        ("base/a.yaml", &with_value("first")),
    ]);
    sandbox.write("app/kustomization.yaml", "resources: [link]");
    sandbox.sh("ln -s $PWD/base app/link; cd base; git init -q; git add .; git commit -qm one").ok();
    commit(&sandbox);
    assert_eq!(changes(&sandbox, "app"), NONE);
    sandbox.write("base/a.yaml", with_value("second"));
    sandbox.sh("cd base; git commit -qam two").ok();
    assert_eq!(changes(&sandbox, "app")[1..], ["- a: first", "+ a: second"]);
}

fn a_missing_revision_is_explained() {
    Sandbox::new().sh("unsops diff").refused(&["no git repository", "git init"]);
    checkout(&[]).sh("unsops diff").refused(&["no commit yet"]);
    let sandbox = committed();
    sandbox.sh("unsops diff --base gone").refused(&["no revision `gone`", "git fetch"]);
    sandbox.sh("unsops diff --base=--help").refused(&["no revision `--help`"]);

    sandbox.sh("git branch old").ok();
    sandbox.write("app/a.yaml", with_value("second"));
    commit(&sandbox);
    sandbox.sh("git clone -q --depth 1 --no-single-branch file://$PWD ../shallow").ok();
    for base in ["HEAD~1", "origin/old"] {
        sandbox
            .sh(&format!("cd ../shallow; unsops diff --base {base}"))
            .refused(&["shallow", "fetch-depth: 0"]);
    }
}

fn line_endings_are_those_that_git_would_store() {
    let sandbox = checkout(&[
        (
            "kustomization.yaml",
            "configMapGenerator: [{name: g, files: [a.bat, old.txt], options: {disableNameSuffixHash: true}}]",
        ),
        ("a.bat", "one\ntwo\n"),
        ("old.txt", "one\r\ntwo\r\n"),
    ]);
    commit(&sandbox);
    sandbox.write(".gitattributes", "*.bat text eol=crlf\n*.txt text=auto\n");
    sandbox.sh("git add .gitattributes; git commit -qm attributes; rm a.bat; git checkout -q a.bat").ok();
    assert_eq!((sandbox.read("a.bat"), changes(&sandbox, "")), ("one\r\ntwo\r\n".to_owned(), Vec::new()));

    sandbox.write("a.bat", "one\r\nthree\r\n");
    sandbox.write("old.txt", "one\r\nfour\r\n");
    let before = snapshot(&sandbox.dir);
    let uncommitted = changes(&sandbox, "");
    assert!(snapshot(&sandbox.dir) == before && sandbox.tmp_is_empty());
    assert!(uncommitted.contains(&"+ three".to_owned()), "{uncommitted:?}");
    commit(&sandbox);
    assert_eq!(changes(&sandbox, "--base HEAD~1"), uncommitted);
}

fn an_ignored_file_is_left_out_or_named() {
    let sandbox = committed();
    sandbox.write(".gitignore", "*.dec.yaml");
    sandbox.write("app/b.dec.yaml", config_map("b", "{a: pw-a}"));
    assert_eq!(changes(&sandbox, "app"), NONE);
    sandbox.write("app/kustomization.yaml", "resources: [a.yaml, b.dec.yaml]");
    let report = failed(&sandbox, "app");
    assert!(
        report.contains("app/b.dec.yaml: the render needs this") && report.contains("ignored"),
        "{report}"
    );
}

fn an_uncommitted_file_is_copied_only_if_it_is_read() {
    let sandbox = committed();
    sandbox.write("notes.txt", "pw-a");
    sandbox.write("app/a.yaml", with_value("second"));
    let real = find_tool("kustomize").unwrap();
    let search = format!(
        "find $TMPDIR -type f -exec grep -l pw- {{}} + >> $HOME/found; exec {} \"$@\"",
        real.display()
    );
    sandbox.program("kustomize", &search.replace("$TMPDIR", sandbox.var("TMPDIR")));
    assert_eq!(changes(&sandbox, "app")[1..], ["- a: first", "+ a: second"]);
    assert_eq!(sandbox.sh("cat ~/found").ok(), "");
}

fn a_sparse_and_partial_clone_gives_the_same_diff() {
    let sandbox = checkout(&[
        ("app/kustomization.yaml", "resources: [../base, flags.yaml]"),
        ("base/kustomization.yaml", "resources: [a.yaml]"),
        ("base/a.yaml", &with_value("first")),
        ("docs/a.md", "text"),
    ]);
    sandbox.encrypt(
        "app/flags.yaml",
        "{apiVersion: a/v1, kind: A, metadata: {name: a}, spec: {a: true}}",
        "--encrypted-regex spec",
    );
    commit(&sandbox);
    sandbox.write("base/a.yaml", with_value("second"));
    set(&sandbox, "app/flags.yaml", "spec.a", false);
    commit(&sandbox);
    sandbox.sh("git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true").ok();
    sandbox.sh("git clone -q --filter=blob:none --sparse file://$PWD ../partial; git -C ../partial sparse-checkout set app").ok();
    for flag in ["", "--redact"] {
        let whole = shown(&sandbox, &format!("app --base HEAD~1 {flag}"));
        assert!(whole.contains("+   a: second") && whole.contains("=== A a: changed"), "{whole}");
        assert_eq!(sandbox.sh(&format!("cd ../partial; unsops diff app --base HEAD~1 {flag}")).ok(), whole);
    }
    let missing = sandbox.sh("git -C ../partial rev-list --objects --missing=print HEAD | grep -c '^?'").ok();
    assert_eq!(missing, "1\n", "only docs/a.md is still missing");
}

fn a_removed_submodule_is_a_change() {
    let sandbox = committed();
    sandbox.write("../theirs/b.yaml", config_map("theirs", "{}"));
    sandbox.sh("cd ../theirs; git init -q; git add .; git commit -qm one").ok();
    sandbox.sh("git -c protocol.file.allow=always submodule add -q --name other ../theirs app/theirs").ok();
    commit(&sandbox);
    sandbox.sh("git rm -qf app/theirs").ok();
    assert_eq!(changes(&sandbox, "app")[0], "=== ConfigMap flux-system/theirs: removed");
    commit(&sandbox);

    sandbox.sh("rm -rf .git/modules").ok();
    let report = failed(&sandbox, "app --base HEAD~1");
    assert!(
        report.contains("app/theirs: only in the base revision") && report.contains("submodule update"),
        "{report}"
    );
}

fn the_root_binds_both_revisions() {
    let sandbox = checkout(&[
        ("app/kustomization.yaml", "resources: [../base]"),
        ("base/a.yaml", &with_value("first")),
    ]);
    sandbox.write("base/kustomization.yaml", "resources: [a.yaml]");
    commit(&sandbox);
    sandbox.write("app/kustomization.yaml", "resources: []");
    assert!(sandbox.sh("UNSOPS_ROOT=. unsops diff app").ok().contains("removed"));
    let report = sandbox.sh("UNSOPS_ROOT=app unsops diff app").ok();
    assert!(report.contains("outside UNSOPS_ROOT") && !report.contains("first"), "{report}");
}

fn the_flags_of_build_and_flux_do_not_mix() {
    for flags in ["--helm", "--name a", "--flux --enable-helm", "--format xml"] {
        assert_eq!(Sandbox::new().sh(&format!("unsops diff {flags}")).status, Some(2), "{flags}");
    }
}
