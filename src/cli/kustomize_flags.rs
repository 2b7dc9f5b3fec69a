//! Defines the flags of `kustomize build`, which `unsops build` takes too.

use std::ffi::OsString;

use clap::{Args, ValueEnum};

use super::helm_flags::HelmFlags;
use crate::kustomize::tree;
use crate::render::Flags;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "verbatim")]
enum LoadRestrictor {
    LoadRestrictionsRootOnly,
    LoadRestrictionsNone,
}

/// Go's flags take `--flag`, `--flag=true` and `--flag=false`.
trait GoSwitch {
    fn go_switch(self) -> Self;
}

impl GoSwitch for clap::Arg {
    fn go_switch(self) -> Self {
        let arg = self
            .action(clap::ArgAction::Set)
            .num_args(0..=1)
            .require_equals(true)
            .value_name("BOOL")
            .hide_possible_values(true);
        arg.required(false).default_value("false").hide_default_value(true).default_missing_value("true")
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "kustomize's flags")]
pub struct KustomizeFlags {
    /// Inflate `helmCharts`
    #[arg(long, go_switch())]
    enable_helm: bool,
    /// Have Helm print debug output
    #[arg(long, go_switch())]
    helm_debug: bool,
    /// Whether a kustomization may read files outside its folder
    #[arg(long, value_enum, value_name = "RULE")]
    load_restrictor: Option<LoadRestrictor>,
    /// Run others' plugins and container functions; `Decrypt` and `ksops` configs need no flag
    #[arg(long, go_switch())]
    enable_alpha_plugins: bool,
    /// Run others' exec functions
    #[arg(long, go_switch())]
    enable_exec: bool,
    /// A variable for container functions
    #[arg(long, short)]
    env: Vec<OsString>,
    /// A mount for container functions
    #[arg(long)]
    mount: Vec<OsString>,
    /// Let container functions use the network
    #[arg(long, go_switch())]
    network: bool,
    /// The network for container functions
    #[arg(long, value_name = "NAME")]
    network_name: Option<OsString>,
    /// Run container functions as this user
    #[arg(long, go_switch())]
    as_current_user: bool,
    #[arg(long, hide = true)]
    reorder: Option<OsString>,
    #[arg(long, hide = true, go_switch())]
    enable_managedby_label: bool,
    #[arg(long, hide = true, go_switch())]
    stack_trace: bool,
}

impl KustomizeFlags {
    /// Whether the output keeps the order of the input.
    pub fn keeps_order(&self) -> bool {
        self.reorder.as_ref().is_some_and(|order| order == "none")
    }

    pub fn to_flags(&self, helm: &HelmFlags) -> Flags {
        let load_restrictor = match self.load_restrictor {
            Some(LoadRestrictor::LoadRestrictionsNone) => tree::LoadRestrictor::None,
            Some(LoadRestrictor::LoadRestrictionsRootOnly) | None => tree::LoadRestrictor::RootOnly,
        };
        Flags {
            load_restrictor,
            enable_helm: self.enable_helm,
            helm_command: helm.helm_command.clone(),
            enable_alpha_plugins: self.enable_alpha_plugins,
            enable_exec: self.enable_exec,
            others: [self.others(), helm.capabilities("--helm-")].concat(),
        }
    }

    fn others(&self) -> Vec<OsString> {
        let mut arguments = Vec::new();
        for (flag, is_set) in [
            ("--helm-debug", self.helm_debug),
            ("--network", self.network),
            ("--as-current-user", self.as_current_user),
            ("--enable-managedby-label", self.enable_managedby_label),
            ("--stack-trace", self.stack_trace),
        ] {
            if is_set {
                arguments.push(flag.into());
            }
        }
        for (flag, values) in [
            ("--env", self.env.as_slice()),
            ("--mount", &self.mount),
            ("--network-name", self.network_name.as_slice()),
            ("--reorder", self.reorder.as_slice()),
        ] {
            for value in values {
                arguments.extend([flag.into(), value.clone()]);
            }
        }
        arguments
    }
}
