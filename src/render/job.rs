//! Holds what the steps of one render share.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::abilities::Abilities;
use super::config::RenderFolder;
use super::options::{Kustomize, Options};
use crate::base::diagnostic::{Report, Result};
use crate::base::environment::Environment;
use crate::base::secret::SecretBytes;
use crate::base::warnings::Warnings;
use crate::kustomize::redact;
use crate::kustomize::tree::{Role, Tree};
use crate::process::Supervisor;
use crate::sops::{Decrypted, Mac, Opener};
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub environment: &'a Environment,
    pub supervisor: &'a Supervisor,
    pub abilities: &'a Abilities,
    pub tree: &'a Tree,
    pub options: &'a Options,
    pub goal: &'a Goal,
    /// Opens files under the user's own `mac`, or else the default.
    pub opener: Opener<'a>,
    /// Renders a folder that a config lists under `resources`.
    pub render_folder: &'a RenderFolder<'a>,
}

impl<'a> Job<'a> {
    pub fn opener_for(&self, configured: Option<Mac>) -> Opener<'a> {
        Opener { mac: Mac::in_force(self.options.mac, configured), ..self.opener }
    }

    pub fn kustomize(&self) -> Result<Kustomize> {
        self.options.kustomize.clone().map_or_else(|| Kustomize::find(self.environment), Ok)
    }
}

#[derive(Clone)]
pub struct Rendered {
    pub output: Result<SecretBytes>,
    /// The warnings, and the lines of `--verbose`. A render that failed has them too.
    pub warnings: Report,
    /// The encrypted files that kustomize was given in plaintext, or with placeholders.
    pub opened: Vec<Arc<Decrypted>>,
    /// Whether the render is known to have opened no encrypted file, not even a kustomization.
    pub has_opened_nothing: bool,
    /// The names of the files of which redaction has left out something, such as a Secret whose name is encrypted.
    pub left_out: Vec<String>,
}

impl Rendered {
    /// `opened` are the encrypted files that the render of `tree` has opened.
    pub(super) fn new(
        output: SecretBytes,
        tree: &Tree,
        opened: &[Arc<Decrypted>],
        warnings: &Warnings,
    ) -> Self {
        let files = tree.files.all().iter();
        let embedded: HashSet<&str> =
            files.filter(|file| file.roles == [Role::File].into()).map(|file| &*file.name).collect();
        let is_left_out = |source: &&Arc<Decrypted>| {
            source.has_placeholders()
                && redact::leaves_out_any(source.file())
                && !embedded.contains(&*source.file().name)
        };
        Self {
            output: Ok(output),
            warnings: warnings.report(),
            opened: opened.to_vec(),
            has_opened_nothing: opened.is_empty() && !tree.has_secret_settings(),
            left_out: opened.iter().filter(is_left_out).map(|source| source.file().name.clone()).collect(),
        }
    }

    pub(super) fn failed(faults: Report, warnings: &Warnings) -> Self {
        Self {
            output: Err(faults),
            warnings: warnings.report(),
            opened: Vec::new(),
            has_opened_nothing: false,
            left_out: Vec::new(),
        }
    }
}

/// How far a run of kustomize goes.
#[derive(Debug)]
pub enum Goal {
    /// To its output.
    Output,
    /// To its output, with one more transformer of ours at the very end. That transformer opens ciphertext which
    /// came from no encrypted file, and annotates what holds placeholders.
    OutputAfterLastStep,
    /// To the resources that such a last transformer would get.
    InputOfLastStep,
    /// To the resources that one of our transformers would get.
    InputOf(Position),
}

impl Goal {
    pub fn has_last_step(&self) -> bool {
        matches!(self, Self::OutputAfterLastStep | Self::InputOfLastStep)
    }
}

/// One call of one of our transformers, in the course of a build.
#[derive(Clone, Debug)]
pub struct Position {
    /// The folder of the kustomization that lists the config.
    pub folder: PathBuf,
    pub config: Node,
    /// How many calls of that config come before this one. A Component can be used several times in one tree.
    pub earlier_calls: usize,
}
