//! Each suggested command is run as printed, with the real sops, and must clear its finding.

use super::{assert_finds, findings, follow_advice, headlines, set_rules, suggested_commands, with_rules};
use crate::support::{Sandbox, secret, snapshot};

tests! {
    recipients_that_differ: ["sops"],
    a_removed_recipient_calls_for_rotation: ["sops"],
    suggested_commands_work_as_printed: ["sops", "kustomize"],
    commands_work_on_files_as_editors_save_them: ["sops", "perl"],
    files_with_one_cause_share_one_command: ["sops"],
    changed_groups_and_thresholds: ["sops"],
    encrypting_again_leaves_nothing_more_in_clear: ["sops"],
    a_command_that_cannot_open_a_file_leaves_it_alone: ["sops"],
    no_command_is_suggested_where_none_would_work: ["sops"],
}

fn recipients_that_differ() {
    let sandbox = with_rules("- age: $A");
    sandbox.encrypt("a.env", "A=pw-a\n", "");
    assert_finds(&sandbox, 0, &[]);
    let [a, b] = ["AGE_A", "AGE_B"].map(|name| sandbox.var(name));
    sandbox.write(".sops.yaml", format!("creation_rules:\n- key_groups:\n  - age: [{b}]"));
    let found = findings(&sandbox, 1).concat();
    assert!(found.contains(&format!(".sops.yaml:2\nmissing: age {b}\nnot in the rule: age {a}")), "{found}");
    sandbox.sh("sops updatekeys -y a.env 2>&1").ok();
    assert_finds(&sandbox, 0, &[]);
}

