//! Has Helm render a source, with the flags that Argo CD gives it.

use std::cell::RefCell;
use std::ffi::OsString;

use super::Reuse;
use super::charts::{Charts, Packed};
use super::located::Located;
use super::values::Values;
use crate::base::diagnostic::{Report, Result};
use crate::cluster::argocd::fault;
use crate::cluster::argocd::job::Job;
use crate::cluster::argocd::product::Reader;
use crate::cluster::argocd::spec::source::HelmOptions;
use crate::helm::chart::{self, RunProbe};
use crate::helm::program::SKIP_SCHEMA;
use crate::helm::template::{Template, objects_in};
use crate::kustomize::scan;
use crate::render::substitute::{Stream, substitute};
use crate::yaml::Node;

pub fn render(
    located: &Located<'_>,
    charts: &Charts<'_>,
    reuse: Reuse,
    reader: &mut Reader<'_>,
) -> Result<Vec<Node>> {
    let (options, job) = (located.source.helm.clone().unwrap_or_default(), reader.locator.job);
    if !matches!(&*options.version, "" | "v3") {
        return fault::error("Argo CD takes no `helm.version` but `v3`").fix("remove that field").refuse();
    }
    let (packed, values) = Report::both(charts.get(located, reader), Values::of(located, &options, reader))?;
    let Packed { chart, digest, .. } = &*packed;
    let template = Template {
        helm: job.helm(),
        release: if options.release_name.is_empty() {
            &located.application.name
        } else {
            &options.release_name
        },
        flags: flags(&options, &located.application.destination.namespace, job),
        values: &values.merged,
        integers: &values.integers,
        mode: job.run.mode,
    };
    let (opener, opened) = (reader.opener(), RefCell::new(Vec::new()));
    let decrypt = |files, run_probe: RunProbe<'_>| {
        let decrypted = chart::decrypt_files(files, &chart.name, job.run.supervisor, opener, run_probe)?;
        Ok(decrypted.map(|decrypted| {
            opened.replace(decrypted.opened);
            decrypted.archive
        }))
    };
    let run_helm = || {
        job.run.progress.expect(1);
        let output = template.run(chart, &decrypt);
        job.run.progress.advance();
        output
    };
    // Each revision has to open a chart's encrypted files itself, since a diff asks it which files those are.
    let output = if reuse == Reuse::Never || chart.may_be_encrypted {
        run_helm()?
    } else {
        let settings =
            format!("{:?}", (digest, template.release, &template.flags, job.run.mode, job.run.is_twin));
        charts
            .releases
            .get_or_render(Node::list([Node::string(settings), values.as_node()]).digest(), run_helm)?
    };

    let (mut objects, opened) = (objects_in(output.expose())?, opened.take());
    let has_substituted = scan::may_hold_ciphertext(output.expose().as_bytes())
        && !substitute(&mut objects, &opened, Stream::KnownTree, opener)?.is_empty();
    reader.record.inputs.uses_a_secret |= has_substituted || !opened.is_empty();
    reader.record.may_generate = true;
    Ok(objects)
}

fn flags(options: &HelmOptions, destination_namespace: &str, job: Job<'_>) -> Vec<OsString> {
    // Without a namespace, Helm would take the one of the user's kubeconfig.
    let namespace =
        [&*options.namespace, destination_namespace].into_iter().find(|namespace| !namespace.is_empty());
    let mut flags = vec![format!("--namespace={}", namespace.unwrap_or("default")).into()];
    flags.extend(job.capabilities("--", &options.kube_version, &options.api_versions));
    for (flag, is_set) in [
        ("--include-crds", !options.skip_crds),
        (SKIP_SCHEMA, options.skip_schema_validation),
        ("--skip-tests", options.skip_tests),
    ] {
        flags.extend(is_set.then(|| flag.into()));
    }
    flags
}
