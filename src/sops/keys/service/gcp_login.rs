//! Gets a Google access token, through Google's SDK. The first source that is configured is final.

use std::path::Path;

use google_cloud_auth::credentials::{
    AccessTokenCredentials, external_account, external_account_authorized_user, impersonated,
    service_account, user_account,
};
use google_cloud_auth::errors::CredentialsError;
use serde_json::Value;

use super::client::{self, Client, MALFORMED_REQUEST, TIMED_OUT};
use super::reply;
use crate::base::environment::Environment;
use crate::base::http::{block_on, causes};
use crate::base::secret::SecretString;
use crate::sops::keys::Failure;
use crate::sops::keys::setting::{SEEMS_A_KEY, is_path};

pub struct Access {
    pub token: SecretString,
    /// The project that a user's calls are billed to.
    pub quota_project: Option<String>,
}

impl Access {
    pub fn log_in(environment: &Environment, client: &Client) -> Result<Self, Failure> {
        if let Some(value) = environment.var("GOOGLE_CREDENTIALS") {
            return if value.trim_start().starts_with('{') {
                Self::with_json("GOOGLE_CREDENTIALS", value.as_bytes(), environment)
            } else {
                Self::with_file("GOOGLE_CREDENTIALS", Path::new(value), environment)
            };
        }
        if let Some(token) = environment.var("GOOGLE_OAUTH_ACCESS_TOKEN") {
            return Ok(Self { token: token.trim().into(), quota_project: None });
        }
        if let Some(path) = environment.path("GOOGLE_APPLICATION_CREDENTIALS") {
            return Self::with_file("GOOGLE_APPLICATION_CREDENTIALS", &path, environment);
        }
        let gcloud = environment.path("CLOUDSDK_CONFIG").or_else(|| environment.in_home(".config/gcloud"));
        if let Some(path) = gcloud
            .map(|folder| folder.join("application_default_credentials.json"))
            .filter(|path| path.is_file())
        {
            return Self::with_file("gcloud's login", &path, environment);
        }
        let token = machines_token(environment, client).map_err(|failure| {
            format!("no Google credentials were found; set GOOGLE_CREDENTIALS, or run `gcloud auth application-default login`; as for the metadata server, {failure}")
        })?;
        Ok(Self { token, quota_project: None })
    }

    fn with_file(location: &str, path: &Path, environment: &Environment) -> Result<Self, Failure> {
        if !is_path(path) {
            return Err(format!("{location} {SEEMS_A_KEY}; the JSON itself goes in GOOGLE_CREDENTIALS"));
        }
        let json =
            std::fs::read(path).map_err(|error| format!("the file of {location} cannot be read: {error}"))?;
        Self::with_json(location, &json, environment)
    }

    fn with_json(location: &str, json: &[u8], environment: &Environment) -> Result<Self, Failure> {
        let fields: Value = serde_json::from_slice(json).map_err(|_| format!("{location} is not JSON"))?;
        let quota_project = fields["quota_project_id"].as_str().map(str::to_owned);
        let token = token(&fields, environment)
            .map_err(|failure| format!("{location} gave no access token: it {failure}"))?;
        Ok(Self { token, quota_project })
    }
}

/// The SDK could ask the metadata server too, but it would do so through `HTTP_PROXY`, and sops does not.
fn machines_token(environment: &Environment, client: &Client) -> Result<SecretString, Failure> {
    let host = environment.var("GCE_METADATA_HOST").unwrap_or("metadata.google.internal");
    let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
    let request = http::Request::get(url).header("metadata-flavor", "Google").body(Vec::new());
    let reply = block_on(client.send(&request.map_err(|_| MALFORMED_REQUEST)?))?;
    reply::check_status(&reply)?;
    let fields: Value = serde_json::from_slice(reply.body().expose()).unwrap_or_default();
    Ok(fields["access_token"].as_str().ok_or(reply::MALFORMED)?.into())
}

/// The token for the `fields` of a credentials file. A failure is a sentence without its subject, as in "has no type".
fn token(fields: &Value, environment: &Environment) -> Result<SecretString, Failure> {
    let fetch = async {
        let mut errors = 0;
        loop {
            // The SDK would answer a second call from its memory of the failure, so each try starts afresh.
            match credentials(fields.clone())?.access_token().await {
                Ok(token) => return Ok(token.token.into()),
                Err(error) if error.is_transient() && errors < client::RETRIES_AFTER_ERRORS => {
                    tokio::time::sleep(client::backoff(errors)).await;
                    errors += 1;
                }
                Err(error) => return Err(describe(&error)),
            }
        }
    };
    block_on(async {
        tokio::time::timeout(environment.timeout().unwrap_or_default(), fetch).await.map_err(|_| TIMED_OUT)?
    })
}

fn credentials(fields: Value) -> Result<AccessTokenCredentials, Failure> {
    let built = match fields["type"].as_str().unwrap_or_default() {
        "service_account" => service_account::Builder::new(fields).build_access_token_credentials(),
        "authorized_user" => user_account::Builder::new(fields).build_access_token_credentials(),
        "impersonated_service_account" => impersonated::Builder::new(fields).build_access_token_credentials(),
        "external_account" => external_account::Builder::new(fields).build_access_token_credentials(),
        "external_account_authorized_user" => {
            external_account_authorized_user::Builder::new(fields).build_access_token_credentials()
        }
        _ => return Err("has no `type` that Google's SDK knows".to_owned()),
    };
    // Any other complaint about the JSON could quote a value.
    built.map_err(|error| {
        match causes(&error).map(ToString::to_string).find(|cause| cause.starts_with("missing field `")) {
            Some(cause) => format!("has a {cause}"),
            None => "has a field that is not valid".to_owned(),
        }
    })
}

/// The SDK's messages quote replies, which can echo a credential. So only the status and the error's name are shown.
fn describe(error: &CredentialsError) -> Failure {
    let texts: Vec<String> = causes(error).map(ToString::to_string).collect();
    let name = texts
        .iter()
        .find_map(|text| reply::error_name(text.split_once("body=<")?.1.rsplit_once('>')?.0.as_bytes()));
    if let Some(error) = causes(error).find_map(|cause| cause.downcast_ref::<reqwest::Error>()) {
        let host = error.url().map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        return match error.status() {
            Some(status) => format!(
                "was refused by {host} with {status}{}",
                name.map(|name| format!(" ({name})")).unwrap_or_default()
            ),
            None => format!("needs {host}, which {}", client::describe_error(error)),
        };
    }
    match causes(error).find_map(|cause| cause.downcast_ref::<std::io::Error>()) {
        Some(error) => format!("names a file or program that cannot be used: {error}"),
        None => "has a private key that is not valid, or got a reply that holds no token".to_owned(),
    }
}
