//! Wraps and unwraps keys with Azure Key Vault or Managed HSM.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::Request;
use serde_json::json;
use url::Url;

use super::azure_login::TokenProvider;
use super::client::{self, Client};
use super::reply::{self, Reply};
use super::{address, is_plain_path};
use crate::base::environment::Environment;
use crate::base::http::{Tls, block_on};
use crate::base::parallel::OnceMap;
use crate::base::secret::{SecretBytes, SecretString};
use crate::process::Supervisor;
use crate::sops::keys::{Failure, KeySource, WrappedKey};

const ALLOWLIST_VARIABLE: &str = "UNSOPS_AZURE_VAULT_ALLOWLIST";
const PUBLIC_CLOUD_DOMAIN: &str = "vault.azure.net";
/// The domains of Azure's vaults. A vault accepts only tokens whose audience is its domain.
const VAULT_DOMAINS: [&str; 6] = [
    PUBLIC_CLOUD_DOMAIN,
    "vault.azure.cn",
    "vault.usgovcloudapi.net",
    "managedhsm.azure.net",
    "managedhsm.azure.cn",
    "managedhsm.usgovcloudapi.net",
];

pub struct Azure {
    environment: Environment,
    client: Arc<Client>,
    token_provider: TokenProvider,
    /// The tenant is `None` for the one that the login itself belongs to.
    tokens_by_audience_and_tenant: OnceMap<(&'static str, Option<String>), Result<SecretString, Failure>>,
}

impl KeySource for Azure {
    fn unwrap_key(&self, key: &WrappedKey) -> Result<SecretBytes, Failure> {
        self.call("decrypt", key, key.enc().trim(), |reply| reply::plaintext(reply, "/value"))
    }

    fn wrap_key(&self, key: &mut WrappedKey, bytes: &SecretBytes) -> Result<String, Failure> {
        let read = |reply: &Reply| Ok((reply::text(reply, "/value")?, reply::text(reply, "/kid")?));
        let (enc, id) = self.call("encrypt", key, &BASE64_URL_SAFE_NO_PAD.encode(bytes.expose()), read)?;
        // Only the version that has encrypted can decrypt, and the key may get a newer one.
        if key.field("version").is_empty() {
            key.fields.insert("version".to_owned(), id.rsplit('/').next().unwrap_or_default().to_owned());
        }
        Ok(enc)
    }
}

impl Azure {
    pub fn new(environment: &Environment, supervisor: &Supervisor) -> Self {
        let client = Arc::new(Client::with_tls(environment, Tls::default()));
        Self {
            environment: environment.clone(),
            token_provider: TokenProvider::new(environment, supervisor, &client),
            client,
            tokens_by_audience_and_tenant: OnceMap::default(),
        }
    }

    fn call<T>(
        &self,
        operation: &str,
        key: &WrappedKey,
        value: &str,
        read: impl Fn(&Reply) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let vault = address::parse(key.field("vault_url"))?;
        let audience = self.audience(&vault)?;
        let url = url(&vault, key, operation)?;
        let send = |tenant: Option<String>| {
            let log_in =
                || self.token_provider.token(&format!("https://{audience}/.default"), tenant.as_deref());
            let token = self.tokens_by_audience_and_tenant.get_or_init((audience, tenant.clone()), log_in)?;
            let request = Request::post(&url).header("authorization", format!("Bearer {}", token.expose()));
            let body = json!({ "alg": "RSA-OAEP-256", "value": value });
            block_on(self.client.send(&client::with_json_body(request, &body)?))
        };
        let reply = send(None)?;
        let Some(tenant) = challenged_tenant(&reply) else { return read(&reply) };
        let result = send(Some(tenant.clone())).and_then(|reply| read(&reply));
        result.map_err(|failure| {
            format!("the vault belongs to the tenant {tenant:.64}, which an application logs in to only if AZURE_ADDITIONALLY_ALLOWED_TENANTS lists it; {failure}")
        })
    }

    /// Returns the audience of the token for `vault`. Fails if no token may be sent to that address.
    fn audience(&self, vault: &Url) -> Result<&'static str, Failure> {
        if let Some(domain) = azure_domain(vault) {
            return Ok(domain);
        }
        match self.environment.var(ALLOWLIST_VARIABLE) {
            Some(allowlist) if address::is_listed(vault, allowlist) => Ok(PUBLIC_CLOUD_DOMAIN),
            _ => Err(format!(
                "a token goes only to Azure's vault domains over https; if you trust this address, add it to {ALLOWLIST_VARIABLE}"
            )),
        }
    }
}

/// The tenant that a vault names when it turns a token down.
fn challenged_tenant(reply: &Reply) -> Option<String> {
    let challenge =
        reply.headers().get("www-authenticate").filter(|_| reply.status() == 401)?.to_str().ok()?;
    let authority = challenge.split_once("authorization")?.1.split('"').nth(1)?;
    let tenant = Url::parse(authority).ok()?.path_segments()?.next()?.to_owned();
    let is_plain = tenant.starts_with(|c: char| c.is_ascii_alphanumeric())
        && tenant.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
    is_plain.then_some(tenant)
}

/// Returns the Azure domain of a `vault` of the form `https://<name>.<domain>`, with no port or path.
fn azure_domain(vault: &Url) -> Option<&'static str> {
    if vault.scheme() != "https" || vault.port().is_some() || vault.path() != "/" {
        return None;
    }
    let host = vault.domain()?;
    VAULT_DOMAINS.into_iter().find(|domain| host.ends_with(&format!(".{domain}")))
}

fn url(vault: &Url, key: &WrappedKey, operation: &str) -> Result<String, Failure> {
    let name = key.field("name");
    let version = key.field("version");
    let is_plain_name = |text: &str| is_plain_path(text) && !text.contains('/');
    if !is_plain_name(name) || !(version.is_empty() || is_plain_name(version)) {
        return Err("its name and version must be plain names, without `..`".to_owned());
    }
    // Without a version, the vault takes the latest.
    let key = format!("{name}/{version}");
    Ok(format!(
        "{}/keys/{}/{operation}?api-version=7.4",
        address::without_trailing_slash(vault),
        key.trim_end_matches('/')
    ))
}
