//! Describes how to render: with which kustomize, which of its flags, and which rules for decrypting.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::environment::Environment;
use crate::kustomize::tree::LoadRestrictor;
use crate::sops::{Mac, Mode};

#[derive(Clone, Debug)]
pub struct Options {
    /// The program to run. Without one, it is looked for on PATH once it is needed.
    pub kustomize: Option<Kustomize>,
    pub flags: Flags,
    pub mode: Mode,
    /// The user's own setting, which outranks that of a config.
    pub mac: Option<Mac>,
    /// Whether a remote base or file is refused, rather than fetched.
    pub no_remote_bases: bool,
    /// Whether kustomize's own message is shown when it fails, though it may hold plaintext.
    pub unmask: bool,
    /// Whether Secrets whose files are not encrypted get placeholders too, as they do in a twin.
    pub hides_plain_secrets: bool,
}

impl Options {
    pub fn new(flags: Flags, mode: Mode, mac: Option<Mac>) -> Self {
        Self {
            kustomize: None,
            flags,
            mode,
            mac,
            no_remote_bases: false,
            unmask: false,
            hides_plain_secrets: false,
        }
    }
}

/// The program that builds a kustomization.
#[derive(Clone, Debug)]
pub struct Kustomize {
    pub program: PathBuf,
    /// `build` for kustomize, and `kustomize` for kubectl.
    pub subcommand: &'static str,
}

impl Kustomize {
    /// Finds kustomize on PATH, or else kubectl.
    pub(super) fn find(environment: &Environment) -> Result<Self> {
        for (name, subcommand) in [("kustomize", "build"), ("kubectl", "kustomize")] {
            if let Some(program) = environment.programs(name).next() {
                return Ok(Self { program, subcommand });
            }
        }
        let fix = "install one: see https://kubectl.docs.kubernetes.io/installation/kustomize/, or run `brew install kustomize`";
        Diagnostic::error(Code::System, "neither `kustomize` nor `kubectl` is on PATH").fix(fix).refuse()
    }
}

/// The flags of `kustomize build`. The default has none set.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub load_restrictor: LoadRestrictor,
    pub enable_alpha_plugins: bool,
    pub enable_exec: bool,
    pub enable_helm: bool,
    pub helm_command: Option<OsString>,
    /// The flags that mean nothing to unsops, as kustomize is to get them.
    pub others: Vec<OsString>,
}

impl Flags {
    /// The flags for kustomize, all but `--helm-command`: Helm is run through unsops.
    pub(super) fn arguments(&self) -> Vec<OsString> {
        let mut arguments = self.others.clone();
        for (flag, is_set) in [
            ("--load-restrictor=LoadRestrictionsNone", self.load_restrictor == LoadRestrictor::None),
            ("--enable-alpha-plugins", self.enable_alpha_plugins),
            ("--enable-exec", self.enable_exec),
            ("--enable-helm", self.enable_helm),
        ] {
            if is_set {
                arguments.push(flag.into());
            }
        }
        arguments
    }

    pub(super) fn helm_command(&self) -> OsString {
        self.helm_command.clone().unwrap_or_else(|| "helm".into())
    }
}