fn a_removed_recipient_calls_for_rotation() {
    let sandbox = Sandbox::new();
    let rule = |recipients: &str| format!("echo \"creation_rules: [{{age: '{recipients}'}}]\" > .sops.yaml");
    sandbox.sh(&format!("git init -q; {}", rule("$AGE_A,$AGE_STRANGER"))).ok();
    for name in ["kept.yaml", "moved.yaml", "rotated.yaml"] {
        sandbox.encrypt(name, "a: pw-a\nb: pw-b\n", "");
    }
    sandbox
        .sh(&format!("git add .; git commit -qm one; {}; sops updatekeys -y *.yaml 2>&1", rule("$AGE_A")))
        .ok();
    sandbox
        .sh(r#"sops rotate -i rotated.yaml; sops set kept.yaml '["a"]' '"pw-new"'; mv moved.yaml new.yaml"#)
        .ok();
    assert!(headlines(&sandbox, "", 0).is_empty());
    assert_eq!(headlines(&sandbox, "--since HEAD", 1), ["error kept.yaml:3"]);
    assert!(sandbox.sh("unsops check --since HEAD").stdout.contains("for 1 more:\n  |   new.yaml:3\n"));
    // A hook's variables may name another repository than the one that is checked.
    let of_hook = "GIT_DIR=/none GIT_COMMON_DIR=/none GIT_OBJECT_DIRECTORY=/none GIT_INDEX_FILE=/none";
    let [in_hook, outside] =
        [of_hook, ""].map(|variables| sandbox.sh(&format!("{variables} unsops check --since HEAD")));
    assert_eq!(in_hook.stdout, outside.stdout);
    assert_eq!(follow_advice(&sandbox, "--since HEAD"), 1);
    assert!(headlines(&sandbox, "--since HEAD --strict", 0).is_empty());
    assert!(sandbox.sh("unsops check --since gone").stdout.contains("no revision `gone`"));
}

fn suggested_commands_work_as_printed() {
    let sandbox = with_rules("- {path_regex: never, age: $A}");
    sandbox.write(
        "my team/.sops.yaml",
        format!("creation_rules: [{{path_regex: '^-.*sops', age: {}}}]", sandbox.var("AGE_A")),
    );
    sandbox.write("my team/-plain.sops.yaml", secret("plain"));
    let others = "--config /dev/null encrypt --age $AGE_B";
    sandbox
        .sh(&format!("echo A=pw-a | sops {others} --filename-override a.env > 'my team/-it'\\''s.sops.enc'"))
        .ok();
    sandbox.sh(&format!("echo 'a: pw-a' | sops {others} --filename-override a.yaml > ./-edited.yaml; echo 'b_unencrypted: c' >> ./-edited.yaml")).ok();
    assert_eq!(follow_advice(&sandbox, "--verify"), 3);
    assert!(headlines(&sandbox, "--verify --strict", 0).is_empty());

    sandbox.sh("mkdir app; mv ./-edited.yaml values.yaml").ok();
    sandbox.write("app/kustomization.yaml", "secretGenerator: [{name: a, envs: [../values.yaml]}]");
    assert_eq!(follow_advice(&sandbox, "app"), 1);
}

fn commands_work_on_files_as_editors_save_them() {
    let sandbox = with_rules("- {path_regex: sops, age: $A}");
    let files = [
        ("blank.sops.env", "A=pw-a\r\n\r\nB=b\r\n", "A=pw-a\r\nB=b\r\n"),
        ("spaces.sops.env", "A=pw-a \n \t\n", "A=pw-a \n"),
        ("comment.sops.env", "\u{feff}# note\nA=pw-a\n", "# note\nA=pw-a\n"),
        ("mark.sops.env", "\u{feff}\r\nA=pw-a\n", "A=pw-a\n"),
        ("mark|.sops.json", "\u{feff}{\"a\": \"pw-a\"}\r\n", "{\n\t\"a\": \"pw-a\"\n}\n"),
        ("mark.sops.yaml", "\u{feff}a: pw-a\r\n\r\n", "a: pw-a\n"),
        ("mark.sops.ini", "\u{feff}[s]\r\n\r\na = pw-a\r\n", "[s]\na = pw-a\n"),
    ];
    for (name, content, _) in files {
        sandbox.write(name, content);
    }
    follow_advice(&sandbox, "");

    // An editor then saves the encrypted files, and the rule gains a recipient.
    for (name, ..) in files {
        let saved = sandbox.read(name).replace('\n', "\r\n");
        sandbox.write(name, if saved.starts_with("A=") { saved } else { format!("\u{feff}{saved}") });
    }
    set_rules(&sandbox, "- {path_regex: sops, age: '$A,$B'}");
    follow_advice(&sandbox, "--verify");
    for (name, _, plaintext) in files {
        assert_eq!(sandbox.sh(&format!("sops decrypt '{name}'")).ok(), plaintext);
    }

    sandbox.write("comma.sops.json", r#"{"a": "pw-a",}"#);
    sandbox.write("wide.sops.env", b"\xff\xfeA\0=\0a\0");
    let found = sandbox.sh("unsops check").stdout;
    assert!(found.contains("correct it") && found.contains("save it as UTF-8"), "{found}");
    assert!(suggested_commands(&sandbox, "").is_empty());
}

const TWO_OF_THREE: &str = "shamir_threshold: 2, key_groups: [{age: [$A]}, {age: [$B]}, {age: [$A, $B]}]";
const THREE_OF_THREE: &str = "shamir_threshold: 3, key_groups: [{age: [$A]}, {age: [$B]}, {age: [$A, $B]}]";

fn files_with_one_cause_share_one_command() {
    let sandbox = Sandbox::new();
    let set_keys = |keys: &str| {
        set_rules(&sandbox, &format!("- {{path_regex: sops, {keys}}}"));
        sandbox.sh("mkdir -p 'my team'; mv .sops.yaml 'my team'").ok();
    };
    set_keys("age: $A");
    let names = ["a", "-b", "it's \"$x\" {} *", "`c`", "line\nbreak \u{1b} ##[é]"];
    for name in names {
        sandbox.write(format!("my team/{name}.sops.yaml"), "a: pw-a\n");
    }
    sandbox.write("my team/binary.sops", b"\xffpw-a");
    sandbox.write("my team/dotenv.sops.env", "A=pw-a\n");
    assert_eq!(follow_advice(&sandbox, ""), 1);
    sandbox.sh("mv 'my team/dotenv.sops.env' 'my team/dotenv.sops.enc'").ok();
    for keys in ["age: '$A,$B'", "age: $B", TWO_OF_THREE] {
        set_keys(keys);
        assert_eq!(findings(&sandbox, 1).len(), names.len() + 2);
        assert_eq!(follow_advice(&sandbox, "--verify"), 1, "{keys}");
    }
    assert_eq!(sandbox.sh("sops decrypt 'my team/binary.sops'").raw, b"\xffpw-a");
    assert_eq!(sandbox.sh("unsops exec -- cat 'my team/dotenv.sops.enc'").ok(), "A=pw-a\n");
}

fn changed_groups_and_thresholds() {
    let sandbox = with_rules("- age: $A");
    sandbox.encrypt("a.yaml", "a: pw-a\n", "");
    let two_groups = "key_groups: [{age: [$A]}, {age: [$B]}]";
    let swapped = "key_groups: [{age: [$B]}, {age: [$A]}]";
    let all_three = &THREE_OF_THREE.replace("shamir_threshold: 3,", "");
    for keys in
        [TWO_OF_THREE, THREE_OF_THREE, TWO_OF_THREE, all_three, two_groups, swapped, "age: $B", two_groups]
    {
        set_rules(&sandbox, &format!("- {{{keys}}}"));
        assert_eq!(follow_advice(&sandbox, ""), 1, "{keys}");
        assert_eq!(sandbox.sh("sops decrypt a.yaml").ok(), "a: pw-a\n");
    }
}

fn encrypting_again_leaves_nothing_more_in_clear() {
    for (before, after) in [
        ("encrypted_regex: '^(a|b)$',", "encrypted_regex: ^a$,"),
        ("encrypted_regex: ^a$,", "encrypted_regex: ^b$,"),
        ("encrypted_suffix: a,", "encrypted_regex: ^b$,"),
        ("", "encrypted_regex: ^a$,"),
        ("unencrypted_regex: ^c$,", "unencrypted_regex: '^(b|c)$',"),
    ] {
        let sandbox = with_rules(&format!("- {{{before} {TWO_OF_THREE}}}"));
        sandbox.encrypt("a.yaml", "a:\n  # pw-comment\n  x: pw-a\nb: pw-b\nc: public\n", "");
        set_rules(&sandbox, &format!("- {{{after} {THREE_OF_THREE}}}"));
        follow_advice(&sandbox, "");
        assert!(!sandbox.read("a.yaml").contains("pw-"), "{before} {after}");
    }
}

fn a_command_that_cannot_open_a_file_leaves_it_alone() {
    let sandbox = with_rules(&format!("- {{{TWO_OF_THREE}}}"));
    sandbox.encrypt("a.env", "A=pw-a\n", "");
    set_rules(&sandbox, &format!("- {{{THREE_OF_THREE}}}"));
    let before = snapshot(&sandbox.dir);
    let command = suggested_commands(&sandbox, "").concat();
    assert!(!sandbox.sh(&format!("unset SOPS_AGE_KEY_FILE; {command}")).succeeded());
    assert!(snapshot(&sandbox.dir) == before);
}

fn no_command_is_suggested_where_none_would_work() {
    let sandbox = with_rules(&format!("- {{{TWO_OF_THREE}}}"));
    // No `encrypted_regex` covers a comment at the top of a file.
    sandbox.encrypt("comment.yaml", "# pw-comment\na: pw-a\n", "");
    sandbox.sh("for key in a b; do echo ---; echo \"$key: pw-a\" | sops encrypt --filename-override a.yaml; done > joined.yaml").ok();
    sandbox.write("unselected.sops.env", "A=pw-a\n");
    sandbox.write("list.sops.yaml", "- a: pw-a\n");
    sandbox.write("keyless.txt", "pw-a\n");
    let rules = "- {path_regex: keyless}\n- {path_regex: joined, age: $A}\n- {path_regex: 'sops[.]|comment', encrypted_regex: ^a$, ";
    set_rules(&sandbox, &format!("{rules}{THREE_OF_THREE}}}"));
    assert_eq!(findings(&sandbox, 1).len(), 6);
    assert_eq!(suggested_commands(&sandbox, ""), [""; 0]);
}
