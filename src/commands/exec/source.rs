//! Reads what one path or address of a command line names: a file, a stream, or a file on the web.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use super::boundary::{Boundary, allowed_key};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files::{MAX_FILE_BYTES, read_capped};
use crate::base::http;
use crate::base::loader::Loader;
use crate::base::secret::SecretBytes;
use crate::commands::context::Context;
use crate::helm::address::{self, KeyFile, Reference};
use crate::kustomize::tree::without_credentials;
use crate::sops::{EncryptedFile, mentions_token};

pub struct Input {
    /// What messages call the file.
    pub name: String,
    pub content: SecretBytes,
}

/// What the command does with a path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Use {
    HelmValues,
    /// Helm sets one value to the file's content.
    HelmFile,
    Unknown,
}

/// Reads what `text` names, with the key that it names. Returns `None` if the command can read it by itself.
///
/// `boundary` is given if `text` must stay inside it.
pub fn read(
    text: &[u8],
    used_as: Use,
    boundary: Option<&Boundary>,
    context: &Context,
) -> Result<Option<(Input, Option<KeyFile>)>> {
    let is_for_helm = used_as != Use::Unknown;
    let mut reference = if is_for_helm { Reference::parse_for_helm(text)? } else { Reference::parse(text)? };
    if is_for_helm || reference.is_address {
        reference.is_optional |=
            context.environment.var("HELM_SECRETS_IGNORE_MISSING_VALUES") == Some("true");
    }
    // The command would not understand a scheme or prefix of helm-secrets, so even a plain file is served then.
    let must_be_served = reference.file != text;
    let (path, loader) = (reference.path(), &context.loader);
    let scheme = reference.scheme();
    if let Some(boundary) = boundary
        && (path.exists() || (reference.is_address && scheme.is_none()))
    {
        boundary.check(path)?;
    }

    let input = match scheme.as_deref() {
        Some(b"http" | b"https") if is_for_helm || reference.is_address => {
            download(&reference, boundary, context)?
        }
        Some(scheme) if must_be_served => {
            return address::unsupported(format!(
                "unsops cannot download from `{}://`",
                scheme.escape_ascii()
            ));
        }
        // A stream cannot be put back, so it is served even if it is plain. Only Helm's are known to be small.
        None if is_for_helm && !reference.is_address && is_stream(path) => read_stream(path, loader)?,
        None if reference.is_optional && !path.is_file() => {
            Input { name: loader.name(path), content: SecretBytes::default() }
        }
        None if must_be_served => read_file(path, loader)?,
        _ => return Ok(read_if_encrypted(path, loader)?.map(|input| (input, None))),
    };
    Ok(Some((input, reference.key.and_then(|key| allowed_key(key, boundary, context)))))
}

/// A plain file is served too, since a second download could give something else.
fn download(reference: &Reference<'_>, boundary: Option<&Boundary>, context: &Context) -> Result<Input> {
    let address = String::from_utf8_lossy(reference.file);
    let name = without_credentials(&address);
    let content = match http::download(&address, &context.environment) {
        Ok(content) => content,
        Err(error) if reference.is_optional && error.is_not_found() => {
            return Ok(Input { name, content: SecretBytes::default() });
        }
        Err(error) => return error.for_file(name).refuse(),
    };
    // Argo CD may allow `secrets://` and forbid `http://`, to keep the pages of its own network private.
    if boundary.is_some() && reference.is_address && EncryptedFile::parse(&name, &content)?.is_none() {
        return Diagnostic::error(Code::OutsideRoot, "this file on the web is not encrypted")
            .file(name)
            .fix("name it without `secrets://`")
            .refuse();
    }
    Ok(Input { name, content: content.into() })
}

fn is_stream(path: &Path) -> bool {
    is_stdin(path)
        || path == "/dev/stdin"
        || path.parent() == Some(Path::new("/dev/fd"))
        || fs::metadata(path).is_ok_and(|metadata| metadata.file_type().is_fifo())
}

/// Helm trims a path before it compares it with `-`.
fn is_stdin(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().trim_ascii() == b"-"
}

fn read_stream(path: &Path, loader: &Loader) -> Result<Input> {
    let (name, content) = if is_stdin(path) {
        ("stdin".to_owned(), read_capped(io::stdin(), MAX_FILE_BYTES))
    } else {
        (path.display().to_string(), File::open(path).and_then(|file| read_capped(file, MAX_FILE_BYTES)))
    };
    let content = content.map_err(|error| loader.unreadable(path, &error).file(&name))?;
    Ok(Input { name, content: content.into() })
}

fn read_file(path: &Path, loader: &Loader) -> Result<Input> {
    Ok(Input { name: loader.name(path), content: loader.read(&loader.resolve(path)?)?.into() })
}

/// Anything but an encrypted file is the command's own business, wherever it lies.
fn read_if_encrypted(path: &Path, loader: &Loader) -> Result<Option<Input>> {
    let mut start = Vec::new();
    let has_token = path.is_file()
        && File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut start)).is_ok()
        && mentions_token(&start);
    if !has_token {
        return Ok(None);
    }
    let input = read_file(path, loader)?;
    Ok(EncryptedFile::parse(&input.name, input.content.expose())?.map(|_| input))
}
