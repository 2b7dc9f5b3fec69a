//! `unsops merge`, as the real git calls it. The real sops opens each result.

use crate::diff::{commit, set};
use crate::flux::secret;
use crate::support::{Sandbox, VALUES_ONLY};

tests! {
    edits_to_different_keys_are_joined_in_each_format: ["git", "sops"],
    it_works_under_rebase_cherry_pick_and_stash: ["git", "sops"],
    a_conflict_names_the_keys_and_its_commands_settle_it: ["git", "sops"],
    what_cannot_be_merged_is_a_conflict_and_leaves_ours: ["git", "sops"],
    a_fix_works_from_the_folder_of_the_user: ["git", "sops"],
    recipients_are_merged_under_a_new_data_key: ["git", "sops"],
    a_plain_file_is_merged_as_git_would: ["git"],
    several_bases_lose_no_edit: ["git", "sops"],
    bases_that_cannot_be_merged_are_a_conflict: ["git", "sops"],
    a_chosen_side_loses_whom_the_other_has_removed: ["git", "sops"],
    check_points_a_conflict_to_the_merge: ["git", "sops"],
}

const FILE: &str = "db.sops.yaml";
const EDITS: [&str; 3] = ["a: pw-1\nb: pw-1\n", "a: pw-2\nb: pw-1\n", "a: pw-1\nb: pw-3\n"];
const JOINED: &str = "a: pw-2\nb: pw-3\n";

fn clone_with_driver() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q -b ours; unsops install --git > .gitattributes").ok();
    sandbox
}

/// A clone in which `write` has made the base, and then the branches `ours` and `theirs`. It is on `ours`.
fn branches_by(write: impl Fn(&Sandbox, usize)) -> Sandbox {
    let sandbox = clone_with_driver();
    for (version, then) in [(0, "git checkout -q -b theirs"), (2, "git checkout -q ours"), (1, "true")] {
        write(&sandbox, version);
        commit(&sandbox);
        sandbox.sh(then).ok();
    }
    sandbox
}

/// `versions` are the plaintext of the base, ours and theirs.
pub fn branches(file: &str, versions: [&str; 3]) -> Sandbox {
    branches_by(|sandbox, version| sandbox.encrypt(file, versions[version], ""))
}

#[track_caller]
fn opened(sandbox: &Sandbox) -> String {
    sandbox.sh(&format!("sops decrypt {FILE}")).ok()
}

/// What a merge says, which must fail and leave the file unmerged.
#[track_caller]
fn conflict(sandbox: &Sandbox, command: &str) -> String {
    let outcome = sandbox.sh(command).leaks_nothing();
    assert!(!outcome.succeeded() && !outcome.stdout.contains("pw-"), "{outcome:?}");
    assert!(!sandbox.sh("git ls-files --unmerged").ok().is_empty(), "{outcome:?}");
    outcome.stderr
}

fn edits_to_different_keys_are_joined_in_each_format() {
    for (file, text) in [
        (
            "a.sops.yaml",
            "# pw-top\nkind: A\na: pw-1\n---\nkind: B\nlist:\n    - 1\n    # pw-note\n    - true\nb: pw-2\n",
        ),
        ("a.sops.json", "{\n\t\"a\": \"pw-1\",\n\t\"n\": 1.5,\n\t\"b\": \"pw-2\"\n}\n"),
        ("a.sops.env", "#pw-note\nA=pw-1\nEMPTY=\nB=pw-2\n"),
        ("a.sops.ini", "[one]\n; pw-note\na = pw-1\n\n[two]\nb = pw-2\n"),
    ] {
        let (ours, theirs) = (text.replace("pw-1", "pw-ours"), text.replace("pw-2", "pw-theirs"));
        let sandbox = branches(file, [text, &ours, &theirs]);
        sandbox.sh("git merge theirs").ok();
        assert!(!sandbox.read(file).contains("pw-"), "{}", sandbox.read(file));
        let expected = format!("../expected.{file}");
        sandbox.encrypt(&expected, ours.replace("pw-2", "pw-theirs"), "");
        assert_eq!(
            sandbox.sh(&format!("sops decrypt {file}")).ok(),
            sandbox.sh(&format!("sops decrypt {expected}")).ok()
        );
    }
}

fn it_works_under_rebase_cherry_pick_and_stash() {
    let stash = format!(
        "git checkout -q ours~; git checkout theirs {FILE}; git stash; git checkout -q ours; git stash pop"
    );
    for command in ["git rebase theirs", "git cherry-pick theirs", &stash] {
        let sandbox = branches(FILE, EDITS);
        sandbox.sh(command).ok();
        assert_eq!(opened(&sandbox), JOINED, "{command}");
    }
}

