//! Wraps and unwraps keys with the REST API of Google Cloud KMS.

use std::sync::OnceLock;

use http::Request;
use serde_json::json;

use super::client::{self, Client};
use super::gcp_login::Access;
use super::is_plain_path;
use super::reply::{self, Reply};
use crate::base::environment::Environment;
use crate::base::http::{Tls, block_on};
use crate::base::secret::SecretBytes;
use crate::sops::keys::{Failure, KeySource, WrappedKey};
use crate::yaml::encode_base64;

pub struct Gcp {
    environment: Environment,
    client: Client,
    login: OnceLock<Result<Access, Failure>>,
}

impl KeySource for Gcp {
    fn unwrap_key(&self, key: &WrappedKey) -> Result<SecretBytes, Failure> {
        reply::plaintext(&self.call("decrypt", key, ("ciphertext", key.enc()))?, "/plaintext")
    }

    fn wrap_key(&self, key: &mut WrappedKey, bytes: &SecretBytes) -> Result<String, Failure> {
        reply::text(
            &self.call("encrypt", key, ("plaintext", encode_base64(bytes.expose()).expose()))?,
            "/ciphertext",
        )
    }
}

impl Gcp {
    pub fn new(environment: &Environment) -> Self {
        Self {
            environment: environment.clone(),
            client: Client::with_tls(environment, Tls::default()),
            login: OnceLock::new(),
        }
    }

    fn call(
        &self,
        operation: &str,
        key: &WrappedKey,
        (field, value): (&str, &str),
    ) -> Result<Reply, Failure> {
        let id = key.field("resource_id");
        let names: Vec<_> = id.split('/').collect();
        // A colon is allowed, because a project that belongs to a domain is written `example.com:project`.
        if !matches!(names[..], ["projects", _, "locations", _, "keyRings", _, "cryptoKeys", _])
            || !is_plain_path(&id.replace(':', "-"))
        {
            return Err(
                "its resource_id must be projects/*/locations/*/keyRings/*/cryptoKeys/*, without `..`"
                    .to_owned(),
            );
        }
        let login = self
            .login
            .get_or_init(|| Access::log_in(&self.environment, &self.client))
            .as_ref()
            .map_err(Clone::clone)?;
        let mut request = Request::post(format!("{}/v1/{id}:{operation}", endpoint(&self.environment)))
            .header("authorization", format!("Bearer {}", login.token.expose()));
        if let Some(project) =
            self.environment.var("GOOGLE_CLOUD_QUOTA_PROJECT").or(login.quota_project.as_deref())
        {
            request = request.header("x-goog-user-project", project);
        }
        block_on(self.client.send(&client::with_json_body(request, &json!({ "name": id, field: value }))?))
    }
}

fn endpoint(environment: &Environment) -> String {
    let universe = environment.var("SOPS_GCP_KMS_UNIVERSE_DOMAIN").unwrap_or("googleapis.com");
    let default_endpoint = format!("cloudkms.{universe}");
    let endpoint = environment.var("SOPS_GCP_KMS_ENDPOINT").unwrap_or(&default_endpoint);
    let scheme = if endpoint.contains("://") { "" } else { "https://" };
    format!("{scheme}{}", endpoint.trim_end_matches('/'))
}
