//! Has Helm pull a chart, and keeps it in the user's cache folder if its version is exact.
//!
//! A login reaches Helm in a config file that is held in memory. The user's own list of repositories is not touched.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use regex::regex;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::chart;
use super::program::{FailureWording, Helm};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::environment::Environment;
use crate::base::files::{MAX_FILE_BYTES, read_capped};
use crate::base::parallel::OnceMap;
use crate::base::secret::{SecretBytes, SecretString};
use crate::base::wording::{named, wording};
use crate::process::{ServedFiles, TempFolder};
use crate::sops::placeholders_in;
use crate::yaml::encode_base64;

/// What Helm is told to call the one repository that it knows.
const ALIAS: &str = "repository";
const DIGEST: &str = "sha256:";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Remote {
    pub repository: Repository,
    /// This is empty if the repository's address names the chart.
    pub chart: String,
    /// A version, a range of versions, or a digest.
    pub version: String,
}

/// Repositories are told apart by address alone, so that the twin uses what the real render has pulled.
#[derive(Clone, Default)]
pub struct Repository {
    pub address: String,
    pub is_plain_http: bool,
    pub passes_credentials: bool,
    pub login: Login,
}

impl PartialEq for Repository {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl Eq for Repository {}

impl Hash for Repository {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.address.hash(hasher);
    }
}

#[derive(Clone, Default)]
pub struct Login {
    username_and_password: Option<(SecretString, SecretString)>,
    docker_config: Option<SecretString>,
}

impl Login {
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
}

/// What to advise when a chart cannot be pulled. That depends on where the chart was named.
pub struct Fixes {
    pub when_helm_fails: &'static str,
    pub when_redacted: &'static str,
}

pub struct Puller<'a> {
    environment: &'a Environment,
    fixes: Fixes,
    /// For each repository, the folder in which Helm keeps its index.
    indexes: OnceMap<Repository, Result<TempFolder>>,
    pulled: OnceMap<Remote, Result<Arc<[u8]>>>,
}

impl<'a> Puller<'a> {
    pub fn new(environment: &'a Environment, fixes: Fixes) -> Self {
        Self { environment, fixes, indexes: OnceMap::default(), pulled: OnceMap::default() }
    }

    pub fn pull(&self, remote: &Remote, helm: Helm<'_>) -> Result<Arc<[u8]>> {
        self.pulled.get_or_init(remote.clone(), || {
            check(remote, &self.fixes)?;
            let cached = self.place_in_cache(remote);
            let is_whole =
                |archive: &Vec<u8>| chart::unpack("", archive).is_ok_and(|files| !files.is_empty());
            if let Some(archive) = cached.as_ref().and_then(|path| read(path).ok()).filter(is_whole) {
                return Ok(archive.into());
            }
            let archive = self.download(remote, helm)?;
            if let Some(path) = cached {
                // A cache that cannot be written only costs time.
                let _ = write_atomically(&path, &archive);
            }
            Ok(archive.into())
        })
    }

    /// Only an exact version or a digest has a place, since only those always name the same chart.
    fn place_in_cache(&self, Remote { repository, chart, version }: &Remote) -> Option<PathBuf> {
        let exact_version = regex!(r"^(v?\d+\.\d+\.\d+([-+_][\w.+-]+)?|sha256:\w+)$");
        if !exact_version.is_match(version) {
            return None;
        }
        let folder = self.environment.path("XDG_CACHE_HOME").filter(|folder| folder.is_absolute());
        let hash = Sha256::digest(json!([repository.address, chart, version]).to_string());
        let name = format!("unsops/charts/{}.tgz", base16ct::lower::encode_string(&hash));
        Some(folder.or_else(|| self.environment.in_home(".cache"))?.join(name))
    }

