use serde_json::json;

use super::{DECRYPT, MOCK_VAULT, certificate, decrypts, encrypts, sops_opens_output, write_secret};
use crate::support::Sandbox;
use crate::support::mock::{Mock, Reply, Request, tunnel_to};

tests! {
    each_login_gives_the_token: ["sops", "openssl"],
    the_vaults_tenant_is_used_and_a_key_needs_no_version: ["sops"],
    sops_opens_what_unsops_encrypts: ["sops", "openssl", "kustomize"],
    a_token_goes_only_to_azure_or_a_listed_address: ["sops"],
}

/// Key Vault, Entra ID and App Service's identity endpoint. Each token is named after its source.
fn cloud(request: &Request) -> Reply {
    let token = |name: &str| {
        (200, json!({ "access_token": name, "token_type": "Bearer", "expires_in": 3600, "ext_expires_in": 3600, "expires_on": "4102444800", "resource": "x" })).into()
    };
    let is_login =
        request.path == "/tenant/oauth2/v2.0/token" && request.body.contains("vault.azure.net%2F.default");
    match request.path.as_str() {
        "/keys/k/1/decrypt?api-version=7.4" if request.json()["alg"] == "RSA-OAEP-256" => {
            (200, json!({ "value": request.json()["value"] })).into()
        }
        _ if is_login && request.body.contains("client_secret=pw-secret") => token("client-secret"),
        _ if is_login && request.body.contains("client_assertion=pw-federated") => token("workload"),
        _ if request.header("x-identity-header") == "pw-azure-header" => token("managed"),
        _ => (401, json!({ "error": "invalid_client", "error_description": request.body })).into(),
    }
}

fn write_azure_secret(sandbox: &Sandbox, url: &str, name: &str) {
    let url_safe = |key: &str| key.replace('+', "-").replace('/', "_").replace('=', "");
    write_secret(sandbox, "db", |key| {
        format!("azure_kv: [{{vault_url: '{url}', name: '{name}', version: '1', enc: '{}'}}]", url_safe(key))
    });
}

