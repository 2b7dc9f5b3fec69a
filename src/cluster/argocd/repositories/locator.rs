//! Finds the checkout for a source, with the logins that one render knows of.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::Repositories;
use super::checkout::Checkout;
use crate::base::diagnostic::Result;
use crate::base::mounts::Mount;
use crate::base::versions::Range;
use crate::cluster::Reference;
use crate::cluster::argocd::installation::Installation;
use crate::cluster::argocd::job::Job;
use crate::cluster::argocd::spec::definition::Definition;
use crate::cluster::argocd::spec::source::{Source, address};
use crate::cluster::remotes::{Fetched, RemoteSource, not_at_hand, refuse_placeholders};
use crate::git::refs::Revision;
use crate::git::snapshot;
use crate::helm::pull::{Remote, Repository};
use crate::helm::{chart, values};
use crate::kustomize::tree::without_credentials;
use crate::oci::{self, Form, Login};
use crate::process::CachedFolder;
use crate::yaml::Node;

const WAYS_OUT: &str =
    "name a copy with `--source URL=DIR`, which is `.` for this checkout, or go without it by `--skip NAME`";

#[derive(Clone, Copy)]
pub struct Locator<'a> {
    pub repositories: &'a Repositories<'a>,
    /// The [`assumed_address`] of the working tree.
    pub own_address: Option<&'a str>,
    pub installation: &'a Installation,
    pub job: Job<'a>,
}

impl Locator<'_> {
    pub fn of_source(&self, source: &Source) -> Result<Arc<Checkout>> {
        match source {
            _ if source.is_oci_artifact() => self.artifact(&source.repo_url, &source.target_revision),
            Source { chart, .. } if chart.is_empty() => self.git(&source.repo_url, &source.target_revision),
            _ => self.chart(source),
        }
    }

    pub fn git(&self, url: &str, revision: &str) -> Result<Arc<Checkout>> {
        let Repositories { clone, working_tree, .. } = self.repositories;
        if let Some(folder) = self.repositories.mapped_folder(url) {
            return Ok(self.repositories.checkout_of_user(folder));
        }
        let revision = Revision::Any(if revision.is_empty() { "HEAD" } else { revision }.to_owned());
        let is_this_repository = self.is_this_repository(url);
        if is_this_repository && clone.is_on(&revision) {
            return Ok(Arc::clone(working_tree));
        }
        self.repositories.trust.allow(&[url, &revision.to_string()], self.job.run.mode)?;
        let remote = RemoteSource::Git {
            source: snapshot::Source { url: url.to_owned(), revision, has_submodules: true, has_links: true },
            clone: is_this_repository.then(|| self.job.run.loader.in_working_tree(&working_tree.root)),
        };
        let Fetched { folder, revision, .. } = self.fetch(url, &remote, &Login::default())?;
        Ok(self.of_fetched(folder.path().to_owned(), folder, revision, None))
    }

    /// Refuses to ask for `address` if that could carry a secret away, or reach a stranger's host.
    pub fn allow_request(&self, address: &str) -> Result<()> {
        refuse_placeholders(address)?;
        self.repositories.trust.allow(&[address], self.job.run.mode)
    }

    pub fn is_this_repository(&self, url: &str) -> bool {
        self.repositories.clone.has_remote(url) || self.own_address == Some(&address(url))
    }

    /// The repository of charts at `url`, which may be `@NAME` in a chart's dependencies.
    pub fn chart_repository(&self, url: &str, passes_credentials: bool) -> Repository {
        let alias = url.strip_prefix('@').or(url.strip_prefix("alias:"));
        let named = alias.and_then(|alias| self.installation.secrets.repository_named(alias));
        let url = named.as_ref().map_or(url, |repository| repository.text("url")).trim_end_matches('/');
        let declared = self.installation.secrets.repository(url);
        let is_plain_http =
            declared.as_ref().is_some_and(|declared| declared.text("insecureOCIForceHttp") == "true");
        let destination = format!("{url} {is_plain_http} {passes_credentials}");
        let declared = declared.filter(|_| self.repositories.trust.allows_login_at(destination));
        Repository {
            address: if url.contains("://") || url.starts_with('@') {
                url.to_owned()
            } else {
                format!("oci://{url}")
            },
            is_plain_http,
            passes_credentials,
            login: declared.map(|declared| Login::in_secret(&declared.data)).unwrap_or_default(),
        }
    }

    fn artifact(&self, url: &str, revision: &str) -> Result<Arc<Checkout>> {
        if let Some(folder) = self.repositories.mapped_folder(url) {
            return Ok(self.repositories.checkout_of_user(folder));
        }
        self.repositories.trust.allow(&[url, revision], self.job.run.mode)?;
        let Repository { address, is_plain_http, login, .. } = self.chart_repository(url, false);
        let version = match revision {
            _ if revision.contains(':') => oci::Version::Digest(revision.to_owned()),
            _ if Range::is_written_as_one(revision) => {
                oci::Version::Range { range: revision.to_owned(), filter: String::new() }
            }
            _ => oci::Version::Tag(revision.to_owned()),
        };
        let artifact = oci::Artifact {
            address,
            is_plain_http,
            version,
            media_type: String::new(),
            form: Form::Unpacked,
        };
        let secret = self.installation.secrets.repository(url).filter(|_| login.exists());
        let remote =
            RemoteSource::Oci { artifact, login: secret.map(|declared| Reference::to(declared.secret, "")) };
        let Fetched { folder, revision, .. } = self.fetch(url, &remote, &login)?;
        let root = chart_inside(folder.path()).unwrap_or_else(|| folder.path().to_owned());
        Ok(self.of_fetched(root, folder, format!("sha256:{revision}"), None))
    }

    /// A pulled chart is unpacked too, since `valueFiles` may name its own files.
    fn chart(&self, source: &Source) -> Result<Arc<Checkout>> {
        let (Source { repo_url, chart, target_revision: version, .. }, run) = (source, self.job.run);
        let archive: Arc<[u8]> = match self.repositories.mapped_folder(repo_url) {
            Some(folder) => {
                let copy = self.repositories.checkout_of_user(folder);
                let unpacked = copy.join(folder, chart)?;
                if unpacked.is_dir() {
                    return Ok(self.repositories.checkout_of_user(&copy.resolve(&unpacked, run.loader)?));
                }
                copy.read(&copy.join(folder, &format!("{chart}-{version}.tgz"))?, run.loader)?.into()
            }
            None => {
                self.repositories.trust.allow(&[repo_url, chart, version], run.mode)?;
                let passes_credentials = source.helm.as_ref().is_some_and(|helm| helm.pass_credentials);
                let repository = self.chart_repository(repo_url, passes_credentials);
                let remote = Remote { repository, chart: chart.clone(), version: version.clone() };
                self.repositories.puller.pull(&remote, self.job.helm())?
            }
        };
        let name = format!("chart-{}", base16ct::lower::encode_string(&Sha256::digest(&archive)));
        let folder = run.supervisor.cached(&name, |folder| {
            chart::unpack(chart, &archive)?
                .iter()
                .try_for_each(|file| folder.write(&file.path, file.content.expose()))
        })?;
        let metadata =
            fs::read_to_string(folder.path().join("Chart.yaml")).ok().and_then(|text| values::parse(&text));
        let version =
            metadata.as_ref().and_then(|metadata| metadata.text_at(&["version"])).unwrap_or(version);
        Ok(self.of_fetched(folder.path().to_owned(), folder, version.to_owned(), Some(archive)))
    }

    fn fetch(&self, url: &str, remote: &RemoteSource, login: &Login) -> Result<Fetched> {
        let fetched = self.repositories.remotes.fetch(
            remote,
            &|_| login.clone(),
            self.job.argo_cd.no_remote_bases,
            self.job.run,
        );
        fetched.map_err(|faults| not_at_hand(&without_credentials(url), WAYS_OUT, faults))
    }

    fn of_fetched(
        &self,
        root: PathBuf,
        folder: CachedFolder,
        revision: String,
        archive: Option<Arc<[u8]>>,
    ) -> Arc<Checkout> {
        let root = root.canonicalize().unwrap_or(root);
        self.repositories.checkouts.get_or_init(root.clone(), || {
            self.job.run.loader.mounts.add(root.clone(), Mount::Fetched);
            Arc::new(Checkout {
                root,
                revision: Some(revision),
                fetched: Some(folder),
                archive,
                ..Checkout::default()
            })
        })
    }
}

