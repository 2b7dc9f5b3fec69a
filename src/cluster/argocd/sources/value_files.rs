//! Finds and reads the files that a Helm source names in `valueFiles` and `fileParameters`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::located::Located;
use crate::base::diagnostic::Result;
use crate::base::secret::SecretBytes;
use crate::base::wording::{named, wording};
use crate::cluster::Reading;
use crate::cluster::argocd::product::Reader;
use crate::cluster::argocd::repositories::checkout::Checkout;
use crate::cluster::argocd::spec::source::{HelmOptions, Source, address};
use crate::cluster::argocd::{fault, patterns};
use crate::helm::address::Reference;
use crate::kustomize::tree::{LoadRestrictor, without_credentials};
use crate::sops::Decrypted;

/// What an entry of `valueFiles` or `fileParameters` names.
pub enum Target {
    File { checkout: Arc<Checkout>, path: PathBuf, may_be_missing: bool },
    Web(String),
}

impl Target {
    pub fn of(
        written: &str,
        ignores_missing_files: bool,
        located: &Located<'_>,
        reader: &mut Reader<'_>,
    ) -> Result<Self> {
        reader.record.paths.push(written.to_owned());
        let (first, rest) = written.split_once('/').unwrap_or((written, ""));
        if let Some(lender) =
            first.strip_prefix('$').and_then(|name| located.application.source_with_ref(name))
        {
            let checkout = lent_checkout(lender, located, reader)?;
            let path = checkout.join(&checkout.root, &located.variables.expand(rest))?;
            return Ok(Self::File { checkout, path, may_be_missing: ignores_missing_files });
        }
        if first.starts_with('$') && !located.application.is_single {
            return fault::error(wording("no source has the `ref` that {} names", [named(first)]))
                .fix("correct the name, or add a source with that `ref`")
                .refuse();
        }
        let expanded = located.variables.expand(written);
        // An address may name a key in Argo CD's own container. The user's keys stand in for that one.
        let reference = Reference::parse(expanded.as_bytes())?;
        let file = String::from_utf8_lossy(reference.file).into_owned();
        match reference.scheme().as_deref() {
            Some(b"http" | b"https") => Ok(Self::Web(file)),
            Some(_) => {
                fault::unsupported(wording("unsops cannot fetch {}", [named(without_credentials(&file))]))
                    .fix("name a file in a repository, or one on the web")
                    .refuse()
            }
            None if reference.is_address && file.starts_with('/') => fault::error(wording(
                "Argo CD does not resolve the address {} against a repository",
                [named(written)],
            ))
            .fix("leave out `secrets://`, since unsops decrypts any file of values, also after `$REF/`")
            .refuse(),
            None => Ok(Self::File {
                checkout: Arc::clone(&located.checkout),
                path: located.checkout.join(&located.folder, &file)?,
                // `ignoreMissingValueFiles` does not apply to a `secrets://` address.
                may_be_missing: if reference.is_address {
                    reference.is_optional
                } else {
                    ignores_missing_files
                },
            }),
        }
    }

    /// What messages call it, and its content. Returns `None` for a file that may be missing, and is.
    pub fn read(
        &self,
        reading: Reading,
        plaintext: impl FnOnce(&Decrypted) -> SecretBytes,
        reader: &mut Reader<'_>,
    ) -> Result<Option<(String, SecretBytes)>> {
        let (name, bytes) = match self {
            Self::File { checkout, path, may_be_missing } if !checkout.has(path) => {
                let missing = fault::error("the Application names this file, and its repository does not have it")
                    .file(reader.loader.name(path))
                    .fix("write its path from the chart's folder, or start it with `/` or `$REF/`; then commit the file");
                return if *may_be_missing { Ok(None) } else { missing.refuse() };
            }
            Self::File { checkout, path, .. } => {
                (reader.loader.name(path), reader.read(checkout, path, reading)?)
            }
            Self::Web(address) => {
                reader.locator.allow_request(address)?;
                let options = reader.locator.job.render_options(LoadRestrictor::RootOnly, Vec::new());
                let bytes = reader.run().renderer.download(address, &options)?;
                reader.note_download(&bytes);
                (without_credentials(address), bytes)
            }
        };
        let bytes = reader.open(&name, bytes, plaintext)?;
        Ok(Some((name, bytes)))
    }

