//! Deals with what placeholders cannot do. The placeholders themselves come from `sops`.
//!
//! A resource that holds a placeholder is annotated. A resource whose kind or name is encrypted is left out, since
//! no placeholder would match the patches and references that name it. Each function does nothing to plaintext.

use std::collections::HashSet;
use std::sync::Arc;

use super::patch::DIRECTIVE;
use super::scan;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};
use crate::base::warnings::Warnings;
use crate::krm::{Resource, annotation, resources_in, resources_in_mut};
use crate::sops::{Decrypted, EncryptedFile, Integrity, METADATA_KEY, Mode, Opener, placeholders_in};
use crate::yaml::{Node, Scalar, decode_base64};

/// The manifests of a redacted file, annotated, and without those that redaction leaves out.
pub fn manifests(source: &Decrypted, warnings: &Warnings) -> Option<Vec<Node>> {
    if source.integrity() != Integrity::Redacted {
        return None;
    }
    let file = source.file();
    if hides_structure(source) {
        warnings.add(left_out("its whole content").file(&file.name));
        return Some(Vec::new());
    }
    let mut manifests = Vec::new();
    for (index, document) in source.documents().iter().enumerate() {
        // A `List` whose kind is encrypted counts as one resource.
        let redacted = resources_in(document).into_iter().chain([document]);
        for (stored, redacted) in resources_in(&file.documents[index]).into_iter().zip(redacted) {
            let mut manifest = redacted.clone();
            if !file.opted_out[index] {
                if let Some(field) = stored.hidden_identity() {
                    warnings.add(left_out(field).file(&file.name).line(stored.line).resource(stored.title()));
                    continue;
                }
                if !scan::tokens_below(stored).is_empty() {
                    drop_redacted_directives(&mut manifest);
                    annotate(&mut manifest);
                }
            }
            manifest.resolve_merge_keys();
            manifests.push(manifest);
        }
    }
    Some(manifests)
}

/// Whether redaction leaves out any manifest of `file`, since the file is encrypted whole or a kind or name is.
pub fn leaves_out_any(file: &EncryptedFile) -> bool {
    let mut resources = file.documents.iter().flat_map(resources_in);
    file.is_envelope() || resources.any(|resource| resource.hidden_identity().is_some())
}

/// Whether one placeholder stands for the whole file, which is then of no use as a manifest, dotenv or values.
pub fn hides_structure(source: &Decrypted) -> bool {
    source.has_placeholders() && source.file().is_binary_as(&source.file().name)
}

pub fn keys_left_out(source: &Decrypted) -> Diagnostic {
    let cause = "its keys are left out of the redacted output, because it is encrypted as one value";
    Diagnostic::warning(Code::Redacted, cause)
        .file(&source.file().name)
        .fix("to see them, encrypt it with `--input-type dotenv --output-type dotenv`")
}

/// Whether nothing is left of `patch`, so that its entry in the kustomization must go too.
pub fn leaves_out_patch(mode: Mode, patch: &EncryptedFile) -> bool {
    let mut resources = patch.documents.iter().flat_map(resources_in);
    mode != Mode::Plaintext
        && (patch.is_envelope() || resources.all(|resource| resource.hidden_identity().is_some()))
}

/// Whether `documents` is empty only because redaction left out all that `source` holds.
pub fn has_left_out_all(source: Option<&Decrypted>, documents: &[Node]) -> bool {
    documents.is_empty() && source.is_some_and(Decrypted::has_placeholders)
}

/// Turns the faults of a redacted patch into warnings, since its target may have been left out.
pub fn excuse_patch(patch: Option<&Decrypted>, faults: Report, warnings: &Warnings) -> Result<()> {
    if !patch.is_some_and(Decrypted::has_placeholders) {
        return Err(faults);
    }
    warnings.add(faults.map(|fault| fault.severity(Severity::Warning)));
    Ok(())
}

/// Takes the resources whose kind or name is encrypted out of a stream, and returns them.
pub fn leave_out_unnamed(
    resources: &mut Vec<Node>,
    sources: &[Arc<Decrypted>],
    opener: Opener<'_>,
) -> Vec<Node> {
    if opener.mode == Mode::Plaintext {
        return Vec::new();
    }
    let is_unnamed = |resource: &mut Node| resource.hidden_identity().is_some() && !resource.is_opted_out();
    let unnamed: Vec<Node> = resources.extract_if(.., is_unnamed).collect();
    for resource in &unnamed {
        let mac = resource.text_at(&[METADATA_KEY, "mac"]);
        let mut files = sources.iter().map(|source| source.file());
        let file = files.find(|file| file.metadata().any(|metadata| Some(metadata.mac.as_str()) == mac));
        let warning = left_out(resource.hidden_identity().unwrap_or_default()).resource(resource.title());
        opener.warnings.add(Diagnostic { file: file.map(|file| file.name.clone()), ..warning });
    }
    unnamed
}

/// Annotates a resource in which tokens have just been replaced.
pub fn annotate_substituted(mode: Mode, resource: &mut Node) {
    if mode != Mode::Plaintext {
        annotate(resource);
    }
}

/// Annotates a resource that one of our generators made from `inputs`.
pub fn annotate_generated<'a>(resource: &mut Node, mut inputs: impl Iterator<Item = &'a Decrypted>) {
    if inputs.any(Decrypted::has_placeholders) {
        annotate(resource);
    }
}

/// Annotates what kustomize's generators, replacements and Helm made from placeholders. Manifests were annotated on
/// their way in.
pub fn annotate_output(resources: &mut [Node], sources: &[Arc<Decrypted>]) {
    let redacted: Vec<_> = sources.iter().filter(|source| source.has_placeholders()).collect();
    let values = redacted.iter().flat_map(|source| source.values());
    let words: HashSet<&str> = values.flat_map(|pair| placeholders_in(pair.value.text())).collect();
    let files: HashSet<Vec<u8>> = redacted.iter().map(|source| source.bytes().expose().to_vec()).collect();
    let is_redacted = |bytes: &[u8]| {
        files.contains(bytes)
            || placeholders_in(&String::from_utf8_lossy(bytes)).any(|word| words.contains(word))
    };
    let mut holds_placeholder = |scalar: &Scalar| {
        is_redacted(scalar.text().as_bytes())
            || decode_base64(scalar.text()).is_some_and(|bytes| is_redacted(bytes.expose()))
    };
    for resource in resources {
        if resource.annotation(annotation::REDACTED).is_none() && resource.any_scalar(&mut holds_placeholder)
        {
            annotate(resource);
        }
    }
}

fn annotate(document: &mut Node) {
    for resource in resources_in_mut(document) {
        if !resource.kind().is_empty() {
            resource.annotate(annotation::REDACTED, "true");
        }
    }
}

fn left_out(what: &str) -> Diagnostic {
    Diagnostic::warning(
        Code::Redacted,
        format!("left out of the redacted output, because {what} is encrypted"),
    )
    .fix("to see it, encrypt only its values, as with `--encrypted-regex '^(data|stringData)$'`")
}

/// Without the key there is no telling what an encrypted `$patch` says, and kustomize refuses a placeholder there.
fn drop_redacted_directives(node: &mut Node) {
    if node.text_at(&[DIRECTIVE]).is_some_and(|text| placeholders_in(text).next().is_some()) {
        node.remove(DIRECTIVE);
    }
    node.children_mut().for_each(drop_redacted_directives);
}
