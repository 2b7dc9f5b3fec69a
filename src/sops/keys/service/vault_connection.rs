//! Reads the variables that say how to reach Vault: through which agent or proxy, and with which TLS settings.

use std::sync::Arc;

use reqwest::ClientBuilder;
use rustls::pki_types::ServerName;
use url::Url;

use super::read_pem;
use super::vault_verifier::Verifier;
use crate::base::environment::Environment;
use crate::base::http::{Tls, client_for, proxy_at};
use crate::sops::keys::Failure;

/// How to reach Vault, by its variables. Each of them may also be spelt as OpenBao's.
#[derive(Clone)]
pub struct Connection {
    pub environment: Environment,
}

impl Connection {
    /// Returns `VAULT_<suffix>`, or `BAO_<suffix>` if only that is set.
    pub fn name(&self, suffix: &str) -> String {
        let (vault, bao) = (format!("VAULT_{suffix}"), format!("BAO_{suffix}"));
        if self.environment.var(&vault).is_none() && self.environment.var(&bao).is_some() {
            bao
        } else {
            vault
        }
    }

    pub fn get(&self, suffix: &str) -> Option<&str> {
        self.environment.var(&self.name(suffix))
    }

    /// The address of the Vault Agent that gets every request, if there is one.
    pub fn agent(&self) -> Option<&str> {
        // A request through a socket needs some host to name.
        self.get("AGENT_ADDR")
            .map(|address| if address.starts_with("unix://") { "http://localhost" } else { address })
    }

    /// The client for requests to `url`.
    pub fn connect(&self, url: &Url) -> Result<ClientBuilder, Failure> {
        let builder = client_for(url, self.tls()?, &self.environment)?;
        if let Some(socket) = self.get("AGENT_ADDR").and_then(|address| address.strip_prefix("unix://")) {
            return Ok(builder.unix_socket(socket));
        }
        match ["PROXY_ADDR", "HTTP_PROXY"].into_iter().find_map(|suffix| Some((suffix, self.get(suffix)?))) {
            Some((suffix, address)) => Ok(builder.no_proxy().proxy(proxy_at(address, &self.name(suffix))?)),
            None => Ok(builder),
        }
    }

    fn tls(&self) -> Result<Tls, Failure> {
        let read = |suffix| read_pem(&self.environment, &self.name(suffix));
        let client = match (read("CLIENT_CERT")?, read("CLIENT_KEY")?) {
            (Some(chain), Some(key)) => Some([chain, key].join(&b'\n')),
            (None, None) => None,
            _ => return Err("VAULT_CLIENT_CERT and VAULT_CLIENT_KEY must be set together".to_owned()),
        };
        let roots = read("CACERT")?.or(self.get("CACERT_BYTES").map(Vec::from)).or(read("CAPATH")?);
        let skip_verify =
            matches!(self.get("SKIP_VERIFY").unwrap_or_default().to_lowercase().as_str(), "1" | "t" | "true");
        let name = self.get("TLS_SERVER_NAME").map(|name| ServerName::try_from(name.to_owned()));
        let name = name.transpose().map_err(|_| "the TLS server name is not a host name")?;
        let tls = Tls { roots, client, verifier: None };
        let verifier = Verifier::new(tls.trusted_roots(&self.environment), name, skip_verify);
        Ok(Tls { verifier: Some(Arc::new(verifier)), ..tls })
    }
}
