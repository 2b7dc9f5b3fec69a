//! Pulls a chart from a repository, and keeps it in the user's cache folder if its version is exact.
//!
//! Helm itself reads a repository with an index. A login reaches it in a config file that is held in memory, and the
//! user's own list of repositories is not touched.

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
use crate::base::secret::SecretBytes;
use crate::base::wording::{named, wording};
use crate::oci::{self, Login};
use crate::process::{CachedFolder, ServedFiles, TempFolder};
use crate::sops::placeholders_in;

/// What Helm is told to call the one repository that it knows.
const ALIAS: &str = "repository";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Remote {
    pub repository: Repository,
    pub chart: String,
    /// A version, or a range of versions.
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

/// What to advise when a chart cannot be pulled. That depends on where the chart was named.
pub struct Fixes {
    pub when_pull_fails: &'static str,
    pub when_redacted: &'static str,
}

/// A pull that has failed without a login is tried again once the render has found one.
type HasLogin = bool;

pub struct Puller<'a> {
    environment: &'a Environment,
    fixes: Fixes,
    /// For each repository, the folder in which Helm keeps its index.
    indexes: OnceMap<(Repository, HasLogin), Result<TempFolder>>,
    pulled: OnceMap<(Remote, HasLogin), Result<Arc<[u8]>>>,
}

impl<'a> Puller<'a> {
    pub fn new(environment: &'a Environment, fixes: Fixes) -> Self {
        Self { environment, fixes, indexes: OnceMap::default(), pulled: OnceMap::default() }
    }

    pub fn pull(&self, remote: &Remote, helm: Helm<'_>) -> Result<Arc<[u8]>> {
        let has_login = remote.repository.login.exists();
        if let Some(Ok(archive)) = self.pulled.get(&(remote.clone(), !has_login)) {
            return Ok(archive);
        }
        self.pulled.get_or_init((remote.clone(), has_login), || {
            check(remote, &self.fixes)?;
            let cached = self.place_in_cache(remote);
            let is_whole =
                |archive: &Vec<u8>| chart::unpack("", archive).is_ok_and(|files| !files.is_empty());
            if let Some(archive) = cached.as_ref().and_then(|path| read(path).ok()).filter(is_whole) {
                return Ok(archive.into());
            }
            let archive = match remote.repository.address.starts_with("oci://") {
                true => self.pull_from_registry(remote, helm)?,
                false => self.download(remote, helm)?,
            };
            if let Some(path) = cached {
                // A cache that cannot be written only costs time.
                let _ = write_atomically(&path, &archive);
            }
            Ok(archive.into())
        })
    }

    /// Only an exact version has a place, since only that always names the same chart.
    fn place_in_cache(&self, Remote { repository, chart, version }: &Remote) -> Option<PathBuf> {
        let hash = Sha256::digest(json!([repository.address, chart, version]).to_string());
        let name = format!("charts/{}.tgz", base16ct::lower::encode_string(&hash));
        Some(self.environment.cache_folder().filter(|_| is_exact(version))?.join(name))
    }

    fn pull_from_registry(
        &self,
        Remote { repository, chart, version }: &Remote,
        helm: Helm<'_>,
    ) -> Result<Vec<u8>> {
        let artifact = oci::Artifact {
            address: format!("{}/{chart}", repository.address),
            is_plain_http: repository.is_plain_http,
            version: match is_exact(version) {
                true => oci::Version::Tag(version.clone()),
                false => oci::Version::Range { range: version.clone(), filter: String::new() },
            },
            media_type: oci::CHART_LAYER.to_owned(),
            form: oci::Form::Archive,
        };
        let pulled = artifact.pull(&repository.login, self.environment, helm.supervisor);
        read_layer(
            &pulled.map_err(|faults| faults.map(|fault| fault.fix(self.fixes.when_pull_fails)))?.folder,
        )
    }

    fn download(&self, Remote { repository, chart, version }: &Remote, helm: Helm<'_>) -> Result<Vec<u8>> {
        let served =
            ServedFiles::new(helm.supervisor, vec![("config".into(), repository_config(repository))])?;
        let (config, destination) = (&served.paths()[0], helm.supervisor.temp_folder()?);
        let task = format!("pull from {}", repository.address);
        let failure = FailureWording { task: &task, fix: self.fixes.when_pull_fails, temporary: None };
        let cache = self
            .indexes
            .get_or_init((repository.clone(), repository.login.exists()), || index(config, failure, helm))?;

        let mut command = helm.command()?;
        use_cache(&mut command, &cache).env("HELM_REPOSITORY_CONFIG", config);
        command.args(["pull", "--destination"]).arg(destination.path()).arg(format!("--version={version}"));
        command.args(["--", &format!("{ALIAS}/{chart}")]);
        helm.run(&mut command, b"", &FailureWording { temporary: Some(cache.path()), ..failure })?;
        chart::read_sole_file(destination.path()).map_err(|error| {
            Diagnostic::error(Code::System, format!("the chart that Helm pulled cannot be read: {error}"))
                .fix("check that `helm pull` works")
                .into()
        })
    }
}

/// The archive of a chart that has been pulled from a registry into `folder`.
pub fn read_layer(folder: &CachedFolder) -> Result<Vec<u8>> {
    let path = folder.path().join(oci::LAYER_FILE);
    read(&path).map_err(|error| {
        let fault =
            Diagnostic::error(Code::System, format!("the chart that was pulled cannot be read: {error}"));
        fault.file(path.display().to_string()).fix("remove its folder from the cache").into()
    })
}

fn is_exact(version: &str) -> bool {
    regex!(r"^v?\d+\.\d+\.\d+([-+_][\w.+-]+)?$").is_match(version)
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
