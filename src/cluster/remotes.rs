//! Fetches a source that is not in the working tree, once for all revisions and their twins.

use std::fmt::Display;
use std::path::PathBuf;

use super::front_end::Run;
use super::name::Reference;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::http::Deadline;
use crate::base::parallel::OnceMap;
use crate::base::wording::{named, wording};
use crate::git::clone::LocalClone;
use crate::git::snapshot::{Snapshots, Source};
use crate::oci::{self, Login};
use crate::process::CachedFolder;
use crate::sops::placeholders_in;

type LoginIn<'a> = &'a dyn Fn(Option<&Reference>) -> Login;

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

impl Remotes {
    /// How fetching `remote` has ended, if that has been tried.
    pub fn outcome(&self, remote: &RemoteSource) -> Option<Result<Fetched>> {
        self.0.get(remote)
    }

    /// `login_in` reads the login from a Secret. If `is_offline`, only the user's clone is asked.
    pub fn fetch(
        &self,
        remote: &RemoteSource,
        login_in: LoginIn<'_>,
        is_offline: bool,
        run: Run<'_>,
    ) -> Result<Fetched> {
        self.0.get_or_init(remote.clone(), || {
            run.progress.expect(1);
            let fetched = fetch(remote, login_in, is_offline, run);
            run.progress.advance();
            fetched
        })
    }
}

/// A placeholder in an `address` would name a host that somebody else may own.
pub fn refuse_placeholders(address: &str) -> Result<()> {
    match placeholders_in(address).next() {
        Some(_) => {
            Diagnostic::worded(Code::Redacted, "its address holds a secret").fix("render with keys").refuse()
        }
        None => Ok(()),
    }
}

/// The `faults` of a fetch, each with the name of the `source` and with the user's other `ways_out`.
pub fn not_at_hand(source: &dyn Display, ways_out: &str, faults: Report) -> Report {
    faults.map(|fault| {
        let fix = fault.fix.map_or(ways_out.to_owned(), |fix| format!("{fix}; or {ways_out}"));
        let with_source = |reason| wording("its source, {}, is not at hand: {}", [named(source), reason]);
        match fault.wording {
            Some(reason) => Diagnostic::worded(fault.code, with_source(reason)),
            None => Diagnostic::error(fault.code, format!("{}{}", with_source("".into()), fault.cause)),
        }
        .fix(fix)
    })
}

fn fetch(remote: &RemoteSource, login_in: LoginIn<'_>, is_offline: bool, run: Run<'_>) -> Result<Fetched> {
    let allow_network = || {
        if is_offline {
            let cause = "that ref has to be fetched, and `--no-remote-bases` is set";
            return Diagnostic::worded(Code::Unsupported, cause).fix("leave out that flag").refuse();
        }
        refuse_placeholders(remote.address())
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
            let pulled = artifact.pull(&login_in(login.as_ref()), run.environment, run.supervisor)?;
            Ok(Fetched { folder: pulled.folder, revision: pulled.digest, tag: pulled.tag })
        }
    }
}
