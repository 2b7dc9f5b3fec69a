//! Talks to one repository of a registry.
//!
//! No error here quotes the server, whose answer could repeat a login.

use std::io::Cursor;
use std::time::Duration;

use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::manifest::{IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE, OciDescriptor};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use regex::regex;
use reqwest::StatusCode;
use reqwest::header::{HeaderValue, LINK};
use serde::Deserialize;
use url::Url;

use super::login::Login;
use crate::base::environment::Environment;
use crate::base::files::MAX_STREAM_BYTES;
use crate::base::http::{self, Deadline, PATIENCE, Tls};

const MAX_TAG_BYTES: u64 = 64 << 20;
/// How long to wait after each answer that says that the registry is too busy.
const PAUSES: [Duration; 4] =
    [Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2), Duration::from_secs(4)];

pub struct Registry<'a> {
    client: Client,
    repository: Reference,
    /// The URL of the repository's list of tags.
    tags_url: Url,
    auth: RegistryAuth,
    deadline: Deadline,
    environment: &'a Environment,
}

#[derive(Deserialize)]
pub struct Manifest {
    #[serde(default)]
    pub layers: Vec<OciDescriptor>,
}

enum Failure {
    Status(StatusCode),
    Other(String),
}

impl<'a> Registry<'a> {
    /// Logs in to the repository at `address`, which starts with `oci://`.
    pub fn connect(
        address: &str,
        is_plain_http: bool,
        login: &Login,
        deadline: Deadline,
        environment: &'a Environment,
    ) -> Result<Self, String> {
        let repository = address.strip_prefix("oci://").and_then(|rest| rest.parse::<Reference>().ok());
        let repository = repository.ok_or("write its address as oci://HOST/PATH, in lower case")?;
        let (scheme, host) = (if is_plain_http { "http" } else { "https" }, repository.resolve_registry());
        let tags_url = Url::parse(&format!("{scheme}://{host}/v2/{}/tags/list", repository.repository()));
        let variable = |name: &str| environment.var(name).or_else(|| environment.var(&name.to_lowercase()));
        let config = ClientConfig {
            protocol: if is_plain_http { ClientProtocol::Http } else { ClientProtocol::Https },
            connect_timeout: Some(PATIENCE),
            read_timeout: Some(PATIENCE),
            https_proxy: variable("HTTPS_PROXY").map(str::to_owned),
            http_proxy: variable("HTTP_PROXY").map(str::to_owned),
            // As in Go, this machine never gets a proxy.
            no_proxy: Some(format!("localhost,127.0.0.0/8,::1,{}", variable("NO_PROXY").unwrap_or_default())),
            ..ClientConfig::default()
        };
        let mut registry = Self {
            client: Client::try_from(config).map_err(|error| http::root_cause(&error))?,
            tags_url: tags_url.map_err(|error| error.to_string())?,
            auth: login.for_registry(host, environment),
            repository,
            deadline,
            environment,
        };
        let log_in = async || {
            Ok(registry.client.auth(&registry.repository, &registry.auth, RegistryOperation::Pull).await?)
        };
        if let Some(token) = registry.ask(log_in)? {
            // The client would panic on a token that does not fit into a header.
            HeaderValue::from_str(&token).map_err(|_| "the registry has sent a malformed token")?;
            registry.auth = RegistryAuth::Bearer(token);
        }
        Ok(registry)
    }

