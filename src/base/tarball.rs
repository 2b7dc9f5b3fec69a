//! Reads the files of a source's `.tar.gz`.

use std::io::{self, Read};
use std::path::{Component, PathBuf};

use flate2::read::MultiGzDecoder;
use tar::{Archive, EntryType};

use super::files::{MAX_STREAM_BYTES, clean, read_capped};

/// Each regular file in `bytes`, with its path. As in Flux, a link is left out.
pub fn files(bytes: &[u8]) -> io::Result<Vec<(PathBuf, Vec<u8>)>> {
    let unpacked = read_capped(MultiGzDecoder::new(bytes), MAX_STREAM_BYTES)?;
    let mut files = Vec::new();
    for entry in Archive::new(&unpacked[..]).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type() != EntryType::Regular {
            continue;
        }
        let (path, mut content) = (clean(&entry.path()?), Vec::new());
        if !path.components().all(|step| matches!(step, Component::Normal(_))) {
            return Err(io::Error::other("a path in it leads outside"));
        }
        entry.read_to_end(&mut content)?;
        files.push((path, content));
    }
    Ok(files)
}
