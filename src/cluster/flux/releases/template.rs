//! Has Helm render one HelmRelease.

use std::ffi::OsString;

use super::Releases;
use super::release::Release;
use super::values::Values;
use crate::base::diagnostic::{Report, Result};
use crate::base::secret::{SecretBytes, SecretString};
use crate::base::warnings::Warnings;
use crate::cluster::flux::fault;
use crate::cluster::flux::job::Job;
use crate::helm::chart::{self, ChartFile, RunProbe};
use crate::helm::program::Helm;
use crate::helm::template::{Chart, Template};
use crate::sops::{Mode, Opener};

pub fn run(
    release: &Release<'_>,
    chart: &Chart,
    values: Values,
    Releases { options, job, .. }: &Releases<'_>,
    helm: Helm<'_>,
    warnings: &Warnings,
) -> Result<SecretString> {
    let mut flags: Vec<OsString> = release.spec.install.flags().map(Into::into).collect();
    flags.push(format!("--namespace={}", release.target_namespace()).into());
    flags.extend_from_slice(&options.flags);
    let template = Template {
        helm,
        release: &release.release_name(),
        flags,
        values: &values.merged,
        integers: &values.integers,
        mode: job.run.mode,
    };
    template.run(chart, &|files, run_probe| refuse_encrypted(files, &chart.name, *job, warnings, run_probe))
}

/// Refuses a chart that reads an encrypted file. If only running it can tell, this returns a copy that stops there.
fn refuse_encrypted(
    files: Vec<ChartFile>,
    name: &str,
    job: Job<'_>,
    warnings: &Warnings,
    run_probe: RunProbe<'_>,
) -> Result<Option<SecretBytes>> {
    let opener = Opener { mode: Mode::Redacted, ..job.run.opener(warnings) };
    let Some(probed) = chart::decrypt_files(files, name, job.run.supervisor, opener, run_probe)? else {
        return Ok(None);
    };
    let faults = probed.opened.iter().map(|source| {
        fault::error("Flux does not decrypt the files of a chart")
            .file(&source.file().name)
            .fix("move its secrets to a Secret, and name that under `valuesFrom`")
    });
    faults.collect::<Report>().or_ok(Some(probed.archive))
}
