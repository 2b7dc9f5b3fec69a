//! Handles bytes and paths: limits on size, reading up to a limit, and decoding text.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};

use super::diagnostic::{Code, Diagnostic, Result};

pub const MAX_FILE_BYTES: u64 = 64 << 20;
pub const MAX_STREAM_BYTES: u64 = 256 << 20;
const MAX_TREE_BYTES: usize = 1 << 30;

/// Adds up the files of one tree or config, which have a limit together.
#[derive(Debug, Default)]
pub struct TotalSize(usize);

impl TotalSize {
    /// Counts the file called `name`, and refuses it if that passes the limit.
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.0 += bytes.len();
        if self.0 > MAX_TREE_BYTES {
            return Diagnostic::error(Code::Limit, "the files pass the limit of 1 GiB together")
                .file(name)
                .fix("render less at once")
                .refuse();
        }
        Ok(())
    }
}

/// Reads to the end, or fails once more than `limit` bytes have come.
pub fn read_capped(mut reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.by_ref().take(limit).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == limit && reader.read(&mut [0])? > 0 {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

pub(super) fn too_large(limit: u64) -> io::Error {
    let cause = format!("it is larger than the limit of {} MiB", limit >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, cause)
}

/// Removes `.` and `..` without asking the file system, as kustomize does before it follows links.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if cleaned.pop() || cleaned.has_root() => {}
            other => cleaned.push(other),
        }
    }
    cleaned
}

/// Decodes UTF-8, or UTF-16 that starts with a byte order mark. The text comes without the mark.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark_length..])
}

/// As [`decode`], but UTF-8 keeps its byte order mark. This is for text that must be passed on byte for byte.
pub fn decode_verbatim(bytes: &[u8]) -> Option<Cow<'_, str>> {
    str::from_utf8(bytes).ok().map(Cow::Borrowed).or_else(|| decode(bytes))
}

/// Decodes UTF-8 alone, and replaces the bytes that do not fit. The text comes without a byte order mark.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode_with_bom_removal(bytes).0
}

/// As [`decode`], for bytes that must be text.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    decode(bytes).ok_or_else(|| {
        Diagnostic::error(Code::Syntax, "this is not text in UTF-8 or UTF-16").fix("save it as UTF-8").into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_is_kept_only_on_request() {
        for bytes in [&b"a"[..], b"\xef\xbb\xbfa", b"\xff\xfea\0", b"\xfe\xff\0a"] {
            assert_eq!(decode(bytes).unwrap(), "a");
        }
        assert_eq!(decode_lossy(b"\xef\xbb\xbfa\xff"), "a\u{fffd}");
        assert_eq!(decode_verbatim(b"\xef\xbb\xbfa").unwrap(), "\u{feff}a");
        assert_eq!(decode_verbatim(b"\xff\xfea\0").unwrap(), "a");
    }

    #[test]
    fn a_stream_may_be_exactly_as_long_as_the_limit() {
        assert_eq!(read_capped(&b"abc"[..], 3).unwrap(), b"abc");
        assert!(read_capped(&b"abcd"[..], 3).is_err());
    }
}