/// The repository that a checkout with no remote is taken for: the only one that `roots` name, or else the only one whose
/// paths are here.
pub fn assumed_address<'a>(
    roots: impl Iterator<Item = &'a Definition>,
    repositories: &Repositories<'_>,
) -> Option<String> {
    if repositories.clone.has_any_remote() {
        return None;
    }
    let mut has_paths_here = BTreeMap::<String, bool>::new();
    for root in roots {
        root.spec().visit(&mut |_, node| {
            let Some(url) = node.text_at(&["repoURL"]).filter(|_| node.get("chart").is_none()) else {
                return;
            };
            if !url.starts_with("oci://") && !url.contains("{{") && repositories.mapped_folder(url).is_none()
            {
                *has_paths_here.entry(address(url)).or_default() |=
                    names_a_path_in(node, &repositories.working_tree.root);
            }
        });
    }
    if has_paths_here.len() > 1 {
        has_paths_here.retain(|_, has_paths| *has_paths);
    }
    has_paths_here.pop_first().filter(|_| has_paths_here.is_empty()).map(|(address, _)| address)
}

/// Whether a source or a git generator names something below `root`.
fn names_a_path_in(source: &Node, root: &Path) -> bool {
    let entries = [source].into_iter().chain(source.items_at("directories")).chain(source.items_at("files"));
    let paths = entries.filter_map(|entry| entry.text_at(&["path"])?.split(['*', '{']).next());
    paths.map(|path| path.trim_matches(['.', '/'])).any(|path| !path.is_empty() && root.join(path).exists())
}

/// The archive of a chart has all its files in one folder.
fn chart_inside(folder: &Path) -> Option<PathBuf> {
    let mut entries = fs::read_dir(folder).ok()?;
    let only = entries.next()?.ok()?.path();
    (entries.next().is_none() && only.join("Chart.yaml").is_file()).then_some(only)
}
