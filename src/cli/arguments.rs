//! Defines the commands and their arguments.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::argocd::ArgoCdArguments;
use super::check::CheckArguments;
use super::diff::DiffArguments;
use super::flux::FluxArguments;
use super::kustomize_flags::KustomizeFlags;
use super::merge::MergeArguments;
use super::output_flags::OutputFlags;
use super::render_flags::RenderFlags;
use super::settings::GlobalFlags;
use super::trace::TraceArguments;

/// Decrypt SOPS files inside kustomize and kpt, with no plaintext on disk.
///
/// Without a command, unsops decrypts the YAML on stdin and prints it. Given a ResourceList, which is
/// what kustomize and kpt send, it acts as a KRM function.
#[derive(Debug, Parser)]
#[command(
    name = "unsops",
    bin_name = "unsops",
    version,
    args_override_self = true,
    after_help = "\
Environment:
  Keys are found where sops finds them, such as in the file that SOPS_AGE_KEY_FILE names.

Exit status:
  0 done, 1 refused, 2 wrong usage, 3 a difference under `diff --exit-code`.
  `exec` passes on the status of its command.

Examples:
  kubectl kustomize . | unsops
  unsops build overlays/prod
  unsops flux clusters/prod
  unsops argocd applications
  unsops diff overlays/prod --base main
  unsops exec -- helm template app ./chart -f secrets.yaml
  unsops trace overlays/prod
  unsops check
  unsops merge --take theirs db.sops.yaml
  unsops argocd-plugin
  unsops install
  unsops schema > decrypt.schema.json
  unsops completions bash
  unsops man ~/.local/share/man/man1"
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub global_flags: GlobalFlags,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Render a tree that knows nothing about unsops
    #[command(after_help = "\
Examples:
  unsops build --enable-helm overlays/prod | kubectl apply -f -
  unsops build overlays/prod --encrypt -o rendered/prod    # needs a rule for rendered/ in .sops.yaml")]
    Build {
        /// A kustomization's folder, or any folder of manifests
        #[arg(default_value = ".")]
        dir: PathBuf,
        #[command(flatten)]
        output: OutputFlags,
        #[command(flatten)]
        render: RenderFlags,
        #[command(flatten)]
        flags: Box<KustomizeFlags>,
    },
    /// Render a whole cluster as Flux would
    #[command(after_help = "\
Examples:
  unsops flux clusters/prod --list
  unsops flux clusters/prod --name shop --helm")]
    Flux(Box<FluxArguments>),
    /// Render every Application as Argo CD would
    #[command(after_help = "\
Examples:
  unsops argocd applications --list
  unsops argocd applications --name shop")]
    Argocd(Box<ArgoCdArguments>),
    /// Show what a change does to the rendered resources, with secrets hidden
    #[command(after_help = "\
Examples:
  unsops diff overlays/prod
  unsops diff --flux clusters/prod --base origin/main --redact --format markdown")]
    Diff(Box<DiffArguments>),
    /// Show where each secret ends up and what reads it, without keys
    #[command(after_help = "\
Examples:
  unsops trace --flux clusters/prod --secret apps/db.sops.yaml:password
  unsops trace --argocd applications --unused")]
    Trace(Box<TraceArguments>),
    /// Run a command with its encrypted file arguments decrypted
    #[command(
        after_help = "Example:\n  unsops exec -- helm template app ./chart -f values.yaml -f secrets.yaml"
    )]
    Exec {
        /// The program to run, after `--`
        program: OsString,
        /// Its arguments; each that names an encrypted file is replaced by a path that gives the plaintext
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Find faults in a tree or a cluster, or ciphertext in rendered output, without keys
    #[command(
        after_help = "Examples:\n  unsops check --strict --since origin/main\n  unsops check --flux clusters/prod\n  kustomize build . | unsops check -"
    )]
    Check(Box<CheckArguments>),
    /// Merge two branches' edits to an encrypted file, by key
    #[command(after_help = "\
git runs this by itself once `unsops install --git` has set it up.

Example:
  unsops merge --take theirs db.sops.yaml    # after a conflict")]
    Merge(MergeArguments),
    /// Render the current folder for Argo CD, as its plugin
    #[command(after_help = "\
Environment:
  ARGOCD_APP_SOURCE_PATH, KUBE_VERSION and KUBE_API_VERSIONS are read as Argo CD sets them.
  UNSOPS_LOAD_RESTRICTOR takes the values of kustomize's --load-restrictor.

Example:
  cd overlays/prod
  export ARGOCD_APP_SOURCE_PATH=overlays/prod
  unsops argocd-plugin")]
    ArgocdPlugin,
    /// Set this program up as a kustomize plugin or as git's merge driver, or copy it into a folder
    #[command(
        after_help = "Examples:\n  unsops install --ksops\n  unsops install --git\n  unsops install --with-kustomize /custom-tools"
    )]
    Install {
        /// Copy the program here instead, as an init container does
        dir: Option<PathBuf>,
        /// Stand in for KSOPS too
        #[arg(long)]
        ksops: bool,
        /// Copy kustomize as well
        #[arg(long, requires = "dir")]
        with_kustomize: bool,
        /// Set up the merge driver for this clone instead, and print the line for .gitattributes
        #[arg(long, conflicts_with_all = ["dir", "ksops"])]
        git: bool,
    },
    /// Print the JSON Schema of the Decrypt and Encrypt configs
    #[command(after_help = "Example:\n  unsops schema > decrypt.schema.json")]
    Schema,
    /// Print a completion script
    #[command(after_help = "Example:\n  unsops completions bash > unsops.bash && source unsops.bash")]
    Completions { shell: clap_complete::Shell },
    /// Write a man page for each command into a folder
    #[command(after_help = "Example:\n  unsops man ~/.local/share/man/man1")]
    Man { dir: PathBuf },
}