fn a_conflict_names_the_keys_and_its_commands_settle_it() {
    let sandbox = branches(
        FILE,
        ["a: pw-1\nb: pw-1\nc: pw-1\n", "a: pw-2\nb: pw-2\nc: pw-1\n", "a: pw-3\nb: pw-1\nc: pw-3\n"],
    );
    let said = conflict(&sandbox, "git merge theirs");
    assert!(said.contains("|   a\n") && !said.contains("|   b\n"), "{said}");
    assert_eq!(opened(&sandbox), "a: pw-2\nb: pw-2\nc: pw-3\n");
    let take_theirs = said.split('`').find(|command| command.contains("--take theirs")).unwrap();
    set(&sandbox, FILE, "c", "pw-by-hand");
    assert!(conflict(&sandbox, take_theirs).contains("has been edited since"));
    sandbox.sh(&format!("git checkout --ours {FILE}; {take_theirs}; git commit -qm merged")).ok();
    assert_eq!(opened(&sandbox), "a: pw-3\nb: pw-2\nc: pw-3\n");
}

fn what_cannot_be_merged_is_a_conflict_and_leaves_ours() {
    let binary = branches("a.sops.pem", ["pw-1\nx\nx\npw-1", "pw-2\nx\nx\npw-1", "pw-1\nx\nx\npw-3"]);
    assert!(conflict(&binary, "git merge theirs").contains("cannot be merged by key"));
    assert_eq!(binary.sh("sops decrypt a.sops.pem").ok(), "pw-2\nx\nx\npw-1");

    for (damage, command, words) in [
        ("true", "SOPS_AGE_KEY_FILE=/dev/null git merge theirs", "in ours"),
        ("sops decrypt -i db.sops.yaml", "git merge theirs", "ours is encrypted, and theirs is not"),
        ("sed -i '/^a:/d' db.sops.yaml", "git merge theirs", "unsops merge --mac ignore"),
    ] {
        let sandbox = branches_by(|sandbox, version| {
            sandbox.encrypt(FILE, EDITS[version], "");
            sandbox.sh(if version == 2 { damage } else { "true" }).ok();
        });
        let said = conflict(&sandbox, command);
        assert!(said.contains(words) && said.contains("fix: "), "{said}");
        assert_eq!(opened(&sandbox), EDITS[1]);
    }
}

fn a_fix_works_from_the_folder_of_the_user() {
    let versions = [1, 2, 3].map(|value| format!("kind: A\n{}", secret("db", &format!("{{a: pw-{value}}}"))));
    let sandbox = branches_by(|sandbox, version| {
        sandbox.encrypt("my app/db.sops.yaml", &versions[version], VALUES_ONLY)
    });
    let said = conflict(&sandbox, "mkdir other; cd other; git merge theirs");
    assert!(said.contains("|   [Secret/db].stringData.a\n"), "{said}");
    let take_theirs = said.split('`').find(|command| command.contains("--take theirs")).unwrap();
    assert!(sandbox.sh(&format!("cd other; {take_theirs}; sops decrypt ../my*/db*")).ok().contains("pw-3"));
}

fn recipients_are_merged_under_a_new_data_key() {
    let sandbox = branches_by(|sandbox, version| match version {
        0 => sandbox.encrypt(FILE, EDITS[0], "--age $AGE_A,$AGE_STRANGER"),
        1 => drop(sandbox.sh(&format!("sops rotate -i --rm-age $AGE_STRANGER {FILE}")).ok()),
        _ => {
            sandbox.sh(&format!("sops rotate -i --add-age $AGE_B {FILE}")).ok();
            set(sandbox, FILE, "b", "pw-3");
        }
    });
    sandbox.sh("git merge theirs").ok();
    assert_eq!(opened(&sandbox), "a: pw-1\nb: pw-3\n");
    let merged = sandbox.read(FILE);
    assert_eq!(
        ["AGE_A", "AGE_B", "AGE_STRANGER"].map(|name| merged.contains(sandbox.var(name))),
        [true, true, false]
    );
    // The removed recipient knows the data key of theirs, so the merged values must not open under that.
    let spliced = format!(
        "{{ sed '/^sops:/,$d' {FILE}; git show theirs:{FILE} | sed -n '/^sops:/,$p'; }} > spliced.yaml"
    );
    sandbox.sh(&spliced).ok();
    let outcome = sandbox.sh("sops decrypt --ignore-mac spliced.yaml");
    assert!(!outcome.succeeded() && outcome.stderr.contains("authentication failed"), "{outcome:?}");
}

