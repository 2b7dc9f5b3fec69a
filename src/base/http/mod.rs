//! Sets up the HTTP client, with the proxies and roots that a Go program such as sops or kustomize would use.
//!
//! The client is asynchronous, and the rest of unsops is not. No runtime starts until the first request.

mod deadline;
mod download;
mod proxy;
mod tls;

pub use deadline::Deadline;
pub use download::{PATIENCE, download};
#[cfg(feature = "vault")]
pub use proxy::at as proxy_at;
pub use tls::Tls;

use std::error::Error;
use std::sync::LazyLock;

use reqwest::{ClientBuilder, Response};
use tokio::runtime::{Builder, Runtime};
use url::Url;

use super::environment::Environment;

/// A client for requests to `url`. No error of this module holds a credential, so each may be shown.
pub fn client_for(url: &Url, tls: Tls, environment: &Environment) -> Result<ClientBuilder, String> {
    let builder =
        reqwest::Client::builder().no_proxy().user_agent(concat!("unsops/", env!("CARGO_PKG_VERSION")));
    let builder = proxy::for_url(url, environment)?.into_iter().fold(builder, ClientBuilder::proxy);
    Ok(builder.tls_backend_preconfigured(tls.config(environment)?))
}

/// Runs `future` on the calling thread. Any number of threads may do so at once.
pub fn block_on<T>(future: impl Future<Output = Result<T, String>>) -> Result<T, String> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> =
        LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());
    RUNTIME.as_ref().map_err(|error| format!("no runtime could be started: {error}"))?.block_on(future)
}

/// Reads the body of `response`. None stands for one of more than `limit` bytes.
pub async fn read_body(response: &mut Response, limit: u64) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() as u64 > limit {
            return Ok(None);
        }
    }
    Ok(Some(body))
}

/// The innermost cause of `error`. The outer ones add little but the URL, which may hold a credential.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let innermost = causes(error).last().unwrap_or(error);
    if innermost.is::<reqwest::Error>() { "the request failed".to_owned() } else { innermost.to_string() }
}

/// `error`, and each error behind it.
pub fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}

/// Whether `url` names a cloud's metadata service, which only the machine itself can reach.
pub fn is_metadata_service(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Ipv4(address)) => address.is_link_local(),
        _ => {
            matches!(url.host_str(), Some("metadata.google.internal" | "[fd00:ec2::254]" | "[fd00:ec2::23]"))
        }
    }
}
