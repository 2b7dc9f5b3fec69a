//! Single files that sops encrypted: each must decrypt to the bytes that sops printed, or fail as sops did.

use libtest_mimic::Trial;

use super::{read_bytes, read_text, sandbox_with_demo_key, yaml};
use crate::support::{Outcome, Sandbox, diff, test};

/// sops exits with this status when a MAC does not match.
const SOPS_MAC_MISMATCH: &str = "51";
const SECRET: &str = "secret-encrypted-regex.yaml";

pub fn tests() -> Vec<Trial> {
    let mut trials = Vec::new();
    // The names come from the tables, so a sample that was never recorded fails.
    for (name, _flags) in rows("../cases/formats/flags.tsv").into_iter().chain(rows("samples/flags.tsv")) {
        trials.push(test(format!("recorded::formats/{name}"), &[], move || decrypts_as_sops_does(&name)));
    }
    for (name, status) in rows("edited/statuses.tsv") {
        let waived = name.clone();
        trials.push(test(format!("recorded::mac/edited/{name}"), &[], move || {
            edit_is_judged_as_sops_judges_it(&name, &status);
        }));
        trials.push(test(format!("recorded::mac/waived/{waived}"), &[], move || {
            waiver_prints_what_sops_prints(&waived);
        }));
    }
    trials.extend([
        test("recorded::mac/required/good", &[], a_required_mac_passes_in_the_pipe),
        test("recorded::mac/required/edited", &[], the_pipe_refuses_an_edit_unless_the_mac_is_waived),
        test("recorded::too-few-key-groups", &[], too_few_key_groups_are_refused),
    ]);
    trials
}

fn rows(table: &str) -> Vec<(String, String)> {
    let text = read_text(table);
    assert!(!text.is_empty(), "{table} is empty");
    let columns = text.lines().map(|row| row.split_once('\t').unwrap());
    columns.map(|(name, rest)| (name.to_owned(), rest.to_owned())).collect()
}

fn sandbox_with_file(folder: &str, name: &str) -> Sandbox {
    let sandbox = sandbox_with_demo_key();
    sandbox.write(name, read_bytes(&format!("{folder}/{name}")));
    sandbox
}

/// Asserts that the command printed exactly the recorded file at `path`, and no warning.
#[track_caller]
fn assert_printed(outcome: &Outcome, path: &str) {
    let expected = read_bytes(path);
    assert!(outcome.succeeded() && outcome.stderr.is_empty(), "{outcome:?}");
    assert!(outcome.raw == expected, "{}", diff(&String::from_utf8_lossy(&expected), &outcome.stdout));
}

fn decrypts_as_sops_does(name: &str) {
    let outcome = sandbox_with_file("encrypted", name).sh(&format!("unsops exec -- cat {name}"));
    assert_printed(&outcome, &format!("decrypted/{name}"));
}

fn edit_is_judged_as_sops_judges_it(name: &str, sops_status: &str) {
    let outcome = sandbox_with_file("edited", name).sh(&format!("unsops exec -- cat {name}"));
    if sops_status == SOPS_MAC_MISMATCH {
        outcome.refused(&[name, "MAC mismatch", "fix:"]);
    } else {
        // Under `mac_only_encrypted`, the MAC does not cover plain values.
        assert_eq!(sops_status, "0", "sops failed for a reason other than the MAC");
        assert_printed(&outcome, &format!("edited/{name}.decrypted"));
    }
}

fn waiver_prints_what_sops_prints(name: &str) {
    let outcome = sandbox_with_file("edited", name).sh(&format!("unsops --mac ignore exec -- cat {name}"));
    assert_printed(&outcome, &format!("edited/{name}.decrypted"));
}

fn a_required_mac_passes_in_the_pipe() {
    let output = sandbox_with_file("encrypted", SECRET).sh(&format!("unsops --mac require < {SECRET}")).ok();
    assert_eq!(yaml::parse(&output), yaml::parse(&read_text(&format!("decrypted/{SECRET}"))));
}

fn the_pipe_refuses_an_edit_unless_the_mac_is_waived() {
    let sandbox = sandbox_with_file("edited", SECRET);
    for mac in ["check", "require"] {
        sandbox.sh(&format!("unsops --mac {mac} < {SECRET}")).refused(&["MAC mismatch", "--mac ignore"]);
    }
    let output = sandbox.sh(&format!("unsops --mac ignore < {SECRET}")).ok();
    assert_eq!(yaml::parse(&output), yaml::parse(&read_text(&format!("edited/{SECRET}.decrypted"))));
}

fn too_few_key_groups_are_refused() {
    let name = "too-few-key-groups.yaml";
    let outcome = sandbox_with_file("encrypted", name).sh(&format!("unsops exec -- cat {name}"));
    outcome.refused(&[name, "2 key groups", "fix:"]);
}
