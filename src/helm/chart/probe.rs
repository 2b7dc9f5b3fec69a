//! Asks Helm which of a chart's encrypted files a release reads through `.Files`.
//!
//! Only Helm can tell, since a template may compute a file's name, or read it under a condition. Comparing two renders
//! proves nothing: `eq .mode "prod"` is false for every stand-in. So Helm renders a *probe*, a copy of the chart in
//! which each file that is still encrypted holds a marker, and whose [rewritten](super::rewrite) templates fail just
//! before they would read one. Up to that point the probe has done exactly what the release will do.
//!
//! A probe's last template always fails. So Helm never goes on to print, post-render or install one.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use memchr::memmem;
use regex::bytes::regex;
use sha2::{Digest, Sha256};

use super::file::{ChartFile, Role};
use super::rewrite::rewrite;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::base::warnings::Warnings;
use crate::process::{Output, ServedFiles, Supervisor};
use crate::yaml::{decode_base64, encode_base64};

const HELPERS: &str = include_str!("probe.tpl");
/// What follows the helpers in a probe. Helm's errors quote a template's source, and such a quote must not pass for a
/// report. So a template puts each report together from pieces.
const PROBE_ENDING: &str =
    r#"{{ define "unsops.report" }}{{ fail . }}{{ end }}{{ fail (print "unsops-" "end-;") }}"#;
const CANNOT_TELL: &str = "unsops cannot tell which of the chart's encrypted files this release reads, since its \
    trial run went differently. Try again, or move those files out of the chart and pass them as values";
/// Helm runs the top chart's templates last, and those in reverse order of their names.
const LAST_TEMPLATE: &str = "templates/!unsops";
/// A chart without these words renders the same with and without a cluster.
const CLUSTER_WORDS: [&str; 6] =
    ["Capabilities", "IsInstall", "IsUpgrade", "Revision", "kubeVersion", "lookup"];
/// An action that only prints a value or a named template, as `{{ .Values.host | quote }}` does. Most texts that are
/// given to `tpl` have no others, and need no rewriting.
const SIMPLE_ACTION: &str = r#"\{\{-? *(\$?\.(Values\.[\w.]+|Chart\.\w+|Release\.Name(space)?)|(include|template) "[\w.-]+" [.$])( *\| *\w+( \d+)?)* *-?\}\}"#;
/// Each other text of `tpl` costs one run of Helm, and a text with a random part is new in every run.
const MAX_TEXTS: usize = 100;

/// Runs Helm with the release's name, values and flags, but on the probe.
pub type RunProbe<'a> = &'a dyn Fn(&Probe<'_>) -> Result<Output>;

pub struct Probe<'a> {
    /// Where Helm can read the probe's archive.
    pub path: &'a Path,
    /// Whether the templates could act on the cluster or on an earlier release, which `helm template` does not see.
    pub needs_cluster: bool,
}

pub enum Reads {
    /// The release reads the files at these positions next. It may read others after them.
    Next(BTreeSet<usize>),
    NoMore,
    /// Helm failed for a reason of its own.
    Unknown,
}

/// Its methods take a chart's `files`, and in `encrypted` the positions of those that have not been decrypted.
pub struct Prober<'a> {
    /// What messages call the chart.
    name: &'a str,
    supervisor: &'a Supervisor,
    run: RunProbe<'a>,
    warnings: &'a Warnings,
    /// What the release has passed to `tpl`. Those templates come from values and files, and need rewriting too.
    texts: Vec<SecretBytes>,
}

impl<'a> Prober<'a> {
    pub fn new(name: &'a str, supervisor: &'a Supervisor, run: RunProbe<'a>, warnings: &'a Warnings) -> Self {
        Self { name, supervisor, run, warnings, texts: Vec::new() }
    }

    /// Finds the first of the encrypted files that the release reads. `has_plaintext` says whether `files` hold any.
    pub fn next_reads(
        &mut self,
        files: &[ChartFile],
        encrypted: &BTreeSet<usize>,
        has_plaintext: bool,
    ) -> Result<Reads> {
        loop {
            let archive = super::pack(self.name, &self.rewrite(files, encrypted, PROBE_ENDING))?;
            let is_secret = has_plaintext || !self.texts.is_empty();
            let output = self.run(archive, is_secret, self.needs_cluster(files))?;
            let stderr = output.stderr.expose();
            let Some(text) = reported_text(stderr) else {
                return Ok(self.reported_reads(stderr, files, encrypted));
            };
            if self.texts.len() == MAX_TEXTS {
                let cause = "unsops cannot tell which of the chart's encrypted files this release reads, since `tpl` \
                    gets more than 100 different templates, or one with a random part";
                let fix = "move the encrypted files out of the chart, and pass them as values";
                return self
                    .at_failed_line(Diagnostic::error(Code::Limit, cause).fix(fix), stderr, files)
                    .refuse();
            }
            self.texts.push(text);
        }
    }

