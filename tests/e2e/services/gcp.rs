use serde_json::json;

use super::{DECRYPT, certificate, decrypts, write_secret};
use crate::support::Sandbox;
use crate::support::mock::{Mock, Reply, Request};

tests! {
    each_source_of_credentials_gives_the_token: ["sops", "openssl"],
    a_denied_key_and_a_crooked_id_are_refused: ["sops"],
}

const KEY: &str = "projects/p/locations/global/keyRings/r/cryptoKeys/k";

/// Cloud KMS, the OAuth and STS token endpoints, and the metadata server. Each token is named after its source.
fn cloud(request: &Request) -> Reply {
    let token = |name: &str| {
        (200, json!({ "access_token": name, "expires_in": 3600, "token_type": "Bearer" })).into()
    };
    match request.path.as_str() {
        path if path == format!("/v1/{KEY}:decrypt") && request.method == "POST" => (200, json!({ "plaintext": request.json()["ciphertext"] })).into(),
        "/token" if request.body.contains("assertion") => token("service-account"),
        "/sts" if request.body.contains("pw-subject") => token("federated"),
        path if path.starts_with("/computeMetadata/v1/") && request.header("metadata-flavor") == "Google" => token("metadata"),
        _ => (403, json!({ "error": { "code": 403, "status": "PERMISSION_DENIED", "message": request.header("authorization") } })).into(),
    }
}

fn each_source_of_credentials_gives_the_token() {
    let mut sandbox = Sandbox::new();
    let (kms, metadata) = (Mock::start_tls(&certificate(&sandbox), cloud), Mock::start(cloud));
    sandbox.set("SSL_CERT_FILE", "ca.pem");
    sandbox.set("SOPS_GCP_KMS_ENDPOINT", kms.url.trim_start_matches("https://"));
    sandbox.set("GCE_METADATA_HOST", metadata.url.trim_start_matches("http://"));
    write_secret(&sandbox, "db", |key| format!("gcp_kms: [{{resource_id: {KEY}, enc: '{key}'}}]"));
    let private_key = sandbox.sh("openssl genpkey -algorithm RSA -quiet").ok();
    let account = json!({ "type": "service_account", "client_email": "a@p.invalid", "private_key": private_key, "token_uri": format!("{}/token", kms.url) });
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
    let no_token = "GOOGLE_OAUTH_ACCESS_TOKEN=";
    for (variables, token) in [
        (String::new(), "pw-google-token"),
        ("GOOGLE_CREDENTIALS=account.json".to_owned(), "service-account"),
        ("GOOGLE_CREDENTIALS=$(cat account.json)".to_owned(), "service-account"),
        (format!("{no_token} GOOGLE_APPLICATION_CREDENTIALS=federated.json"), "federated"),
        (no_token.to_owned(), "metadata"),
        (
            format!(
                "mkdir -p ~/.config/gcloud; cp account.json ~/.config/gcloud/application_default_credentials.json; {no_token}"
            ),
            "service-account",
        ),
    ] {
        decrypts(&sandbox, &variables);
        assert_eq!(kms.requests().last().unwrap().header("authorization"), format!("Bearer {token}"));
    }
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
