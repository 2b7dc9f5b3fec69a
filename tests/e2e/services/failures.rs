//! What every service shares: retries, time-outs, order, and where a credential may go. Vault's API stands for all.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, OnceLock};
use std::time::{Duration, Instant};

use super::{DECRYPT, decrypts, vault_entry, with_vault, write_secret};
use crate::support::mock::{Mock, Reply, transit};
use crate::support::{Sandbox, VALUES_ONLY, function_config, secret};

tests! {
    throttling_and_server_errors_are_retried: ["sops"],
    retry_after_pauses_every_call: ["sops"],
    files_that_lack_one_key_share_one_message: ["sops"],
    a_hang_costs_one_time_out_for_all_files: ["sops"],
    a_malformed_reply_is_refused_and_not_repeated: ["sops"],
    a_credential_follows_no_redirect_and_no_crooked_path: ["sops"],
    an_address_that_only_the_file_names_is_refused: ["sops"],
    two_groups_of_three_do_with_one_service_down: ["sops"],
    local_keys_come_before_any_call: ["sops"],
    each_data_key_is_fetched_once_and_sixteen_at_a_time: ["sops", "kustomize"],
}

/// Writes `count` more Secrets, and returns their file names.
fn more_secrets(sandbox: &Sandbox, mock: &Mock, count: usize) -> Vec<String> {
    (0..count)
        .inspect(|index| write_secret(sandbox, &format!("s{index}"), |key| vault_entry(&mock.url, "k", key)))
        .map(|index| format!("s{index}.yaml"))
        .collect()
}

fn throttling_and_server_errors_are_retried() {
    let calls = AtomicUsize::new(0);
    let (sandbox, mock) = with_vault(move |request| match calls.fetch_add(1, Ordering::SeqCst) {
        0 => (429, "").into(),
        1 => (503, "").into(),
        2 => (400, r#"{"__type": "ThrottlingException"}"#).into(),
        3 => transit(request),
        _ => (429, "").into(),
    });
    decrypts(&sandbox, "");
    assert_eq!(mock.requests().len(), 4);
    let said = sandbox.sh(&format!("UNSOPS_TIMEOUT=1 {DECRYPT}")).refused(&[
        "429",
        "UNSOPS_TIMEOUT",
        "try again later",
    ]);
    assert!(!said.contains("updatekeys") && !said.contains("SOPS_KEYSERVICE"), "{said}");
    sandbox
        .sh(&format!("UNSOPS_TIMEOUT=0.1 SOPS_KEYSERVICE=unix:///a {DECRYPT}"))
        .refused(&["SOPS_KEYSERVICE is set and ignored"]);
    for wrong in ["30s", "0", "-1", "inf", "1e9"] {
        let outcome = sandbox.sh(&format!("UNSOPS_TIMEOUT={wrong} {DECRYPT}"));
        assert!(
            outcome.status == Some(2) && outcome.stderr.contains("UNSOPS_TIMEOUT must be"),
            "{outcome:?}"
        );
    }
}

fn retry_after_pauses_every_call() {
    let first_call = OnceLock::new();
    let (sandbox, mock) = with_vault(move |request| {
        if first_call.get_or_init(Instant::now).elapsed() < Duration::from_secs(2) {
            return Reply::from((429, "")).with("retry-after: 2");
        }
        transit(request)
    });
    let files = more_secrets(&sandbox, &mock, 6).join(" ");
    assert!(sandbox.sh(&format!("UNSOPS_CONCURRENCY=2 unsops exec -- cat {files}")).ok().contains("pw-s5"));
    assert!(mock.requests().len() <= 6 + 2, "a call did not wait");

    let (sandbox, mock) = with_vault(|_| Reply::from((429, "")).with("retry-after: 3600"));
    sandbox.sh(DECRYPT).refused(&["too busy"]);
    assert_eq!(mock.requests().len(), 1);
}

fn files_that_lack_one_key_share_one_message() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        sandbox.encrypt(&format!("{name}.yaml"), secret(name), "--age $AGE_STRANGER");
    }
    let said = sandbox.sh("unsops exec -- cat a.yaml b.yaml c.yaml").refused(&[
        "a.yaml",
        "b.yaml",
        "c.yaml",
        "updatekeys",
    ]);
    assert_eq!(said.matches("error:").count(), 1, "{said}");
}

fn a_hang_costs_one_time_out_for_all_files() {
    let (sandbox, mock) = with_vault(|_| Reply::Hang);
    let files = more_secrets(&sandbox, &mock, 6).join(" ");
    sandbox.sh(&format!("UNSOPS_TIMEOUT=2 UNSOPS_CONCURRENCY=2 unsops exec -- cat {files}")).refused(&[
        "s0.yaml",
        "s5.yaml",
        "timed out",
    ]);
    assert!(mock.requests().len() <= 2);
}

