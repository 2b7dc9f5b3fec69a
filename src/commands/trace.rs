//! `unsops trace`: renders without keys, and follows the encrypted values.

use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Arc;

use super::context::Context;
use super::request::Request;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::cluster::{FrontEnd, Run, TwinExtent};
use crate::review::trace::probe::{Probe, Prober};
use crate::review::trace::unrendered::{self, Unrendered};
use crate::review::trace::{self, Objects, Trace, unused};
use crate::sops::{Decrypted, EncryptedFile, Mode};
use crate::yaml::field_name;

pub enum Question {
    Everything,
    /// Each value of a file, or those that answer to a key.
    Secret {
        file: PathBuf,
        key: Option<String>,
    },
    Unused,
}

/// Returns the trace of what did render, and the faults of what did not.
pub fn run<F: FrontEnd>(
    request: &Request<F>,
    path: &Path,
    question: &Question,
    context: &Context,
) -> Result<(Trace, Report)> {
    let renderer = context.renderer();
    let run = Run { mode: Mode::Redacted, ..context.run(path, &renderer, request.unmask) };
    let (front_end, selection) = (&request.front_end, &request.selection());
    let revision = &front_end.prepare(run)?;
    let (outcome, faults) = request.render(revision, run, TwinExtent::Messages, context)?;
    // The trace itself says which values redaction has left out.
    context.warnings.add(
        outcome.warnings.iter().filter(|warning| warning.code != Code::Redacted).cloned().collect::<Report>(),
    );
    if !faults.is_empty() && !request.keep_going {
        return Err(faults);
    }

    let objects = &Objects::of(&outcome.cluster);
    let prober = Prober { front_end, revision, run, selection, cluster: &outcome.cluster, objects };
    let probe: &Probe<'_> = &|tokens| prober.hits(tokens);
    let sources: Vec<&Decrypted> = outcome.sources.iter().map(Arc::as_ref).collect();
    let trace = match question {
        Question::Everything => trace::all(sources.into_iter(), objects),
        Question::Secret { file, key } => {
            trace_secret(file, key.as_deref(), &sources, objects, probe, context)?
        }
        Question::Unused => Trace {
            unrendered: unrendered::files(&[path.to_owned()], slice::from_ref(&outcome), &context.loader)?,
            ..unused::values(&sources, objects, probe, &context.warnings)
        },
    };
    Ok((Trace { unit_kind: F::UNIT, is_partial: !outcome.gaps.is_empty(), ..trace }, faults))
}

fn trace_secret(
    path: &Path,
    key: Option<&str>,
    sources: &[&Decrypted],
    objects: &Objects<'_>,
    probe: &Probe<'_>,
    context: &Context,
) -> Result<Trace> {
    let (real, name) = (context.loader.resolve(path)?, context.loader.name(path));
    let bytes = context.loader.read(&real)?;
    let refusal = |cause: String| Diagnostic::error(Code::Config, cause).file(&name);
    let Some(file) = EncryptedFile::parse(&name, &bytes)? else {
        return refusal("`--secret` names this, and it is not encrypted".to_owned())
            .fix("name a file that sops has encrypted")
            .refuse();
    };
    let mut values = file.encrypted_values();
    values.retain(|value| key.is_none_or(|key| trace::answers_to(value, key)));
    if let Some(key) = key.filter(|_| values.is_empty()) {
        let known: Vec<String> =
            file.encrypted_values().iter().take(20).map(|value| field_name(&value.path)).collect();
        let fix = match file.is_binary_as(&name) {
            true => "leave out the key; the file is encrypted whole, so what is inside cannot be followed without a key".to_owned(),
            false => format!("name one such as {}", known.join(", ")),
        };
        return refusal(format!("this file has no encrypted value under `{key}`")).fix(fix).refuse();
    }
    if !sources.iter().any(|source| source.file().bytes == bytes) {
        return Ok(Trace {
            unrendered: vec![Unrendered { name, is_near: true, may_be_in_a_gap: objects.has_gap }],
            ..Trace::default()
        });
    }
    Ok(trace::exactly(&file, &values, objects, probe))
}
