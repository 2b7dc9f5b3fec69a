//! Reads the ways in which helm-secrets names a values file, such as `secrets://FILE` and `?FILE`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::base::diagnostic::{Code, Diagnostic, Result};

/// A file, and what helm-secrets lets one write before it.
#[derive(Default)]
pub struct Reference<'a> {
    /// A path, or the address of a file on the web.
    pub file: &'a [u8],
    /// Whether a missing file counts as an empty one.
    pub is_optional: bool,
    /// Whether it was written with one of the schemes of helm-secrets.
    pub is_address: bool,
    pub key: Option<KeyFile>,
}

/// A key that an address names, and the variable by which the keyring finds a key of its kind.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct KeyFile {
    pub variable: &'static str,
    pub path: PathBuf,
}

impl<'a> Reference<'a> {
    /// Reads an argument of any program, which is either an address or a path as it stands.
    pub fn parse(text: &'a [u8]) -> Result<Self> {
        Self { file: text, ..Self::default() }.without_scheme()
    }

    /// Reads one of Helm's values files, where a path can have prefixes too.
    pub fn parse_for_helm(text: &'a [u8]) -> Result<Self> {
        Self { file: text, ..Self::default() }.without_prefixes()?.without_scheme()
    }

    pub fn path(&self) -> &'a Path {
        Path::new(OsStr::from_bytes(self.file))
    }

    /// The file's own scheme in lower case, such as `https`. It has none if it is a path.
    pub fn scheme(&self) -> Option<Vec<u8>> {
        let (scheme, _) = split(self.file, b"://")?;
        has_scheme(self.file).then(|| scheme.to_ascii_lowercase())
    }

    /// Takes off `?`, and then the name of a backend.
    fn without_prefixes(mut self) -> Result<Self> {
        if let Some(rest) = self.file.strip_prefix(b"?") {
            self.is_optional = true;
            self.file = rest;
        }
        match split(self.file, b"!") {
            Some((b"sops", rest)) => self.file = rest,
            Some((backend @ (b"vals" | b"noop"), _)) => {
                return unsupported(format!("the backend `{}` is not supported", backend.escape_ascii()));
            }
            _ => {}
        }
        Ok(self)
    }

    fn without_scheme(self) -> Result<Self> {
        let Some(scheme) = self.scheme() else { return Ok(self) };
        let variable = match &scheme[..] {
            b"secrets" => None,
            b"secrets+age-import" => Some("SOPS_AGE_KEY_FILE"),
            b"secrets+gpg-import" => Some("UNSOPS_PGP_KEY_FILE"),
            // The rest of such an address is not quoted, since `secrets+literal` has a value there.
            _ if scheme.starts_with(b"secrets+") => {
                return unsupported(format!("the scheme `{}://` is not supported", scheme.escape_ascii()));
            }
            _ => return Ok(self),
        };
        let rest = &self.file[scheme.len() + b"://".len()..];
        let address = Self { file: rest, is_address: true, ..self }.without_prefixes()?;
        let Some(variable) = variable else { return Ok(address) };
        let Some((key, file)) = split(address.file, b"?") else {
            return unsupported(format!("`{}://` needs `KEY?FILE`", scheme.escape_ascii()));
        };
        Ok(Self { file, key: Some(KeyFile { variable, path: OsStr::from_bytes(key).into() }), ..address })
    }
}

/// Whether a server such as Argo CD may take `text` for a URL, and so pass it on unchecked. That includes `a:b`.
pub fn may_pass_for_url(text: &[u8]) -> bool {
    has_scheme(text) || split(text, b"://").is_some()
}

/// Whether Go, and so Argo CD, finds a scheme in `text`. No `//` need follow the colon.
fn has_scheme(text: &[u8]) -> bool {
    split(text, b":").is_some_and(|(scheme, _)| {
        scheme.first().is_some_and(u8::is_ascii_alphabetic)
            && scheme.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
    })
}

pub fn unsupported<T>(cause: String) -> Result<T> {
    Diagnostic::error(Code::Unsupported, cause)
        .fix("name a sops file as `secrets://FILE`, `secrets+age-import://KEY?FILE` or `secrets+gpg-import://KEY?FILE`")
        .refuse()
}

fn split<'a>(text: &'a [u8], separator: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    memmem::find(text, separator).map(|at| (&text[..at], &text[at + separator.len()..]))
}
