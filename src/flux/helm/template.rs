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
use crate::render::chart;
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
    let serve = |archive| ServedFiles::new(helm.supervisor, vec![("chart.tgz".into(), archive)]);
    let served = with_secrets(chart, &values, *job, warnings)?.map(serve).transpose()?;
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
    let not_text =
        |_| fault::error("the chart's output is not UTF-8").fix("put binary data in base64").into();
    output.into_string().map_err(not_text)
}

/// The chart's archive with whatever must not be written to a file, or `None` if there is nothing of that kind.
fn with_secrets(
    chart: &Chart,
    values: &Values,
    job: Job<'_>,
    warnings: &Warnings,
) -> Result<Option<SecretBytes>> {
    let mut changed = None;
    if chart.is_local && chart::may_hold_encrypted(&chart.archive) {
        let files = chart::unpack(&chart.name, &chart.archive)?;
        if let Some(decrypted) = chart::decrypt_files(files, &chart.name, job.opener(warnings))? {
            for source in &decrypted.opened {
                let warning =
                    fault::warning("Flux does not decrypt the files of a chart").file(&source.file().name);
                warnings.add(warning.fix("move its secrets to a Secret, and name that under `valuesFrom`"));
            }
            changed = Some(decrypted.archive);
        }
    }
    if !HAS_MEMORY_FILES {
        let cause = "Helm can read a decrypted chart only from a memory file, and this system has none";
        let refusal = Diagnostic::error(Code::Unsupported, cause).file(&chart.name).fix("render on Linux");
        return if changed.is_some() { refusal.refuse() } else { Ok(None) };
    }
    if let Some(template) = values.integers.template(&values.merged) {
        let archive = changed.as_ref().map_or(&chart.archive[..], SecretBytes::expose);
        let mut files = chart::unpack(&chart.name, archive)?;
        files.push(template);
        changed = Some(chart::pack(&chart.name, &files)?);
    }
    Ok(changed)
}