    /// The client's own method gives one page, and does not tell whether another follows.
    pub fn tags(&self) -> Result<Vec<String>, String> {
        #[derive(Deserialize)]
        struct Page {
            tags: Option<Vec<String>>,
        }
        let client =
            http::client_for(&self.tags_url, Tls::default(), self.environment)?.read_timeout(PATIENCE);
        let client = client.build().map_err(|error| http::root_cause(&error))?;
        let (mut tags, mut next, mut allowed) =
            (Vec::new(), self.tags_url.join("?n=1000").ok(), MAX_TAG_BYTES);
        while let Some(url) = next {
            // A login goes to the registry alone.
            if url.origin() != self.tags_url.origin() {
                return Err("its list of tags goes on at another host".to_owned());
            }
            let (body, link) = self.ask(async || {
                let request = match &self.auth {
                    RegistryAuth::Bearer(token) => client.get(url.clone()).bearer_auth(token),
                    RegistryAuth::Basic(username, password) => {
                        client.get(url.clone()).basic_auth(username, Some(password))
                    }
                    RegistryAuth::Anonymous => client.get(url.clone()),
                };
                let mut response = request.send().await?.error_for_status()?;
                let link =
                    response.headers().get(LINK).and_then(|link| link.to_str().ok()).map(str::to_owned);
                Ok((http::read_body(&mut response, allowed).await?, link.unwrap_or_default()))
            })?;
            let body = body.ok_or("its list of tags is larger than the limit of 64 MiB")?;
            allowed = allowed.saturating_sub(body.len() as u64);
            let page: Page = serde_json::from_slice(&body).map_err(|_| "its list of tags is malformed")?;
            tags.extend(page.tags.into_iter().flatten());
            next = regex!(r#"<([^>]*)>[^,]*rel="?next"#)
                .captures(&link)
                .and_then(|parts| url.join(&parts[1]).ok());
        }
        Ok(tags)
    }

    /// The manifest with this tag or digest, and its digest, which the client has verified.
    pub fn manifest(&self, tag_or_digest: &str) -> Result<(Manifest, String), String> {
        let (host, path) = (self.repository.registry().to_owned(), self.repository.repository().to_owned());
        let reference = match tag_or_digest.contains(':') {
            true => Reference::with_digest(host, path, tag_or_digest.to_owned()),
            false => Reference::with_tag(host, path, tag_or_digest.to_owned()),
        };
        let types = [OCI_IMAGE_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE];
        let (body, digest) =
            self.ask(async || Ok(self.client.pull_manifest_raw(&reference, &self.auth, &types).await?))?;
        Ok((serde_json::from_slice(&body).map_err(|_| "its manifest is malformed")?, digest))
    }

    pub fn layer(&self, layer: &OciDescriptor) -> Result<Vec<u8>, String> {
        let size = usize::try_from(layer.size).ok().filter(|size| *size as u64 <= MAX_STREAM_BYTES);
        let size = size.ok_or("its layer is larger than the limit of 256 MiB")?;
        self.ask(async || {
            let mut bytes = vec![0; size];
            // With the digest alone, the client follows none of the other URLs that a manifest may name.
            self.client.pull_blob(&self.repository, &*layer.digest, Cursor::new(&mut bytes[..])).await?;
            Ok(bytes)
        })
    }

    /// Sends `request`, and sends it again while the registry is too busy.
    fn ask<T>(&self, request: impl AsyncFn() -> Result<T, Failure>) -> Result<T, String> {
        let with_retries = async {
            for pause in PAUSES {
                match request().await {
                    Err(Failure::Status(StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE)) => {
                        tokio::time::sleep(pause).await;
                    }
                    outcome => return outcome,
                }
            }
            request().await
        };
        http::block_on(async {
            match tokio::time::timeout(self.deadline.left(), with_retries).await {
                Ok(Ok(answer)) => Ok(answer),
                Ok(Err(Failure::Status(status))) => Err(format!("the registry answered {status}")),
                Ok(Err(Failure::Other(reason))) => Err(reason),
                Err(_) => Err(self.deadline.reason()),
            }
        })
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        error.status().map_or_else(|| Self::Other(http::root_cause(&error)), Self::Status)
    }
}

impl From<OciDistributionError> for Failure {
    fn from(error: OciDistributionError) -> Self {
        use OciDistributionError as Error;
        Self::Status(match error {
            Error::RequestError(error) => return error.into(),
            Error::UnauthorizedError { .. } => StatusCode::UNAUTHORIZED,
            Error::ServerError { code, .. } => StatusCode::from_u16(code).unwrap_or(StatusCode::BAD_GATEWAY),
            Error::RegistryError { envelope, .. } => match envelope.errors.first().map(|error| &error.code) {
                Some(OciErrorCode::Toomanyrequests) => StatusCode::TOO_MANY_REQUESTS,
                Some(OciErrorCode::Denied | OciErrorCode::Unauthorized) => StatusCode::FORBIDDEN,
                Some(
                    OciErrorCode::BlobUnknown
                    | OciErrorCode::ManifestUnknown
                    | OciErrorCode::NameUnknown
                    | OciErrorCode::NotFound,
                ) => StatusCode::NOT_FOUND,
                _ => StatusCode::BAD_REQUEST,
            },
            Error::AuthenticationFailure(_) => {
                return Self::Other("the registry gave no token for this login".to_owned());
            }
            Error::DigestError(_) | Error::IoError(_) => {
                return Self::Other("what the registry sent does not match its digest or size".to_owned());
            }
            _ => return Self::Other("the registry's answer is malformed".to_owned()),
        })
    }
}
