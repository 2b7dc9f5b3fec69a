//! Wraps and unwraps keys with the transit engine of Vault or OpenBao.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use http::Request;
use serde_json::{Value, json};
use url::Url;

use super::client::{self, Client};
use super::reply::{self, Reply};
use super::vault_connection::Connection;
use super::{address, is_plain_path};
use crate::base::environment::Environment;
use crate::base::http::block_on;
use crate::base::secret::{SecretBytes, SecretString};
use crate::sops::keys::{Failure, KeySource, WrappedKey};
use crate::yaml::encode_base64;

const ALLOWLIST_VARIABLE: &str = "SOPS_HC_VAULT_ALLOWLIST";

pub struct Vault {
    connection: Connection,
    client: Client,
    token: OnceLock<Option<SecretString>>,
}

impl KeySource for Vault {
    fn unwrap_key(&self, key: &WrappedKey) -> Result<SecretBytes, Failure> {
        let reply = self.call("decrypt", key, &json!({ "ciphertext": key.enc() }))?;
        reply::plaintext(&reply, "/data/plaintext").map_err(|failure| self.explain(failure))
    }

    fn wrap_key(&self, key: &mut WrappedKey, bytes: &SecretBytes) -> Result<String, Failure> {
        let reply =
            self.call("encrypt", key, &json!({ "plaintext": encode_base64(bytes.expose()).expose() }))?;
        reply::text(&reply, "/data/ciphertext").map_err(|failure| self.explain(failure))
    }
}

impl Vault {
    pub fn new(environment: &Environment) -> Self {
        let connection = Connection { environment: environment.clone() };
        Self {
            connection: connection.clone(),
            client: Client::new(environment, move |url| connection.connect(url)),
            token: OnceLock::new(),
        }
    }

    fn call(&self, operation: &str, key: &WrappedKey, body: &Value) -> Result<Reply, Failure> {
        let server = self.server(key)?;
        let (engine, name) = (key.field("engine_path").trim_matches('/'), key.field("key_name"));
        if !is_plain_path(engine) || !is_plain_path(name) {
            return Err("its engine_path and key_name must be plain names, without `..`".to_owned());
        }
        let path = format!("/v1/{engine}/{operation}/{name}");
        let mut reply = self.send(&server, &path, body)?;
        if reply.status().is_redirection() {
            reply = self.send(&self.active_node(&reply, &server, &path)?, &path, body)?;
        }
        Ok(reply)
    }

    fn explain(&self, failure: Failure) -> Failure {
        match self.token() {
            Some(_) => failure,
            None => format!("{failure}; there is no token in VAULT_TOKEN or ~/.vault-token"),
        }
    }

    /// Where to send the request: to the agent if there is one, or else to the address in the file.
    fn server(&self, key: &WrappedKey) -> Result<Url, Failure> {
        let named = address::parse(key.field("vault_address"))?;
        let Some(agent) = self.connection.agent() else { return self.check_allowed(&named).map(|()| named) };
        // The token goes only to the agent, so the file's address needs no trust. An allowlist still has its say.
        if self.connection.environment.var(ALLOWLIST_VARIABLE).is_some() {
            self.check_allowed(&named)?;
        }
        address::parse(agent)
            .map_err(|_| "VAULT_AGENT_ADDR is not a plain http, https or unix URL".to_owned())
    }

    /// The server to which a standby has sent us. The token follows only if it could have gone there at once.
    fn active_node(&self, reply: &Reply, standby: &Url, path: &str) -> Result<Url, Failure> {
        let location = reply.headers().get("location").and_then(|location| location.to_str().ok());
        let node = location.and_then(|location| address::parse(location.strip_suffix(path)?).ok());
        let node = node.filter(|node| node.scheme() == "https" || standby.scheme() == "http");
        let node = node.ok_or("the service answered with a redirect to another path or to plain http, which the token never follows")?;
        self.check_allowed(&node).map_err(|_| {
            let node = address::without_trailing_slash(&node);
            format!("the service answered with a redirect to {node}; if you trust that address, add it to {ALLOWLIST_VARIABLE}")
        })?;
        Ok(node)
    }

    fn send(&self, server: &Url, path: &str, body: &Value) -> Result<Reply, Failure> {
        let mut request = Request::put(format!("{}{path}", address::without_trailing_slash(server)))
            .header("x-vault-request", "true");
        // The request is sent even without a token, because a Vault Agent adds its own.
        if let Some(token) = self.token() {
            request = request.header("x-vault-token", token.expose());
        }
        if let Some(namespace) = self.connection.get("NAMESPACE") {
            request = request.header("x-vault-namespace", namespace);
        }
        for (name, value) in self.extra_headers()? {
            request = request.header(name, value);
        }
        block_on(self.client.send(&client::with_json_body(request, body)?))
    }

    fn extra_headers(&self) -> Result<BTreeMap<String, String>, Failure> {
        let headers =
            serde_json::from_str::<BTreeMap<String, String>>(self.connection.get("HEADERS").unwrap_or("{}"));
        let headers = headers
            .ok()
            .filter(|headers| headers.keys().all(|name| !name.to_lowercase().starts_with("x-vault-")));
        headers.ok_or_else(|| {
            "VAULT_HEADERS must be a JSON object of strings, with no name that starts with `X-Vault-`"
                .to_owned()
        })
    }

    fn token(&self) -> Option<&SecretString> {
        let load = || {
            let from_file = || {
                Some(SecretString::from(
                    std::fs::read_to_string(self.connection.environment.in_home(".vault-token")?).ok()?,
                ))
            };
            Some(
                self.connection
                    .get("TOKEN")
                    .map(SecretString::from)
                    .or_else(from_file)?
                    .expose()
                    .trim()
                    .into(),
            )
        };
        self.token.get_or_init(load).as_ref()
    }

    /// Fails unless the environment allows the token to be sent to `server`.
    fn check_allowed(&self, server: &Url) -> Result<(), Failure> {
        match self.connection.environment.var(ALLOWLIST_VARIABLE).unwrap_or_default().trim() {
            "none" => Err(format!("{ALLOWLIST_VARIABLE} is `none`")),
            "all" => Ok(()),
            allowlist if self.is_configured_server(server) || address::is_listed(server, allowlist) => Ok(()),
            _ => Err(format!(
                "the token is not sent to an address that only the file names; if you trust it, \
                 set VAULT_ADDR={} or add it to {ALLOWLIST_VARIABLE}",
                address::without_trailing_slash(server)
            )),
        }
    }

    /// Whether `server` is exactly `VAULT_ADDR`. A path below that address does not count, because the file
    /// could then choose which endpoint gets the token.
    fn is_configured_server(&self, server: &Url) -> bool {
        let Some(Ok(configured)) = self.connection.get("ADDR").map(address::parse) else { return false };
        address::without_trailing_slash(&configured) == address::without_trailing_slash(server)
    }
}
