//! Runs `helm template` for one release. The values go to Helm's stdin.

use std::path::Path;
use std::process::Command;

use super::Releases;
use super::charts::Chart;
use super::release::Release;
use super::values::Values;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::secret::{SecretBytes, SecretString};
use crate::base::warnings::Warnings;
use crate::cluster::flux::fault;
use crate::cluster::flux::job::Job;
use crate::helm::chart::{self, ChartFile, Probe, RunProbe};
use crate::helm::errors::SchemaError;
use crate::helm::program::{FailureWording, Helm, SKIP_SCHEMA};
use crate::process::{HAS_MEMORY_FILES, ServedFiles};
use crate::sops::{Mode, Opener};
use crate::yaml::{self, Layout};

pub fn run(
    release: &Release<'_>,
    chart: &Chart,
    values: Values,
    Releases { options, job, .. }: &Releases<'_>,
    helm: Helm<'_>,
    warnings: &Warnings,
) -> Result<SecretString> {
    let input = yaml::emit(&values.merged, Layout::Kustomize).into_bytes();
    let command = |chart: &Path| -> Result<Command> {
        let mut command = helm.command()?;
        command.args(["template", "--values=-"]).args(release.spec.install.flags());
        command.arg(format!("--namespace={}", release.target_namespace())).args(&options.flags);
        command.args((job.run.mode != Mode::Plaintext).then_some(SKIP_SCHEMA));
        command.args(["--", &release.release_name()]).arg(chart);
        Ok(command)
    };
    let serve = |archive| ServedFiles::new(helm.supervisor, vec![("chart.tgz".into(), archive)]);
    let run_probe = |probe: &Probe<'_>| helm.output(&mut command(probe.path)?, input.expose());
    let served = with_secrets(chart, &values, *job, warnings, &run_probe)?.map(serve).transpose()?;
    let path = served.as_ref().map_or(&chart.path, |served| &served.paths()[0]);
    let fix = match job.run.mode {
        Mode::Redacted => "correct what it names; if the release renders with keys, redaction is the cause",
        Mode::Plaintext | Mode::Twin => "correct what it names",
    };
    let failure = FailureWording { task: "render the chart", fix, temporary: Some(path) };
    let output = helm
        .run(&mut command(path)?, input.expose(), &failure)
        .map_err(|faults| faults.map(with_schema_wording))?;
    let not_text =
        |_| fault::error("the chart's output is not UTF-8").fix("put binary data in base64").into();
    output.into_string().map_err(not_text)
}

/// The twin is not validated, so it never gives a schema's error. This adds the wording that can be shown without it.
fn with_schema_wording(fault: Diagnostic) -> Diagnostic {
    match SchemaError::find(&fault.cause).map(|error| error.worded()) {
        Some(worded) => Diagnostic { cause: fault.cause, ..worded },
        None => fault,
    }
}

/// The chart's archive with whatever must not be written to a file, or `None` if there is nothing of that kind.
fn with_secrets(
    chart: &Chart,
    values: &Values,
    job: Job<'_>,
    warnings: &Warnings,
    run_probe: RunProbe<'_>,
) -> Result<Option<SecretBytes>> {
    let integers = values.integers.template(&values.merged);
    if integers.is_some() && !HAS_MEMORY_FILES {
        let cause = "a `targetPath` sets an integer, which Helm can get only from a memory file, and this system has none";
        return Diagnostic::worded(Code::Unsupported, cause)
            .fix("render on Linux, or put the value in quotes")
            .refuse();
    }
    let may_be_encrypted = chart.is_local && chart::may_hold_encrypted(&chart.archive);
    if integers.is_none() && !may_be_encrypted {
        return Ok(None);
    }
    let mut files = chart::unpack(&chart.name, &chart.archive)?;
    files.extend(integers.clone());
    if may_be_encrypted
        && let Some(archive) = refuse_encrypted(files.clone(), &chart.name, job, warnings, run_probe)?
    {
        return Ok(Some(archive));
    }
    integers.map(|_| chart::pack(&chart.name, &files)).transpose()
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
