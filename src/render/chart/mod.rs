//! Makes an archive of a local Helm chart, in memory, with its encrypted files decrypted.
//!
//! Helm refuses a named pipe inside a chart's folder, but it reads a chart's archive from a memory file.

mod archive;
mod file;
mod folder;
mod package;

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;

use self::archive::Unpacker;
pub use self::file::ChartFile;
use self::file::Role;
use self::folder::Scan;
pub use self::package::{files as package, read_sole_file};
use super::{plaintext, scan};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};
use crate::base::loader::Loader;
use crate::base::secret::SecretBytes;
use crate::krm::{Resource, resources_in};
use crate::process::Supervisor;
use crate::sops::{Decrypted, EncryptedFile, Opener};

pub const CLOSED_FILE_FIX: &str =
    "make the key of the file that stays encrypted available, or list that file in .helmignore";

pub struct DecryptedChart {
    /// The chart as a `.tgz`.
    pub archive: SecretBytes,
    /// The files that the archive holds in plaintext.
    pub opened: Vec<Arc<Decrypted>>,
    /// Whether the archive holds a file that could not be opened. A template can still read that file through
    /// `.Files`, so the caller must pass Helm's output to [`check_output`].
    pub has_closed_files: bool,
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

/// Decrypts the chart in the folder or archive `chart`. Returns `None` if Helm would read nothing encrypted in it.
pub fn decrypt(
    chart: &Path,
    helm: &OsStr,
    supervisor: &Supervisor,
    loader: &Loader,
    opener: Opener<'_>,
) -> Result<Option<DecryptedChart>> {
    let (chart, name) = (loader.working_dir().join(chart), loader.name(chart));
    let scan = Scan::of(&chart, loader)?;
    if scan.is_plain() {
        return Ok(None);
    }
    scan.check()?;
    let files = if chart.is_dir() {
        let mut files = package::files(&chart, &name, helm, supervisor)?;
        scan.restore_originals(&mut files);
        files
    } else {
        unpack(&name, &loader.read(&loader.resolve(&chart)?)?)?
    };
    decrypt_files(files, &name, opener)
}

/// Does what Helm's `--dependency-update` does, so that [`decrypt`] sees the subcharts that Helm would fetch.
///
/// `flags` are passed to Helm. A plain chart whose dependencies are all remote is left for Helm to update.
pub fn fetch_missing_dependencies(
    chart: &Path,
    helm: &OsStr,
    flags: &[OsString],
    supervisor: &Supervisor,
    loader: &Loader,
) -> Result<()> {
    let (chart, name) = (loader.working_dir().join(chart), loader.name(chart));
    if !chart.is_dir()
        || (!folder::has_local_dependency(&chart, loader) && Scan::of(&chart, loader)?.is_plain())
    {
        return Ok(());
    }
    // Helm updates only if a dependency is missing, and then it also refuses to package the chart.
    if package::files(&chart, &name, helm, supervisor).is_err() {
        package::update_dependencies(&chart, &name, helm, flags, supervisor)?;
    }
    Ok(())
}

/// As [`decrypt`], for the files of the chart that messages call `name`.
pub fn decrypt_files(
    mut files: Vec<ChartFile>,
    name: &str,
    opener: Opener<'_>,
) -> Result<Option<DecryptedChart>> {
    let (mut positions, mut encrypted, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    for (position, file) in files.iter().enumerate() {
        match file.parse() {
            Ok(None) => {}
            Ok(Some(parsed)) => {
                positions.push(position);
                encrypted.push(Arc::new(parsed));
            }
            Err(faults) => failures.push((position, faults)),
        }
    }
    if encrypted.is_empty() && failures.is_empty() {
        return Ok(None);
    }

    let mut opened = Vec::new();
    for (position, outcome) in positions.into_iter().zip(opener.open_each(&encrypted)) {
        match outcome {
            Ok(source) => {
                files[position].content = content(&source, files[position].role(), opener);
                opened.push(source);
            }
            Err(faults) => failures.push((position, faults)),
        }
    }

    let has_closed_files = !failures.is_empty();
    let mut refusals = Report::default();
    for (position, faults) in failures {
        if files[position].role() != Role::Other {
            refusals.add(faults);
        } else if let Some(fault) = faults.into_iter().next() {
            let cause = format!(
                "this file of the chart stays encrypted, so a checksum of it in the output would differ: {}",
                fault.cause
            );
            opener.warnings.add(Diagnostic { cause, severity: Severity::Warning, ..fault });
        }
    }
    refusals.or_ok(())?;
    let archive = pack(name, &files)?;
    Ok(Some(DecryptedChart { archive, opened, has_closed_files }))
}

/// Refuses what Helm printed for a chart with closed files, if it holds ciphertext.
pub fn check_output(output: &[u8]) -> Result<()> {
    if holds_ciphertext(output) {
        let cause = "a template puts a file of the chart that stays encrypted into the output";
        return Diagnostic::error(Code::Ciphertext, cause).fix(CLOSED_FILE_FIX).refuse();
    }
    Ok(())
}

fn holds_ciphertext(output: &[u8]) -> bool {
    if !scan::may_hold_ciphertext(output) {
        return false;
    }
    let Ok(documents) = plaintext::parse_manifests(output) else { return true };
    let mut resources = documents.iter().flat_map(resources_in);
    resources.any(|resource| !resource.is_opted_out() && !scan::tokens_below(resource).is_empty())
}

/// What Helm is to read in place of `source`.
fn content(source: &Decrypted, role: Role, opener: Opener<'_>) -> SecretBytes {
    match role {
        Role::Values => plaintext::helm_values(source),
        Role::Manifest => plaintext::manifest_text(source, opener.warnings),
        // A schema made of placeholders is no schema, so under redaction it allows everything.
        Role::Schema if source.has_placeholders() => b"{}"[..].into(),
        Role::Schema | Role::Metadata | Role::Other => source.bytes(),
    }
}