fn each_login_gives_the_token() {
    let mut sandbox = Sandbox::new();
    let mock = Mock::start_tls(&certificate(&sandbox), cloud);
    sandbox.set("SSL_CERT_FILE", "ca.pem");
    for name in ["UNSOPS_AZURE_VAULT_ALLOWLIST", "AZURE_AUTHORITY_HOST", "IDENTITY_ENDPOINT"] {
        sandbox.set(name, &mock.url);
    }
    write_azure_secret(&sandbox, &mock.url, "k");
    sandbox.write("federated", "pw-federated");
    sandbox
        .program("az", r#"echo '{"accessToken": "cli", "expires_on": 4102444800, "tokenType": "Bearer"}'"#);
    let client = "AZURE_TENANT_ID=tenant AZURE_CLIENT_ID=client";
    for (variables, token) in [
        (format!("{client} AZURE_CLIENT_SECRET=pw-secret"), "client-secret"),
        (format!("{client} AZURE_FEDERATED_TOKEN_FILE=federated"), "workload"),
        (String::new(), "managed"),
        ("AZURE_TOKEN_CREDENTIALS=dev".to_owned(), "cli"),
    ] {
        decrypts(&sandbox, &variables);
        assert_eq!(mock.requests().last().unwrap().header("authorization"), format!("Bearer {token}"));
    }
    sandbox
        .sh(&format!("{client} AZURE_CLIENT_SECRET=pw-wrong {DECRYPT}"))
        .refused(&["azure_kv", "invalid_client"]);
}

fn the_vaults_tenant_is_used_and_a_key_needs_no_version() {
    let mock = Mock::start(|request| {
        if request.header("authorization") != "Bearer for-theirs" {
            let challenge =
                r#"Bearer authorization="https://login.invalid/theirs", resource="https://vault.azure.net""#;
            return Reply::from((401, "")).with(&format!("www-authenticate: {challenge}"));
        }
        (200, json!({ "value": request.json()["value"] })).into()
    });
    let mut sandbox = Sandbox::new();
    sandbox.set("UNSOPS_AZURE_VAULT_ALLOWLIST", &mock.url);
    write_azure_secret(&sandbox, &mock.url, "k");
    sandbox.write("db.yaml", sandbox.read("db.yaml").replace("version: '1'", "version: ''"));
    let script = r#"[[ $* == *'--tenant '*theirs* ]] && tenant=theirs
        echo '{"accessToken": "for-'$tenant'", "expires_on": 4102444800, "tokenType": "Bearer"}'"#;
    sandbox.program("az", script);
    decrypts(&sandbox, "AZURE_TOKEN_CREDENTIALS=dev");
    assert_eq!(mock.requests().last().unwrap().path, "/keys/k/decrypt?api-version=7.4");

    sandbox.program("az", "echo 'AADSTS700082: pw-refresh has expired' >&2; exit 1");
    sandbox.sh(&format!("AZURE_TOKEN_CREDENTIALS=dev {DECRYPT}")).refused(&["AADSTS700082"]);
    sandbox.sh(&format!("AZURE_TOKEN_CREDENTIALS=other {DECRYPT}")).refused(&["must be dev, prod or"]);
    sandbox.sh(&format!("AZURE_CLIENT_SECRET=pw-secret {DECRYPT}")).refused(&["not set up", "tenant"]);
}

/// sops sends a token only to a vault in Azure's domain, so the mock is the proxy for that one name.
fn sops_opens_what_unsops_encrypts() {
    let mut sandbox = Sandbox::new();
    let vault = Mock::start_tls(&certificate(&sandbox), |request| {
        if request.header("authorization") != "Bearer cli" {
            let challenge =
                r#"Bearer authorization="https://login.invalid/tenant", resource="https://vault.azure.net""#;
            return Reply::from((401, "")).with(&format!("www-authenticate: {challenge}"));
        }
        let is_known =
            ["/keys/k/encrypt?", "/keys/k/7/decrypt?"].iter().any(|path| request.path.starts_with(path));
        let status = if is_known && request.json()["alg"] == "RSA-OAEP-256" { 200 } else { 404 };
        (status, json!({"kid": format!("https://{MOCK_VAULT}/keys/k/7"), "value": request.json()["value"]}))
            .into()
    });
    sandbox.set("HTTPS_PROXY", tunnel_to(&vault));
    sandbox.set("SSL_CERT_FILE", "ca.pem");
    sandbox.set("AZURE_TOKEN_CREDENTIALS", "AzureCLICredential");
    sandbox
        .program("az", r#"echo '{"accessToken": "cli", "expires_on": 4102444800, "tokenType": "Bearer"}'"#);
    let written = encrypts(&sandbox, &format!("azure_keyvault: 'https://{MOCK_VAULT}/keys/k'"));
    assert!(written.contains("version: \"7\""), "{written}");
    sops_opens_output(&sandbox, "");
}

fn a_token_goes_only_to_azure_or_a_listed_address() {
    let mock = Mock::start(cloud);
    let mut sandbox = Sandbox::new();
    sandbox.set("IDENTITY_ENDPOINT", &mock.url);
    // Should a guard fail, the request ends at the mock.
    sandbox.set("HTTPS_PROXY", &mock.url);
    for url in [mock.url.as_str(), "https://a.vault.azure.net.invalid", "https://evilvault.azure.net.invalid"]
    {
        write_azure_secret(&sandbox, url, "k");
        sandbox.sh(DECRYPT).refused(&["UNSOPS_AZURE_VAULT_ALLOWLIST"]);
    }
    write_azure_secret(&sandbox, &mock.url, "../secrets");
    sandbox.sh(&format!("UNSOPS_AZURE_VAULT_ALLOWLIST={} {DECRYPT}", mock.url)).refused(&["without `..`"]);
    assert!(mock.requests().is_empty());
}