    fn run(&self, archive: SecretBytes, is_secret: bool, needs_cluster: bool) -> Result<Output> {
        let file_name = super::file_name(self.name);
        if is_secret {
            let served = ServedFiles::new(self.supervisor, vec![(file_name.to_owned(), archive)])?;
            return (self.run)(&Probe { path: &served.paths()[0], needs_cluster });
        }
        // An ordinary file also works on systems that have no memory files.
        let folder = self.supervisor.temp_folder()?;
        let path = folder.path().join(file_name);
        folder.change(|| fs::write(&path, archive.expose()))?;
        (self.run)(&Probe { path: &path, needs_cluster })
    }

    fn reported_reads(&self, stderr: &[u8], files: &[ChartFile], encrypted: &BTreeSet<usize>) -> Reads {
        let says = |report: &str| memmem::find(stderr, report.as_bytes()).is_some();
        if says("unsops-end-;") {
            return Reads::NoMore;
        }
        if says("unsops-context-;") {
            let cause =
                "this prints the whole context, which holds every file of the chart, so all are decrypted";
            let warning = Diagnostic::warning(Code::Unsupported, cause)
                .fix("print only what is needed, such as `.Values`");
            self.warnings.add(self.at_failed_line(warning, stderr, files));
        }
        let mut read = encrypted.clone();
        read.retain(|&position| {
            says(&marker(position)) || says(encode_base64(marker(position).as_bytes()).expose())
        });
        if read.is_empty() { Reads::Unknown } else { Reads::Next(read) }
    }

    /// Names the template and the line at which the probe has stopped.
    fn at_failed_line(&self, message: Diagnostic, stderr: &[u8], files: &[ChartFile]) -> Diagnostic {
        if let Some(found) = regex!(r"(templates/[^\s:]+):(\d+)").captures(stderr)
            && let Some(file) =
                files.iter().find(|file| file.split_path().1.as_os_str().as_encoded_bytes() == &found[1])
        {
            return message.file(&file.name).line(String::from_utf8_lossy(&found[2]).parse().unwrap_or(0));
        }
        message.file(self.name)
    }

    /// The files for a real run that may take another course than its probes took, or `None` if it cannot.
    ///
    /// Helm installs a chart's CRDs before it renders, so templates can see in the real run what no dry run showed.
    /// Such a chart keeps its rewritten templates, which then stop Helm instead of reading ciphertext.
    pub fn stopping_at_reads(
        &self,
        files: &[ChartFile],
        encrypted: &BTreeSet<usize>,
    ) -> Option<Vec<ChartFile>> {
        let has_crds = files.iter().any(|file| file.role() == Role::Crd);
        if encrypted.is_empty() || !has_crds || !self.needs_cluster(files) {
            return None;
        }
        Some(self.rewrite(
            files,
            encrypted,
            &format!("{{{{ define `unsops.report` }}}}{}{{{{ end }}}}", failure()),
        ))
    }

    /// `ending` follows the helpers in the last template.
    fn rewrite(&self, files: &[ChartFile], encrypted: &BTreeSet<usize>, ending: &str) -> Vec<ChartFile> {
        let mut probe = files.to_vec();
        for (position, file) in probe.iter_mut().enumerate() {
            if encrypted.contains(&position) {
                file.content = marker(position).into_bytes().into();
            } else if file.role() == Role::Template {
                file.content = rewrite(file.content.expose()).into();
            }
        }
        let mut table = String::new();
        for text in &self.texts {
            let hash = base16ct::lower::encode_string(&Sha256::digest(text.expose()));
            table += &format!(" `{hash}` `{}`", encode_base64(&rewrite(text.expose())).expose());
        }
        let helpers = HELPERS.replace("@SIMPLE_ACTION@", SIMPLE_ACTION).replace("@TEXTS@", &table);
        probe.push(last_template(helpers + ending));
        probe
    }

    fn needs_cluster(&self, files: &[ChartFile]) -> bool {
        let files = files.iter().filter(|file| matches!(file.role(), Role::Template | Role::Metadata));
        let mut sources = files.map(|file| &file.content).chain(&self.texts);
        sources.any(|source| {
            CLUSTER_WORDS.iter().any(|word| memmem::find(source.expose(), word.as_bytes()).is_some())
        })
    }
}

/// What the encrypted file at `position` holds in a probe.
fn marker(position: usize) -> String {
    format!("unsops-file-{position};")
}

fn reported_text(stderr: &[u8]) -> Option<SecretBytes> {
    decode_base64(str::from_utf8(&regex!("unsops-text-([A-Za-z0-9+/=]+);").captures(stderr)?[1]).ok()?)
}

/// A template to add to a chart whose reads are [`Reads::Unknown`].
///
/// Helm will meet the same fault in the real run, and word it better there. If it does not, this stops the release.
pub fn stopper() -> ChartFile {
    last_template(failure())
}

fn failure() -> String {
    format!("{{{{ fail `{CANNOT_TELL}` }}}}")
}

fn last_template(text: String) -> ChartFile {
    ChartFile { path: LAST_TEMPLATE.into(), name: String::new(), content: text.into_bytes().into() }
}
