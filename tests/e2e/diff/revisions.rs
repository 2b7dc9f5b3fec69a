//! Which revision is compared, and what happens where git has none to give.

use super::{NONE, changes, commit};
use crate::flux::{checkout, config_map, secret};
use crate::support::{Sandbox, VALUES_ONLY, snapshot};

tests! {
    the_merge_base_is_compared_and_nothing_is_written: ["kustomize", "sops"],
    a_path_may_be_new_gone_or_a_link: ["kustomize"],
    links_and_submodules_are_those_of_the_revision: ["kustomize"],
    a_missing_revision_is_explained: ["kustomize"],
    a_base_that_does_not_render_is_named: ["kustomize"],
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

    sandbox.sh("git branch old; git config uploadpack.allowFilter true").ok();
    sandbox.write("app/a.yaml", with_value("second"));
    commit(&sandbox);
    sandbox.sh("git clone -q --depth 1 --no-single-branch file://$PWD ../shallow").ok();
    for base in ["HEAD~1", "origin/old"] {
        sandbox
            .sh(&format!("cd ../shallow; unsops diff --base {base}"))
            .refused(&["shallow", "fetch-depth: 0"]);
    }

    sandbox.sh("git clone -q --filter=blob:none file://$PWD ../partial").ok();
    let before = snapshot(&sandbox.outside("partial"));
    sandbox.sh("cd ../partial; unsops diff --base HEAD~1").refused(&["partial clone", "--refetch"]);
    assert!(snapshot(&sandbox.outside("partial")) == before);
    sandbox.sh("cd ../partial; git fetch -q --refetch --no-filter; unsops diff --base HEAD~1").ok();
}

fn a_base_that_does_not_render_is_named() {
    let sandbox = checkout(&[("kustomization.yaml", "resources: [a.yaml]")]);
    commit(&sandbox);
    assert!(!sandbox.sh("unsops diff").refused(&["a.yaml"]).contains("--base"));
    sandbox.write("a.yaml", with_value("first"));
    let id = sandbox.sh("git rev-parse --short=7 HEAD").ok();
    sandbox.sh("unsops diff").refused(&[&format!("{}:", id.trim()), "a.yaml", "does not render", "--base"]);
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
    sandbox.sh("UNSOPS_ROOT=app unsops diff app").refused(&["outside UNSOPS_ROOT"]);
}

fn the_flags_of_build_and_flux_do_not_mix() {
    for flags in ["--helm", "--name a", "--flux --enable-helm", "--format xml"] {
        assert_eq!(Sandbox::new().sh(&format!("unsops diff {flags}")).status, Some(2), "{flags}");
    }
}
