//! Finds the login for a registry or a chart repository: that of a Secret, or else the user's own.

use std::collections::BTreeMap;
use std::fs;

use docker_credential::{DockerCredential, get_credential_from_reader};
use oci_client::secrets::RegistryAuth;
use serde_json::{Value, json};

use crate::base::environment::Environment;
use crate::base::secret::{SecretBytes, SecretString};
use crate::sops::placeholders_in;

#[derive(Clone, Default)]
pub struct Login {
    pub username_and_password: Option<(SecretString, SecretString)>,
    docker_config: Option<SecretString>,
}

impl Login {
    pub fn exists(&self) -> bool {
        self.username_and_password.is_some() || self.docker_config.is_some()
    }

    /// Reads the `data` of a Secret. A value that is redacted counts as missing.
    pub fn in_secret(data: &BTreeMap<&str, SecretBytes>) -> Self {
        let value = |key: &str| {
            let text = String::from_utf8_lossy(data.get(key)?.expose()).into_owned();
            let is_redacted = placeholders_in(&text).next().is_some();
            (!is_redacted).then(|| SecretString::from(text))
        };
        Self {
            username_and_password: value("username").zip(value("password")),
            docker_config: value(".dockerconfigjson"),
        }
    }

    pub(super) fn for_registry(&self, host: &str, environment: &Environment) -> RegistryAuth {
        let found = match (&self.docker_config, &self.username_and_password) {
            (Some(config), _) => {
                // The rest of a config can name a program to run, and this one comes from the repository.
                let config: Value = serde_json::from_str(config.expose()).unwrap_or_default();
                in_config(json!({ "auths": config["auths"] }).to_string().as_bytes(), host)
            }
            (None, Some((username, password))) => {
                Some(RegistryAuth::Basic(username.expose().to_owned(), password.expose().to_owned()))
            }
            (None, None) => of_user(host, environment),
        };
        found.unwrap_or(RegistryAuth::Anonymous)
    }
}

/// What `helm registry login` or `docker login` has stored.
fn of_user(host: &str, environment: &Environment) -> Option<RegistryAuth> {
    let helm_home = if cfg!(target_os = "macos") { "Library/Preferences" } else { ".config" };
    let config_home = environment.path("XDG_CONFIG_HOME").or_else(|| environment.in_home(helm_home));
    let of_helm = config_home.map(|folder| folder.join("helm/registry/config.json"));
    let of_docker = environment.path("DOCKER_CONFIG").or_else(|| environment.in_home(".docker"));
    let files = [
        environment.path("HELM_REGISTRY_CONFIG").or(of_helm),
        of_docker.map(|folder| folder.join("config.json")),
    ];
    files.into_iter().flatten().find_map(|file| in_config(&fs::read(file).ok()?, host))
}

fn in_config(config: &[u8], host: &str) -> Option<RegistryAuth> {
    // A credential helper knows Docker Hub only by this name.
    let server = if host == "index.docker.io" { "https://index.docker.io/v1/" } else { host };
    Some(match get_credential_from_reader(config, server).ok()? {
        DockerCredential::UsernamePassword(username, password) => RegistryAuth::Basic(username, password),
        DockerCredential::IdentityToken(token) => RegistryAuth::Basic("<token>".to_owned(), token),
    })
}
