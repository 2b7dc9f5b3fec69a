//! Key services: a real Vault, moto for AWS, and mocks on loopback for the rest and for failures.

mod aws;
mod aws_identity;
mod azure;
mod failures;
mod gcp;
mod network;
mod vault;

use regex::Regex;

use crate::support::mock::{Mock, Reply, Request, transit};
use crate::support::{Sandbox, VALUES_ONLY, secret};

const DECRYPT: &str = "unsops --mac require < db.yaml";
/// No request for this name leaves the machine: only a test whose proxy is a mock uses it.
const MOCK_VAULT: &str = "mock.vault.azure.net";

pub fn tests() -> Vec<libtest_mimic::Trial> {
    [
        aws::tests(),
        aws_identity::tests(),
        azure::tests(),
        failures::tests(),
        gcp::tests(),
        network::tests(),
        vault::tests(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

#[track_caller]
fn decrypts(sandbox: &Sandbox, prefix: &str) {
    assert_eq!(sandbox.sh(&format!("{prefix} {DECRYPT}")).ok(), secret("db"));
}

/// Has unsops write `out/v1_secret_db.yaml` by a rule with `keys`, twice, and read it back. Returns that file.
#[track_caller]
fn encrypts(sandbox: &Sandbox, keys: &str) -> String {
    sandbox.write("app/db.yaml", secret("db"));
    sandbox.sh(&format!("rm -rf out; cat > rules.yaml << END\ncreation_rules: [{{{keys}}}]\nEND")).ok();
    let write = "SOPS_CONFIG=rules.yaml unsops build app --encrypt -o out; cat out/v1_secret_db.yaml";
    let written = sandbox.sh(write).ok();
    assert!(!written.contains("pw-") && sandbox.sh(write).ok() == written, "{written}");
    assert_eq!(sandbox.sh("unsops build out").ok(), secret("db"));
    written
}

#[track_caller]
fn sops_opens_output(sandbox: &Sandbox, variables: &str) {
    assert!(
        sandbox
            .sh(&format!("{variables} sops decrypt out/v1_secret_db.yaml"))
            .ok()
            .contains("password: pw-db")
    );
}

/// Has sops write `name`, then names another service in its metadata, which the MAC does not cover.
/// `entry` gets the data key in base64, and a mock "decrypts" by handing that back.
fn write_secret(sandbox: &Sandbox, name: &str, entry: impl Fn(&str) -> String) {
    let vault = Mock::start(transit);
    let path = format!("{name}.yaml");
    sandbox.encrypt(
        &path,
        secret(name),
        &format!("{VALUES_ONLY} --hc-vault-transit {}/v1/transit/keys/k", vault.url),
    );
    let (text, list) =
        (sandbox.read(&path), Regex::new(r"(?s)    hc_vault:\n(?:        [^\n]*\n)+").unwrap());
    let key = text.split("vault:v1:").nth(1).unwrap().lines().next().unwrap();
    sandbox.write(&path, list.replace(&text, regex::NoExpand(&format!("    {}\n", entry(key)))).as_bytes());
}

fn vault_entry(address: &str, name: &str, key: &str) -> String {
    format!(
        "hc_vault: [{{vault_address: '{address}', engine_path: transit, key_name: '{name}', enc: 'vault:v1:{key}'}}]"
    )
}

/// Starts a mock Vault, and writes `db.yaml` for it.
fn with_vault(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> (Sandbox, Mock) {
    let (mut sandbox, mock) = (Sandbox::new(), Mock::start(handler));
    sandbox.set("VAULT_ADDR", &mock.url);
    sandbox.set("VAULT_TOKEN", "pw-token");
    write_secret(&sandbox, "db", |key| vault_entry(&mock.url, "k", key));
    (sandbox, mock)
}

/// Makes a CA in `ca.pem`, and returns a certificate from it for 127.0.0.1, with its key.
fn certificate(sandbox: &Sandbox) -> Vec<u8> {
    let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let names = format!("subjectAltName=IP:127.0.0.1,DNS:{MOCK_VAULT}");
    let leaf = format!("-CA ca.pem -CAkey ca.key -addext {names} -addext basicConstraints=CA:FALSE");
    sandbox.sh(&format!("{new} -subj /CN=ca -keyout ca.key -out ca.pem 2>&1; {new} -subj /CN=mock {leaf} -keyout leaf.key -out leaf.pem 2>&1")).ok();
    (sandbox.read("leaf.pem") + &sandbox.read("leaf.key")).into()
}