fn a_malformed_reply_is_refused_and_not_repeated() {
    for (status, body, cause) in [
        (200, "<html>pw-token</html>", "malformed reply"),
        (200, r#"{"data": {"plaintext": "pw-!"}}"#, "malformed reply"),
        (200, r#"{"data": {"plaintext": "AAAA"}}"#, "wrong length"),
        (403, r#"{"errors": ["permission denied for pw-token"], "error": "pw-token"}"#, "permission denied"),
    ] {
        with_vault(move |_| (status, body).into()).0.sh(DECRYPT).refused(&[
            "Secret/db",
            "transit/keys/k",
            cause,
        ]);
    }
}

fn a_credential_follows_no_redirect_and_no_crooked_path() {
    let elsewhere = Mock::start(transit);
    let target = elsewhere.url.clone();
    let (sandbox, mock) = with_vault(move |_| Reply::from((307, "")).with(&format!("location: {target}")));
    sandbox.sh(DECRYPT).refused(&["redirect"]);
    for name in ["../../sys/seal", "%2e%2e/x", "k?x=", "k#"] {
        write_secret(&sandbox, "db", |key| vault_entry(&mock.url, name, key));
        sandbox.sh(DECRYPT).refused(&["without `..`"]);
    }
    assert_eq!((mock.requests().len(), elsewhere.requests().len()), (1, 0));
}

fn an_address_that_only_the_file_names_is_refused() {
    let (sandbox, own) = with_vault(transit);
    let other = Mock::start(transit);
    for address in [format!("{}/v1/sys/seal", own.url), other.url.clone()] {
        write_secret(&sandbox, "db", |key| vault_entry(&address, "k", key));
        sandbox.sh(DECRYPT).refused(&[&format!("VAULT_ADDR={address}"), "SOPS_HC_VAULT_ALLOWLIST"]);
    }
    assert!(own.requests().is_empty() && other.requests().is_empty());
    decrypts(&sandbox, "SOPS_HC_VAULT_ALLOWLIST=all");
}

/// A Vault that encrypts, and is down by the time that anyone wants to decrypt.
fn going_down() -> Mock {
    Mock::start(
        |request| if request.path.contains("/decrypt/") { (503, "").into() } else { transit(request) },
    )
}

fn two_groups_of_three_do_with_one_service_down() {
    let (mut sandbox, up) = with_vault(transit);
    let down = going_down();
    sandbox.set("SOPS_HC_VAULT_ALLOWLIST", format!("{},{}", down.url, up.url));
    let groups = format!(
        "[{{hc_vault: ['{}/v1/t/keys/k']}}, {{hc_vault: ['{}/v1/t/keys/k']}}, {{age: [{}]}}]",
        down.url,
        up.url,
        sandbox.var("AGE_A")
    );
    sandbox.write(".sops.yaml", format!("creation_rules:\n- shamir_threshold: 2\n  key_groups: {groups}"));
    sandbox.encrypt("db.yaml", secret("db"), VALUES_ONLY);
    decrypts(&sandbox, "");
    sandbox.sh(&format!("SOPS_AGE_KEY_FILE= {DECRYPT}")).refused(&[
        "only 1 gave one",
        "group 1, hc_vault",
        "503",
        "group 3, age",
    ]);
}

fn local_keys_come_before_any_call() {
    let (sandbox, mock) = with_vault(transit);
    let kms = "kms: [{arn: 'arn:aws:kms:eu-west-1:1:key/k', enc: AAAA}]\n    hc_vault:";
    sandbox.encrypt("db.yaml", secret("db"), "--age $AGE_A --hc-vault-transit $VAULT_ADDR/v1/transit/keys/k");
    sandbox.write("db.yaml", sandbox.read("db.yaml").replace("hc_vault:", kms));
    let aws = Mock::start(|_| (400, "").into());
    let calls = |variables: &str| {
        let before = (mock.requests().len(), aws.requests().len());
        decrypts(&sandbox, &format!("AWS_ENDPOINT_URL={} {variables}", aws.url));
        (mock.requests().len() - before.0, aws.requests().len() - before.1)
    };
    assert_eq!(calls("SOPS_DECRYPTION_ORDER=hc_vault"), (0, 0));
    assert_eq!(calls("SOPS_AGE_KEY_FILE="), (1, 1));
    assert_eq!(calls("SOPS_AGE_KEY_FILE= SOPS_DECRYPTION_ORDER=hc_vault,kms"), (1, 0));
}

fn each_data_key_is_fetched_once_and_sixteen_at_a_time() {
    // No call is answered until sixteen are waiting.
    let (together, waiting, most) = (Barrier::new(16), AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let peak = Arc::clone(&most);
    let (sandbox, mock) = with_vault(move |request| {
        peak.fetch_max(waiting.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        together.wait();
        waiting.fetch_sub(1, Ordering::SeqCst);
        transit(request)
    });
    let files = more_secrets(&sandbox, &mock, 32);
    sandbox.write("kustomization.yaml", "generators: [a.yaml, b.yaml]");
    sandbox.write(
        "a.yaml",
        function_config(&format!(
            "resources: [{}]\nsecretGenerator: [{{name: again, files: [s31.yaml]}}]",
            files[..5].join(", ")
        )),
    );
    sandbox.write(
        "b.yaml",
        format!(
            "apiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: {{name: b}}\nfiles: [{}]",
            files[5..].join(", ")
        ),
    );
    assert_eq!(sandbox.sh("unsops build").ok().matches("password: pw-").count(), 32);
    assert_eq!((mock.requests().len(), most.load(Ordering::SeqCst)), (32, 16));
}
