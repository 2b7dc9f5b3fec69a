use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::{DECRYPT, certificate, decrypts, encrypts, sops_opens_output, write_secret};
use crate::support::Sandbox;
use crate::support::mock::{Mock, Reply, Request};

tests! {
    each_source_of_credentials_gives_the_token: ["sops", "openssl"],
    a_denied_key_and_a_crooked_id_are_refused: ["sops"],
    sops_opens_what_unsops_encrypts: ["sops", "openssl", "kustomize"],
    the_call_for_a_token_is_retried: ["sops"],
}

const KEY: &str = "projects/p/locations/global/keyRings/r/cryptoKeys/k";

/// Cloud KMS, the OAuth and STS token endpoints, and the metadata server. Each token is named after its source.
fn cloud(request: &Request) -> Reply {
    let token = |name: &str| {
        (200, json!({ "access_token": name, "expires_in": 3600, "token_type": "Bearer", "issued_token_type": "urn:ietf:params:oauth:token-type:access_token" })).into()
    };
    match request.path.split('?').next().unwrap() {
        path if path == format!("/v1/{KEY}:encrypt") && request.method == "POST" => (200, json!({ "ciphertext": request.json()["plaintext"] })).into(),
        path if path == format!("/v1/{KEY}:decrypt") && request.method == "POST" => (200, json!({ "plaintext": request.json()["ciphertext"] })).into(),
        "/token" if request.body.contains("pw-refresh") => token("user"),
        path if path.ends_with(":generateAccessToken") => (200, json!({ "accessToken": "impersonated", "expireTime": "2100-01-01T00:00:00Z" })).into(),
        "/sts" if request.body.contains("userProject") => token("workforce"),
        "/sts" if request.body.contains("pw-subject") => token("federated"),
        path if path.starts_with("/computeMetadata/v1/") && request.header("metadata-flavor") == "Google" => token("metadata"),
        _ => (403, json!({ "error": { "code": 403, "status": "PERMISSION_DENIED", "message": request.header("authorization") } })).into(),
    }
}

fn each_source_of_credentials_gives_the_token() {
    let mut sandbox = Sandbox::new();
    let (kms, metadata) = (Mock::start_tls(&certificate(&sandbox), cloud), Mock::start(cloud));
    sandbox.set("SSL_CERT_FILE", "ca.pem");
    // Google's SDK has a client of its own, which makes no exception for loopback.
    sandbox.set("NO_PROXY", "127.0.0.1");
    sandbox.set("SOPS_GCP_KMS_ENDPOINT", kms.url.trim_start_matches("https://"));
    sandbox.set("GCE_METADATA_HOST", metadata.url.trim_start_matches("http://"));
    write_secret(&sandbox, "db", |key| format!("gcp_kms: [{{resource_id: {KEY}, enc: '{key}'}}]"));
    let private_key = sandbox.sh("openssl genpkey -algorithm RSA -quiet").ok();
    let account = json!({ "type": "service_account", "client_email": "a@p.invalid", "project_id": "p", "private_key_id": "1", "private_key": private_key, "token_uri": format!("{}/token", kms.url) });
    sandbox.write("account.json", account.to_string());
    sandbox.write("subject", "pw-subject");
    let federated = json!({
        "type": "external_account",
        "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/p",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": format!("{}/sts", kms.url),
        "credential_source": { "file": "subject", "format": { "type": "text" } },
    });
    sandbox.write("federated.json", federated.to_string());
    let mut workforce = federated.clone();
    workforce["audience"] = "//iam.googleapis.com/locations/global/workforcePools/p/providers/p".into();
    workforce["workforce_pool_user_project"] = "1".into();
    sandbox.write("workforce.json", workforce.to_string());
    let token_url = format!("{}/token", kms.url);
    for (kind, field) in [("authorized_user", "token_uri"), ("external_account_authorized_user", "token_url")]
    {
        let user = json!({ "type": kind, "client_id": "c", "client_secret": "pw-c", "refresh_token": "pw-refresh", field: token_url });
        sandbox.write(format!("{kind}.json"), user.to_string());
    }
    let impersonation = json!({
        "type": "impersonated_service_account",
        "source_credentials": account,
        "service_account_impersonation_url": format!("{}/v1/projects/-/serviceAccounts/b@p.invalid:generateAccessToken", kms.url),
    });
    sandbox.write("impersonation.json", impersonation.to_string());
    // A service account signs its own token, a JWT, which starts with `{"` in base64.
    let own_token = "eyJ";
    let no_token = "GOOGLE_OAUTH_ACCESS_TOKEN=";
    for (variables, token) in [
        (String::new(), "pw-google-token"),
        ("GOOGLE_CREDENTIALS=account.json".to_owned(), own_token),
        ("GOOGLE_CREDENTIALS=$(cat account.json)".to_owned(), own_token),
        (format!("{no_token} GOOGLE_APPLICATION_CREDENTIALS=federated.json"), "federated"),
        (format!("{no_token} NO_PROXY= HTTP_PROXY=$HTTPS_PROXY"), "metadata"),
        ("GOOGLE_CREDENTIALS=workforce.json".to_owned(), "workforce"),
        ("GOOGLE_CREDENTIALS=authorized_user.json".to_owned(), "user"),
        ("GOOGLE_CREDENTIALS=external_account_authorized_user.json".to_owned(), "user"),
        ("GOOGLE_CREDENTIALS=impersonation.json".to_owned(), "impersonated"),
        (
            format!(
                "mkdir -p ~/.config/gcloud; cp account.json ~/.config/gcloud/application_default_credentials.json; {no_token}"
            ),
            own_token,
        ),
    ] {
        decrypts(&sandbox, &variables);
        let request = kms.requests().pop().unwrap();
        assert!(request.header("authorization").starts_with(&format!("Bearer {token}")), "{variables}");
    }
    sandbox.write("subject", "pw-expired");
    sandbox
        .sh(&format!("GOOGLE_CREDENTIALS=federated.json {DECRYPT}"))
        .refused(&["403", "gave no access token"]);
}

