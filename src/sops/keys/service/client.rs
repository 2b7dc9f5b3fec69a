//! Sends requests to key services, with timeouts and retries.
//!
//! It follows no redirect, because a request carries a credential that must stay with its address.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use http::{Request, request};
use reqwest::ClientBuilder;
use reqwest::redirect::Policy;
use serde_json::Value;
use tokio::time::{Instant, sleep, sleep_until};
use url::Url;

use super::pace::Pace;
use super::reply::{self, Reply};
use crate::base::environment::Environment;
use crate::base::http::{Tls, causes, client_for, is_metadata_service, read_body, root_cause};
use crate::base::parallel::OnceMap;
use crate::sops::keys::Failure;

/// Outside a cloud, nothing answers at the metadata address, so a connection would hang until the timeout.
const METADATA_CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
pub const RETRIES_AFTER_ERRORS: u32 = 4;
const MAX_REPLY_BYTES: u64 = 1 << 20;
pub const TIMED_OUT: &str = "timed out; UNSOPS_TIMEOUT sets the seconds to wait";

/// Makes a service's client for one origin. It is called only once a request needs it.
type Connect = dyn Fn(&Url) -> Result<ClientBuilder, Failure> + Send + Sync;

pub struct Client {
    timeout: Duration,
    connect: Box<Connect>,
    origins: OnceMap<String, Result<(reqwest::Client, Arc<Pace>), Failure>>,
}

impl Client {
    pub fn new(
        environment: &Environment,
        connect: impl Fn(&Url) -> Result<ClientBuilder, Failure> + Send + Sync + 'static,
    ) -> Self {
        Self {
            timeout: environment.timeout().unwrap_or_default(),
            connect: Box::new(connect),
            origins: OnceMap::default(),
        }
    }

    pub fn with_tls(environment: &Environment, tls: Tls) -> Self {
        let for_connect = environment.clone();
        Self::new(environment, move |url| client_for(url, tls.clone(), &for_connect))
    }

    /// Sends a request, and retries after throttling or a temporary error.
    ///
    /// This fails if no reply arrives, or the service stays busy or unavailable. The caller handles any other status.
    pub async fn send(&self, request: &Request<Vec<u8>>) -> Result<Reply, Failure> {
        let url = Url::parse(&request.uri().to_string()).map_err(|_| MALFORMED_REQUEST)?;
        // Messages show the origin, since it holds no user name, password or query.
        let origin = url.origin().ascii_serialization();
        let (client, pace) =
            self.origins.get_or_init(origin.clone(), || Ok((self.build(&url)?, Arc::default())))?;
        let (start, mut errors, mut refusals) = (Instant::now(), 0, 0);
        let failure = loop {
            while let Some(later) = pace.next_turn()? {
                sleep_until(later).await;
            }
            match send_once(&client, &url, request).await {
                Ok(Some(reply)) if reply::is_throttling(&reply) => {
                    let pause = reply::retry_after(&reply).unwrap_or(backoff(refusals));
                    if !pace.has_time_for(pause, start, self.timeout) {
                        break too_busy(&reply, self.timeout);
                    }
                    pace.pause_all(pause);
                    refusals += 1;
                }
                outcome if errors < RETRIES_AFTER_ERRORS && is_temporary(&outcome) => {
                    sleep(backoff(errors)).await;
                    errors += 1;
                }
                Ok(Some(reply)) if matches!(reply.status().as_u16(), 502..=504) => {
                    break format!("is unavailable: {}", reply::describe(&reply));
                }
                Ok(Some(reply)) => {
                    pace.note_answer();
                    return Ok(reply);
                }
                Ok(None) => break "gave a reply that is too long".to_owned(),
                Err(error) => break describe_error(&error),
            }
        };
        Err(pace.give_up(format!("{origin} {failure}")))
    }

    fn build(&self, url: &Url) -> Result<reqwest::Client, Failure> {
        let mut builder = (self.connect)(url)?.redirect(Policy::none()).timeout(self.timeout);
        if is_metadata_service(url) {
            builder = builder.connect_timeout(METADATA_CONNECT_TIMEOUT);
        }
        builder.build().map_err(|error| format!("no HTTP client can be made: {}", root_cause(&error)))
    }
}

/// The SDKs require `Debug` of an HTTP client. Its settings may hold credentials, so they are not printed.
impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Client")
    }
}

pub const MALFORMED_REQUEST: &str = "its address or the credential cannot go into a request";

#[cfg(any(feature = "vault", feature = "azure", feature = "gcp"))]
pub fn with_json_body(request: request::Builder, body: &Value) -> Result<Request<Vec<u8>>, Failure> {
    let request = request.header("content-type", "application/json");
    request.body(body.to_string().into_bytes()).map_err(|_| MALFORMED_REQUEST.to_owned())
}

/// Says what happened to a request that got no reply, after the name of the host.
pub fn describe_error(error: &reqwest::Error) -> String {
    match error {
        _ if error.is_timeout() => TIMED_OUT.to_owned(),
        _ if error.is_connect() || is_dropped_connection(error) => {
            format!("cannot be reached: {}", root_cause(error))
        }
        _ => "gave a malformed reply".to_owned(),
    }
}

fn too_busy(reply: &Reply, timeout: Duration) -> String {
    let asked =
        reply::retry_after(reply).map(|pause| format!(", and asks for a pause of {} s", pause.as_secs()));
    format!(
        "is too busy: {}{}; UNSOPS_TIMEOUT sets the seconds to wait, now {}",
        reply::describe(reply),
        asked.unwrap_or_default(),
        timeout.as_secs_f64()
    )
}

/// None stands for a reply that is too long.
async fn send_once(
    client: &reqwest::Client,
    url: &Url,
    request: &Request<Vec<u8>>,
) -> reqwest::Result<Option<Reply>> {
    let outgoing = client.request(request.method().clone(), url.clone()).headers(request.headers().clone());
    let mut response = outgoing.body(request.body().clone()).send().await?;
    let body = read_body(&mut response, MAX_REPLY_BYTES).await?;
    Ok(body.map(|body| http::Response::from(response).map(|_| body.into())))
}

fn is_temporary(outcome: &reqwest::Result<Option<Reply>>) -> bool {
    match outcome {
        Ok(reply) => {
            reply.as_ref().is_some_and(|reply| matches!(reply.status().as_u16(), 412 | 500 | 502..=504))
        }
        // A request that connected and then failed before its timeout was cut off by the server.
        Err(error) => {
            is_dropped_connection(error) || (error.is_request() && !error.is_connect() && !error.is_timeout())
        }
    }
}

fn is_dropped_connection(error: &reqwest::Error) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    let mut kinds = causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind);
    kinds.any(|kind| matches!(kind, BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof))
}

/// The pause doubles up to 0.8 s. The random extra time keeps parallel requests from all retrying at the same moment.
pub fn backoff(earlier_pauses: u32) -> Duration {
    let milliseconds = 100 << earlier_pauses.min(3);
    Duration::from_millis(milliseconds + fastrand::u64(..milliseconds / 2))
}
