//! Describes what the user has asked of Argo CD, and one render of that.

use std::ffi::OsString;
use std::path::PathBuf;

use regex::regex;

use crate::cluster::{Run, SuppliedFile};
use crate::helm::program::Helm;
use crate::kustomize::tree::LoadRestrictor;
use crate::render::{Flags, Options};

pub struct Settings {
    /// If this is given, the roots are read from it, and the path only tells the checkout.
    pub stdin: Option<SuppliedFile>,
    /// The folder that stands for the repository at each URL.
    pub sources: Vec<(String, PathBuf)>,
    /// Files of objects that the cluster has and git does not.
    pub supplied: Vec<SuppliedFile>,
    pub helm_program: OsString,
    pub kube_version: Option<OsString>,
    pub api_versions: Vec<OsString>,
    pub no_remote_bases: bool,
}

/// One render of a cluster: the real one, or its twin.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub argo_cd: &'a Settings,
    pub run: Run<'a>,
}

impl Job<'_> {
    pub fn helm(&self) -> Helm<'_> {
        Helm { program: &self.argo_cd.helm_program, supervisor: self.run.supervisor }
    }

    /// The flags that describe the cluster to Helm. A source's own `kube_version` and `api_versions` outrank the user's.
    /// For kustomize, `prefix` is `--helm-`.
    pub fn capabilities(&self, prefix: &str, kube_version: &str, api_versions: &[String]) -> Vec<OsString> {
        let flag =
            |name: &str, value: &dyn std::fmt::Display| OsString::from(format!("{prefix}{name}={value}"));
        let mut flags: Vec<OsString> = match api_versions {
            [] => self
                .argo_cd
                .api_versions
                .iter()
                .map(|version| flag("api-versions", &version.display()))
                .collect(),
            _ => api_versions.iter().map(|version| flag("api-versions", version)).collect(),
        };
        let of_user = self.argo_cd.kube_version.as_ref().map(|version| version.to_string_lossy());
        let version = Some(kube_version).filter(|version| !version.is_empty()).or(of_user.as_deref());
        // Argo CD drops what a vendor adds, as in `v1.29.3-eks-abc`.
        flags.extend(
            version.map(|version| {
                flag("kube-version", &regex!(r"^\s*v?(\d+(\.\d+)+).*").replace(version, "$1"))
            }),
        );
        flags
    }

    /// No setting in a repository lets kustomize run anything but Helm.
    pub fn render_options(&self, load_restrictor: LoadRestrictor, others: Vec<OsString>) -> Options {
        let helm_command = Some(self.argo_cd.helm_program.clone());
        let flags = Flags { load_restrictor, enable_helm: true, helm_command, others, ..Flags::default() };
        Options {
            no_remote_bases: self.argo_cd.no_remote_bases,
            hides_plain_secrets: self.run.hides_plain_secrets,
            // The renderer cannot tell which of an Application's options came from secrets. So it is asked for
            // kustomize's own message, and the twin of the whole cluster decides how much of that is shown.
            unmask: true,
            ..Options::new(flags, self.run.mode, self.run.mac)
        }
    }
}
