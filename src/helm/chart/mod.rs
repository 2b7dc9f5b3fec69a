//! Makes an archive of a local Helm chart, in memory, in which the files that one release needs are decrypted.
//!
//! Helm stores a chart's files in the cluster with the release, so the others, such as another stage's values, must
//! stay encrypted. Helm always loads values, schemas, templates and CRDs. A [`probe`] tells which other files it reads.
//!
//! Helm refuses a named pipe inside a chart's folder, but it reads a chart's archive from a memory file.

mod actions;
mod archive;
mod file;
mod folder;
mod package;
mod probe;
mod rewrite;

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;

use self::archive::Unpacker;
pub use self::file::ChartFile;
use self::file::Role;
use self::folder::Scan;
pub use self::package::{files as package, read_sole_file};
pub use self::probe::{Probe, RunProbe};
use self::probe::{Prober, Reads};
use super::program::Helm;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::loader::Loader;
use crate::base::secret::SecretBytes;
use crate::kustomize::plaintext;
use crate::process::{HAS_MEMORY_FILES, Supervisor};
use crate::sops::{Decrypted, EncryptedFile, Opener};

pub struct DecryptedChart {
    /// The chart as a `.tgz`.
    pub archive: SecretBytes,
    /// The files that the archive holds in plaintext.
    pub opened: Vec<Arc<Decrypted>>,
}

/// A quick test of one file of a chart, which may be an archive. If it returns false, nothing in it is encrypted.
pub fn may_hold_encrypted(file_bytes: &[u8]) -> bool {
    if !archive::is_gzip(file_bytes) {
        return EncryptedFile::may_be_one(file_bytes);
    }
    match unpack("", file_bytes) {
        Ok(files) => files.iter().any(|file| EncryptedFile::may_be_one(file.content.expose())),
        // Helm cannot read a damaged archive either, but one that is too large has not been searched.
        Err(faults) => faults.iter().any(|fault| fault.code == Code::Limit),
    }
}

/// The files in the archive of the chart that messages call `name`. A subchart's archive becomes a folder.
pub fn unpack(name: &str, bytes: &[u8]) -> Result<Vec<ChartFile>> {
    Unpacker::default().chart(name, bytes)
}

pub fn pack(name: &str, files: &[ChartFile]) -> Result<SecretBytes> {
    archive::pack(files).map_err(|error| archive::unreadable(name, &error).into())
}

/// What to call the archive of the chart `name`. Under `--generate-name`, Helm names the release after it.
pub fn file_name(name: &str) -> &OsStr {
    Path::new(name).file_name().unwrap_or("chart".as_ref())
}

/// Decrypts the chart in the folder or archive `chart`. Returns `None` if Helm can read it as it is.
pub fn decrypt(
    chart: &Path,
    helm: Helm<'_>,
    loader: &Loader,
    opener: Opener<'_>,
    run_probe: RunProbe<'_>,
) -> Result<Option<DecryptedChart>> {
    let (chart, name) = (loader.working_dir().join(chart), loader.name(chart));
    let scan = Scan::of(&chart, loader)?;
    if scan.is_plain() {
        return Ok(None);
    }
    scan.check()?;
    let files = if chart.is_dir() {
        let mut files = package::files(&chart, &name, helm)?;
        scan.restore_originals(&mut files);
        files
    } else {
        unpack(&name, &loader.read(&loader.resolve(&chart)?)?)?
    };
    decrypt_files(files, &name, helm.supervisor, opener, run_probe)
}

/// Does what Helm's `--dependency-update` does, so that [`decrypt`] sees the subcharts that Helm would fetch.
///
/// `flags` are passed to Helm. A plain chart whose dependencies are all remote is left for Helm to update.
pub fn fetch_missing_dependencies(
    chart: &Path,
    helm: Helm<'_>,
    flags: &[OsString],
    loader: &Loader,
) -> Result<()> {
    let (chart, name) = (loader.working_dir().join(chart), loader.name(chart));
    if !chart.is_dir()
        || (!folder::has_local_dependency(&chart, loader) && Scan::of(&chart, loader)?.is_plain())
    {
        return Ok(());
    }
    // Helm updates only if a dependency is missing, and then it also refuses to package the chart.
    if package::files(&chart, &name, helm).is_err() {
        package::update_dependencies(&chart, &name, helm, flags)?;
    }
    Ok(())
}

/// As [`decrypt`], for the files of the chart that messages call `name`.
pub fn decrypt_files(
    mut files: Vec<ChartFile>,
    name: &str,
    supervisor: &Supervisor,
    opener: Opener<'_>,
    run_probe: RunProbe<'_>,
) -> Result<Option<DecryptedChart>> {
    // These are the positions of the files that are still encrypted. A damaged file is refused only if it is needed.
    let mut encrypted: BTreeSet<usize> =
        (0..files.len()).filter(|&position| !matches!(files[position].parse(), Ok(None))).collect();
    if encrypted.is_empty() {
        return Ok(None);
    }
    let always_loaded = encrypted.iter().copied().filter(|&position| files[position].role() != Role::Other);
    let mut reads = Reads::Next(always_loaded.collect());
    let mut prober = Prober::new(name, supervisor, run_probe, opener.warnings);
    let mut opened = Vec::new();
    while let Reads::Next(needed) = &reads {
        opened.extend(open(&mut files, needed, opener)?);
        encrypted = &encrypted - needed;
        reads = if encrypted.is_empty() {
            Reads::NoMore
        } else {
            prober.next_reads(&files, &encrypted, !opened.is_empty())?
        };
    }
    if matches!(reads, Reads::Unknown) {
        files.push(probe::stopper());
    } else if let Some(rewritten) = prober.stopping_at_reads(&files, &encrypted) {
        files = rewritten;
    } else if opened.is_empty() {
        return Ok(None);
    }
    if !HAS_MEMORY_FILES {
        let cause = "Helm can read a decrypted chart only from a memory file, and this system has none";
        let fix = "render on Linux, or move the encrypted files out of the chart and pass them as values";
        return Diagnostic::error(Code::Unsupported, cause).file(name).fix(fix).refuse();
    }
    Ok(Some(DecryptedChart { archive: pack(name, &files)?, opened }))
}

/// Replaces the content of the files at `positions` with their plaintext.
fn open(
    files: &mut [ChartFile],
    positions: &BTreeSet<usize>,
    opener: Opener<'_>,
) -> Result<Vec<Arc<Decrypted>>> {
    let (mut encrypted, mut faults) = (Vec::new(), Report::default());
    for &position in positions {
        encrypted.extend(faults.collect(files[position].parse()).flatten().map(Arc::new));
    }
    let ((), opened) = Report::both(faults.or_ok(()), opener.open_all(&encrypted))?;
    for (&position, source) in positions.iter().zip(&opened) {
        files[position].content = content(source, files[position].role(), opener);
    }
    Ok(opened)
}

/// What Helm is to read in place of `source`.
fn content(source: &Decrypted, role: Role, opener: Opener<'_>) -> SecretBytes {
    match role {
        Role::Values => plaintext::helm_values(source),
        Role::Template | Role::Crd => plaintext::manifest_text(source, opener.warnings),
        // A schema made of placeholders is no schema, so under redaction it allows everything.
        Role::Schema if source.has_placeholders() => b"{}"[..].into(),
        Role::Schema | Role::Metadata | Role::Other => source.bytes(),
    }
}
