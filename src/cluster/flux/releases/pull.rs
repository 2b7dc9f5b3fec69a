//! Has Helm pull a chart, and keeps it in the user's cache folder if its version is exact.
//!
//! A login reaches Helm in a config file that is held in memory. The user's own list of repositories is not touched.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use regex::regex;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::origin::{Remote, Repository};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::environment::Environment;
use crate::base::files::{MAX_FILE_BYTES, read_capped};
use crate::base::parallel::OnceMap;
use crate::base::secret::SecretBytes;
use crate::base::wording::{named, wording};
use crate::cluster::flux::fault;
use crate::cluster::flux::spec::objects;
use crate::helm::chart;
use crate::helm::program::{Failure, Helm};
use crate::process::{ServedFiles, TempFolder};
use crate::sops::placeholders_in;
use crate::yaml::encode_base64;

/// What Helm is told to call the one repository that it knows.
const ALIAS: &str = "repository";
const DIGEST: &str = "sha256:";
const FIX: &str = "check the address, the version and the `secretRef`, which `--supply FILE` can give; \
                   to render without the network, name a copy with `--source NAMESPACE/NAME=DIR`";

pub struct Puller<'a> {
    environment: &'a Environment,
    /// For each repository, the folder in which Helm keeps its index.
    indexes: OnceMap<Repository, Result<TempFolder>>,
    pulled: OnceMap<Remote, Result<Arc<[u8]>>>,
}

impl<'a> Puller<'a> {
    pub fn new(environment: &'a Environment) -> Self {
        Self { environment, indexes: OnceMap::default(), pulled: OnceMap::default() }
    }

    pub fn pull(&self, remote: &Remote, helm: Helm<'_>) -> Result<Arc<[u8]>> {
        self.pulled.get_or_init(remote.clone(), || {
            check(remote)?;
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
        let config = if is_oci { registry_config(repository)? } else { Some(repository_config(repository)?) };
        let served = config
            .map(|bytes| ServedFiles::new(helm.supervisor, vec![("config".into(), bytes)]))
            .transpose()?;
        let config = served.as_ref().map(|served| &served.paths()[0]);
        let (destination, task) =
            (helm.supervisor.temp_folder()?, format!("pull from {}", repository.address));
        let cache = match config {
            Some(config) if !is_oci => {
                self.indexes.get_or_init(repository.clone(), || index(config, &task, helm))?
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
        helm.run(&mut command, b"", &Failure { task: &task, fix: FIX, temporary: Some(cache.path()) })?;
        chart::read_sole_file(destination.path()).map_err(|error| {
            Diagnostic::error(Code::System, format!("the chart that Helm pulled cannot be read: {error}"))
                .fix("check that `helm pull` works")
                .into()
        })
    }
}

/// Helm hands any other scheme to a plugin. A placeholder would name a host that somebody else may own.
fn check(Remote { repository, chart, version }: &Remote) -> Result<()> {
    let address = &repository.address;
    if [address, chart, version].iter().any(|text| placeholders_in(text).next().is_some()) {
        return Diagnostic::error(Code::Redacted, "the chart's address, name or version is a secret")
            .fix("render with keys, or name a copy of the chart with `--source NAMESPACE/NAME=DIR`")
            .refuse();
    }
    if !["https://", "http://", "oci://"].iter().any(|scheme| address.starts_with(scheme)) {
        return fault::error(wording("Flux cannot pull a chart from {}", [named(address)]))
            .fix("write an address that starts with https://, http:// or oci://")
            .refuse();
    }
    Ok(())
}

fn index(config: &Path, task: &str, helm: Helm<'_>) -> Result<TempFolder> {
    let cache = helm.supervisor.temp_folder()?;
    let mut command = helm.command()?;
    use_cache(&mut command, &cache).env("HELM_REPOSITORY_CONFIG", config).args(["repo", "update"]);
    helm.run(&mut command, b"", &Failure { task, fix: FIX, temporary: Some(cache.path()) })?;
    Ok(cache)
}

fn use_cache<'a>(command: &'a mut Command, cache: &TempFolder) -> &'a mut Command {
    command.env("HELM_CACHE_HOME", cache.path()).env("HELM_REPOSITORY_CACHE", cache.path())
}

fn repository_config(repository: &Repository) -> Result<SecretBytes> {
    let [username, password] = login(repository, ["username", "password"])?.unwrap_or_default();
    let entry = json!({
        "name": ALIAS,
        "url": repository.address,
        "username": username,
        "password": password,
        "pass_credentials_all": repository.passes_credentials,
    });
    Ok(json!({ "repositories": [entry] }).to_string().into_bytes().into())
}

/// Without a login of the cluster's, Helm uses the user's own.
fn registry_config(repository: &Repository) -> Result<Option<SecretBytes>> {
    if let Some([config]) = login(repository, [".dockerconfigjson"])? {
        return Ok(Some(config.into_bytes().into()));
    }
    let host = repository.address.split('/').nth(2).unwrap_or_default();
    Ok(login(repository, ["username", "password"])?.map(|pair| {
        let auth = encode_base64(pair.join(":").as_bytes());
        json!({ "auths": { host: { "auth": auth.expose() } } }).to_string().into_bytes().into()
    }))
}

/// The values of `keys` in the repository's Secret, if it has them all and none is redacted.
fn login<const N: usize>(repository: &Repository, keys: [&str; N]) -> Result<Option<[String; N]>> {
    let Some(secret) = &repository.login else { return Ok(None) };
    let data = objects::data(secret)?;
    let values =
        keys.map(|key| data.get(key).map(|value| String::from_utf8_lossy(value.expose()).into_owned()));
    let is_usable =
        |value: &Option<String>| value.as_ref().is_some_and(|text| placeholders_in(text).next().is_none());
    Ok(values.iter().all(is_usable).then(|| values.map(Option::unwrap_or_default)))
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
