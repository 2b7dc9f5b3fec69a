//! Describes a source that is not in the working tree, and fetches it once for all revisions and their twins.

use std::path::PathBuf;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::http::Deadline;
use crate::base::parallel::OnceMap;
use crate::cluster::flux::spec::kustomization::DataKind;
use crate::cluster::flux::spec::objects::{self, Objects};
use crate::cluster::{Name, Reference, Run};
use crate::git::clone::LocalClone;
use crate::git::refs::{BRANCHES, Revision, TAGS};
use crate::git::snapshot::{Snapshots, Source};
use crate::oci::{self, Form, Login};
use crate::process::CachedFolder;
use crate::sops::placeholders_in;
use crate::yaml::Node;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RemoteSource {
    /// `clone` is the top of the user's clone, if that is one of the same repository.
    Git { source: Source, clone: Option<PathBuf> },
    /// `login` is the Secret that holds the login, if that has been rendered and may be sent.
    Oci { artifact: oci::Artifact, login: Option<Reference> },
}

#[derive(Clone)]
pub struct Fetched {
    pub folder: CachedFolder,
    /// The commit, or the digest.
    pub revision: String,
    /// The tag that an artifact was found under.
    pub tag: Option<String>,
}

#[derive(Default)]
pub struct Remotes(OnceMap<RemoteSource, Result<Fetched>>);

impl RemoteSource {
    pub fn address(&self) -> &str {
        match self {
            Self::Git { source, .. } => &source.url,
            Self::Oci { artifact, .. } => &artifact.address,
        }
    }
}

/// What the GitRepository with `spec` asks for. Of several refs, the most exact one counts.
pub fn git_source(spec: &Node) -> Source {
    let field = |name| spec.text_at(&["ref", name]).filter(|text| !text.is_empty()).map(str::to_owned);
    let revision = (field("commit").map(Revision::Commit))
        .or(field("name").map(|name| Revision::Ref(name.trim_end_matches("^{}").to_owned())))
        // Flux's API reference has a range outrank a tag, but its code does not.
        .or(field("tag").map(|tag| Revision::Ref(format!("{TAGS}{tag}"))))
        .or(field("semver").map(Revision::Range))
        .unwrap_or_else(|| {
            Revision::Ref(format!("{BRANCHES}{}", field("branch").as_deref().unwrap_or("master")))
        });
    Source {
        url: address_in(spec).to_owned(),
        revision,
        has_submodules: spec.text_at(&["recurseSubmodules"]) == Some("true"),
    }
}

/// What the OCIRepository with `spec` asks for.
pub fn oci_artifact(spec: &Node, form: Form) -> oci::Artifact {
    let field = |name| spec.text_at(&["ref", name]).filter(|text| !text.is_empty()).map(str::to_owned);
    let range = |range| oci::Version::Range { range, filter: field("semverFilter").unwrap_or_default() };
    let version = (field("digest").map(oci::Version::Digest))
        .or(field("semver").map(range))
        .unwrap_or_else(|| oci::Version::Tag(field("tag").unwrap_or_else(|| "latest".to_owned())));
    oci::Artifact {
        address: address_in(spec).to_owned(),
        is_plain_http: spec.text_at(&["insecure"]) == Some("true"),
        version,
        media_type: spec.text_at(&["layerSelector", "mediaType"]).unwrap_or_default().to_owned(),
        form,
    }
}

pub fn address_in(spec: &Node) -> &str {
    spec.text_at(&["url"]).unwrap_or_default().trim_end_matches('/')
}

/// The Secret that holds the login of the source called `name`, which has `spec`.
pub fn login_secret(name: &Name, spec: &Node) -> Option<Reference> {
    Some(DataKind::Secret.beside(name, spec.text_at(&["secretRef", "name"])?))
}

pub fn login_in(secret: Option<&Reference>, objects: &Objects) -> Login {
    let data = secret.and_then(|secret| objects::data(objects.get(secret)?).ok());
    data.map(|data| Login::in_secret(&data)).unwrap_or_default()
}

impl Remotes {
    /// How fetching `remote` has ended, if that has been tried.
    pub fn outcome(&self, remote: &RemoteSource) -> Option<Result<Fetched>> {
        self.0.get(remote)
    }

    /// `objects` may hold the login. If `is_offline`, only the user's clone is asked.
    pub fn fetch(
        &self,
        remote: &RemoteSource,
        objects: &Objects,
        is_offline: bool,
        run: Run<'_>,
    ) -> Result<Fetched> {
        self.0.get_or_init(remote.clone(), || {
            run.progress.expect(1);
            let fetched = fetch(remote, objects, is_offline, run);
            run.progress.advance();
            fetched
        })
    }
}

fn fetch(remote: &RemoteSource, objects: &Objects, is_offline: bool, run: Run<'_>) -> Result<Fetched> {
    let allow_network = || {
        if is_offline {
            let cause = "that ref has to be fetched, and `--no-remote-bases` is set";
            return Diagnostic::worded(Code::Unsupported, cause).fix("leave out that flag").refuse();
        }
        // A placeholder would name a host that somebody else may own.
        if placeholders_in(remote.address()).next().is_some() {
            let cause = "its address holds a secret";
            return Diagnostic::worded(Code::Redacted, cause).fix("render with keys").refuse();
        }
        Ok(())
    };
    match remote {
        RemoteSource::Git { source, clone } => {
            let (supervisor, deadline) = (run.supervisor, Deadline::from_now(run.environment)?);
            let clone = clone.as_ref().map(|top| LocalClone::at(top, supervisor));
            let snapshots = Snapshots { supervisor, deadline, allow_network: &allow_network };
            let (revision, folder) = snapshots.take(source, clone.as_ref())?;
            Ok(Fetched { folder, revision, tag: None })
        }
        RemoteSource::Oci { artifact, login } => {
            allow_network()?;
            let pulled =
                artifact.pull(&login_in(login.as_ref(), objects), run.environment, run.supervisor)?;
            Ok(Fetched { folder: pulled.folder, revision: pulled.digest, tag: pulled.tag })
        }
    }
}
