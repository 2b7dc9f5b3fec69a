//! Describes what the user asked for, and what a render has to work with.

use std::ffi::OsString;
use std::path::PathBuf;

use super::spec::name::{Name, NamePattern};
use crate::base::environment::Environment;
use crate::base::loader::Loader;
use crate::base::progress::Progress;
use crate::base::secret::SecretBytes;
use crate::base::warnings::Warnings;
use crate::kustomize::tree::LoadRestrictor;
use crate::process::Supervisor;
use crate::render::{Flags, Options, Renderer};
use crate::sops::{DecryptCache, Mac, Mode, Opener};

#[derive(Clone, Debug)]
pub struct Request {
    /// A file of Flux Kustomizations, or a cluster's folder.
    pub path: PathBuf,
    /// The folder that stands for each source.
    pub sources: Vec<(Name, PathBuf)>,
    /// Files of objects that the cluster has and git does not.
    pub supplied: Vec<SuppliedFile>,
    /// The Kustomizations to render. An empty list stands for all.
    pub names: Vec<NamePattern>,
    pub strictness: Strictness,
    /// Without these, HelmReleases are left as they are.
    pub helm: Option<HelmOptions>,
    pub mode: Mode,
    pub mac: Option<Mac>,
    pub no_remote_bases: bool,
    /// Whether messages are shown whole, though they may hold plaintext.
    pub unmask: bool,
}

#[derive(Clone, Debug)]
pub struct SuppliedFile {
    /// What messages call the file.
    pub name: String,
    pub bytes: SecretBytes,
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
}

#[derive(Clone, Copy)]
pub struct Tools<'a> {
    pub environment: &'a Environment,
    pub supervisor: &'a Supervisor,
    pub loader: &'a Loader,
    pub cache: &'a DecryptCache,
    pub renderer: &'a Renderer<'a>,
    /// Counts the builds and releases.
    pub progress: &'a Progress,
}

/// One render of a cluster: the real one, or its twin.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub request: &'a Request,
    pub tools: Tools<'a>,
}

impl<'a> Job<'a> {
    pub fn opener(&self, warnings: &'a Warnings) -> Opener<'a> {
        let mac = Mac::in_force(self.request.mac, None);
        Opener { cache: self.tools.cache, mode: self.request.mode, mac, warnings }
    }

    pub fn render_options(&self) -> Options {
        let Request { mode, mac, no_remote_bases, .. } = *self.request;
        let flags = Flags { load_restrictor: LoadRestrictor::None, ..Flags::default() };
        // The renderer cannot tell which parts of a spec came from secret variables. So it is asked for
        // kustomize's own message, and the twin of the whole cluster decides how much of that is shown.
        Options { no_remote_bases, unmask: true, ..Options::new(flags, mode, mac) }
    }
}
