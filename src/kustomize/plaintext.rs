//! Gives an opened file in the form that its use calls for: as manifests, embedded whole, as dotenv or as Helm values.

use super::redact;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::base::secret::SecretBytes;
use crate::base::warnings::Warnings;
use crate::sops::{Decrypted, Doubt, DoubtCause, Integrity, Syntax};
use crate::yaml::{self, Layout, Node};

/// The documents of a plain file, as kustomize reads them.
pub fn parse_manifests(bytes: &[u8]) -> Result<Vec<Node>> {
    let mut documents = yaml::parse(&files::text(bytes)?)?;
    documents.iter_mut().for_each(Node::resolve_merge_keys);
    Ok(documents)
}

pub fn manifests(source: &Decrypted, warnings: &Warnings) -> Result<Vec<Node>> {
    if let Some(documents) = redact::manifests(source, warnings) {
        return Ok(documents);
    }
    // The line of a syntax error would be a line of the plaintext, which the user cannot see.
    parse_manifests(source.bytes().expose())
        .map_err(|faults| faults.map(|fault| Diagnostic { line: None, ..fault }).in_file(&source.file().name))
}

/// The text that kustomize is to read as resources or as a patch.
pub fn manifest_text(source: &Decrypted, warnings: &Warnings) -> SecretBytes {
    match redact::manifests(source, warnings) {
        Some(documents) => yaml::emit_stream(&documents, Layout::Kustomize).into_bytes(),
        None => source.bytes(),
    }
}

/// The bytes of a file that goes whole into a Secret or ConfigMap, under `key`.
///
/// A hash suffix depends on each of these bytes, so there is a warning unless they are known to equal sops's.
pub fn embedded(source: &Decrypted, key: &str, warnings: &Warnings) -> SecretBytes {
    warn_of_doubt(source, warnings);
    source.bytes_as(key)
}

/// As [`embedded`], but in the format that `key` names, whichever format the file is stored in.
pub fn embedded_by_flux(source: &Decrypted, key: &str, warnings: &Warnings) -> Result<SecretBytes> {
    warn_of_doubt(source, warnings);
    source.bytes_in(Syntax::of_key_in_flux(key))
}

fn warn_of_doubt(source: &Decrypted, warnings: &Warnings) {
    if source.integrity() != Integrity::Redacted
        && let Some(doubt) = source.doubt()
    {
        warnings.add(hash_may_differ(doubt).file(&source.file().name));
    }
}

fn hash_may_differ(doubt: Doubt) -> Diagnostic {
    let (cause, fix) = match doubt.cause {
        DoubtCause::Comment => (
            "sops may move or drop a comment near this line",
            "with `sops edit`, remove the comment or put it right above an ordinary key",
        ),
        DoubtCause::LeadingTab => (
            "sops prints `null` for this string of several lines, which starts with a tab",
            "remove the tab with `sops edit`",
        ),
        DoubtCause::LongKey => ("sops aligns the other keys with this very long one", "shorten the key"),
    };
    let cause =
        format!("{cause}, so the file's bytes and hash suffix may differ from what `sops decrypt` gives");
    Diagnostic::warning(Code::Unsupported, cause)
        .line(doubt.line)
        .fix(format!("{fix}, or encrypt the file with `--input-type binary`"))
}

/// The text of a file under a generator's `envs`.
pub fn dotenv(source: &Decrypted, warnings: &Warnings) -> Result<SecretBytes> {
    if redact::hides_structure(source) {
        warnings.add(redact::keys_left_out(source));
        return Ok(SecretBytes::default());
    }
    if let [_, second, ..] = source.documents() {
        let cause = "only the first document gives variables, as with `sops decrypt --output-type dotenv`";
        let warning = Diagnostic::warning(Code::Generator, cause).file(&source.file().name).line(second.line);
        warnings.add(warning.fix("join the documents with `sops edit`"));
    }
    source.dotenv()
}

/// The text of a file under KSOPS's `envs`.
///
/// KSOPS decrypts a file to the syntax that its name gives, and its reader takes flat YAML and INI as they are.
/// That reader removes their quotes, so converting such a file would change a value like `'a #b'`.
pub fn ksops_dotenv(source: &Decrypted, warnings: &Warnings) -> Result<SecretBytes> {
    let dotenv = dotenv(source, warnings)?;
    let file = source.file();
    let is_read_as_stored =
        matches!(file.syntax, Syntax::Yaml | Syntax::Ini) && Syntax::of_name(&file.name) == Some(file.syntax);
    Ok(if is_read_as_stored && source.documents().len() == 1 { source.bytes() } else { dotenv })
}

pub fn helm_values(source: &Decrypted) -> SecretBytes {
    if redact::hides_structure(source) { SecretBytes::default() } else { source.bytes() }
}