fn a_plain_file_is_merged_as_git_would() {
    for theirs in ["a: 1\nx:\ny:\nb: 3\n", "a: 3\nx:\ny:\nb: 1\n"] {
        let versions = ["a: 1\nx:\ny:\nb: 1\n", "a: 2\nx:\ny:\nb: 1\n", theirs];
        let sandbox = branches_by(|sandbox, version| {
            sandbox.write(FILE, versions[version]);
            sandbox.write("without-driver.yaml", versions[version]);
        });
        assert_eq!(sandbox.sh("git merge theirs").succeeded(), theirs.starts_with("a: 1"));
        // An older git does not tell a driver the labels for the markers.
        let without_labels = |file| sandbox.sh(&format!("cut -c 1-7 {file}")).ok();
        assert_eq!(without_labels(FILE), without_labels("without-driver.yaml"));
    }
}

/// Each branch has merged the other, and settled `a` in its own way. So git makes a base from two commits that conflict.
fn several_bases_lose_no_edit() {
    let sandbox = branches(FILE, [EDITS[0], EDITS[1], "a: pw-3\nb: pw-1\n"]);
    sandbox.sh("git tag first ours; git merge theirs || git commit -qam ours; git checkout -q theirs; git merge first || git commit -qam theirs").ok();
    set(&sandbox, FILE, "b", "pw-4");
    commit(&sandbox);
    let said = conflict(&sandbox, "git checkout -q ours; git merge theirs");
    assert!(said.contains("|   a\n"), "{said}");
    assert_eq!(opened(&sandbox), "a: pw-2\nb: pw-4\n");
}

/// The older base has `a` as ours has it in the end. With that base, their `a` would undo our last edit.
fn bases_that_cannot_be_merged_are_a_conflict() {
    let sandbox = branches_by(|sandbox, version| {
        sandbox.encrypt(FILE, EDITS[version], &format!("--encrypted-regex '^(a|b|v{version})$'"));
    });
    let settle = format!("git checkout first {FILE}; git commit -qm settled");
    sandbox.sh(&format!("git tag first ours; git merge theirs || {{ {settle}; }}")).ok();
    sandbox
        .sh(&format!("git checkout -q theirs; git merge first || {{ {settle}; }}; git checkout -q ours"))
        .ok();
    set(&sandbox, FILE, "a", "pw-1");
    commit(&sandbox);
    assert!(conflict(&sandbox, "git merge theirs").contains("several bases"));
    assert_eq!(opened(&sandbox), EDITS[0]);
}

fn a_chosen_side_loses_whom_the_other_has_removed() {
    let sandbox = branches_by(|sandbox, version| {
        let [a, stranger] = ["AGE_A", "AGE_STRANGER"].map(|name| sandbox.var(name));
        let both = format!("{{age: [{a}, {stranger}]}}");
        let groups = [both.clone(), format!("{both}, {both}"), format!("{{age: [{a}]}}")];
        sandbox.write("../rules.yaml", format!("creation_rules: [{{key_groups: [{}]}}]", groups[version]));
        sandbox.write(FILE, format!("a: pw-{version}\n"));
        sandbox.sh(&format!("sops --config ../rules.yaml encrypt --in-place {FILE}")).ok();
    });
    let said = conflict(&sandbox, "git merge theirs");
    assert!(said.contains("different recipients") && said.contains("|   a\n"), "{said}");
    let outcome = sandbox.sh(said.split('`').find(|command| command.contains("--take ours")).unwrap());
    assert!(outcome.succeeded() && outcome.stderr.contains("|   a\n"), "{outcome:?}");
    assert_eq!(opened(&sandbox), "a: pw-1\n");
    assert!(
        sandbox.read(FILE).contains("key_groups")
            && !sandbox.read(FILE).contains(sandbox.var("AGE_STRANGER"))
    );
}

fn check_points_a_conflict_to_the_merge() {
    let sandbox = branches(FILE, EDITS);
    conflict(&sandbox, "git config --remove-section merge.unsops; git merge theirs");
    let said = sandbox.sh("unsops check").stdout;
    let command = said.split('`').find(|command| command.starts_with("unsops merge")).expect(&said);
    sandbox.sh(command).ok();
    assert_eq!(opened(&sandbox), JOINED);
}
