//! Reads the settings of `unsops argocd-plugin`. They are all variables, which Argo CD or its administrator sets.

use anyhow::Result;
use clap::Error;
use clap::error::ErrorKind;

use super::helm_flags::HelmFlags;
use crate::base::secret::SecretBytes;
use crate::commands::{Context, argocd_plugin};
use crate::kustomize::tree::LoadRestrictor;
use crate::render::{Flags, Options};

pub fn run(context: &Context) -> Result<SecretBytes> {
    let environment = &context.environment;
    let load_restrictor = match environment.var("UNSOPS_LOAD_RESTRICTOR") {
        None | Some("LoadRestrictionsRootOnly") => LoadRestrictor::RootOnly,
        Some("LoadRestrictionsNone") => LoadRestrictor::None,
        Some(_) => {
            let message = "UNSOPS_LOAD_RESTRICTOR must be LoadRestrictionsRootOnly or LoadRestrictionsNone\n";
            return Err(Error::raw(ErrorKind::InvalidValue, message).into());
        }
    };
    // Without the cluster's versions, a chart leaves out what it thinks the cluster lacks.
    let helm = HelmFlags {
        helm_command: None,
        helm_api_versions: Vec::from_iter(environment.var_os("KUBE_API_VERSIONS").map(Into::into)),
        // Managed clusters report versions such as `1.29+`, which Helm refuses.
        helm_kube_version: environment
            .var("KUBE_VERSION")
            .map(|version| version.trim_end_matches('+').into()),
    };
    let flags = Flags {
        load_restrictor,
        enable_helm: true,
        others: helm.capabilities("--helm-"),
        ..Flags::default()
    };
    Ok(argocd_plugin::run(&Options::new(flags, context.mode, context.mac), context)?)
}
