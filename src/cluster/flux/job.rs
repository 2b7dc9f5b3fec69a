//! Describes what the user has asked of Flux, and one render of that.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::cluster::{NamePattern, Run, SuppliedFile};
use crate::kustomize::tree::LoadRestrictor;
use crate::render::{Flags, Options};

pub struct Settings {
    /// The folder that stands for each source.
    pub sources: Vec<(NamePattern, PathBuf)>,
    /// Files of objects that the cluster has and git does not.
    pub supplied: Vec<SuppliedFile>,
    pub strictness: Strictness,
    /// Without these, HelmReleases are left as they are.
    pub helm: Option<HelmOptions>,
    pub no_remote_bases: bool,
}

/// What an unset variable is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    Warning,
    Error,
}

#[derive(Clone, Debug)]
pub struct HelmOptions {
    pub program: OsString,
    /// Further flags for `helm template`.
    pub flags: Vec<OsString>,
    /// Whether `reconcileStrategy: Revision` adds the commit to a chart's version. Output that is to be committed
    /// itself would then change with each commit.
    pub versions_by_commit: bool,
}

/// One render of a cluster: the real one, or its twin.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub flux: &'a Settings,
    pub run: Run<'a>,
}

impl Job<'_> {
    pub fn render_options(&self) -> Options {
        let flags = Flags { load_restrictor: LoadRestrictor::None, ..Flags::default() };
        Options {
            no_remote_bases: self.flux.no_remote_bases,
            hides_plain_secrets: self.run.hides_plain_secrets,
            // The renderer cannot tell which parts of a spec came from secret variables. So it is asked for
            // kustomize's own message, and the twin of the whole cluster decides how much of that is shown.
            unmask: true,
            ..Options::new(flags, self.run.mode, self.run.mac)
        }
    }
}