    /// Its path or URL, by which duplicates are dropped.
    fn identity(&self) -> PathBuf {
        match self {
            Self::File { path, .. } => path.clone(),
            Self::Web(address) => address.into(),
        }
    }

    /// The files that it stands for if it has wildcards, in the order of their paths.
    fn matches(&self, reader: &Reader<'_>) -> Result<Option<Vec<Self>>> {
        let Self::File { checkout, path, may_be_missing } = self else { return Ok(None) };
        let inside =
            |path: &Path| path.strip_prefix(&checkout.root).unwrap_or(path).to_string_lossy().into_owned();
        let is_pattern = |path: &&Path| inside(path).contains(['*', '?', '[']);
        let Some(folder) = path.ancestors().take_while(is_pattern).last().and_then(Path::parent) else {
            return Ok(None);
        };
        let pattern = patterns::for_values(&inside(path))?;
        let mut paths =
            if folder.is_dir() { checkout.list(folder, &reader.loader, |_| true)? } else { Vec::new() };
        paths.retain(|path| pattern.is_match(inside(path)));
        if paths.is_empty() && !may_be_missing {
            return fault::error(wording("no file of values matches {}", [named(inside(path))]))
                .fix("correct the pattern, or set `ignoreMissingValueFiles: true`")
                .refuse();
        }
        // The files of a folder come before those of its subfolders.
        paths.sort_by(|first, second| first.parent().cmp(&second.parent()));
        let file = |path| Self::File { checkout: Arc::clone(checkout), path, may_be_missing: false };
        Ok(Some(paths.into_iter().map(file).collect()))
    }
}

/// Each file is used once. One that is named in full keeps that position, even if an earlier pattern matches it.
pub fn value_files(
    located: &Located<'_>,
    options: &HelmOptions,
    reader: &mut Reader<'_>,
) -> Result<Vec<Target>> {
    let (mut entries, mut targets) = (Vec::new(), Vec::new());
    for written in &options.value_files {
        entries.push(Target::of(written, options.ignore_missing_value_files, located, reader)?);
    }
    let named_in_full: HashSet<PathBuf> = entries.iter().map(Target::identity).collect();
    for entry in entries {
        match entry.matches(reader)? {
            Some(matches) => {
                targets.extend(matches.into_iter().filter(|file| !named_in_full.contains(&file.identity())))
            }
            None => targets.push(entry),
        }
    }
    let mut seen = HashSet::new();
    targets.retain(|target| seen.insert(target.identity()));
    Ok(targets)
}

/// The checkout of the source that lends its files to `borrower`.
fn lent_checkout(lender: &Source, borrower: &Located<'_>, reader: &mut Reader<'_>) -> Result<Arc<Checkout>> {
    let refusal = |cause| fault::error(wording(cause, [named(&lender.r#ref)]));
    if !lender.chart.is_empty() {
        return refusal("the source {} is a chart, and only a git repository can lend its files")
            .fix("remove its `chart`")
            .refuse();
    }
    let checkout = reader.note_checkout(&lender.repo_url, reader.locator.of_source(lender))?;
    let is_same_repository =
        borrower.source.chart.is_empty() && address(&lender.repo_url) == address(&borrower.source.repo_url);
    if is_same_repository && checkout.revision != borrower.checkout.revision {
        return refusal(
            "the source {} is another revision of the chart's own repository, and Argo CD refuses that",
        )
        .fix("give both sources the same `targetRevision`")
        .refuse();
    }
    Ok(checkout)
}