fn a_denied_key_and_a_crooked_id_are_refused() {
    let mock = Mock::start(cloud);
    let mut sandbox = Sandbox::new();
    sandbox.set("SOPS_GCP_KMS_ENDPOINT", &mock.url);
    write_secret(&sandbox, "db", |key| {
        format!(
            "gcp_kms: [{{resource_id: {KEY}2, enc: '{key}'}}, {{resource_id: {}, enc: a}}]",
            KEY.replace("/r/", "/../")
        )
    });
    sandbox.sh(DECRYPT).refused(&["cryptoKeys/k2", "PERMISSION_DENIED", "without `..`"]);
    assert_eq!(mock.requests().len(), 1);
}

fn sops_opens_what_unsops_encrypts() {
    let mut sandbox = Sandbox::new();
    let kms = Mock::start_tls(&certificate(&sandbox), cloud);
    sandbox.set("SSL_CERT_FILE", "ca.pem");
    sandbox.set("SOPS_GCP_KMS_ENDPOINT", &kms.url);
    encrypts(&sandbox, &format!("gcp_kms: {KEY}"));
    sops_opens_output(&sandbox, "SOPS_GCP_KMS_CLIENT_TYPE=rest");
}

fn the_call_for_a_token_is_retried() {
    let has_refused = AtomicBool::new(false);
    let mock =
        Mock::start(
            move |request| {
                if has_refused.swap(true, Ordering::SeqCst) { cloud(request) } else { (429, "").into() }
            },
        );
    let mut sandbox = Sandbox::new();
    sandbox.set("NO_PROXY", "127.0.0.1");
    sandbox.set("SOPS_GCP_KMS_ENDPOINT", &mock.url);
    write_secret(&sandbox, "db", |key| format!("gcp_kms: [{{resource_id: {KEY}, enc: '{key}'}}]"));
    let user = json!({ "type": "authorized_user", "client_id": "c", "client_secret": "pw-c", "refresh_token": "pw-refresh", "token_uri": format!("{}/token", mock.url) });
    sandbox.write("user.json", user.to_string());
    decrypts(&sandbox, "GOOGLE_CREDENTIALS=user.json");
    assert_eq!(mock.requests().len(), 3);
}
