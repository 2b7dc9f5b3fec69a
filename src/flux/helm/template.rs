//! Runs `helm template` for one release. The values go to Helm's stdin.

use super::Releases;
use super::charts::Chart;
use super::program::{Failure, Helm};
use super::release::Release;
use super::values::Values;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::{SecretBytes, SecretString};
use crate::base::warnings::Warnings;
use crate::flux::fault;
use crate::flux::request::Job;
use crate::process::{HAS_MEMORY_FILES, ServedFiles};
use crate::render::chart::{self, DecryptedChart};
use crate::sops::Mode;
use crate::yaml::{self, Layout};

pub fn run(
    release: &Release<'_>,
    chart: &Chart,
    values: Values,
    Releases { options, job, .. }: &Releases<'_>,
    helm: Helm<'_>,
    warnings: &Warnings,
) -> Result<SecretString> {
    let decrypted = decrypt(chart, *job, warnings)?;
    let has_closed_files = decrypted.as_ref().is_some_and(|chart| chart.has_closed_files);
    let serve = |archive| ServedFiles::new(helm.supervisor, vec![("chart.tgz".into(), archive)]);
    let served =
        with_secrets(chart, decrypted.map(|chart| chart.archive), &values)?.map(serve).transpose()?;
    let path = served.as_ref().map_or(&chart.path, |served| &served.paths()[0]);
    let fix = match job.request.mode {
        Mode::Redacted => "correct what it names; if the release renders with keys, redaction is the cause",
        Mode::Plaintext | Mode::Twin => "correct what it names",
    };
    let output = helm.run(
        |command| {
            command.args(["template", "--values=-", "--skip-tests"]).args(release.spec.install.flags());
            command.arg(format!("--namespace={}", release.target_namespace())).args(&options.flags);
            command.args(["--", &release.release_name()]).arg(path)
        },
        yaml::emit(&values.merged, Layout::Kustomize).expose().as_bytes(),
        &Failure { task: "render the chart", fix, temporary: path },
    )?;
    if has_closed_files {
        chart::check_output(output.expose())?;
    }
    let not_text =
        |_| fault::error("the chart's output is not UTF-8").fix("put binary data in base64").into();
    output.into_string().map_err(not_text)
}

fn decrypt(chart: &Chart, job: Job<'_>, warnings: &Warnings) -> Result<Option<DecryptedChart>> {
    if !chart.is_local || !chart::may_hold_encrypted(&chart.archive) {
        return Ok(None);
    }
    let files = chart::unpack(&chart.name, &chart.archive)?;
    let Some(decrypted) = chart::decrypt_files(files, &chart.name, job.opener(warnings))? else {
        return Ok(None);
    };
    if !HAS_MEMORY_FILES {
        let cause = "Helm can read a decrypted chart only from a memory file, and this system has none";
        return Diagnostic::error(Code::Unsupported, cause).file(&chart.name).fix("render on Linux").refuse();
    }
    for source in &decrypted.opened {
        let warning = fault::warning("Flux does not decrypt the files of a chart").file(&source.file().name);
        warnings.add(warning.fix("move its secrets to a Secret, and name that under `valuesFrom`"));
    }
    Ok(Some(decrypted))
}

/// The chart's archive with whatever must not be written to a file, or `None` if there is nothing of that kind.
fn with_secrets(
    chart: &Chart,
    decrypted: Option<SecretBytes>,
    values: &Values,
) -> Result<Option<SecretBytes>> {
    match values.integers.template(&values.merged) {
        Some(template) if HAS_MEMORY_FILES => {
            let archive = decrypted.as_ref().map_or(&chart.archive[..], SecretBytes::expose);
            let mut files = chart::unpack(&chart.name, archive)?;
            files.push(template);
            chart::pack(&chart.name, &files).map(Some)
        }
        _ => Ok(decrypted),
    }
}