    fn download(&self, Remote { repository, chart, version }: &Remote, helm: Helm<'_>) -> Result<Vec<u8>> {
        let is_oci = repository.address.starts_with("oci://");
        let config = if is_oci { registry_config(repository) } else { Some(repository_config(repository)) };
        let served = config
            .map(|bytes| ServedFiles::new(helm.supervisor, vec![("config".into(), bytes)]))
            .transpose()?;
        let config = served.as_ref().map(|served| &served.paths()[0]);
        let destination = helm.supervisor.temp_folder()?;
        let task = format!("pull from {}", repository.address);
        let failure = FailureWording { task: &task, fix: self.fixes.when_helm_fails, temporary: None };
        let cache = match config {
            Some(config) if !is_oci => {
                self.indexes.get_or_init(repository.clone(), || index(config, failure, helm))?
            }
            _ => helm.supervisor.temp_folder()?,
        };

        let mut reference = if is_oci { repository.address.clone() } else { ALIAS.to_owned() };
        if !chart.is_empty() {
            reference += &format!("/{chart}");
        }
        let mut flags = Vec::new();
        if version.starts_with(DIGEST) {
            reference += &format!("@{version}");
        } else {
            flags.push(format!("--version={version}"));
        }
        if is_oci && repository.is_plain_http {
            flags.push("--plain-http".to_owned());
        }
        let variable = if is_oci { "HELM_REGISTRY_CONFIG" } else { "HELM_REPOSITORY_CONFIG" };
        let mut command = helm.command()?;
        use_cache(&mut command, &cache).envs(config.map(|config| (variable, config)));
        command.args(["pull", "--destination"]).arg(destination.path()).args(flags).args(["--", &reference]);
        helm.run(&mut command, b"", &FailureWording { temporary: Some(cache.path()), ..failure })?;
        chart::read_sole_file(destination.path()).map_err(|error| {
            Diagnostic::error(Code::System, format!("the chart that Helm pulled cannot be read: {error}"))
                .fix("check that `helm pull` works")
                .into()
        })
    }
}

/// Helm hands any other scheme to a plugin. A placeholder would name a host that somebody else may own.
fn check(Remote { repository, chart, version }: &Remote, fixes: &Fixes) -> Result<()> {
    let address = &repository.address;
    if [address, chart, version].iter().any(|text| placeholders_in(text).next().is_some()) {
        return Diagnostic::error(Code::Redacted, "the chart's address, name or version is a secret")
            .fix(fixes.when_redacted)
            .refuse();
    }
    if !["https://", "http://", "oci://"].iter().any(|scheme| address.starts_with(scheme)) {
        return Diagnostic::worded(
            Code::Unsupported,
            wording("no chart can be pulled from {}", [named(address)]),
        )
        .fix("write an address that starts with https://, http:// or oci://")
        .refuse();
    }
    Ok(())
}

fn index(config: &Path, failure: FailureWording<'_>, helm: Helm<'_>) -> Result<TempFolder> {
    let cache = helm.supervisor.temp_folder()?;
    let mut command = helm.command()?;
    use_cache(&mut command, &cache).env("HELM_REPOSITORY_CONFIG", config).args(["repo", "update"]);
    helm.run(&mut command, b"", &FailureWording { temporary: Some(cache.path()), ..failure })?;
    Ok(cache)
}

fn use_cache<'a>(command: &'a mut Command, cache: &TempFolder) -> &'a mut Command {
    command.env("HELM_CACHE_HOME", cache.path()).env("HELM_REPOSITORY_CACHE", cache.path())
}

fn repository_config(repository: &Repository) -> SecretBytes {
    let (username, password) = repository.login.username_and_password.clone().unwrap_or_default();
    let entry = json!({
        "name": ALIAS,
        "url": repository.address,
        "username": username.expose(),
        "password": password.expose(),
        "pass_credentials_all": repository.passes_credentials,
    });
    json!({ "repositories": [entry] }).to_string().into_bytes().into()
}

/// If the repository has no login, Helm uses the user's.
fn registry_config(repository: &Repository) -> Option<SecretBytes> {
    if let Some(config) = &repository.login.docker_config {
        return Some(config.clone().into_bytes());
    }
    let (username, password) = repository.login.username_and_password.as_ref()?;
    let auth = encode_base64(format!("{}:{}", username.expose(), password.expose()).as_bytes());
    let host = repository.address.split('/').nth(2).unwrap_or_default();
    Some(json!({ "auths": { host: { "auth": auth.expose() } } }).to_string().into_bytes().into())
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_capped(File::open(path)?, MAX_FILE_BYTES)
}

/// Another run may be reading the same cache.
fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
