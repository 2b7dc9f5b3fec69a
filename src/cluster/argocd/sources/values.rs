//! Merges the values of a Helm source in Argo CD's order, so that Helm can get them all on its stdin.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regex::regex;

use super::located::Located;
use crate::base::diagnostic::{Report, Result};
use crate::base::files;
use crate::base::secret::SecretBytes;
use crate::base::wording::{Wording, named, wording};
use crate::cluster::Reading;
use crate::cluster::argocd::product::Reader;
use crate::cluster::argocd::repositories::checkout::Checkout;
use crate::cluster::argocd::spec::source::{FileParameter, HelmOptions, Parameter, Source, address};
use crate::cluster::argocd::{fault, patterns};
use crate::helm::address::Reference;
use crate::helm::values::integers::IntegerAssignments;
use crate::helm::values::set::{self, Assignment, Typing};
use crate::helm::values::{self, merge};
use crate::kustomize::plaintext;
use crate::kustomize::tree::{LoadRestrictor, without_credentials};
use crate::sops::Decrypted;
use crate::yaml::{self, Node};

pub struct Values {
    pub merged: Node,
    pub integers: IntegerAssignments,
}

/// What an entry of `valueFiles` or `fileParameters` names.
enum Target {
    File { checkout: Arc<Checkout>, path: PathBuf, may_be_missing: bool },
    Web(String),
}

impl Values {
    pub fn of(located: &Located<'_>, options: &HelmOptions, reader: &mut Reader<'_>) -> Result<Self> {
        let (mut values, mut faults) =
            (Self { merged: Node::empty_map(), integers: IntegerAssignments::default() }, Report::default());
        for target in value_files(located, options, reader)? {
            faults.collect(values.add_file(&target, reader));
        }
        faults.or_ok(())?;
        match located.source.node.at(&["helm", "valuesObject"]).filter(|object| !object.is_null()) {
            Some(object) if object.is_map() => merge(&mut values.merged, object),
            Some(_) => return not_a_map("`helm.valuesObject`".into()),
            None => merge(&mut values.merged, &parse(options.values.expose(), "`helm.values`".into())?),
        }
        // Of two parameters with one name the last counts, and one with `forceString` outranks one without.
        let parameters =
            options.parameters.iter().map(|parameter| ((parameter.force_string, &parameter.name), parameter));
        for Parameter { name, value, force_string } in BTreeMap::from_iter(parameters).into_values() {
            let text = format!("{name}={}", with_escaped_commas(&located.variables.expand(value.expose())));
            values.set(
                name,
                set::parse(&text, if *force_string { Typing::Strings } else { Typing::Guessed }),
            )?;
        }
        for parameter in &options.file_parameters {
            values.set_file(parameter, located, reader)?;
        }
        Ok(values)
    }

    /// Stands for all that the chart gets.
    pub fn as_node(&self) -> Node {
        let integers =
            self.integers.template(&self.merged).map(|file| yaml::Scalar::from_bytes(file.content).into());
        Node::list([self.merged.clone()].into_iter().chain(integers))
    }

    fn add_file(&mut self, target: &Target, reader: &mut Reader<'_>) -> Result<()> {
        let Some((name, bytes)) = target.read(Reading::Yaml, plaintext::helm_values, reader)? else {
            return Ok(());
        };
        let read = files::text(bytes.expose()).and_then(|text| parse(&text, "this file of values".into()));
        merge(&mut self.merged, &read.map_err(|faults| faults.in_file(&name))?);
        Ok(())
    }

    fn set_file(
        &mut self,
        FileParameter { name, path }: &FileParameter,
        located: &Located<'_>,
        reader: &mut Reader<'_>,
    ) -> Result<()> {
        let target = Target::of(path, false, located, reader)?;
        let (file, bytes) =
            target.read(Reading::Verbatim, |source| source.bytes_as(path), reader)?.unwrap_or_default();
        let text = bytes
            .into_string()
            .map_err(|_| fault::error("this file is not text").file(file).fix("put it in base64"))?;
        let with_text =
            |assignment| Assignment { value: Node::string(text.clone()), ends_early: false, ..assignment };
        self.set(
            name,
            set::parse(&format!("{name}="), Typing::Strings)
                .map(|found| found.into_iter().map(with_text).collect()),
        )
    }

    /// `assignments` is what Helm reads in the parameter called `name`.
    fn set(&mut self, name: &str, assignments: Option<Vec<Assignment>>) -> Result<()> {
        let refusal = |cause| fault::error(wording(cause, [named(name)]));
        let malformed = refusal("Helm's --set cannot read the parameter {}")
            .fix("correct its name, or put a `\\` before a leading `{` in its value");
        for assignment in assignments.ok_or(malformed)? {
            assignment.apply(&mut self.merged).ok_or_else(|| {
                refusal("the parameter {} leads through a value that is not a map or a list")
                    .fix("correct its name, or remove that value")
            })?;
            self.integers.note(assignment);
        }
        Ok(())
    }
}

impl Target {
    fn of(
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
                "Argo CD does not lead the address {} into a repository",
                [named(written)],
            ))
            .fix("leave out `secrets://`, since unsops decrypts any file of values, also after `$REF/`")
            .refuse(),
            None => Ok(Self::File {
                checkout: Arc::clone(&located.checkout),
                path: located.checkout.join(&located.folder, &file)?,
                // Argo CD does not look behind an address.
                may_be_missing: if reference.is_address {
                    reference.is_optional
                } else {
                    ignores_missing_files
                },
            }),
        }
    }

    /// What messages call it, and its content. Returns `None` for a file that may be missing, and is.
    fn read(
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

    /// What tells it from any other target.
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
fn value_files(located: &Located<'_>, options: &HelmOptions, reader: &mut Reader<'_>) -> Result<Vec<Target>> {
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

/// `text` is what messages call `label`.
fn parse(text: &str, label: Wording) -> Result<Node> {
    let has_values =
        |document: &&str| values::parse(document).is_none_or(|values| !values.entries().is_empty());
    let documents: Vec<&str> = yaml::split_documents(text).into_iter().filter(has_values).collect();
    match documents[..] {
        [] => Ok(Node::empty_map()),
        [only] => values::parse(only).map_or_else(|| not_a_map(label), Ok),
        _ => fault::error(wording(
            "{} holds several documents, which the versions of Helm read differently",
            [label],
        ))
        .fix("join them, or give each a file of its own")
        .refuse(),
    }
}

fn not_a_map<T>(label: Wording) -> Result<T> {
    fault::error(wording("{} is not a YAML map", [label]))
        .fix("correct its syntax, and write `key: value`")
        .refuse()
}

/// Argo CD keeps Helm from splitting a parameter at a comma, unless it is a list in braces.
fn with_escaped_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.to_owned();
    }
    regex!(r"\\?,").replace_all(value, r"\,").into_owned()
}
