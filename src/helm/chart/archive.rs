//! Unpacks and packs a chart's `.tgz` in memory.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use tar::{Archive, Builder, EntryType, Header};

use super::file::ChartFile;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;

const MAX_UNPACKED_BYTES: u64 = 256 << 20;
const MAX_NESTED_ARCHIVES: usize = 32;

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x1f\x8b")
}

/// Unpacks the archives of one chart, which have a limit together.
#[derive(Default)]
pub struct Unpacker {
    unpacked_bytes: u64,
    depth: usize,
}

impl Unpacker {
    /// The files in the archive called `name`. Each subchart that is an archive itself becomes a folder.
    pub fn chart(&mut self, name: &str, bytes: &[u8]) -> Result<Vec<ChartFile>> {
        let mut files = Vec::new();
        for file in self.entries(name, bytes)? {
            files.extend(self.expand(file)?);
        }
        Ok(files)
    }

    /// The files in `file` if it is a subchart's archive, and otherwise `file` itself.
    pub fn expand(&mut self, file: ChartFile) -> Result<Vec<ChartFile>> {
        if !file.is_subchart_archive() || !is_gzip(file.content.expose()) {
            return Ok(vec![file]);
        }
        if self.depth == MAX_NESTED_ARCHIVES {
            return over_limit(&file.name, "its archives are nested deeper than the limit of 32 levels")
                .refuse();
        }
        self.depth += 1;
        let files = self.chart(&file.name, file.content.expose());
        self.depth -= 1;
        // Helm takes a subchart's name from its Chart.yaml, so any folder will do that does not end in `.tgz`.
        let folder = file.path.with_extension("tgz.d");
        Ok(files?.into_iter().map(|inner| ChartFile { path: folder.join(&inner.path), ..inner }).collect())
    }

    fn entries(&mut self, name: &str, bytes: &[u8]) -> Result<Vec<ChartFile>> {
        let allowed = MAX_UNPACKED_BYTES.saturating_sub(self.unpacked_bytes) + 1;
        let mut reader = MultiGzDecoder::new(bytes).take(allowed);
        let files = read_entries(name, &mut reader);
        self.unpacked_bytes += allowed - reader.limit();
        if self.unpacked_bytes > MAX_UNPACKED_BYTES {
            return over_limit(name, "unpacked, the chart is larger than the limit of 256 MiB").refuse();
        }
        files.map_err(|error| unreadable(name, &error).into())
    }
}

fn read_entries(name: &str, reader: impl Read) -> io::Result<Vec<ChartFile>> {
    let mut files = Vec::new();
    for entry in Archive::new(reader).entries()? {
        let mut entry = entry?;
        match entry.header().entry_type() {
            EntryType::Directory | EntryType::XGlobalHeader => continue,
            // The holes of a sparse file would not count toward the limit.
            EntryType::GNUSparse => return Err(io::Error::other("it holds a sparse file")),
            _ => {}
        }
        // An archive holds one folder, whose name means nothing to Helm.
        let path: PathBuf = entry.path()?.iter().skip(1).collect();
        let mut content = Vec::new();
        entry.read_to_end(&mut content)?;
        if !path.as_os_str().is_empty() {
            files.push(ChartFile {
                name: format!("{name}/{}", path.display()),
                path,
                content: content.into(),
            });
        }
    }
    Ok(files)
}

pub fn pack(files: &[ChartFile]) -> io::Result<SecretBytes> {
    // Helm insists on gzip, but the archive is read once and from memory, so compressing it would only cost time.
    let mut builder = Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
    for file in files {
        let mut header = Header::new_gnu();
        header.set_mode(0o644);
        header.set_size(file.content.expose().len() as u64);
        builder.append_data(&mut header, Path::new("chart").join(&file.path), file.content.expose())?;
    }
    Ok(builder.into_inner()?.finish()?.into())
}

pub fn unreadable(name: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Code::Unreadable, format!("the chart's archive cannot be read: {error}"))
        .file(name)
        .fix("make it again with `helm package`")
}

fn over_limit(name: &str, cause: &str) -> Diagnostic {
    Diagnostic::error(Code::Limit, cause).file(name).fix("take what Helm does not need out of the chart")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::helm::chart::may_hold_encrypted;

    fn archive(path: &str, content: &[u8]) -> SecretBytes {
        pack(&[ChartFile { path: path.into(), name: String::new(), content: content.into() }]).unwrap()
    }

    fn code(outcome: Result<Vec<ChartFile>>) -> Option<Code> {
        outcome.err()?.iter().next().map(|fault| fault.code)
    }

    #[test]
    fn nested_archives_are_unpacked_and_searched() {
        let inner = archive("values.yaml", b"a: ENC[AES256_GCM,data:AAAA");
        let outer = archive("charts/db-1.0.tgz", inner.expose());
        let files = Unpacker::default().chart("app.tgz", outer.expose()).unwrap();
        assert_eq!(files[0].name, "app.tgz/charts/db-1.0.tgz/values.yaml");
        assert_eq!(files[0].path, Path::new("charts/db-1.0.tgz.d/values.yaml"));
        assert!(may_hold_encrypted(outer.expose()));
        assert!(!may_hold_encrypted(archive("values.yaml", b"a: b").expose()));
        assert!(!may_hold_encrypted(&outer.expose()[..40]));
    }

    #[test]
    fn size_and_depth_are_limited() {
        let mut nearly_full = Unpacker { unpacked_bytes: MAX_UNPACKED_BYTES - 2000, depth: 0 };
        assert_eq!(code(nearly_full.chart("a", archive("big", &[0; 4000]).expose())), Some(Code::Limit));
        let mut nested = archive("values.yaml", b"");
        for _ in 0..=MAX_NESTED_ARCHIVES {
            nested = archive("charts/a.tgz", nested.expose());
        }
        assert_eq!(code(Unpacker::default().chart("a", nested.expose())), Some(Code::Limit));
    }
}
