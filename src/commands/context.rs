//! Holds what every command starts from. `cli` makes it once.

use std::path::Path;

use crate::base::environment::Environment;
use crate::base::loader::Loader;
use crate::base::progress::Progress;
use crate::base::warnings::Warnings;
use crate::cluster::Run;
use crate::process::Supervisor;
use crate::render::Renderer;
use crate::sops::keys::Keyring;
use crate::sops::{DecryptCache, Mac, Mode, Opener};

pub struct Context {
    pub environment: Environment,
    pub supervisor: Supervisor,
    pub loader: Loader,
    pub mode: Mode,
    /// From `--mac` or `UNSOPS_MAC`.
    pub mac: Option<Mac>,
    pub cache: DecryptCache,
    /// Counts the builds, releases and fetches of a cluster.
    pub progress: Progress,
    pub warnings: Warnings,
}

impl Context {
    pub fn new(
        environment: Environment,
        supervisor: Supervisor,
        loader: Loader,
        mode: Mode,
        mac: Option<Mac>,
    ) -> Self {
        let cache = DecryptCache::new(Keyring::new(&environment, &supervisor));
        let (progress, warnings) = Default::default();
        Self { environment, supervisor, loader, mode, mac, cache, progress, warnings }
    }

    /// `configured` is the `mac` of a config, which the user's own setting outranks.
    pub fn opener(&self, configured: Option<Mac>) -> Opener<'_> {
        let mac = Mac::in_force(self.mac, configured);
        Opener { cache: &self.cache, mode: self.mode, mac, warnings: &self.warnings }
    }

    /// Opens files with placeholders, which shows all that can be seen without a key.
    pub fn keyless_opener(&self) -> Opener<'_> {
        Opener { mode: Mode::Redacted, ..self.opener(None) }
    }

    /// The real render of `path` in the working tree.
    pub fn run<'a>(&'a self, path: &'a Path, renderer: &'a Renderer<'a>, unmask: bool) -> Run<'a> {
        let Self { environment, supervisor, loader, cache, progress, .. } = self;
        let (mode, mac) = (self.mode, self.mac);
        Run {
            environment,
            supervisor,
            progress,
            loader,
            path,
            cache,
            renderer,
            mode,
            mac,
            unmask,
            is_twin: false,
            hides_plain_secrets: false,
        }
    }

    pub fn renderer(&self) -> Renderer<'_> {
        Renderer::new(&self.environment, &self.supervisor, &self.cache)
    }
}
