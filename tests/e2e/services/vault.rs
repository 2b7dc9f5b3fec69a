use super::{DECRYPT, decrypts, encrypts, sops_opens_output};
use crate::support::{
    FUNCTION, Sandbox, Server, VALUES_ONLY, free_port, function_config, secret, wait_until,
};

tests! {
    tokens_policies_and_addresses: ["sops", "vault", "kustomize"],
    sops_opens_what_unsops_encrypts: ["sops", "vault", "kustomize"],
    ca_settings: ["sops", "vault"],
}

/// Starts `vault server -dev`, and encrypts `db.yaml` to it.
fn vault(scheme: &str, flags: &[&str]) -> (Sandbox, Server) {
    let mut sandbox = Sandbox::new();
    let address = format!("127.0.0.1:{}", free_port());
    let common =
        ["server", "-dev-no-store-token", "-dev-root-token-id=pw-root", "-dev-listen-address", &address];
    let server = Server::start(sandbox.command("vault").args(common).args(flags));
    sandbox.set("VAULT_ADDR", format!("{scheme}://{address}"));
    sandbox.set("VAULT_TOKEN", "pw-root");
    if scheme == "https" {
        sandbox.set("VAULT_CACERT", "vault-ca.pem");
    }
    wait_until("Vault is ready", || {
        sandbox.sh("vault secrets enable -path team/transit transit").succeeded()
    });
    sandbox.sh("vault write -f team/transit/keys/k").ok();
    sandbox.encrypt(
        "db.yaml",
        secret("db"),
        &format!("{VALUES_ONLY} --hc-vault-transit $VAULT_ADDR/v1/team/transit/keys/k"),
    );
    (sandbox, server)
}

fn tokens_policies_and_addresses() {
    let (sandbox, _server) = vault("http", &["-dev"]);
    decrypts(&sandbox, "");
    decrypts(&sandbox, "BAO_ADDR=$VAULT_ADDR BAO_TOKEN=$VAULT_TOKEN VAULT_ADDR= VAULT_TOKEN=");
    decrypts(&sandbox, "SOPS_HC_VAULT_ALLOWLIST=https://other.invalid,$VAULT_ADDR VAULT_ADDR=");
    sandbox.sh(&format!("VAULT_TOKEN= {DECRYPT}")).refused(&["403", "VAULT_TOKEN"]);
    decrypts(&sandbox, "echo $VAULT_TOKEN > ~/.vault-token; VAULT_TOKEN=");
    sandbox.sh(&format!("SOPS_HC_VAULT_ALLOWLIST=none {DECRYPT}")).refused(&["SOPS_HC_VAULT_ALLOWLIST"]);

    sandbox.write("kustomization.yaml", "resources: [db.yaml]\ntransformers: [functions.yaml]");
    sandbox.write("functions.yaml", function_config(""));
    assert_eq!(sandbox.sh(FUNCTION).ok(), secret("db"));
    let denied = sandbox.sh("vault token create -policy default -field token").ok();
    let message = sandbox.sh(&format!("VAULT_TOKEN={denied} unsops build")).refused(&[
        "db.yaml",
        "team/transit/keys/k",
        "permission denied",
    ]);
    assert!(!message.contains(&denied));
    let expired = sandbox.sh("vault token create -ttl 1s -field token; sleep 2").ok();
    sandbox.sh(&format!("VAULT_TOKEN={expired} unsops build")).refused(&["db.yaml", "403", "expired"]);
}

fn sops_opens_what_unsops_encrypts() {
    let (sandbox, _server) = vault("http", &["-dev"]);
    encrypts(&sandbox, "hc_vault_transit_uri: '$VAULT_ADDR/v1/team/transit/keys/k'");
    sops_opens_output(&sandbox, "");
    let elsewhere = "rm -r out; VAULT_ADDR= SOPS_CONFIG=rules.yaml unsops build app --encrypt -o out";
    sandbox.sh(elsewhere).refused(&["nothing can be encrypted", "SOPS_HC_VAULT_ALLOWLIST"]);
}

fn ca_settings() {
    let (mut sandbox, _server) = vault("https", &["-dev-tls", "-dev-tls-cert-dir=."]);
    decrypts(&sandbox, "");
    sandbox.unset("VAULT_CACERT");
    sandbox.sh(DECRYPT).refused(&["certificate"]);
    decrypts(&sandbox, "mkdir cas; cp vault-ca.pem cas; VAULT_CAPATH=cas");
    decrypts(&sandbox, "VAULT_CACERT_BYTES=$(cat vault-ca.pem)");
    decrypts(&sandbox, "SSL_CERT_FILE=vault-ca.pem");
    decrypts(&sandbox, "VAULT_SKIP_VERIFY=true");
}
